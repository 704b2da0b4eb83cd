// What the screens are made of. Preact sets every string as text, never as markup.
import { clock, count, STATES } from './words.js';
import { route } from './api.js';

const { useEffect, useRef, useState } = preactHooks;

export const { h } = preact;

/** Whether the user may write. The page shows no control that would be refused. */
export const IsAdmin = preact.createContext(false);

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

/** Each column is a heading and a function of a row. Those in `sorts` have a function that gives a number or a text to sort by. */
export function Table({ rows, columns, sorts = {}, sortedBy, kind = '' }) {
  const [{ by, sign }, setOrder] = useState({ by: sortedBy, sign: 1 });
  const compare = (first, second) => (typeof first === 'string' ? first.localeCompare(second, 'en', { numeric: true }) : first - second);
  const sorted = by ? rows.toSorted((first, second) => sign * compare(sorts[by](first), sorts[by](second))) : rows;
  const heading = name => h('th', { scope: 'col', class: Object.hasOwn(sorts, name) && 'sorts', 'aria-sort': by === name ? (sign > 0 ? 'ascending' : 'descending') : undefined },
    Object.hasOwn(sorts, name) ? h('button', { type: 'button', onClick: () => setOrder({ by: name, sign: by === name ? -sign : 1 }) }, name) : name);
  const cells = columns instanceof Map ? [...columns] : Object.entries(columns);
  return h('div', { class: `scrolls ${kind}`, tabindex: 0 }, h('table', null,
    h('thead', null, h('tr', null, cells.map(([name]) => heading(name)))),
    h('tbody', null, sorted.map(row => h('tr', { key: row.id ?? row.name }, cells.map(([name, cell]) => h('td', { 'data-heading': name }, cell(row))))))));
}

export const Rows = ({ preview: { columns, rows, more }, at }) => [
  h(Table, { kind: 'rows', rows, columns: new Map(columns.map((name, at) => [name, row => row[at] ?? h('i', { class: 'muted' }, 'NULL')])) }),
  h('p', { class: 'muted' }, more ? `These are the first ${rows.length} rows.` : `That is all: ${count(rows.length, 'row')}.`, ` They were read at ${clock(at)}.`),
];
