// Creates or replaces a view. It is saved only once its plan has been seen.
import { Actions } from './actions.js';
import { call, route } from './api.js';
import { Code, h, link, Rows, Section, Title } from './elements.js';
import { OPTIONS, withOption } from './options.js';
import { Plan } from './plan.js';
import { SqlEditor } from './sql-editor.js';

const { useState } = preactHooks;

const PLANNED = ['query', 'method', 'fallback', 'partitionBy', 'timeZone', 'searchPath'];
const SAVED = ['query', ...Object.keys(OPTIONS)];
const NO_VIEW = -1;

const given = (form, fields) => Object.fromEntries(fields.filter(field => form[field]).map(field => [field, form[field]]));

/** `version` is that of the definition which the form began from. */
const formOf = view => ({ ...Object.fromEntries(['name', ...SAVED].map(field => [field, String(view?.[field] ?? '')])), version: view?.version ?? NO_VIEW });

const draftName = name => `freshet draft ${name}`;

export const hasDraft = name => sessionStorage.getItem(draftName(name)) != null;

/** A draft outlasts its saving: if the new query fails to build, the old one comes back, and the draft is all that is left of it. */
function draftOf(name, view) {
  const draft = JSON.parse(sessionStorage.getItem(draftName(name)));
  if (!draft?.saved) return draft;
  const rejected = view?.query !== draft.query && view?.warnings.some(warning => warning.startsWith(`The new query of ${view.name} failed`));
  return rejected ? { ...draft, saved: false, version: view.version } : null;
}

/** With a name and no view, that was dropped while it was being edited. */
export function Editor({ views, sources, tables, view, name }) {
  const [restored, setRestored] = useState(() => draftOf(name, view));
  const [form, setForm] = useState(restored ?? formOf(view));
  const [seen, setSeen] = useState({});
  const asked = JSON.stringify(given(form, PLANNED));
  const { plan, preview, fault } = seen.asked === asked ? seen : {};
  const existing = views.find(each => each.name === form.name);
  const overtaken = view && view.version > form.version;

  const change = (field, value) => setForm(before => {
    const after = withOption(before, field, value);
    sessionStorage.setItem(draftName(name), JSON.stringify(after));
    return after;
  });
  const bound = field => ({ name: field, value: form[field], onInput: event => change(field, event.target.value) });
  const note = more => setSeen(before => ({ ...(before.asked === asked && before), asked, fault: null, ...more }));
  const post = (endpoint, body) => call('POST', route(endpoint, form.name || 'new'), body).catch(error => {
    note({ fault: error });
    throw error;
  });

  async function save() {
    const sent = sessionStorage.getItem(draftName(name));
    // Whoever has answered the question has seen this version, and no later one.
    await post('views', { ...given(form, SAVED), version: view && !overtaken ? form.version : existing?.version ?? NO_VIEW });
    if (sessionStorage.getItem(draftName(name)) !== sent) return 'It is saved, but for what you have typed since.';
    sessionStorage.removeItem(draftName(name));
    sessionStorage.setItem(draftName(form.name), JSON.stringify({ ...form, discardRetained: '', saved: true }));
    return location.assign(link('views', form.name));
  }

  async function discard() {
    sessionStorage.removeItem(draftName(name));
    setRestored(null);
    setForm(formOf(view));
  }

  const actions = [
    { label: 'Show the plan', run: async () => note({ plan: await post('plans', given(form, SAVED)) }) },
    { label: 'Preview the rows', run: async () => note({ preview: await post('previews', given(form, ['query', 'timeZone', 'searchPath'])) }) },
    {
      key: 'save',
      label: overtaken ? 'Overwrite' : existing ? 'Replace' : 'Create',
      disabled: !plan || !form.name,
      question: existing && (overtaken ? `Overwrite the change that somebody else has made to ${form.name}?`
        : view ? `Replace the view ${form.name}? A new query discards its rows once it is built.`
          : `There is already a view ${form.name}. Replace its query and all of its options with these? To keep its options, edit it instead.`),
      run: save,
    },
    (restored || overtaken) && { label: 'Discard the draft', question: 'Lose what you have typed here?', run: discard },
  ];
  const known = [
    ...tables.map(table => ({ name: table.name, columns: table.columns.map(column => ({ name: column })) })),
    ...sources.flatMap(source => source.tables),
    ...views.map(each => ({ name: each.table, columns: [] })),
  ];
  return [
    h(Title, { text: view ? `Edit ${view.name}` : 'New view' }),
    view?.configured && h('p', { class: 'notice warn' }, 'This view is in the configuration, whose definition comes back when a replica starts.'),
    name && !view && h('p', { class: 'notice warn' }, `Somebody has dropped ${name}. You can create it again.`),
    restored && h('p', { class: 'notice' }, 'This is your draft, which is not in force.'),
    h('label', null, 'Name', h('input', { ...bound('name'), readonly: Boolean(view), autocomplete: 'off' })),
    h(SqlEditor, { text: form.query, onChange: text => change('query', text), fault, tables: known }),
    h('details', null, h('summary', null, 'Options'), h('div', { class: 'options' }, Object.entries(OPTIONS).map(([field, choices]) =>
      h('label', null, field, Array.isArray(choices)
        ? h('select', bound(field), h('option', { value: '' }, 'default'), choices.map(choice => h('option', null, choice)))
        : h('input', { ...bound(field), placeholder: choices }))))),
    h(Actions, { actions, about: JSON.stringify(form) }),
    !view && existing && h('p', { class: 'notice warn' }, `There is already a view ${form.name}. `, h('a', { href: link('edit', form.name) }, 'Edit that one')),
    overtaken && h('div', { class: 'notice warn' }, 'Somebody else has changed this view since you began. Its query is now:', h(Code, { text: view.query })),
    preview && h(Section, { title: 'Rows' }, h(Rows, { preview })),
    plan ? h(Section, { title: 'Plan' }, h(Plan, { plan })) : h('p', { class: 'muted' }, 'A view can be saved once it has a name and you have seen its plan.'),
  ];
}
