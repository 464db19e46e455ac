# promtool test rules alerts.test.yml
# Daemon a leads and daemon b stands by. A case with no exp_alerts expects silence.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a standby takes over, and later dies too
    interval: 1m
    input_series:
      - series: up{job="bloomgate", instance="a"}
        values: 1x4 0x25
      - series: up{job="bloomgate", instance="b"}
        values: 1x19 0x10
      - series: bloomgate_role{job="bloomgate", instance="a", role="leader"}
        values: 1x4 stale
      - series: bloomgate_role{job="bloomgate", instance="b", role="leader"}
        values: 0x5 1x13 stale
    alert_rule_test:
      - {alertname: BloomgateNoLeader, eval_time: 5m}
      - {alertname: BloomgateNoLeader, eval_time: 15m}
      - alertname: BloomgateNoLeader
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: bloomgate, severity: critical}
            exp_annotations:
              summary: No daemon of bloomgate leads, so nothing is evicted and no absent key is rejected.
              runbook: operate/runbook.md#bloomgatenoleader
      - {alertname: BloomgateDaemonDown, eval_time: 8m}
      - alertname: BloomgateDaemonDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: bloomgate, instance: a, severity: warning}
            exp_annotations:
              summary: The daemon at a does not answer.
              runbook: operate/runbook.md#bloomgatedaemondown

  - name: the leader loses trust, and its standby never has any
    interval: 1m
    input_series:
      - series: bloomgate_role{job="bloomgate", instance="a", role="leader"}
        values: 1x30
      - series: bloomgate_filter_trusted{job="bloomgate", instance="a", filter="posts"}
        values: 1x9 0x9 1x10
      - series: bloomgate_filter_trusted{job="bloomgate", instance="b", filter="posts"}
        values: 0x30
    alert_rule_test:
      - {alertname: BloomgateFilterUntrusted, eval_time: 9m}
      - {alertname: BloomgateFilterUntrusted, eval_time: 13m}
      - alertname: BloomgateFilterUntrusted
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: critical}
            exp_annotations:
              summary: Filter posts is not trusted, so absent keys reach the database or are turned away.
              runbook: operate/runbook.md#bloomgatefilteruntrusted
      - {alertname: BloomgateFilterUntrusted, eval_time: 21m}

  - name: the stream falls behind, and the standby's lag is unknown
    interval: 1m
    input_series:
      - series: bloomgate_stream_lag_seconds{job="bloomgate", instance="a"}
        values: 0.002x9 30x10
      - series: bloomgate_stream_lag_seconds{job="bloomgate", instance="b"}
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
    alert_rule_test:
      - {alertname: BloomgateStreamLagging, eval_time: 12m}
      - alertname: BloomgateStreamLagging
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: bloomgate, severity: warning}
            exp_annotations:
              summary: The stream is 30s behind the binlog.
              runbook: operate/runbook.md#bloomgatestreamlagging

  - name: fences are absent, then fast, then slow
    interval: 1m
    input_series:
      - series: bloomgate_fence_duration_seconds_count{job="bloomgate", instance="a"}
        values: 0x19 0+100x40
      - series: bloomgate_fence_duration_seconds_bucket{job="bloomgate", instance="a", le="0.1"}
        values: 0x19 0+99x19 1980+50x20
    alert_rule_test:
      - {alertname: BloomgateFencesSlow, eval_time: 19m}
      - {alertname: BloomgateFencesSlow, eval_time: 39m}
      - alertname: BloomgateFencesSlow
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: bloomgate, severity: warning}
            exp_annotations:
              summary: Over 5 % of fences take longer than 100 ms.
              runbook: operate/runbook.md#bloomgatefencesslow

  - name: a filter stays overfull
    interval: 1m
    input_series:
      - series: bloomgate_filter_false_positive_ratio{job="bloomgate", instance="a", filter="posts"}
        values: 0.0001x39 0.0005x40
      - series: bloomgate_filter_false_positive_target_ratio{job="bloomgate", instance="a", filter="posts"}
        values: 0.0001x80
    alert_rule_test:
      - {alertname: BloomgateFalsePositivesHigh, eval_time: 60m}
      - alertname: BloomgateFalsePositivesHigh
        eval_time: 75m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: warning}
            exp_annotations:
              summary: Filter posts is overfull, and passes over twice the absent keys that it should.
              runbook: operate/runbook.md#bloomgatefalsepositiveshigh

  - name: drift is found once, and a restart is no drift
    interval: 1m
    input_series:
      - series: bloomgate_drift_keys_total{job="bloomgate", instance="a", filter="posts"}
        values: 0x9 3x69 0x10
    alert_rule_test:
      - {alertname: BloomgateDrift, eval_time: 9m}
      - alertname: BloomgateDrift
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: critical}
            exp_annotations:
              summary: Filter posts lacked committed keys, so rows may have been called absent.
              runbook: operate/runbook.md#bloomgatedrift
      - {alertname: BloomgateDrift, eval_time: 85m}

  - name: a cache is doubted for a moment, and then for long
    interval: 1m
    input_series:
      - series: bloomgate_filter_doubted_caches{job="bloomgate", instance="a", filter="posts"}
        values: 0x4 1 0x4 1x9 0x5
    alert_rule_test:
      - {alertname: BloomgateCacheDoubted, eval_time: 5m}
      - alertname: BloomgateCacheDoubted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: critical}
            exp_annotations:
              summary: A cache disagrees with filter posts, and has stopped rejecting absent keys.
              runbook: operate/runbook.md#bloomgatecachedoubted
      - {alertname: BloomgateCacheDoubted, eval_time: 23m}

  - name: one rebuild fails and is made good, and then all fail
    interval: 1m
    input_series:
      - series: bloomgate_rebuild_failures_total{job="bloomgate", instance="a", filter="posts"}
        values: 0x4 1x24 2+1x30
      - series: bloomgate_rebuilds_total{job="bloomgate", instance="a", filter="posts"}
        values: 1x5 2x54
    alert_rule_test:
      - {alertname: BloomgateRebuildsFailing, eval_time: 20m}
      - alertname: BloomgateRebuildsFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: warning}
            exp_annotations:
              summary: The rebuilds of filter posts keep failing.
              runbook: operate/runbook.md#bloomgaterebuildsfailing

  - name: no rebuild follows the first
    interval: 5m
    input_series:
      - series: bloomgate_rebuild_last_timestamp_seconds{job="bloomgate", instance="a", filter="posts"}
        values: 0x600
    alert_rule_test:
      - {alertname: BloomgateRebuildOverdue, eval_time: 47h}
      - alertname: BloomgateRebuildOverdue
        eval_time: 49h
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: warning}
            exp_annotations:
              summary: Filter posts has not been rebuilt for two days.
              runbook: operate/runbook.md#bloomgaterebuildoverdue

  - name: Redis is flushed once, and later keeps evicting
    interval: 1m
    input_series:
      - series: bloomgate_repairs_total{job="bloomgate", instance="a", filter="posts"}
        values: 0x4 64x34 65+1x30
    alert_rule_test:
      - {alertname: BloomgateRedisLosingData, eval_time: 26m}
      - alertname: BloomgateRedisLosingData
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, severity: warning}
            exp_annotations:
              summary: Redis keeps losing parts of filter posts.
              runbook: operate/runbook.md#bloomgateredislosingdata

  - name: a few refusals and one stale hit, and later many of both
    interval: 1m
    input_series:
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="request"}
        values: 0+1000x50
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="overload"}
        values: 0+1x19 20+100x30
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="deadline"}
        values: 0x50
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="stale_hit"}
        values: 0x4 1x14 2+5x30
    alert_rule_test:
      - {alertname: BloomgateRequestsRefused, eval_time: 19m}
      - {alertname: BloomgateStaleHits, eval_time: 11m}
      - alertname: BloomgateRequestsRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, cache: pages, severity: critical}
            exp_annotations:
              summary: Cache pages refuses over 1 % of its requests.
              runbook: operate/runbook.md#bloomgaterequestsrefused
      - alertname: BloomgateStaleHits
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, cache: pages, severity: warning}
            exp_annotations:
              summary: Cache pages serves values that may be out of date.
              runbook: operate/runbook.md#bloomgatestalehits

  - name: one cache stops rejecting, one has never begun, and one is no longer asked
    interval: 1m
    input_series:
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="rejection"}
        values: 0+600x19 12000x30
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="pages", event="not_found"}
        values: 0+60x19 1200+600x30
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="shadowed", event="rejection"}
        values: 0x50
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="shadowed", event="not_found"}
        values: 0+600x50
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="quiet", event="rejection"}
        values: 0+600x19 12000x30
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", filter="posts", cache="quiet", event="not_found"}
        values: 0x50
    alert_rule_test:
      - {alertname: BloomgateCacheStoppedRejecting, eval_time: 19m}
      - alertname: BloomgateCacheStoppedRejecting
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: bloomgate, filter: posts, cache: pages, severity: warning}
            exp_annotations:
              summary: Cache pages used to reject missing rows, and now asks the database for each.
              runbook: operate/runbook.md#bloomgatecachestoppedrejecting

  - name: an audit finds one wrong value, in a cache with no filter
    interval: 1m
    input_series:
      - series: bloomgate_reader_events_total{job="bloomgate", instance="a", cache="owners", event="wrong_value"}
        values: 0x9 1x30
    alert_rule_test:
      - {alertname: BloomgateWrongValues, eval_time: 9m}
      - alertname: BloomgateWrongValues
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: bloomgate, cache: owners, severity: critical}
            exp_annotations:
              summary: Cache owners held values that differ from the database's.
              runbook: operate/runbook.md#bloomgatewrongvalues
      - {alertname: BloomgateWrongValues, eval_time: 25m}
