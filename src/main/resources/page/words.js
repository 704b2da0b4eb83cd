// The service's codes and numbers, in plain words.

export const STATES = {
  FRESH: { tone: 'good', means: 'It has taken every change that has reached this database.' },
  REFRESHING: { tone: 'good', means: 'It is taking the latest changes.' },
  OLD: { tone: 'warn', means: 'It has every change that has reached its mirrors, but they are behind the source.' },
  AUDIT_FAILED: { tone: 'bad', means: 'Its last audit found wrong rows. The mark goes when an audit passes.' },
  STALLED: { tone: 'warn' },
  RETRYING: { tone: 'warn' },
  STALE: { tone: 'warn', means: 'It is behind its inputs.' },
  HELD: { tone: 'bad', means: 'It shows its last right rows and does not move, because its next ones might be wrong.' },
  BROKEN: { tone: 'bad', means: 'It cannot be refreshed incrementally, for the reason under Barriers. It keeps its rows until a task rebuilds them.' },
  FAILED: { tone: 'bad', means: 'Its last task failed, and changed nothing.' },
  UNBUILT: { tone: 'warn', means: 'Its query has not been built yet.' },
  WAITING: { tone: 'warn', means: 'It is in the configuration, and cannot be created yet.' },
  RUNNING: { tone: 'good' },
  SNAPSHOTTING: { tone: 'warn' },
  PAUSED: { tone: 'warn' },
  HALTED: { tone: 'bad' },
  CAPTURING: { tone: 'good' },
  INSTALLING: { tone: 'warn' },
  MISSING: { tone: 'bad' },
  INCREMENTAL: { tone: 'good' },
  RECOMPUTED: { tone: 'warn' },
  REFUSED: { tone: 'bad' },
  SUCCESS: { tone: 'good' },
  BARRIER: { tone: 'bad' },
};

export const TABLE_STATES = {
  CAPTURING: 'Triggers log its changes.',
  INSTALLING: 'Its triggers wait for a lock on it, and its views wait for them.',
  HELD: 'Its changes could be missed, so its views keep their rows and do not move.',
  MISSING: 'No table has this name now, so the tasks of its views fail.',
};

export const REASONS = {
  BINLOG_BROKEN: 'A barrier was pending, so the changes alone were not enough.',
  BASE_CHANGED: 'The view, or a table that it reads, had changed its definition.',
  PLAN_UNSUPPORTED: 'The query cannot be maintained incrementally.',
  DELTA_TOO_LARGE: 'So much had changed that recomputing was cheaper.',
  DELTA_FAILED: 'Applying the changes met a data error.',
  STATE_INCONSISTENT: 'The stored rows could not be right.',
};

export const STEPS = {
  SYNC: 'Follow the table’s partitions',
  PRE_STEP: 'Rebuild partitions under a barrier',
  INITIAL_LOAD: 'Build',
  DELTA: 'Apply changes',
  PARTITIONS: 'Recompute partitions',
  COMPLETE: 'Recompute everything',
  RETAIN: 'Retain dropped partitions',
};

export const TRIGGERS = {
  MANUAL: 'on request',
  ON_COMMIT: 'on commit',
  SCHEDULE: 'on schedule',
  BUILD: 'to build it',
  DOWNSTREAM: 'for a view that reads it',
  MESSAGE: 'on a message',
  AUDIT: 'for an audit',
};

export const STRATEGIES = {
  CHANGE_LOG: 'Reads the change log',
  CONSTANT: 'Never changes',
  LINEAR: 'Passes changed rows through',
  BILINEAR: 'Joins each side’s changes with the other side',
  ADDITIVE: 'Adds changes to counters',
  TOUCHED_KEYS: 'Recomputes the groups that changes touch',
  CROSSINGS: 'Reads the rows that the clock has passed',
  TOUCHED_ROWS: 'Recomputes the rows that changes touch',
  FIRST_ROWS: 'Reads the first rows of the groups that changes touch',
  NEIGHBOURS: 'Reads the rows beside each change',
  STORED: 'Keeps rows to be looked up',
};

export const count = (number, thing) => `${number.toLocaleString('en')} ${thing}${number === 1 ? '' : 's'}`;

export const time = instant => instant && new Date(instant).toLocaleString();

export const clock = instant => new Date(instant).toLocaleTimeString();

export function duration(millis) {
  const [unit, size] = [['d', 864e5], ['h', 36e5], ['min', 6e4], ['s', 1e3]].find(([, each]) => millis >= each) ?? ['ms', 1];
  return `${Number((millis / size).toFixed(1))} ${unit}`;
}

export function size(bytes) {
  const [unit, each] = [['GB', 2 ** 30], ['MB', 2 ** 20], ['kB', 2 ** 10]].find(([, least]) => bytes >= least) ?? ['bytes', 1];
  return `${Number((bytes / each).toFixed(1))} ${unit}`;
}

export const logSize = table => `${size(table.logBytes)} of ${size(table.logLimitBytes)}`;

export function lag(source) {
  if (source.format === 'postgres') return source.retainedBytes == null ? 'no slot' : `${size(source.retainedBytes)} of WAL kept`;
  return source.lag == null ? 'Kafka does not answer' : `${count(source.lag, 'record')} behind`;
}

export const age = ({ ageMillis }) => (ageMillis == null ? 'not known' : duration(ageMillis));

/** How many of the warnings call for action. The caveats among them only follow from how a source is set up. */
export const alarms = ({ warnings, caveats }) => warnings.length - caveats.length;

export function backfill({ progress, verifiedAt, differences, findings }) {
  if (progress) {
    const of = progress.estimatedRows ? ` of about ${progress.estimatedRows.toLocaleString('en')}` : '';
    return `${progress.kind === 'LOAD' ? 'Loading' : 'Verifying'}: ${count(progress.rows, 'row')}${of}. ${progress.trouble ?? ''}`;
  }
  if (!verifiedAt) return 'Never verified';
  return `${time(verifiedAt)}: ${differences === 0 ? 'equal' : `${count(differences, 'row')} differed${findings.repaired ? ', now mended' : ''}`}`;
}

export const differing = ({ missing, extra, changed }) =>
  `The mirror lacked ${count(missing, 'row')}, had ${extra.toLocaleString('en')} too many, and had other values in ${changed.toLocaleString('en')}.`;

export function audited({ equal, missing, extra, skippedPartitions }) {
  const scope = skippedPartitions.length > 0 ? `, outside the stale partitions ${skippedPartitions.join(', ')}` : '';
  return equal ? `The view equals its query${scope}.` : `The view lacked ${count(missing, 'row')} and had ${extra} too many${scope}.`;
}
