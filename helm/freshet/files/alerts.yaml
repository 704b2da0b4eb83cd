# Every replica reports every source, table and view, so each rule takes the maximum.
- alert: FreshetDown
  expr: absent(freshet_database_up{$own})
  for: 5m
  labels: {severity: critical}
  annotations: {summary: "No replica of Freshet can be scraped."}
- alert: FreshetDatabaseAway
  expr: max(freshet_database_up{$own}) == 0
  for: 5m
  labels: {severity: critical}
  annotations: {summary: "No replica of Freshet can read PostgreSQL."}
- alert: FreshetSourceHalted
  expr: max by (source) (freshet_source_state{$own,state="HALTED"}) == 1
  for: 1m
  labels: {severity: critical}
  annotations: {summary: "The source {{ $labels.source }} has halted."}
- alert: FreshetSourceRetrying
  expr: max by (source) (freshet_source_retrying{$own}) == 1
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The source {{ $labels.source }} cannot read Kafka or its database, or store its records."}
- alert: FreshetSourceLagging
  expr: max by (source) (freshet_source_lag_records{$own}) > $lagRecords
  for: 10m
  labels: {severity: warning}
  annotations: {summary: "The source {{ $labels.source }} is {{ $value }} records behind."}
- alert: FreshetSlotRetaining
  expr: max by (source) (freshet_source_retained_bytes{$own}) > $retainedBytes
  for: 5m
  labels: {severity: critical}
  annotations: {summary: "The slot of {{ $labels.source }} keeps {{ $value }} bytes of WAL, which can fill the source's disk."}
- alert: FreshetSourceStuck
  # A stream with no commit positions has published 0, and is stuck only if its spill stands still.
  expr: >-
    max by (source) (freshet_source_waiting{$own}) == 1
    and max by (source) (changes(freshet_source_published{$own}[10m])) == 0
    and (max by (source) (freshet_source_published{$own}) > 0 or max by (source) (changes(freshet_source_spilled_events{$own}[10m])) == 0)
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "A transaction of the source {{ $labels.source }} does not become whole."}
- alert: FreshetSnapshotStalled
  expr: >-
    max by (source) (freshet_source_state{$own,state="SNAPSHOTTING"}) == 1
    and max by (source) (freshet_source_lag_records{$own}) == 0
    unless max by (source) (changes(freshet_table_copied_rows{$own}[10m])) > 0
  for: 30m
  labels: {severity: warning}
  annotations: {summary: "The source {{ $labels.source }} has read all of its records, and has not seen its snapshot end."}
- alert: FreshetSourceOld
  expr: min by (source) (freshet_source_age_seconds{$own}) > $ageSeconds
  for: 1m
  labels: {severity: warning}
  annotations: {summary: "The mirrors of the source {{ $labels.source }} are {{ $value }} seconds behind it."}
- alert: FreshetMirrorDiffered
  expr: >-
    max by (source, table) (freshet_table_differences{$own}) > 0
    and time() - max by (source, table) (freshet_table_verified_seconds{$own}) < 3600
  labels: {severity: critical}
  annotations: {summary: "A verify found {{ $value }} rows of {{ $labels.table }} that differed from the source."}
- alert: FreshetSpillLarge
  expr: max by (source) (freshet_source_spilled_events{$own}) > $spilledEvents
  for: 10m
  labels: {severity: warning}
  annotations: {summary: "The source {{ $labels.source }} holds {{ $value }} unpublished events."}
- alert: FreshetLogFilling
  expr: max by (table) (freshet_table_log_bytes{$own} / freshet_table_log_limit_bytes{$own}) > 0.5
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The change log of {{ $labels.table }} is past half of its limit, at which its views must be recomputed."}
- alert: FreshetDeadLetters
  expr: max by (source) (freshet_source_dead_letters{$own}) > 0
  labels: {severity: warning}
  annotations: {summary: "The source {{ $labels.source }} has skipped records, so its views may be wrong."}
- alert: FreshetViewFailing
  expr: max by (view) (freshet_view_state{$own,state=~"FAILED|WAITING"}) == 1
  for: 10m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} cannot be created or refreshed."}
- alert: FreshetViewHeld
  expr: max by (view) (freshet_view_state{$own,state="HELD"}) == 1
  for: 10m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} keeps its last right rows and does not move."}
- alert: FreshetBarrierPending
  expr: max by (view) (freshet_view_barriers{$own}) > 0
  for: 30m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} is under a barrier."}
- alert: FreshetViewStale
  expr: max by (view) (freshet_view_staleness_seconds{$own,trigger="ON_COMMIT"}) > $stalenessSeconds
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} has changes to take and has not been refreshed."}
- alert: FreshetViewOld
  expr: min by (view) (freshet_view_age_seconds{$own,trigger="ON_COMMIT"}) > $ageSeconds
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} is {{ $value }} seconds behind its tables."}
- alert: FreshetTopicBehind
  expr: max by (view) (freshet_view_topic_lag_seconds{$own}) > $stalenessSeconds
  for: 5m
  labels: {severity: warning}
  annotations: {summary: "The topic of the view {{ $labels.view }} is {{ $value }} seconds behind it."}
- alert: FreshetViewWarns
  # Caveats follow from how a source is set up, and call for no action.
  expr: max by (view) (freshet_view_warnings{$own} - freshet_view_caveats{$own}) > 0
  for: 30m
  labels: {severity: warning}
  annotations: {summary: "The view {{ $labels.view }} may differ from its query on the source."}
- alert: FreshetAuditMismatch
  expr: sum by (view) (freshet_audit_mismatches_total{$own} unless freshet_audit_mismatches_total{$own} offset 1h == freshet_audit_mismatches_total{$own}) > 0
  labels: {severity: critical}
  annotations: {summary: "An audit found wrong rows in the view {{ $labels.view }}."}
