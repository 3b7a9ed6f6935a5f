# The chart replaces the job matcher and the runbook's address, so keep their spelling.
groups:
  - name: tripstitch-availability
    rules:
      - alert: TripstitchRoleDown
        expr: |
          absent(tripstitch_ingest_partitions{job="tripstitch"})
            or absent(tripstitch_matcher_partitions{job="tripstitch"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No ingester, or no matcher, is reporting.
          runbook_url: docs/operations.md#tripstitchroledown
      - alert: TripstitchNotReady
        expr: tripstitch_ready{job="tripstitch"} == 0 or up{job="tripstitch"} == 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has not been ready for 20 minutes.'
          runbook_url: docs/operations.md#tripstitchnotready
      - alert: TripstitchNoLinker
        expr: max by (job, namespace) (tripstitch_linker_active{job="tripstitch"}) == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No matcher is acting as the linker, so nothing is published.
          runbook_url: docs/operations.md#tripstitchnolinker
      - alert: TripstitchIngestPaused
        expr: max by (job, namespace) (tripstitch_ingest_paused{job="tripstitch"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Ingest is waiting for Kafka, Redis or the schema registry.
          runbook_url: docs/operations.md#tripstitchingestpaused
      - alert: TripstitchRedisRebuilt
        expr: sum by (job, namespace) (increase(tripstitch_ingest_rebuilds_total{job="tripstitch"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Redis lost writes, and ingest began to rebuild it from Kafka.
          runbook_url: docs/operations.md#tripstitchredisrebuilt
      - alert: TripstitchPoolNearlyFull
        expr: |
          max by (job, namespace) (
            tripstitch_pool_cookies{job="tripstitch"} / tripstitch_pool_limit_cookies{job="tripstitch"}
          ) > 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The pool is past 80% of the size at which matchers stop.
          runbook_url: docs/operations.md#tripstitchpoolnearlyfull
      - alert: TripstitchShardMissing
        expr: max by (job, namespace) (tripstitch_publishing_held{job="tripstitch",reason="shard"}) == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: 'A part of the shared pool cannot be searched, so matching and lookups have stopped.'
          runbook_url: docs/operations.md#tripstitchshardmissing
      - alert: TripstitchPublishingHeld
        # Shadow mode is a choice, and a missing model or shard has its own alert.
        expr: |
          max by (job, namespace, reason) (
            tripstitch_publishing_held{job="tripstitch",reason!~"shadow|no_model|shard"}
          ) == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: 'Matches have been held back for two hours ({{ $labels.reason }}).'
          runbook_url: docs/operations.md#tripstitchpublishingheld

  - name: tripstitch-flow
    rules:
      - alert: TripstitchIngestLagging
        expr: |
          sum by (job, namespace) (tripstitch_ingest_lag_records{job="tripstitch"}) > 1000
            > 300 * sum by (job, namespace) (rate(tripstitch_ingest_records_total{job="tripstitch"}[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Ingest is more than five minutes of work behind.
          runbook_url: docs/operations.md#tripstitchingestlagging
      - alert: TripstitchMatchingSlow
        expr: |
          tripstitch_waiting_oldest_seconds{job="tripstitch"} > 300
            unless on (job, namespace, instance) tripstitch_publishing_held{job="tripstitch",reason!="shadow"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Cookies wait more than five minutes on {{ $labels.instance }}.
          runbook_url: docs/operations.md#tripstitchmatchingslow
      - alert: TripstitchNoInput
        expr: sum by (job, namespace) (rate(tripstitch_ingest_records_total{job="tripstitch"}[15m])) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No record has arrived for half an hour.
          runbook_url: docs/operations.md#tripstitchnoinput
      - alert: TripstitchDeadLetters
        expr: |
          sum by (job, namespace, reason) (rate(tripstitch_dead_letters_total{job="tripstitch"}[10m]))
            / on (job, namespace) group_left ()
          sum by (job, namespace) (rate(tripstitch_ingest_records_total{job="tripstitch"}[10m])) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'More than 1% of records are refused ({{ $labels.reason }}).'
          runbook_url: docs/operations.md#tripstitchdeadletters
      - record: view:tripstitch_coverage:ratio_rate30m
        expr: |
          sum by (job, namespace, view) (rate(tripstitch_ingest_view_events_total{job="tripstitch"}[30m]))
            / on (job, namespace) group_left ()
          (sum by (job, namespace) (rate(tripstitch_ingest_records_total{job="tripstitch",outcome="event"}[30m])) > 0)
      - alert: TripstitchCoverageFell
        expr: |
          view:tripstitch_coverage:ratio_rate30m{job="tripstitch"}
            < 0.5 * (avg_over_time(view:tripstitch_coverage:ratio_rate30m{job="tripstitch"}[1d]) > 0.05)
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The share of events with {{ $labels.view }} data has halved.
          runbook_url: docs/operations.md#tripstitchcoveragefell

  - name: tripstitch-quality
    rules:
      - alert: TripstitchNoModel
        expr: max by (job, namespace) (tripstitch_model_loaded{job="tripstitch"}) == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: There is no model, so cookies are waiting.
          runbook_url: docs/operations.md#tripstitchnomodel
      - alert: TripstitchModelRejected
        expr: max by (job, namespace) (tripstitch_model_rejected{job="tripstitch"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A matcher cannot read the current model, and keeps the one that it had.
          runbook_url: docs/operations.md#tripstitchmodelrejected
      - alert: TripstitchModelLinksNothing
        expr: max by (job, namespace) (tripstitch_model_links_nothing{job="tripstitch"}) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The model cannot reach the precision or threshold asked for, so only logins link.
          runbook_url: docs/operations.md#tripstitchmodellinksnothing
      - alert: TripstitchRefitFailed
        expr: |
          sum by (job, namespace) (increase(tripstitch_refits_total{job="tripstitch",outcome="failed"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A refit failed in the last hour.
          runbook_url: docs/operations.md#tripstitchrefitfailed
      - alert: TripstitchModelStale
        expr: max by (job, namespace) (tripstitch_model_age_seconds{job="tripstitch"}) > 7 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The model is more than a week old.
          runbook_url: docs/operations.md#tripstitchmodelstale
      - alert: TripstitchLivePrecisionLow
        # Even the top of the interval is well under the model's own promise. Links with a login are the easy ones and
        # are tested first, so they count by themselves too. A few people with two accounts are not enough.
        expr: |
          min by (job, namespace) (
            tripstitch_live_precision{job="tripstitch",kind=~"all|with_login",bound="high"}
            and ignoring (bound) tripstitch_live_precision_tests{job="tripstitch"} >= 50
          )
          < max by (job, namespace) (tripstitch_model_quality{job="tripstitch",measure="precision"}) - 0.1
        for: 30m
        labels: { severity: critical }
        annotations:
          summary: Logins refute many more links than the model's measured precision allows.
          runbook_url: docs/operations.md#tripstitchliveprecisionlow
      - alert: TripstitchScoreDrift
        expr: max by (job, namespace) (tripstitch_score_drift{job="tripstitch"}) > 0.25
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Scores are distributed differently from when this model started.
          runbook_url: docs/operations.md#tripstitchscoredrift
      - alert: TripstitchRetractionStorm
        expr: |
          sum by (job, namespace) (increase(tripstitch_retractions_total{job="tripstitch"}[30m])) > 100
            > 0.1 * sum by (job, namespace) (tripstitch_published_pairs{job="tripstitch"})
        labels: { severity: warning }
        annotations:
          summary: More than a tenth of all links were retracted in half an hour.
          runbook_url: docs/operations.md#tripstitchretractionstorm
      - alert: TripstitchTravellersAtCap
        expr: |
          sum by (job, namespace) (tripstitch_travellers_at_cap{job="tripstitch"}) > 10
            > 0.01 * sum by (job, namespace) (tripstitch_travellers{job="tripstitch",size!="1"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: More than 1% of linked travellers have as many cookies as are allowed.
          runbook_url: docs/operations.md#tripstitchtravellersatcap
