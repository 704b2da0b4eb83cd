// What has been typed into the editor. A draft holds only the fields that its author has changed, so saving it keeps what others did to the rest.
import { OPTIONS, withOption } from './options.js';

export const SAVED = ['query', ...Object.keys(OPTIONS)];

export const NO_VIEW = -1;

export const fieldsOf = view => ({ ...Object.fromEntries(['name', ...SAVED].map(field => [field, String(view?.[field] ?? '')])), version: view?.version ?? NO_VIEW });

/** `base` is the definition that the author began from. */
export const newDraft = view => ({ base: fieldsOf(view), changes: {} });

const key = name => `freshet draft ${name}`;

export const storedDraft = name => JSON.parse(sessionStorage.getItem(key(name)));

export const keepDraft = (name, draft) => sessionStorage.setItem(key(name), JSON.stringify(draft));

export const forgetDraft = name => sessionStorage.removeItem(key(name));

/** If a query fails to build, the view goes back to the one before it. The tab then has all that is left of the query that was saved. */
export const lastSavedQuery = name => sessionStorage.getItem(`freshet saved ${name}`);

export const keepSavedQuery = (name, query) => sessionStorage.setItem(`freshet saved ${name}`, query);

/** The definition as it is now. The list of views can be older than the author's own last save, and the view may have been dropped. */
const currentOf = ({ base }, view) => (view && view.version >= base.version ? fieldsOf(view) : base);

export const formOf = (draft, view) => ({ ...currentOf(draft, view), ...draft.changes });

export function withChange(draft, view, field, value) {
  const before = formOf(draft, view);
  const changed = Object.entries(withOption(before, field, value)).filter(([name, now]) => now !== before[name]);
  return { base: draft.base, changes: { ...draft.changes, ...Object.fromEntries(changed) } };
}

/** The fields that have changed since the draft began. Saving overwrites those that `clash`, and keeps the others. */
export function changesByOthers(draft, view) {
  const current = currentOf(draft, view);
  return SAVED.filter(field => current[field] !== draft.base[field] && current[field] !== draft.changes[field])
    .map(field => ({ name: field, was: draft.base[field], now: current[field], clash: field in draft.changes }));
}
