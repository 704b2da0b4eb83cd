// One view: how it stands and why, and what can be done to it.
import { Actions } from './actions.js';
import { call, route, usePolled } from './api.js';
import { Badge, Code, Facts, h, link, Problem, Rows, Section, Table, Title, Warnings } from './elements.js';
import { OPTIONS } from './options.js';
import { Plan } from './plan.js';
import { Tasks } from './tasks.js';
import { age, audited, count, duration, lag, STATES, time, TRIGGERS } from './words.js';

const { useState } = preactHooks;

function actionsOn(view, isRead, showRows) {
  const retained = view.retainedPartitions.length;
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
    { label: 'Show rows', run: () => call('GET', route('previews', view.name)).then(showRows) },
    { label: 'Edit', run: async () => location.assign(link('edit', view.name)) },
    {
      label: 'Drop',
      question: `Drop the view ${view.name}, with all its rows?${retained > 0 ? ` Those of its ${count(retained, 'retained partition')} cannot be made again.` : ''}`,
      run: () => call('DELETE', route('views', view.name) + (retained > 0 ? '?discardRetained=true' : '')).then(() => location.assign('#/')),
    },
  ];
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

export function View({ view, views, sources, tables }) {
  const [preview, setPreview] = useState(null);
  const { name } = view;
  const exists = view.state !== 'WAITING';
  const readers = views.filter(other => other.reads.includes(view.table));
  // The buttons stand above all that comes and goes, so that they never move under the pointer.
  return [
    h(Title, { text: name }),
    exists && h(Actions, { actions: actionsOn(view, readers.length > 0, setPreview) }),
    h('p', null, h(Badge, { state: view.shown }), ' ', view.paused && [h(Badge, { state: 'PAUSED' }), ' '], STATES[view.shown].means, ' ', view.reason),
    h(Problem, { text: view.error }),
    h(Warnings, { texts: [...view.warnings, view.topicError && `Its topic is behind: ${view.topicError}`].filter(Boolean), caveats: view.caveats }),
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
    h(FailedAudit, { audit: view.lastAudit }),
    exists && h(Barriers, { name }),
    preview && h(Section, { title: 'Rows' }, h(Rows, { preview })),
    h(Section, { title: 'Query' }, h(Code, { text: view.query }),
      h(Facts, { facts: Object.fromEntries(Object.keys(OPTIONS).map(field => [field, String(view[field] || '') || null])) })),
    view.reads.length > 0 && h(Section, { title: 'It reads' }, h(Inputs, { view, views, sources, tables })),
    readers.length > 0 && h(Section, { title: 'It is read by' }, h('ul', { class: 'plain' }, readers.map(reader => h('li', null, viewLink(reader.name))))),
    h(Partitions, { title: 'Partitions', partitions: view.partitions }),
    h(Partitions, { title: 'Retained partitions', partitions: view.retainedPartitions }),
    exists && h(Tasks, { name }),
    exists && h(CurrentPlan, { key: view.version, name }),
  ];
}
