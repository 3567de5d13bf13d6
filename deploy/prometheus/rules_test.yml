# promtool test rules rules_test.yml
# Each case has a series that must raise its alert, beside a look-alike that must not.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a worker is down, and another only restarts
    interval: 1m
    input_series:
      - {series: 'up{job="streamclust", instance="down"}', values: 1 0 0 0 0}
      - {series: 'up{job="streamclust", instance="restarts"}', values: 1 1 1 0 0}
    alert_rule_test:
      - alertname: StreamclustWorkerDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: streamclust, instance: down}
            exp_annotations: &down
              summary: A worker does not answer. Start it; it resumes from the offsets in Redis.

  - name: no worker is discovered at all
    interval: 1m
    alert_rule_test:
      - alertname: StreamclustWorkerDown
        eval_time: 3m
        exp_alerts:
          - {exp_labels: {severity: critical, job: streamclust}, exp_annotations: *down}

  - name: workers are scraped under another job's name, until the last one goes
    interval: 1m
    input_series:
      - {series: 'up{job="kubernetes-pods", instance="a"}', values: 1x9 0x10}
      - {series: 'streamclust_partitions{job="kubernetes-pods", instance="a"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: StreamclustWorkerDown, eval_time: 9m, exp_alerts: []}
      - alertname: StreamclustWorkerDown
        eval_time: 13m
        exp_alerts:
          - {exp_labels: {severity: critical, job: streamclust}, exp_annotations: *down}

  - name: a worker is stalled
    interval: 1m
    input_series:
      - {series: 'streamclust_last_progress_timestamp_seconds{instance="stuck"}', values: 0x10}
      - {series: 'streamclust_last_progress_timestamp_seconds{instance="fine"}', values: 0+60x10}
    alert_rule_test:
      - alertname: StreamclustWorkerStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations:
              summary: stuck makes no progress. Its log says whether Kafka or Redis is away.

  - name: a standby is fine, until all workers stand by
    interval: 1m
    input_series:
      - {series: 'streamclust_partitions{job="streamclust", instance="a"}', values: 1x9 0x10}
      - {series: 'streamclust_partitions{job="streamclust", instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: StreamclustNobodyReads, eval_time: 9m, exp_alerts: []}
      - alertname: StreamclustNobodyReads
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: streamclust}
            exp_annotations:
              summary: No worker holds a partition. Check that the topic exists.

  - name: lag grows, unlike that of a backfill
    interval: 1m
    input_series:
      - {series: 'streamclust_lag{subscription="slow"}', values: 0+5000x20}
      - {series: 'streamclust_lag{subscription="backfill"}', values: 900000-10000x20}
      - {series: 'streamclust_lag{subscription="small"}', values: 0+10x20}
    alert_rule_test:
      - alertname: StreamclustLagGrowing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, subscription: slow}
            exp_annotations:
              summary: slow keeps falling behind. Narrow its query, or scale out.

  - name: a page is stale, unlike one that a second worker took over
    interval: 1m
    input_series:
      - {series: 'streamclust_front_page_age_seconds{subscription="stale", instance="a"}', values: 0+60x10}
      - {series: 'streamclust_front_page_age_seconds{subscription="moved", instance="a"}', values: 0+60x10}
      - {series: 'streamclust_front_page_age_seconds{subscription="moved", instance="b"}', values: 3x10}
    alert_rule_test:
      - alertname: StreamclustFrontPageStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, subscription: stale}
            exp_annotations:
              summary: The front page of stale is not being written. Check Redis and its memory.

  - name: rejects of all reasons add up
    interval: 1m
    input_series:
      - {series: 'streamclust_consumed_total{instance="a"}', values: 0+1000x20}
      - {series: 'streamclust_rejected_total{instance="a", reason="not_json"}', values: 0+40x20}
      - {series: 'streamclust_rejected_total{instance="a", reason="no_text"}', values: 0+40x20}
      - {series: 'streamclust_consumed_total{instance="few"}', values: 0+1000x20}
      - {series: 'streamclust_rejected_total{instance="few", reason="no_text"}', values: 0+5x20}
      - {series: 'streamclust_consumed_total{instance="idle"}', values: 0x20}
      - {series: 'streamclust_rejected_total{instance="idle", reason="no_text"}', values: 0x20}
    alert_rule_test:
      - alertname: StreamclustRejects
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: 8% of records are rejected. See streamclust:dead-letters in Redis.

  - name: offsets are lost before the first scrape, and later by another worker
    interval: 1m
    input_series:
      - {series: 'streamclust_lost_offsets_total{instance="early"}', values: 1x60}
      - {series: 'process_start_time_seconds{instance="early"}', values: 0x60}
      - {series: 'streamclust_lost_offsets_total{instance="late"}', values: 0x29 1x30}
      - {series: 'process_start_time_seconds{instance="late"}', values: 0x60}
    alert_rule_test:
      - alertname: StreamclustLostOffsets
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: early}
            exp_annotations:
              summary: Kafka dropped records before early read them. Raise the topic's retention.
      - alertname: StreamclustLostOffsets
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical, instance: late}
            exp_annotations:
              summary: Kafka dropped records before late read them. Raise the topic's retention.
      - {alertname: StreamclustLostOffsets, eval_time: 55m, exp_alerts: []}

  - name: one giant cluster, unlike the first story of a young subscription
    interval: 1m
    input_series:
      - {series: 'streamclust_largest_story_share{subscription="giant"}', values: 0.6x40}
      - {series: 'streamclust_live_messages{subscription="giant"}', values: 5000x40}
      - {series: 'streamclust_largest_story_share{subscription="young"}', values: 0.9x40}
      - {series: 'streamclust_live_messages{subscription="young"}', values: 20x40}
      - {series: 'streamclust_largest_story_share{subscription="varied"}', values: 0.05x40}
      - {series: 'streamclust_live_messages{subscription="varied"}', values: 5000x40}
    alert_rule_test:
      - alertname: StreamclustGiantCluster
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, subscription: giant}
            exp_annotations:
              summary: One story holds 60% of giant. If it mixes events, lower granularity.

  - name: a source stays down, unlike one that fails for a while
    interval: 1m
    input_series:
      - {series: 'streamclust_source_up{source="gone", instance="a"}', values: 0x40}
      - {series: 'streamclust_source_up{source="gone", instance="b"}', values: 0x40}
      - {series: 'streamclust_source_up{source="busy", instance="a"}', values: 0x20 1x20}
    alert_rule_test:
      - alertname: StreamclustSourceDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, source: gone}
            exp_annotations:
              summary: gone is not being read. `streamclust source list` says why.
