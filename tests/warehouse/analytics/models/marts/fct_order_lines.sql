{{ config(materialized='incremental') }}
select * from {{ ref('stg_order_lines') }}
{% if is_incremental() %} where order_line_id > (select max(order_line_id) from {{ this }}) {% endif %}
