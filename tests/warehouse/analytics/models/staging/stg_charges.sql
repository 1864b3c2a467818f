select id as charge_id, amount / 100.0 * eur_rate as amount_eur, to_timestamp(created) as charged_at
from {{ source('stripe', 'charges') }}
join {{ ref('currencies') }} using (currency)
