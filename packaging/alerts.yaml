# Prometheus alert rules for skep. The thresholds are starting points: copy the file to change them.
groups:
  - name: skep-server
    rules:
      - alert: SkepDown
        expr: up{job="skep"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "skep at {{ $labels.instance }} cannot be scraped"

      - alert: SkepServerErrors
        expr: rate(skep_call_errors_total{fault="server"}[3m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.operation }} keeps failing on the disk, S3 or a bug: see `call failed` in the log"

      - alert: SkepSlowCalls
        expr: |
          sum without (operation, le) (rate(skep_call_duration_seconds_bucket{le=~"1|1.0"}[5m]))
            / sum without (operation) (rate(skep_call_duration_seconds_count[5m])) < 0.95
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of {{ $labels.protocol }} calls take more than a second: see `slow call` in the log"

      - alert: SkepCatalogShrank
        expr: |
          (skep_tables < 0.8 * max_over_time(skep_tables[1h]) and max_over_time(skep_tables[1h]) >= 20)
            or (skep_partitions < 0.8 * max_over_time(skep_partitions[1h]) and max_over_time(skep_partitions[1h]) >= 1000)
        labels: {severity: warning}
        annotations:
          summary: "A fifth of the tables or partitions went within an hour: see `skep events`"

      # A backup or an upgrade needs room for a copy of the state file.
      - alert: SkepDiskFilling
        expr: skep_disk_free_bytes < 1e9 or skep_disk_free_bytes < 2 * skep_state_bytes
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The data folder's disk has {{ $value | humanize }}B left"

      - alert: SkepBackupOverdue
        expr: time() - (skep_backup_due_timestamp_seconds > 0) > 900
        labels: {severity: critical}
        annotations:
          summary: "A scheduled backup is {{ $value | humanizeDuration }} late: see the log"

      - alert: SkepMetricsMissing
        expr: skep_failed_collectors > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "skep cannot read some of its metrics, so other alerts may be silent"

      - alert: SkepWebhooksStuck
        expr: skep_webhook_longest_wait_seconds > 1800
        labels: {severity: warning}
        annotations:
          summary: "A webhook's receiver has not taken a delivery for 30 minutes"

  - name: skep-runs
    rules:
      - alert: SkepRunFailing
        expr: skep_run_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is failing: see `skep runs`"

      - alert: SkepRunSlow
        expr: |
          (skep_run_running_seconds > 2 * skep_run_usual_duration_seconds > 60 + skep_run_usual_duration_seconds)
            or (skep_run_duration_seconds > 2 * skep_run_usual_duration_seconds > 60 + skep_run_usual_duration_seconds)
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} took {{ $value | humanizeDuration }}, over twice its usual"

      - alert: SkepRowsLow
        expr: skep_run_rows{kind="job"} < 0.5 * (skep_run_usual_rows >= 100)
        labels: {severity: warning}
        annotations:
          summary: "The job {{ $labels.name }} wrote {{ $value }} rows, under half its usual"

      - alert: SkepRowsHigh
        expr: skep_run_rows{kind="job"} > 3 * (skep_run_usual_rows >= 100)
        labels: {severity: warning}
        annotations:
          summary: "The job {{ $labels.name }} wrote {{ $value }} rows, over three times its usual"

      - alert: SkepRunMemoryHigh
        expr: skep_run_memory_bytes > 2 * skep_run_usual_memory_bytes > 256e6 + skep_run_usual_memory_bytes
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} held {{ $value | humanize }}B, over twice its usual"

      - alert: SkepQualityGateFailed
        expr: skep_quality_rules_failed > 0
        labels: {severity: critical}
        annotations:
          summary: "The job {{ $labels.name }} failed its quality gate: see `skep run-report {{ $labels.name }}`"

      - alert: SkepSchemaDrift
        expr: skep_drift_findings > 0
        labels: {severity: warning}
        annotations:
          summary: "The crawler {{ $labels.name }} found files that do not fit their tables"

      - alert: SkepTableStale
        expr: skep_table_stale == 1
        labels: {severity: warning}
        annotations:
          summary: "The job {{ $labels.name }} is overdue to write {{ $labels.table }}"
