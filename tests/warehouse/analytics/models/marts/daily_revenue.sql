select ordered_at::date as order_date, sum(total_price) as revenue
from {{ ref('fct_orders') }}
group by 1
