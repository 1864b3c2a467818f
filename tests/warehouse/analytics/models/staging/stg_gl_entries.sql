select id as entry_id, account, amount, posting_date from {{ source('erp', 'gl_entries') }}
