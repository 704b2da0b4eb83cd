// Creates or replaces a view. It is saved only once its plan has been seen.
import { Actions } from './actions.js';
import { call, route } from './api.js';
import { changesByOthers, fieldsOf, forgetDraft, formOf, keepDraft, keepSavedQuery, lastSavedQuery, newDraft, NO_VIEW, SAVED, storedDraft, withChange } from './draft.js';
import { Code, h, link, Rows, Section, Table, Title } from './elements.js';
import { OPTIONS } from './options.js';
import { Plan } from './plan.js';
import { SqlEditor } from './sql-editor.js';

const { useEffect, useRef, useState } = preactHooks;

const PLANNED = ['query', 'method', 'fallback', 'partitionBy', 'timeZone', 'searchPath', 'retain'];

const KEPT_IF_EMPTY = ['timeZone', 'searchPath'];

const given = (form, fields) => Object.fromEntries(fields.filter(field => form[field]).map(field => [field, form[field]]));

const shown = value => (value ? h(Code, { text: value }) : h('span', { class: 'muted' }, 'not set'));

const ChangesByOthers = ({ changes }) =>
  changes.length > 0 && h(Section, { title: 'The view has changed since you began' }, h(Table, {
    kind: 'list',
    rows: changes,
    columns: {
      Field: change => change.name,
      Was: change => shown(change.was),
      'Is now': change => shown(change.now),
      'If you save': change => (change.clash ? 'Yours overwrites it.' : 'It is kept.'),
    },
  }));

/** Says what saving does to the view that has this name. */
function question({ form, existing, editing, clashes, plan }) {
  const changed = SAVED.filter(field => form[field] !== fieldsOf(existing)[field] && (form[field] || !KEPT_IF_EMPTY.includes(field)));
  return [
    !editing && `There is already a view ${form.name}. Replace its query and all of its options with these? To keep its options, edit it instead.`,
    editing && (changed.length > 0 ? `Change ${changed.join(', ')} of the view ${form.name}?` : `Save the view ${form.name} as it is?`),
    clashes.length > 0 && `This overwrites somebody else’s change to ${clashes.map(change => change.name).join(', ')}.`,
    changed.includes('query') && 'The view shows its present rows until the new query is built.',
    plan?.retainedLoss ? `${plan.retainedLoss} They cannot be made again.` : existing.retainedPartitions.length > 0 && 'Its retained rows are kept.',
  ].filter(Boolean).join(' ');
}

/** With a name and no view, that was dropped while it was being edited. */
export function Editor({ views, sources, tables, view, name }) {
  const [restored, setRestored] = useState(() => storedDraft(name));
  const [draft, setDraft] = useState(restored ?? newDraft(view));
  const [seen, setSeen] = useState({});
  const [saving, setSaving] = useState(false);
  const latest = useRef();
  latest.current = draft;
  useEffect(() => () => {
    latest.current = null;
  }, []);
  const form = formOf(draft, view);
  const existing = views.find(each => each.name === form.name);
  // A plan tells which retained rows would be lost, so it holds only for this version of a view that has some.
  const asked = JSON.stringify([given(form, PLANNED), existing?.retainedPartitions.length > 0 && [existing.version, existing.retainedPartitions]]);
  const { plan, preview, fault } = seen.asked === asked ? seen : {};
  // A list that shows the author's own save may come before the answer to it.
  const byOthers = saving ? [] : changesByOthers(draft, view);
  const clashes = byOthers.filter(change => change.clash);

  function store(next) {
    latest.current = next;
    keepDraft(name, next);
    setDraft(next);
  }

  const change = (field, value) => store(withChange(latest.current, view, field, value));
  const bound = field => ({ name: field, value: form[field], onInput: event => change(field, event.target.value) });
  const note = more => setSeen(before => ({ ...(before.asked === asked && before), asked, fault: null, ...more }));
  const post = (endpoint, body) => call('POST', route(endpoint, form.name || 'new'), body).catch(error => {
    note({ fault: error });
    throw error;
  });

  async function save() {
    setSaving(true);
    // Whoever has answered the question has seen this version and this loss, and no later ones.
    const agreed = { version: view ? form.version : existing?.version ?? NO_VIEW, discardRetained: Boolean(plan.retainedLoss) };
    const answer = await post('views', { ...given(form, SAVED), ...agreed }).catch(error => {
      setSaving(false);
      throw error;
    });
    keepSavedQuery(form.name, answer.query);
    // The author may have left this editor meanwhile, and typed into another.
    const typedSince = Object.entries(storedDraft(name)?.changes ?? {}).filter(([field, value]) => value !== form[field]);
    if (typedSince.length > 0) {
      store({ base: fieldsOf(answer), changes: Object.fromEntries(typedSince) });
      setSaving(false);
      return 'It is saved, except for what you have typed since.';
    }
    forgetDraft(name);
    return latest.current ? location.assign(link('views', form.name)) : null;
  }

  async function discard() {
    forgetDraft(name);
    setRestored(null);
    setDraft(newDraft(view));
  }

  const actions = [
    { label: 'Show the plan', run: async () => note({ plan: await post('plans', { ...given(form, SAVED), discardRetained: true }) }) },
    { label: 'Preview the rows', run: async () => note({ preview: { ...await post('previews', given(form, ['query', 'timeZone', 'searchPath'])), at: Date.now() } }) },
    {
      key: 'save',
      label: clashes.length > 0 ? 'Overwrite' : existing ? 'Replace' : 'Create',
      disabled: !plan || !form.name,
      question: existing && question({ form, existing, editing: Boolean(view), clashes, plan }),
      run: save,
    },
    (restored || byOthers.length > 0) && { label: 'Discard the draft', question: 'Lose what you have typed here?', run: discard },
  ];
  const lastSaved = view && !saving && ![view.query, form.query].includes(lastSavedQuery(name)) && lastSavedQuery(name);
  const known = [
    ...tables.map(table => ({ name: table.name, columns: table.columns.map(column => ({ name: column })) })),
    ...sources.flatMap(source => source.tables),
    ...views.map(each => ({ name: each.table, columns: [] })),
  ];
  return [
    h(Title, { text: view ? `Edit ${view.name}` : 'New view' }),
    view?.configured && h('p', { class: 'notice warn' }, 'This view is in the configuration. That definition comes back when the service next starts.'),
    name && !view && h('p', { class: 'notice warn' }, `Somebody has dropped ${name}. You can create it again.`),
    restored && h('p', { class: 'notice' }, 'This is your draft. The view does not use it yet.'),
    h('label', null, 'Name', h('input', { ...bound('name'), readonly: Boolean(view), autocomplete: 'off' })),
    h(SqlEditor, { text: form.query, onChange: text => change('query', text), fault, tables: known }),
    h('details', null, h('summary', null, 'Options'), h('div', { class: 'options' }, Object.entries(OPTIONS).map(([field, choices]) =>
      h('label', null, field, Array.isArray(choices)
        ? h('select', bound(field), h('option', { value: '' }, 'default'), choices.map(choice => h('option', null, choice)))
        : h('input', { ...bound(field), placeholder: choices }))))),
    h(Actions, { actions, about: JSON.stringify(draft.changes) }),
    !view && existing && !saving && h('p', { class: 'notice warn' }, `There is already a view ${form.name}. `, h('a', { href: link('edit', form.name) }, 'Edit that one')),
    lastSaved && h(Section, { title: 'The query that you last saved' },
      h('p', null, 'The view does not have it now. It has failed to build, or somebody has replaced it.'),
      h(Code, { text: lastSaved }),
      h('button', { type: 'button', onClick: () => change('query', lastSaved) }, 'Put it in the editor')),
    h(ChangesByOthers, { changes: byOthers }),
    preview && h(Section, { title: 'Rows' }, h(Rows, { preview, at: preview.at })),
    plan ? h(Section, { title: 'Plan' }, h(Plan, { plan })) : h('p', { class: 'muted' }, 'A view can be saved once it has a name and you have seen its plan.'),
  ];
}
