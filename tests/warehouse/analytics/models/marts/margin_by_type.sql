select product_type, sum(margin) as margin, now() as refreshed_at
from {{ ref('product_margins') }}
join {{ ref('dim_products') }} using (product_id)
group by 1
