select campaign_id, segments_date as spend_date, cost_micros / 1e6 as cost, _airbyte_extracted_at
from {{ source('google_ads', 'campaign_stats') }}
