// One view: how it stands and why, and what can be done to it.
import { Actions } from './actions.js';
import { call, route, usePolled } from './api.js';
import { Chart } from './chart.js';
import { Badge, Code, Facts, h, link, Problem, Rows, Section, Table, Title, Warnings } from './elements.js';
import { OPTIONS } from './options.js';
import { Plan } from './plan.js';
import { Tasks } from './tasks.js';
import { age, audited, count, duration, lag, STATES, time, TRIGGERS } from './words.js';

const { useState } = preactHooks;

function actionsOn(view, isRead, [rowsShown, showRows]) {
  const retained = view.retainedPartitions.length;
  const loss = retained > 0 ? ` The rows of its ${count(retained, 'retained partition')} cannot be made again.` : '';
  const remove = endpoint => call('DELETE', route(endpoint, view.name) + (retained > 0 ? '?discardRetained=true' : ''));
  const post = (endpoint, body) => call('POST', route(endpoint, view.name), body);
  const refresh = (label, body) => ({ label, run: () => post('refreshes', body).then(task => `Task ${task.id} is queued.`) });
  return [
    refresh('Refresh', {}),
    refresh('Refresh with fallback', { fallback: true }),
    {
      ...refresh('Recompute', { method: 'COMPLETE' }),
      question: isRead && view.method !== 'COMPLETE' && 'Recompute this view? Those that read it get a barrier, and must be recomputed too.',
    },
    { key: 'pause', label: view.paused ? 'Resume' : 'Pause', run: () => post('schedules', { paused: !view.paused }).then(now => (now.paused ? 'Paused.' : 'Resumed.')) },
    { label: 'Audit', run: () => post('audits').then(audited) },
    { key: 'rows', label: rowsShown ? 'Hide rows' : 'Show rows', run: async () => showRows(!rowsShown) },
    { label: 'Edit', run: async () => location.assign(link('edit', view.name)) },
    view.adopted && {
      label: 'Revert',
      question: `Turn ${view.table} back into a materialized view? Freshet then stops refreshing it, so schedule REFRESH MATERIALIZED VIEW again.${loss}`,
      run: () => remove('adoptions').then(() => location.assign('#/adopt')),
    },
    { label: 'Drop', question: `Drop the view ${view.name}, with all its rows?${loss}`, run: () => remove('views').then(() => location.assign('#/')) },
  ];
}

function CurrentRows({ name }) {
  const { data, at, error } = usePolled(route('previews', name), 2000);
  return h(Section, { title: 'Rows' }, h(Problem, { text: error }), data && h(Rows, { preview: data, at }));
}

/** The link to the screen whose buttons act on a table: its own if it is in place, or else its source's. */
function actionsLink(table, sources, tables) {
  const source = sources.find(each => each.tables.some(({ name }) => name === table));
  if (source) return h('a', { href: link('sources', source.name) }, `Go to the source ${source.name}`);
  return tables.some(({ name }) => name === table) && h('a', { href: link('tables', table) }, `Go to the table ${table}`);
}

/** Each message has the cause and its cure. One about the view's own retained rows is cured where they came from. */
const Holds = ({ view, sources, tables }) =>
  view.heldBy.length > 0 && h(Section, { title: 'Why it is held, and what to do' }, view.heldBy.map(({ table, message }) =>
    h('p', { class: 'notice bad' }, message, (table === view.table ? view.reads : [table]).map(each => [' ', actionsLink(each, sources, tables)]))));

function Times({ view, tasks, history }) {
  const done = tasks.filter(task => task.status === 'SUCCESS' && task.trigger !== 'AUDIT');
  // The history may no longer go back to the last full computation.
  const full = done.flatMap(task => task.steps).find(step => ['COMPLETE', 'INITIAL_LOAD'].includes(step.kind))?.millis ?? view.buildMillis;
  const refreshes = done.map(task => [Date.parse(task.finishedAt), task.durationMillis, full]).sort(([first], [second]) => first - second);
  // A point with no refresh draws the line of the full computation out to the left.
  const start = [(refreshes[0]?.[0] ?? Date.now()) - 60000, null, full];
  return h('div', { class: 'charts' },
    h(Chart, { title: 'Refresh times', series: ['Refresh', 'Last full computation'], points: [start, ...refreshes], format: duration, logarithmic: true }),
    view.ageMillis != null && h(Chart, { title: 'Age since this page was opened', series: ['Age'], points: history.map(({ at, ageMillis }) => [at, ageMillis]), format: duration }));
}

function Activity({ view, history }) {
  const { data, error } = usePolled(route('refreshes', view.name));
  return [h(Times, { view, tasks: data?.tasks ?? [], history }), h(Tasks, { view, tasks: data?.tasks, error })];
}

function Barriers({ name }) {
  const entries = usePolled(route('barriers', name)).data?.entries ?? [];
  return entries.length > 0 && h(Section, { title: 'Barriers' }, h(Table, {
    rows: entries,
    columns: { Covers: entry => entry.partition ?? 'everything', Table: entry => entry.table, Why: entry => entry.reason, Since: entry => time(entry.raisedAt) },
  }));
}

const FailedAudit = ({ audit }) =>
  audit?.equal === false && h(Section, { title: 'What the last audit found' },
    h('p', null, `${time(audit.auditedAt)}: ${audited(audit)}`),
    [['Missing', audit.missingRows], ['Too many', audit.extraRows]].map(([title, rows]) => rows.length > 0 && [h('p', null, `${title}:`), h(Code, { text: rows.join('\n') })]));

const Partitions = ({ title, partitions }) =>
  partitions.length > 0 && h(Section, { title }, h(Table, {
    rows: partitions,
    columns: {
      Name: partition => partition.name,
      Holds: partition => partition.values?.map(value => value ?? 'NULL').join(', ') ?? `${partition.from ?? 'the least'} up to ${partition.to ?? 'the greatest'}`,
      Marks: partition => [partition.barrier && h(Badge, { state: 'BARRIER' }), partition.stale && h(Badge, { state: 'STALE' })],
    },
  }));

function CurrentPlan({ name }) {
  const plan = usePolled(route('plans', name), 60000);
  return h(Section, { title: 'Plan' }, h(Problem, { text: plan.error }), plan.data && h(Plan, { plan: plan.data }));
}

const viewLink = name => h('a', { href: link('views', name) }, name);

const Inputs = ({ view, views, sources, tables }) =>
  h('ul', { class: 'plain' }, view.reads.map(table => {
    const source = sources.find(each => each.tables.some(({ name }) => name === table));
    const inPlace = tables.find(each => each.name === table);
    if (inPlace) return h('li', null, h('a', { href: link('tables', table) }, table), ', in place ', h(Badge, { state: inPlace.shown }));
    const read = views.find(each => each.table === table);
    return h('li', null, read
      ? viewLink(read.name)
      : [table, source && [', from ', h('a', { href: link('sources', source.name) }, source.name), ` (${lag(source)})`]]);
  }));

const topicOf = ({ topic, topicLagMillis }) => topic && `${topic}, ${topicLagMillis > 15000 ? `${duration(topicLagMillis)} behind` : 'keeping up'}`;

export function View({ view, views, sources, tables, history }) {
  const rows = useState(false);
  const { name } = view;
  const exists = view.state !== 'WAITING';
  const readers = views.filter(other => other.reads.includes(view.table));
  const warnings = [...view.warnings, view.topicError && `Its topic is behind: ${view.topicError}`]
    .filter(text => text && !view.heldBy.some(hold => hold.message === text));
  // The buttons stand above all that comes and goes, so that they never move under the pointer.
  return [
    h(Title, { text: name }),
    exists && h(Actions, { actions: actionsOn(view, readers.length > 0, rows) }),
    h('p', null, h(Badge, { state: view.shown }), ' ', view.paused && [h(Badge, { state: 'PAUSED' }), ' '], STATES[view.shown].means, ' ', view.reason),
    h(Problem, { text: view.error }),
    h(Warnings, { texts: warnings, caveats: view.caveats }),
    h(Facts, {
      facts: {
        Age: age(view),
        'Pending changes': view.pendingChanges.toLocaleString('en'),
        'Last refresh': time(view.refreshedAt) ?? 'never',
        Refreshes: [TRIGGERS[view.trigger], view.schedule && `: ${view.schedule}`],
        'Next crossing': time(view.nextCrossing),
        'Last audit': view.lastAudit && `${time(view.lastAudit.auditedAt)}, ${view.lastAudit.equal ? 'equal' : 'failed'}`,
        Topic: topicOf(view),
      },
    }),
    h(Holds, { view, sources, tables }),
    h(FailedAudit, { audit: view.lastAudit }),
    exists && h(Barriers, { name }),
    rows[0] && h(CurrentRows, { name }),
    h(Section, { title: 'Query' }, h(Code, { text: view.query }),
      h(Facts, { facts: Object.fromEntries(Object.keys(OPTIONS).map(field => [field, String(view[field] || '') || null])) })),
    view.reads.length > 0 && h(Section, { title: 'It reads' }, h(Inputs, { view, views, sources, tables })),
    readers.length > 0 && h(Section, { title: 'It is read by' }, h('ul', { class: 'plain' }, readers.map(reader => h('li', null, viewLink(reader.name))))),
    h(Partitions, { title: 'Partitions', partitions: view.partitions }),
    h(Partitions, { title: 'Retained partitions', partitions: view.retainedPartitions }),
    exists && h(Activity, { view, history }),
    exists && h(CurrentPlan, { key: view.version, name }),
  ];
}
