# Prometheus rules for a scrape job named icuweb. docs/operations.md says what to do about each.
groups:
  - name: icuweb
    rules:
      - alert: IcuwebDown
        expr: up{job="icuweb"} == 0 or icuweb_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: The ward can see no scores or alerts.}
      - alert: IcuwebScoresStale
        expr: icuweb_scoring_lag_seconds > 120
        for: 1m
        labels: {severity: page}
        annotations: {summary: Scoring has stopped or fallen behind.}
      - alert: IcuwebFeedSilent
        expr: time() - icuweb_last_delivery_timestamp_seconds > 900 and icuweb_beds_occupied > 0
        labels: {severity: page}
        annotations: {summary: Beds are occupied and no data has come for 15 minutes.}
      - alert: IcuwebProcessMissing
        expr: icuweb_processes == 0 or icuweb_broker_up == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: 'No {{ or $labels.role "broker" }} process is running.'}
      - alert: IcuwebErrors
        expr: sum(rate(icuweb_requests_total{status=~"5.."}[5m])) / sum(rate(icuweb_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: Over 1% of requests fail.}
      - alert: IcuwebBedsFailing
        expr: icuweb_beds_failed > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: Some stays cannot be scored.}
      - alert: IcuwebBackupOld
        expr: time() - icuweb_last_backup_timestamp_seconds > 26 * 3600
        labels: {severity: ticket}
        annotations: {summary: No backup has finished for over a day.}
