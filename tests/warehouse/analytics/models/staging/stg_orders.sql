select id as order_id, customer_id, total_price, created_at as ordered_at, _fivetran_synced
from {{ source('shopify', 'order') }}
where not _fivetran_deleted
