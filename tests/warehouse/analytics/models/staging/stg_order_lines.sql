select id as order_line_id, order_id, product_id, quantity * price as revenue
from {{ source('shopify', 'order_line') }}
