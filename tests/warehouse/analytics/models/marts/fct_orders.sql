{{ config(materialized='incremental', unique_key='order_id') }}
select *, now() as dbt_loaded_at from {{ ref('stg_orders') }}
{% if is_incremental() %}
where _fivetran_synced > (select max(_fivetran_synced) from {{ this }})
{% endif %}
