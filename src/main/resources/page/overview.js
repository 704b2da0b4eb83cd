// Sources, tables in place and views as lists, and what reads what.
import { Badge, h, IsAdmin, link, Section, Table, Title } from './elements.js';
import { Graph } from './graph.js';
import { age, count, lag, logSize, TRIGGERS } from './words.js';

const { useContext, useState } = preactHooks;

/** A graph of more cannot be read. */
const MOST_NODES = 30;

/** Those of what is shown, and of all that the shown views read. */
function nodesOf(shown, { sources, tables, views }) {
  const nodes = [
    ...sources.flatMap(source => [
      { id: `source ${source.name}`, kind: 'source', name: source.name, href: link('sources', source.name), reads: [], state: source.shown },
      ...source.tables.map(table => ({ id: table.name, kind: 'table', name: table.name, href: link('sources', source.name), reads: [`source ${source.name}`] })),
    ]),
    ...tables.map(table => ({ id: table.name, kind: 'table in place', name: table.name, href: link('tables', table.name), reads: [], state: table.shown })),
    ...views.map(view => ({ id: view.table, kind: 'view', name: view.name, href: link('views', view.name), reads: view.reads, state: view.shown })),
  ];
  const byId = new Map(nodes.map(node => [node.id, node]));
  const kept = new Set([
    ...shown.sources.map(source => `source ${source.name}`),
    ...shown.tables.map(table => table.name),
    ...shown.views.map(view => view.table),
  ]);
  kept.forEach(id => byId.get(id)?.reads.forEach(read => kept.add(read)));
  return nodes.filter(node => kept.has(node.id));
}

const ageOf = each => (each.ageMillis == null ? h('span', { class: 'muted whole' }, 'age not known') : h('span', { class: 'whole' }, age(each)));

const List = ({ kind, rows, more }) => h(Table, {
  kind: 'list',
  sortedBy: 'Name',
  rows,
  columns: {
    Name: each => h('a', { href: link(kind, each.name) }, each.name),
    State: each => h(Badge, { state: each.shown }),
    ...more,
    'To look at': each => each.trouble,
  },
  sorts: { Name: each => each.name, State: each => each.shown, Age: each => each.ageMillis ?? -1, Log: each => each.logBytes, 'To look at': each => (each.trouble ? 0 : 1) },
});

export function Overview({ sources, tables, views, onlyTroubled: atFirst }) {
  const [text, setText] = useState('');
  const [onlyTroubled, setOnlyTroubled] = useState(atFirst);
  const isAdmin = useContext(IsAdmin);
  const [shownSources, shownTables, shownViews] = [sources, tables, views].map(all =>
    all.filter(each => each.name.toLowerCase().includes(text.toLowerCase()) && (each.trouble || !onlyTroubled)));
  const nodes = nodesOf({ sources: shownSources, tables: shownTables, views: shownViews }, { sources, tables, views });
  const counts = [sources.length > 0 && count(sources.length, 'source'), tables.length > 0 && `${count(tables.length, 'table')} in place`, count(views.length, 'view')];
  return [
    h(Title, { text: 'Overview' }, h('span', { class: 'muted' }, counts.filter(Boolean).join(', '))),
    views.length === 0 && h('p', { class: 'notice' }, 'There are no views yet. A view can read any table of this database that the service’s role owns. ',
      isAdmin && [h('a', { href: '#/new' }, 'Create the first'), ', or ', h('a', { href: '#/adopt' }, 'adopt a materialized view'), '.']),
    h('div', { class: 'actions' },
      h('input', { type: 'search', 'aria-label': 'Find by name', placeholder: 'Find by name', onInput: event => setText(event.target.value) }),
      h('label', { class: 'inline' },
        h('input', { type: 'checkbox', checked: onlyTroubled, onChange: event => setOnlyTroubled(event.target.checked) }),
        'Only what needs a look')),
    shownSources.length > 0 && h(Section, { title: 'Sources' }, h(List, { kind: 'sources', rows: shownSources, more: { Age: ageOf, Lag: lag } })),
    shownTables.length > 0 && h(Section, { title: 'Tables in place' },
      h(List, { kind: 'tables', rows: shownTables, more: { Log: table => h('span', { class: 'whole' }, logSize(table)), Views: table => table.views.join(', ') } })),
    shownViews.length > 0 && h(Section, { title: 'Views' },
      h(List, { kind: 'views', rows: shownViews, more: { Age: ageOf, Refreshes: view => h('span', { class: 'whole' }, view.paused ? 'paused' : TRIGGERS[view.trigger]) } })),
    nodes.length === 0 && sources.length + tables.length + views.length > 0 && h('p', null, 'Nothing matches.'),
    shownViews.length > 0 && h(Section, { title: 'What reads what' },
      nodes.length <= MOST_NODES ? h(Graph, { nodes }) : h('p', { class: 'muted' }, `There are ${nodes.length} things to draw. Narrow the list to see how some of them are connected.`)),
  ];
}
