// The database's materialized views, and what adopting each would come to.
import { Actions } from './actions.js';
import { call, route, usePolled } from './api.js';
import { Badge, Code, h, link, Problem, Table, Title } from './elements.js';

const { useState } = preactHooks;

/** The service plans every one of them for each answer. */
const POLL_MILLIS = 300000;

const details = ({ reason, after, triggersOn, wantedIndexes }) => [
  reason && h('p', null, reason),
  after.length > 0 && h('p', null, `Adopt ${after.join(', ')} first.`),
  triggersOn.length > 0 && h('p', null, `Its changes would be logged by triggers on ${triggersOn.join(', ')}.`),
  wantedIndexes.length > 0 && [h('p', null, 'These indexes would help:'), h(Code, { text: wantedIndexes.map(statement => `${statement};`).join('\n') })],
];

export function Adoptions() {
  const { data, error } = usePolled('adoptions', POLL_MILLIS);
  const [adopted, setAdopted] = useState([]);
  const adopt = ({ name, verdict, after }) => ({
    label: 'Adopt',
    disabled: verdict === 'REFUSED' || after.length > 0,
    harmless: true,
    question: `Adopt ${name}? Freshet builds a table beside it, and swaps that in under the same name, with its indexes and grants. `
      + 'REFRESH MATERIALIZED VIEW then fails on it. You can revert this on the view’s screen.',
    run: () => call('POST', route('adoptions', name)).then(answer => setAdopted(before => [...before, answer])),
  });
  return [
    h(Title, { text: 'Materialized views' }),
    h('p', null, 'These are the materialized views of the views’ database. Adopting one hands it to Freshet, which then keeps it up to date.'),
    adopted.map(({ view, todo }) => h('p', { class: 'notice good', role: 'status' }, h('a', { href: link('views', view.name) }, view.name), ` is adopted. ${todo}`)),
    h(Problem, { text: error }),
    !data && !error && h('p', { class: 'muted' }, 'Checking each of them…'),
    data && (data.materializedViews.length === 0 ? h('p', null, 'There are none to adopt.') : h(Table, {
      kind: 'list',
      rows: data.materializedViews,
      columns: { Name: each => each.name, 'Would be': each => h(Badge, { state: each.verdict }), Details: details, '': each => h(Actions, { actions: [adopt(each)] }) },
    })),
  ];
}
