{{ config(materialized='ephemeral') }}
select customer_id, count(*) as orders, sum(total_price) as spent, max(ordered_at) as last_order_at
from {{ ref('stg_orders') }}
group by 1
