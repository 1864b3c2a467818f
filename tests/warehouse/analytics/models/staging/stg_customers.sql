select id as customer_id, email, country_code, created_at as signed_up_at
from {{ source('shopify', 'customer') }}
