// Sources, their tables and the views, with what reads what.
import { h, link, Title } from './elements.js';
import { Graph } from './graph.js';
import { alarms, count, lag, staleness } from './words.js';

const { useState } = preactHooks;

function nodesOf(sources, views) {
  const nodes = sources.flatMap(source => [
    {
      id: `source ${source.name}`, kind: 'source', name: source.name, href: link('sources', source.name), reads: [],
      state: source.state, detail: source.waitingFor ? `waiting, ${source.spilled.toLocaleString('en')} spilled` : lag(source),
      troubled: source.state !== 'RUNNING' || source.retrying != null || source.waitingFor != null || alarms(source) > 0 || source.ageMillis > 60000,
    },
    ...source.tables.map(table => ({
      id: table.name, kind: 'table', name: table.name, href: link('sources', source.name), reads: [`source ${source.name}`],
      detail: count(table.partitions.length || table.columns.length, table.partitions.length ? 'partition' : 'column'),
      warnings: alarms(table), troubled: alarms(table) > 0,
    })),
  ]);
  return nodes.concat(views.map(view => ({
    id: `views.${view.name}`, kind: view.paused ? 'paused view' : 'view', name: view.name, href: link('views', view.name), reads: view.reads,
    state: view.state, detail: staleness(view), warnings: alarms(view),
    // One that refreshes on commit is stale for a moment after every change.
    troubled: alarms(view) > 0 || (view.state === 'STALE' ? view.stalenessMillis > 5000 : view.state !== 'FRESH'),
  })));
}

/** The nodes that match, and all that they read. */
function narrowed(nodes, matches) {
  const byId = new Map(nodes.map(node => [node.id, node]));
  const kept = new Set(nodes.filter(matches).map(node => node.id));
  kept.forEach(id => byId.get(id)?.reads.forEach(read => kept.add(read)));
  return nodes.filter(node => kept.has(node.id));
}

export function Overview({ sources, views }) {
  const [text, setText] = useState('');
  const [onlyTroubled, setOnlyTroubled] = useState(false);
  const nodes = nodesOf(sources, views);
  const shown = narrowed(nodes, node => node.name.toLowerCase().includes(text.toLowerCase()) && (node.troubled || !onlyTroubled));
  return [
    h(Title, { text: 'Overview' }, h('span', { class: 'muted' }, `${count(sources.length, 'source')}, ${count(views.length, 'view')}`)),
    views.length === 0 && h('p', { class: 'notice' }, 'There are no views yet. ', h('a', { href: '#/new' }, 'Create the first'), '.'),
    sources.length === 0 && h('p', { class: 'notice' }, 'No source has reported. Sources are set in the configuration, under freshet.sources.'),
    h('div', { class: 'actions' },
      h('input', { type: 'search', 'aria-label': 'Find by name', placeholder: 'Find by name', onInput: event => setText(event.target.value) }),
      h('label', { class: 'inline' },
        h('input', { type: 'checkbox', onChange: event => setOnlyTroubled(event.target.checked) }),
        `Only what needs a look (${nodes.filter(node => node.troubled).length})`)),
    shown.length > 0 ? h(Graph, { nodes: shown }) : nodes.length > 0 && h('p', null, 'Nothing matches.'),
  ];
}
