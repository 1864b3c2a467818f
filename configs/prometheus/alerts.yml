# Example rules. docs/operate/runbook.md has a section for each.
groups:
  - name: datahub-freshness
    rules:
      - alert: FreshnessDown
        expr: absent(datahub_freshness_live)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No replica of the freshness monitor is running.}

      - alert: FreshnessStuck
        expr: datahub_freshness_live == 0 or datahub_freshness_busy_seconds > 1800
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The loop is not moving.}

      - alert: FreshnessNotReady
        expr: datahub_freshness_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The monitor cannot reach DataHub or its change log, or holds a write."}

      - alert: FreshnessLagging
        expr: datahub_freshness_consumer_lag > 1000 and deriv(datahub_freshness_consumer_lag[10m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: A backlog of events is not shrinking.}

      - alert: FreshnessTimersLate
        expr: datahub_freshness_timer_lateness_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Datasets may be stale without being marked so.}

      # `superseded` only means that another writer was first.
      - alert: FreshnessWritesFailing
        expr: increase(datahub_freshness_failed_readbacks_total{kind!="superseded"}[15m]) > 3
        labels: {severity: warning}
        annotations: {summary: DataHub refuses or loses writes.}

      # The second half catches dead letters that were written before the first scrape.
      - alert: FreshnessDeadLetters
        expr: >-
          increase(datahub_freshness_dead_letters_total[1h]) > 0
          or (datahub_freshness_dead_letters_total > 0 unless datahub_freshness_dead_letters_total offset 1h)
        labels: {severity: warning}
        annotations: {summary: Events were set aside.}

      - alert: FreshnessCannotMeasure
        expr: >-
          sum by (job, reason)
          (datahub_freshness_datasets{reason=~"unreachable|denied|timeout|missing_driver|over_budget|replica_lag|hidden_rows"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Some tables cannot be read.}
