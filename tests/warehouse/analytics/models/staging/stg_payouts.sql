select id as payout_id, amount / 100.0 as amount, arrival_date from {{ source('stripe', 'payouts') }}
