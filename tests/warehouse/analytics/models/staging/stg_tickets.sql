select id as ticket_id, status, created_at, updated_at from {{ source('zendesk', 'ticket') }}
