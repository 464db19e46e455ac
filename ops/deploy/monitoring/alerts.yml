# Prometheus rules for Bloomgate's daemon. Each has an entry in the manual's operate/runbook.md.
# A leader and its standbys share a job, whose name starts with "bloomgate". Give each deployment its own.
groups:
  - name: bloomgate
    rules:
      - alert: BloomgateNoLeader
        expr: >-
          max by (job) (up{job=~"bloomgate.*"})
          unless on (job) bloomgate_role{role="leader"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No daemon of {{ $labels.job }} leads, so nothing is evicted and no absent key is rejected.
          runbook: operate/runbook.md#bloomgatenoleader

      - alert: BloomgateDaemonDown
        expr: up{job=~"bloomgate.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The daemon at {{ $labels.instance }} does not answer.
          runbook: operate/runbook.md#bloomgatedaemondown

      - alert: BloomgateFilterUntrusted
        expr: >-
          max by (job, filter) (bloomgate_filter_trusted) == 0
          and on (job) bloomgate_role{role="leader"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Filter {{ $labels.filter }} is not trusted, so absent keys reach the database or are turned away.
          runbook: operate/runbook.md#bloomgatefilteruntrusted

      - alert: BloomgateStreamLagging
        expr: max by (job) (bloomgate_stream_lag_seconds) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The stream is {{ $value | humanizeDuration }} behind the binlog.
          runbook: operate/runbook.md#bloomgatestreamlagging

      - alert: BloomgateFencesSlow
        expr: >-
          sum by (job) (rate(bloomgate_fence_duration_seconds_bucket{le="0.1"}[5m]))
          / sum by (job) (rate(bloomgate_fence_duration_seconds_count[5m])) < 0.95
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5 % of fences take longer than 100 ms.
          runbook: operate/runbook.md#bloomgatefencesslow

      - alert: BloomgateFalsePositivesHigh
        expr: >-
          max by (job, filter) (bloomgate_filter_false_positive_ratio / bloomgate_filter_false_positive_target_ratio) > 2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Filter {{ $labels.filter }} is overfull, and passes over twice the absent keys that it should.
          runbook: operate/runbook.md#bloomgatefalsepositiveshigh

      - alert: BloomgateDrift
        expr: sum by (job, filter) (increase(bloomgate_drift_keys_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Filter {{ $labels.filter }} lacked committed keys, so rows may have been called absent.
          runbook: operate/runbook.md#bloomgatedrift

      - alert: BloomgateCacheDoubted
        expr: max by (job, filter) (bloomgate_filter_doubted_caches) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A cache disagrees with filter {{ $labels.filter }}, and has stopped rejecting absent keys.
          runbook: operate/runbook.md#bloomgatecachedoubted

      - alert: BloomgateWrongValues
        expr: sum by (job, filter, cache) (increase(bloomgate_reader_events_total{event="wrong_value"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Cache {{ $labels.cache }} held values that differ from the database's.
          runbook: operate/runbook.md#bloomgatewrongvalues

      - alert: BloomgateRebuildsFailing
        expr: >-
          sum by (job, filter) (increase(bloomgate_rebuild_failures_total[15m])) > 0
          unless sum by (job, filter) (increase(bloomgate_rebuilds_total[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The rebuilds of filter {{ $labels.filter }} keep failing.
          runbook: operate/runbook.md#bloomgaterebuildsfailing

      - alert: BloomgateRebuildOverdue
        expr: time() - max by (job, filter) (bloomgate_rebuild_last_timestamp_seconds) > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: Filter {{ $labels.filter }} has not been rebuilt for two days.
          runbook: operate/runbook.md#bloomgaterebuildoverdue

      - alert: BloomgateRedisLosingData
        expr: sum by (job, filter) (increase(bloomgate_repairs_total[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Redis keeps losing parts of filter {{ $labels.filter }}.
          runbook: operate/runbook.md#bloomgateredislosingdata

      - alert: BloomgateRequestsRefused
        expr: >-
          sum by (job, filter, cache) (rate(bloomgate_reader_events_total{event=~"overload|deadline"}[5m]))
          / sum by (job, filter, cache) (rate(bloomgate_reader_events_total{event="request"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Cache {{ $labels.cache }} refuses over 1 % of its requests.
          runbook: operate/runbook.md#bloomgaterequestsrefused

      - alert: BloomgateStaleHits
        expr: sum by (job, filter, cache) (increase(bloomgate_reader_events_total{event="stale_hit"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cache {{ $labels.cache }} serves values that may be out of date.
          runbook: operate/runbook.md#bloomgatestalehits

      - alert: BloomgateCacheStoppedRejecting
        expr: >-
          sum by (job, filter, cache) (rate(bloomgate_reader_events_total{event="not_found"}[10m])) > 1
          and sum by (job, filter, cache) (increase(bloomgate_reader_events_total{event="rejection"}[1d])) > 0
          unless sum by (job, filter, cache) (increase(bloomgate_reader_events_total{event="rejection"}[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cache {{ $labels.cache }} used to reject missing rows, and now asks the database for each.
          runbook: operate/runbook.md#bloomgatecachestoppedrejecting
