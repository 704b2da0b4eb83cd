// One view: how it stands and why, and what can be done to it.
import { call, route, usePolled } from './api.js';
import { Actions, Badge, Code, Facts, h, link, Problem, Section, Table, Title, Warnings } from './elements.js';
import { Plan } from './plan.js';
import { Tasks } from './tasks.js';
import { age, audited, holdUp, lag, staleness, STATES, time, TRIGGERS } from './words.js';

function actionsOn(view, isRead) {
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
    {
      label: 'Audit',
      run: () => post('audits').then(audited),
    },
    { label: 'Edit', run: async () => location.assign(link('edit', view.name)) },
    {
      label: 'Drop',
      question: `Drop the view ${view.name}, with all its rows?`,
      run: () => call('DELETE', route('views', view.name)).then(() => location.assign('#/')),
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

const Partitions = ({ partitions }) =>
  partitions.length > 0 && h(Section, { title: 'Partitions' }, h(Table, {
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

/** A view can be level with the mirrors while they are behind the source. */
const Inputs = ({ view, sources }) =>
  h('ul', { class: 'plain' }, view.reads.map(table => {
    const source = sources.find(each => each.tables.some(({ name }) => name === table));
    return h('li', null, table.startsWith('views.')
      ? h('a', { href: link('views', table.slice('views.'.length)) }, table)
      : [table, source && [', from ', h('a', { href: link('sources', source.name) }, source.name), ` (${lag(source)}, ${source.spilled} spilled)`]]);
  }));

export function View({ view, views, sources }) {
  const { name } = view;
  const exists = view.state !== 'WAITING';
  return [
    h(Title, { text: name }, h(Badge, { state: view.state }), view.paused && h(Badge, { state: 'PAUSED' })),
    h('p', null, STATES[view.state].means, ' ', holdUp(view)),
    h(Problem, { text: view.error }),
    h(Warnings, { texts: view.warnings, caveats: view.caveats }),
    exists && h(Actions, { actions: actionsOn(view, views.some(other => other.reads.includes(`views.${name}`))) }),
    h(Facts, {
      facts: {
        Staleness: staleness(view),
        Age: age(view),
        'Pending changes': view.pendingChanges.toLocaleString('en'),
        'Last refresh': time(view.refreshedAt),
        Method: view.method + (view.fallback ? ' with fallback' : ''),
        Refreshes: [TRIGGERS[view.trigger], view.schedule && `: ${view.schedule}`],
      },
    }),
    exists && h(Barriers, { name }),
    h(Section, { title: 'Query' }, h(Code, { text: view.query }), h(Inputs, { view, sources })),
    h(Partitions, { partitions: view.partitions }),
    exists && h(Tasks, { name }),
    exists && h(CurrentPlan, { key: view.query, name }),
  ];
}
