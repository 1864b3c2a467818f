select * from {{ ref('stg_customers') }} left join {{ ref('int_customer_orders') }} using (customer_id)
