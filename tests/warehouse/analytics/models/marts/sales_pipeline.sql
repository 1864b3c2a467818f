select stage_name, sum(amount) as amount, now() as refreshed_at
from {{ ref('stg_opportunities') }}
group by 1
