groups:
  - name: streamclust
    rules:
      # Under another job's name, workers are known only by their metrics.
      - alert: StreamclustWorkerDown
        expr: >-
          up{job="streamclust"} == 0
          or (absent(up{job="streamclust"}) and on () absent(streamclust_partitions))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A worker does not answer. Start it; it resumes from the offsets in Redis.

      - alert: StreamclustWorkerStalled
        expr: time() - streamclust_last_progress_timestamp_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} makes no progress. Its log says whether Kafka or Redis is away."

      - alert: StreamclustNobodyReads
        expr: sum by (job) (streamclust_partitions) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker holds a partition. Check that the topic exists.

      # A backfill has a large lag that shrinks, which is no trouble.
      - alert: StreamclustLagGrowing
        expr: streamclust_lag > 10000 and deriv(streamclust_lag[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subscription }} keeps falling behind. Narrow its query, or scale out."

      # A worker confirms its pages every few seconds, so a quiet stream does not set this off.
      - alert: StreamclustFrontPageStale
        expr: min by (subscription) (streamclust_front_page_age_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The front page of {{ $labels.subscription }} is not being written. Check Redis and its memory.

      # A stream of Bluesky always has reposts of posts that were not seen.
      - alert: StreamclustRejects
        expr: >-
          sum by (instance) (rate(streamclust_rejected_total{reason!="bare_repost"}[5m]))
          / sum by (instance) (rate(streamclust_consumed_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are rejected. See streamclust:dead-letters in Redis."

      # A gap is mostly found as a worker starts. That is before the first scrape, so `increase` misses it.
      - alert: StreamclustLostOffsets
        expr: >-
          increase(streamclust_lost_offsets_total[15m]) > 0
          or (streamclust_lost_offsets_total > 0 and time() - process_start_time_seconds < 900)
        labels: {severity: critical}
        annotations:
          summary: Kafka dropped records before {{ $labels.instance }} read them. Raise the topic's retention.

      - alert: StreamclustGiantCluster
        expr: >-
          max by (subscription) (streamclust_largest_story_share) > 0.3
          and max by (subscription) (streamclust_live_messages) > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: One story holds {{ $value | humanizePercentage }} of {{ $labels.subscription }}. If it mixes events, lower granularity.

      # Every worker gives the same series.
      - alert: StreamclustSourceDown
        expr: max by (source) (streamclust_source_up) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} is not being read. `streamclust source list` says why."
