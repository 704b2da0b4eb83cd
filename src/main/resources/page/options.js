// A view's options. Each is a choice, or a text with an example.
export const OPTIONS = {
  method: ['AUTO', 'INCREMENTAL', 'PARTITIONS', 'COMPLETE'],
  fallback: ['false', 'true'],
  trigger: ['ON_COMMIT', 'SCHEDULE', 'MANUAL'],
  schedule: '30s, or a cron expression',
  build: ['IMMEDIATE', 'DEFERRED'],
  table: 'schema.table',
  key: 'columns that are unique',
  topic: 'a Kafka topic; needs key',
  notify: ['false', 'true'],
  partitionBy: 'a column of the query',
  partitionWindow: 'the newest N partitions',
  retain: 'all, or how many dropped partitions',
  onBarrier: ['REFUSE', 'REBUILD'],
  excludedTables: 'schema.table, …',
  timeZone: 'such as Europe/Berlin',
  searchPath: 'such as shop, public',
  allowInexact: ['false', 'true'],
  indexes: '(a, b); UNIQUE (lower(c)); USING gin (d)',
  auditSchedule: '1d, or a cron expression',
};

/** A schedule and its trigger go together, so a change to one brings the other along. */
export function withOption(form, field, value) {
  const changed = { ...form, [field]: value };
  if (field === 'schedule') return { ...changed, trigger: value ? 'SCHEDULE' : form.trigger === 'SCHEDULE' ? '' : form.trigger };
  return field === 'trigger' && value !== 'SCHEDULE' ? { ...changed, schedule: '' } : changed;
}
