select id as product_id, product_type from {{ source('shopify', 'product') }}
