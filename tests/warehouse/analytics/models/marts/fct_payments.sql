{{ config(materialized='incremental') }}
select * from {{ ref('stg_charges') }}
{% if is_incremental() %} where charged_at > (select max(charged_at) from {{ this }}) {% endif %}
