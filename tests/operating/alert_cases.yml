# For `promtool test rules`. Each alert is seen both silent and firing.
rule_files: [../../configs/prometheus/alerts.yml]
tests:
  - name: one replica is enough, whatever the scrape job and whatever else it scrapes
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_live{job="pods",instance="a"}', values: 1 stale}
      - {series: 'datahub_freshness_live{job="pods",instance="b"}', values: 1x10 stale}
      - {series: 'datahub_trust_live{job="pods",instance="c"}', values: 1x30}
    alert_rule_test:
      - {alertname: FreshnessDown, eval_time: 14m}
      - alertname: FreshnessDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of the freshness monitor is running.}
  - name: silence, or one batch without end
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_live{instance="a"}', values: 1x30 0x10}
      - {series: 'datahub_freshness_busy_seconds{instance="b"}', values: 0+60x40}
    alert_rule_test:
      - {alertname: FreshnessStuck, eval_time: 30m}
      - alertname: FreshnessStuck
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: The loop is not moving.}
          - exp_labels: {instance: b, severity: critical}
            exp_annotations: {summary: The loop is not moving.}
  - name: a short outage is let pass
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_ready', values: 0x5 1 0x20}
    alert_rule_test:
      - {alertname: FreshnessNotReady, eval_time: 12m}
      - alertname: FreshnessNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The monitor cannot reach DataHub or its change log, or holds a write."}
  - name: a backlog that drains is let pass
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_consumer_lag{instance="a"}', values: 90000-1000x30}
      - {series: 'datahub_freshness_consumer_lag{instance="b"}', values: 2000+10x30}
    alert_rule_test:
      - {alertname: FreshnessLagging, eval_time: 10m}
      - alertname: FreshnessLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: A backlog of events is not shrinking.}
  - name: timers fall ever further behind
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_timer_lateness_seconds', values: 0+60x30}
    alert_rule_test:
      - {alertname: FreshnessTimersLate, eval_time: 10m}
      - alertname: FreshnessTimersLate
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Datasets may be stale without being marked so.}
  - name: lost races are let pass
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_failed_readbacks_total{kind="superseded"}', values: 0+9x30}
      - {series: 'datahub_freshness_failed_readbacks_total{kind="refused"}', values: 0x15 1+1x15}
    alert_rule_test:
      - {alertname: FreshnessWritesFailing, eval_time: 15m}
      - alertname: FreshnessWritesFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {kind: refused, severity: warning}
            exp_annotations: {summary: DataHub refuses or loses writes.}
  - name: a new letter, but not an old one
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_dead_letters_total', values: 1x90 2x10}
    alert_rule_test:
      - {alertname: FreshnessDeadLetters, eval_time: 80m}
      - alertname: FreshnessDeadLetters
        eval_time: 95m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Events were set aside.}
  - name: a letter from before the first scrape
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_dead_letters_total', values: 1x90}
    alert_rule_test:
      - {alertname: FreshnessDeadLetters, eval_time: 80m}
      - alertname: FreshnessDeadLetters
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Events were set aside.}
  - name: a missing cadence is no fault of a database
    interval: 1m
    input_series:
      - {series: 'datahub_freshness_datasets{state="UNMEASURED",reason="no_cadence"}', values: 50x40}
      - {series: 'datahub_freshness_datasets{state="UNMEASURED",reason="denied"}', values: 2x40}
    alert_rule_test:
      - {alertname: FreshnessCannotMeasure, eval_time: 20m}
      - alertname: FreshnessCannotMeasure
        eval_time: 35m
        exp_alerts:
          - exp_labels: {reason: denied, severity: warning}
            exp_annotations: {summary: Some tables cannot be read.}
