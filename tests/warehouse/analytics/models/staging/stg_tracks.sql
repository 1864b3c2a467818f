select id as event_id, user_id, event, "timestamp" as occurred_at
from {{ source('segment', 'tracks') }}
