// Buttons that write, their questions and what they have to say.
import { h, IsAdmin, Problem } from './elements.js';

const { useContext, useEffect, useRef, useState } = preactHooks;

const NEWS_MILLIS = 5000;

let clearLast = () => {};

/**
 * An action has a label and a function that resolves to what to say. One with a question, which destroys data unless it is `harmless`, runs only once
 * that is answered, and as it was when it was asked. The question may come with `fields` to fill in, whose values the function gets.
 *
 * Only the last action's message shows. It goes after a few seconds, unless the action is `lasting`. An error stays until `about` changes.
 */
export function Actions({ actions, about }) {
  const [said, setSaid] = useState({});
  const [asked, setAsked] = useState(null);
  const dialog = useRef();
  const holder = useRef();
  useEffect(() => {
    if (asked) dialog.current.showModal();
  }, [asked]);
  useEffect(() => setSaid(before => (before.error ? {} : before)), [about]);
  useEffect(() => {
    const timer = said.passing && setTimeout(() => setSaid({}), NEWS_MILLIS);
    return () => clearTimeout(timer);
  }, [said]);
  if (!useContext(IsAdmin)) return null;

  function say(message) {
    clearLast();
    clearLast = () => setSaid({});
    setSaid(message);
  }

  function run(action, values) {
    // The button may go with what it does, and the keyboard must not lose its place.
    if (action.question || action.lasting || actions.length === 1) holder.current.focus();
    say({ text: `${action.label}…` });
    action.run(values).then(text => say({ text, passing: !action.lasting }), error => say({ error: error.message }));
  }

  function confirm(event) {
    event.preventDefault();
    dialog.current.close();
    run(asked, Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim()).map(([name, value]) => [name, value.trim()])));
  }

  return h('div', { ref: holder, tabindex: -1 },
    h('div', { class: 'actions' }, actions.filter(Boolean).map(action =>
      h('button', {
        key: action.key ?? action.label,
        type: 'button',
        class: action.question && !action.harmless && 'danger',
        disabled: action.disabled,
        onClick: () => (action.question ? setAsked(action) : run(action)),
      }, action.label))),
    h('p', { role: 'status', class: 'said' }, said.text),
    h(Problem, { text: said.error }),
    h('dialog', { ref: dialog, 'aria-label': 'Are you sure?', onClose: () => setAsked(null) }, asked && h('form', { onSubmit: confirm },
      h('p', null, asked.question),
      Object.entries(asked.fields ?? {}).map(([name, { label, required }]) => h('label', null, label, h('input', { name, required, autocomplete: 'off' }))),
      h('div', { class: 'actions' },
        h('button', { type: 'button', onClick: () => dialog.current.close() }, 'Go back'),
        h('button', { class: !asked.harmless && 'danger' }, `Yes, ${asked.label.toLowerCase()}`)))));
}
