sources:
  - name: shopify
    config: {loaded_at_field: _fivetran_synced}
    tables: [{name: order}, {name: order_line}, {name: customer}, {name: product}]
    quoting: {identifier: true}
  - name: salesforce
    config: {loaded_at_field: _fivetran_synced}
    tables: [{name: opportunity}]
  - name: zendesk
    tables: [{name: ticket}]
  - name: stripe
    config: {loaded_at_field: _airbyte_extracted_at}
    tables: [{name: charges}, {name: payouts}]
  - name: google_ads
    tables: [{name: campaign_stats}]
  - name: erp
    tables:
      - name: gl_entries
        config: {loaded_at_field: "etl_loaded_at at time zone 'UTC'"}
  - name: segment
    tables:
      - name: tracks
        config:
          loaded_at_query: >
            select max(received_at) from {{ this }} where received_at > now() - interval '3 days'
