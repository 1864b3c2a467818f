models:
  - name: fct_orders
    columns:
      - name: order_id
        data_tests: [unique, not_null]
