// How each source, table in place and view stands, all told. A view is FRESH when it is level with its inputs, however old the mirrors among them are.
import { alarms, count, duration, TABLE_STATES, time } from './words.js';

/** A shorter wait is part of ordinary work. */
const PATIENCE = 5000;
const OLD = 60000;
const BACKLOG = 100000;
const FILLING = 0.5;

export const isStalled = source => source.stalledMillis > PATIENCE;

/** Adds `shown`, the state to show, `holdUp`, why its mirrors are behind, and `trouble`, why it needs a look. */
export function judgedSource(source) {
  const [shown, holdUp] = [
    ['HALTED', 'PAUSED'].includes(source.state) && [source.state, `is ${source.state.toLowerCase()}`],
    source.retrying && ['RETRYING', 'has met an error, and keeps trying'],
    isStalled(source) && ['STALLED', `has published nothing for ${duration(source.stalledMillis)}`],
    source.ageMillis > OLD && ['OLD', `is ${duration(source.ageMillis)} behind`],
    source.lag > BACKLOG && ['OLD', `is ${count(source.lag, 'record')} behind`],
    source.state === 'SNAPSHOTTING' && [source.state, 'is loading tables'],
  ].find(Boolean) ?? ['RUNNING'];
  const warnings = [source, ...source.tables].reduce((sum, each) => sum + alarms(each), 0);
  return { ...source, shown, holdUp, trouble: holdUp ? `It ${holdUp}. ${source.error ?? source.retrying ?? ''}` : warnings > 0 ? count(warnings, 'warning') : null };
}

/** Adds `shown` and `trouble` to a table in place. */
export function judgedTable(table) {
  const trouble = [
    table.warnings[0],
    table.state !== 'CAPTURING' && TABLE_STATES[table.state],
    table.logBytes > FILLING * table.logLimitBytes && 'Its log is past half of its limit. Refresh the views that are behind.',
  ].find(Boolean);
  return { ...table, shown: table.state, trouble };
}

/** Why nothing is bringing a view forward, where it is behind. */
function whyBehind(view, upstream) {
  if (view.heldBy.length > 0) return null;
  if (view.busyMillis > OLD) return `A task has been open for ${duration(view.busyMillis)}.`;
  if (view.paused) return 'It is paused, so only a request refreshes it.';
  if (view.trigger === 'MANUAL' && !(view.state === 'UNBUILT' && view.build === 'IMMEDIATE')) return 'Its trigger is MANUAL, so it waits for a request.';
  if (view.retryAt) return `It is tried again at ${time(view.retryAt)}.`;
  if (view.onlyExcluded) return `Only its excluded tables have changed (${view.excludedTables.join(', ')}), and they start no task.`;
  if (view.state === 'STALE' && view.pendingChanges === 0) {
    const behind = upstream.find(other => other.state !== 'FRESH');
    if (view.stalePartitions.length > 0) return 'Some partitions were passed over on request.';
    if (behind) return `The view ${behind.name}, which it reads, is behind.`;
  }
  return view.nextRefresh ? `Its schedule next comes at ${time(view.nextRefresh)}.` : null;
}

/**
 * Adds `shown`, `reason` and `trouble` to each view, and its `sources` at any depth.
 * `waits` remembers since when each has been stale with no refresh: the service knows only when the last one was.
 */
export function judgedViews(views, sources, waits) {
  const byTable = new Map(views.map(view => [view.table, view]));
  const sourceOf = new Map(sources.flatMap(source => source.tables.map(table => [table.name, source])));
  return views.map(view => {
    const reached = new Set(view.reads);
    reached.forEach(table => byTable.get(table)?.reads.forEach(read => reached.add(read)));
    const own = [...new Set([...reached].map(table => sourceOf.get(table)).filter(Boolean))];
    // A load concerns only the views of its table, which wait for it.
    const late = own.find(source => source.holdUp && source.shown !== 'SNAPSHOTTING');

    const mark = `${view.state} ${view.refreshedAt}`;
    if (waits.get(view.name)?.mark !== mark) waits.set(view.name, { mark, since: Date.now() });
    const automatic = view.trigger === 'ON_COMMIT' && !view.paused && !view.onlyExcluded && view.stalePartitions.length === 0;
    const level = view.state === 'FRESH' || (view.state === 'STALE' && automatic && Date.now() - waits.get(view.name).since < PATIENCE);
    const failedAudit = view.lastAudit?.equal === false;

    const shown = failedAudit && view.state !== 'FAILED' ? 'AUDIT_FAILED' : !level ? view.state : late ? 'OLD' : view.state === 'FRESH' ? 'FRESH' : 'REFRESHING';
    const reason = [!level && whyBehind(view, view.reads.map(table => byTable.get(table)).filter(Boolean)), late && `The source ${late.name} ${late.holdUp}.`].filter(Boolean).join(' ');
    // One that waits for its schedule or for a request does what it was told.
    const fine = ['FRESH', 'REFRESHING'].includes(shown) || (shown === 'STALE' && !automatic && !view.paused && !late && view.busyMillis <= OLD);
    const trouble = [
      !fine && (view.heldBy[0]?.message ?? view.error ?? (failedAudit ? 'Its last audit found wrong rows.' : reason || `It is ${view.state.toLowerCase()}.`)),
      view.topicError && `Its topic is behind: ${view.topicError}`,
      alarms(view) > 0 && count(alarms(view), 'warning'),
    ].find(Boolean);
    return { ...view, shown, reason, trouble, sources: own };
  });
}
