// The frame of the page, and which screen an address shows.
import { usePolled } from './api.js';
import { Editor } from './editor.js';
import { h, Problem, Title } from './elements.js';
import { useLagHistory } from './lag-chart.js';
import { Overview } from './overview.js';
import { Source } from './source.js';
import { View } from './view.js';

const { useEffect, useState } = preactHooks;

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

function Screen({ kind, name, views, sources, history }) {
  const view = views.find(each => each.name === name);
  const source = sources.find(each => each.name === name);
  if (kind === 'new') return h(Editor, { views });
  if (kind === 'edit' && view) return h(Editor, { views, view });
  if (kind === 'views' && view) return h(View, { view, views, sources });
  if (kind === 'sources' && source) return h(Source, { source, history: history.get(name) ?? [] });
  return kind
    ? h(Title, { text: `Nothing is called ${name} yet` }, h('a', { href: '#/' }, 'Go to the overview'))
    : h(Overview, { views, sources });
}

function App() {
  const address = useAddress();
  const views = usePolled('views');
  const sources = usePolled('sources', 2000);
  const history = useLagHistory(sources.data);
  const error = views.error ?? sources.error;
  return [
    h('header', null, h('nav', null,
      h('a', { href: '#/', class: 'brand' }, 'Freshet'),
      h('a', { href: '#/new' }, 'New view'))),
    h('main', null,
      h(Problem, { text: error && `${error} What stands below may be old.` }),
      views.data
        ? h(Screen, { key: `${address.kind}/${address.name}`, ...address, views: views.data.views, sources: sources.data?.sources ?? [], history })
        : h('p', null, 'Loading…')),
  ];
}

preact.render(h(App), document.body);
