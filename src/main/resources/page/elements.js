// What the screens are made of. Preact sets every string as text, never as markup.
import { STATES } from './words.js';
import { route } from './api.js';

const { useEffect, useRef, useState } = preactHooks;

export const { h } = preact;

export const link = (kind, name) => `#/${route(kind, name)}`;

export const Badge = ({ state }) => h('span', { class: `badge ${STATES[state]?.tone ?? 'quiet'}` }, state.toLowerCase().replaceAll('_', ' '));

export const Problem = ({ text }) => text && h('p', { class: 'notice bad', role: 'alert' }, text);

export const Warnings = ({ texts, caveats = [] }) => texts.map(text => h('p', { class: caveats.includes(text) ? 'muted' : 'notice warn' }, text));

export const Code = ({ text }) => h('pre', { tabindex: 0 }, text);

export const Section = ({ title, children }) => h('section', null, h('h2', null, title), children);

/** Takes the focus when its screen opens, so that the keyboard goes on from there. */
export function Title({ text, children }) {
  const heading = useRef();
  useEffect(() => {
    document.title = `${text} · Freshet`;
    heading.current.focus({ preventScroll: true });
  }, [text]);
  return h('div', { class: 'title' }, h('h1', { tabindex: -1, ref: heading }, text), children);
}

/** A fact with no value is left out. */
export const Facts = ({ facts }) =>
  h('dl', null, Object.entries(facts).filter(([, value]) => value != null)
    .map(([name, value]) => h('div', null, h('dt', null, name), h('dd', null, value))));

/** Each column is a heading and a function of a row. */
export const Table = ({ rows, columns }) =>
  h('div', { class: 'scrolls', tabindex: 0 }, h('table', null,
    h('thead', null, h('tr', null, Object.keys(columns).map(name => h('th', { scope: 'col' }, name)))),
    h('tbody', null, rows.map(row => h('tr', null, Object.values(columns).map(cell => h('td', null, cell(row))))))));

/**
 * Buttons that write. An action has a label and a function that resolves to what to say. One that destroys data has a
 * question too, and runs only once that is answered.
 */
export function Actions({ actions }) {
  const [said, setSaid] = useState({});
  const [asked, setAsked] = useState(null);
  const dialog = useRef();
  const holder = useRef();
  useEffect(() => {
    if (asked) dialog.current.showModal();
  }, [asked]);

  function run(action) {
    // The button may go with what it does, and the keyboard must not lose its place.
    if (action.question || actions.length === 1) holder.current.focus();
    setSaid({ text: `${action.label}…` });
    action.run().then(text => setSaid({ text }), error => setSaid({ error: error.message }));
  }

  function answer(confirmed) {
    dialog.current.close();
    if (confirmed) run(asked);
  }

  return h('div', { ref: holder, tabindex: -1 },
    h('div', { class: 'actions' }, actions.filter(Boolean).map(action =>
      h('button', {
        key: action.key ?? action.label,
        type: 'button',
        class: action.question && 'danger',
        disabled: action.disabled,
        onClick: () => (action.question ? setAsked(action) : run(action)),
      }, action.label))),
    h('p', { role: 'status', class: 'said' }, said.text),
    h(Problem, { text: said.error }),
    h('dialog', { ref: dialog, 'aria-label': 'Are you sure?', onClose: () => setAsked(null) }, asked && [
      h('p', null, asked.question),
      h('div', { class: 'actions' },
        h('button', { type: 'button', onClick: () => answer(false) }, 'Go back'),
        h('button', { type: 'button', class: 'danger', onClick: () => answer(true) }, `Yes, ${asked.label.toLowerCase()}`)),
    ]));
}
