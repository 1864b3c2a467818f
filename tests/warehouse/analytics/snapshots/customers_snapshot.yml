snapshots:
  - name: customers_snapshot
    relation: source('shopify', 'customer')
    config: {schema: snapshots, unique_key: id, strategy: timestamp, updated_at: updated_at}
