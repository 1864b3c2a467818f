name: analytics
version: "1.0"
profile: analytics

flags:
  send_anonymous_usage_stats: false

models:
  analytics:
    staging: {+schema: staging, +materialized: view}
    marts: {+schema: marts, +materialized: table}

seeds:
  +schema: seeds
