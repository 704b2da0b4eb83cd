// The frame of the page, and which screen an address shows.
import { Adoptions } from './adoptions.js';
import { usePolled, writtenAt } from './api.js';
import { useHistory } from './chart.js';
import { storedDraft } from './draft.js';
import { Editor } from './editor.js';
import { h, IsAdmin, Problem, Title } from './elements.js';
import { judgedSource, judgedTable, judgedViews } from './health.js';
import { Overview } from './overview.js';
import { Source } from './source.js';
import { TableInPlace } from './table.js';
import { View } from './view.js';
import { clock, count, duration, time } from './words.js';

const { useContext, useEffect, useErrorBoundary, useRef, useState } = preactHooks;

function useAddress() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => {
    setHash(location.hash);
    scrollTo(0, 0);
  }), []);
  const [, kind, name = ''] = hash.split('/');
  try {
    return { kind, name: decodeURIComponent(name) };
  } catch {
    return { kind, name };
  }
}

function Screen({ kind, name, views, sources, tables, histories, readAt }) {
  const [fault] = useErrorBoundary();
  const isAdmin = useContext(IsAdmin);
  const view = views.find(each => each.name === name);
  const source = sources.find(each => each.name === name);
  const table = tables.find(each => each.name === name);
  const deadEnd = text => h(Title, { text }, h('a', { href: '#/' }, 'Go to the overview'));
  if (fault) return h(Problem, { text: `This screen cannot be shown. Reload the page. ${fault}` });
  if (kind === 'new' || (kind === 'edit' && (view || storedDraft(name)))) return isAdmin ? h(Editor, { views, sources, tables, view, name }) : deadEnd('Only admin edits views');
  if (kind === 'adopt') return h(Adoptions);
  if (kind === 'views' && view) return h(View, { view, views, sources, tables, history: histories.views.get(name) ?? [] });
  if (kind === 'sources' && source) return h(Source, { source, readAt, history: histories.sources.get(name) ?? [] });
  if (kind === 'tables' && table) return h(TableInPlace, { table, views });
  if (kind && readAt < writtenAt) return h('p', { class: 'muted' }, 'Loading…');
  return kind ? deadEnd(`Nothing is called ${name} yet`) : h(Overview, { views, sources, tables, onlyTroubled: name === 'problems' });
}

/** Is all well, and how old is what I see? */
function Summary({ error, readAt, views, sources, tables }) {
  const troubled = [[sources, 'source'], [tables, 'table'], [views, 'view']].map(([all, thing]) => [all.filter(each => each.trouble).length, thing]).filter(([number]) => number > 0);
  const oldest = Math.max(-1, ...views.map(view => view.ageMillis ?? -1));
  const line = (tone, ...parts) => h('p', { class: `summary notice ${tone}`, role: tone === 'bad' ? 'alert' : undefined }, parts);
  if (error) return line('bad', error, readAt ? ` What stands below is from ${time(readAt)}.` : '', ' The page keeps trying.');
  if (!readAt) return line('quiet', 'Loading…');
  return line(troubled.length > 0 ? 'warn' : 'good',
    troubled.length > 0 ? h('a', { href: '#//problems' }, `To look at: ${troubled.map(([number, thing]) => count(number, thing)).join(' and ')}.`) : h('strong', null, 'All is well.'),
    h('span', { class: 'muted' }, oldest >= 0 && ` The oldest view is ${duration(oldest)} behind.`, ` Read at ${clock(readAt)}.`));
}

function App() {
  const address = useAddress();
  const polled = { user: usePolled('user', 5000), views: usePolled('views'), sources: usePolled('sources', 2000), tables: usePolled('tables', 2000) };
  const histories = { views: useHistory(polled.views.data?.views), sources: useHistory(polled.sources.data?.sources) };
  const sources = (polled.sources.data?.sources ?? []).map(judgedSource);
  const tables = (polled.tables.data?.tables ?? []).map(judgedTable);
  const views = judgedViews(polled.views.data?.views ?? [], sources, useRef(new Map()).current);
  // An installation that lists its own endpoints may not have the one for tables.
  const needed = [polled.views, polled.sources, ...(polled.tables.error && polled.tables.code === 'NOT_FOUND' ? [] : [polled.tables])];
  const error = needed.find(each => each.error)?.error;
  // It is NaN until all have come, since no view can be judged without its inputs.
  const readAt = Math.min(...needed.map(each => each.at));
  const user = polled.user.data?.name;
  // An installation that lists its own endpoints may not have the one that tells.
  const isAdmin = user === 'admin' || polled.user.code === 'NOT_FOUND';
  return h(IsAdmin.Provider, { value: isAdmin },
    h('header', null, h('nav', null,
      h('a', { href: '#/', class: 'brand' }, 'Freshet'),
      isAdmin && h('a', { href: '#/new' }, 'New view'),
      h('a', { href: '#/adopt' }, 'Materialized views'),
      user && h('span', { class: 'muted' }, `Signed in as ${user}`))),
    h('main', null,
      h(Summary, { error, readAt, views, sources, tables }),
      h('div', { class: error && 'outdated' },
        readAt > 0 && (user || polled.user.error) && h(Screen, { key: `${address.kind}/${address.name}`, ...address, views, sources, tables, histories, readAt }))));
}

preact.render(h(App), document.body);
