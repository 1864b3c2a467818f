# Every key, to copy from. docs/reference/configuration.md describes each, and gives the defaults.
name: freshness

datahub:
  server: ${DATAHUB_GMS_URL}
  token: ${DATAHUB_GMS_TOKEN}
  timeout_sec: 30

source:
  type: batched_mcl
  config:
    batch_window: 20ms
    batch_size: 5000
    batch_bytes: 16777216
    source:
      type: kafka
      config:
        connection:
          bootstrap: ${KAFKA_BOOTSTRAP_SERVER}
          schema_registry_url: ${SCHEMA_REGISTRY_URL}
        topic_routes:
          mcl: MetadataChangeLog_Versioned_v1
          mcl_timeseries: MetadataChangeLog_Timeseries_v1

options:
  failed_events_dir: failed-events

action:
  type: freshness
  config:
    databases:
      - platform: postgres
        engine: postgres  # Needed only for a platform that is not built in, such as alloydb.
        platform_instance: eu
        env: PROD
        database: shop
        url: postgresql://freshness@shop-db/shop
        password: ${SHOP_PASSWORD}
        connect_args: {sslmode: verify-full}
        timezone: Europe/Paris
        connect_timeout: 5s
        statement_timeout: 30s
        lock_timeout: 2s
        sees_every_row: false
        max_concurrent_queries: 4
      # Secrets in files are read again for each connection.
      - platform: mysql
        url_file: ${SECRETS_DIR}/crm-url
        password_file: ${SECRETS_DIR}/crm-password
        connect_args_files:
          ssl_key_password: ${SECRETS_DIR}/crm-key-password
        timezone: UTC
      - platform: bigquery
        url: bigquery://analytics
        timezone: UTC
        maximum_bytes_billed: 5GiB
        min_interval: 30m
        daily_budget: 20000
        max_concurrent_queries: 4

    include: ["*"]
    exclude: ["*.tmp_*"]
    learn: true
    dbt_manifest: target/manifest.json
    history_url: sqlite:///freshness.history.db
    cadence_properties: [showcase.dataFreshnessSla]
    cadence_aliases: {Real-time: 15m}
    columns_from_catalog: true

    rules:
      - {match: "eu.shop.*", platform: postgres, column: [updated_at, created_at], grace: 30m}
      - {match: "*.orders", cadence: 1h, warn_after: 45m, filter: "status <> 'draft'", nth_newest: 10}
      - {match: "*.sales", partition_by: [country]}
      - {match: "*.imports", column: loaded_on, format: "%d.%m.%Y %H:%M", timezone: Europe/Berlin}
      - {match: "*.invoices", query: "SELECT max(finished_at) FROM load_log"}
      - {match: "analytics.*", clock: table_metadata}
      - match: "*.positions"
        cadence: "0 8 * * 1-5"
        schedule_timezone: Europe/Paris
        lookback: 12h
        holidays: FR

    incidents: true
    alert_after: 30m
    notify:
      - {type: slack, name: payments, url: "${SLACK_WEBHOOK_URL}", owners: [payments-team]}
      - {type: webhook, name: pager, url: "${PAGER_URL}", secret: "${PAGER_SECRET}", fallback: true}
      - {type: pagerduty, routing_key: "${PAGER_SECRET}", tags: [tier1]}
      - {type: apprise, url: "mailtos://example.com", remind_every: 4h, warn_when_late: true}
    objective: 99.5%
    mute:
      - {match: "eu.shop.*", cron: "0 2 * * 0", for: 4h, from: "2026-01-01T00:00Z", reason: Vacuum}
      - {match: "eu.shop.public.returns", until: "2027-01-04T09:00:00+01:00"}
    datahub_url: https://datahub.example.com

    assertions: true
    dry_run: false
    discovery_period: 6h
    previous_names: [freshness-pilot]
    on_unverified: hold
    dead_letter_path: freshness.dead-letters.jsonl
    monitoring:
      listen: 127.0.0.1:9464
      stuck_after: 5m
