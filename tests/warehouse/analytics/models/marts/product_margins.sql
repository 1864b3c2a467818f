select product_id, sum(revenue - cost) as margin
from {{ ref('fct_order_lines') }}
join {{ source('shopify', 'product') }} as product on product.id = product_id
group by 1
