{{ config(materialized='incremental') }}
select * from {{ ref('stg_campaign_stats') }}
{% if is_incremental() %} where spend_date > (select max(spend_date) from {{ this }}) {% endif %}
