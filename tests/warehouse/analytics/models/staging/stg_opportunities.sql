select id as opportunity_id, stage_name, amount, close_date
from {{ source('salesforce', 'opportunity') }}
