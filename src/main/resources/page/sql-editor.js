// CodeMirror for a query, with the place of an error marked and the names of tables and columns at hand.
import { h } from './elements.js';

const { useEffect, useLayoutEffect, useRef } = preactHooks;

const quoted = name => (/^[a-z_][a-z0-9_$]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

const qualified = table => table.replace(/^([^.]*)\.(.*)$/s, (whole, schema, name) => `${quoted(schema)}.${quoted(name)}`);

/** The tables, and the columns of those that the query names. */
function completions(editor, tables) {
  const to = editor.getCursor();
  const typed = editor.getLine(to.line).slice(0, to.ch).match(/[\w$.]*$/)[0];
  const among = (names, start) => ({
    list: [...new Set(names)].filter(name => name.toLowerCase().startsWith(start.toLowerCase())),
    from: { line: to.line, ch: to.ch - start.length },
    to,
  });
  const named = tables.filter(table => editor.getValue().includes(qualified(table.name)));
  const columns = among((named.length > 0 ? named : tables).flatMap(table => table.columns.map(column => quoted(column.name))), typed.split('.').at(-1));
  const whole = among(tables.map(table => qualified(table.name)), typed);
  return typed.includes('.') ? (whole.list.length > 0 ? whole : columns) : { ...whole, list: [...columns.list, ...whole.list] };
}

/** A fault has the line and the column at which it begins, both from 1. */
export function SqlEditor({ text, onChange, fault, tables }) {
  const holder = useRef();
  const editor = useRef();
  const latest = useRef();
  latest.current = { onChange, tables };
  useLayoutEffect(() => {
    editor.current = CodeMirror(holder.current, {
      value: text,
      mode: 'text/x-pgsql',
      theme: 'page',
      lineNumbers: true,
      lineWrapping: true,
      screenReaderLabel: 'Query',
      // Tab must leave the editor, as it leaves any other field.
      extraKeys: { Tab: false, 'Shift-Tab': false, 'Ctrl-Space': own => own.showHint({ hint: () => completions(own, latest.current.tables) }) },
    });
    editor.current.getInputField().name = 'query';
    editor.current.on('change', (own, change) => change.origin !== 'setValue' && latest.current.onChange(own.getValue()));
  }, []);
  // At once, since a later effect could undo a key that was typed meanwhile.
  useLayoutEffect(() => {
    if (editor.current.getValue() !== text) editor.current.setValue(text);
  }, [text]);
  useEffect(() => {
    if (!fault?.line) return undefined;
    const line = Math.min(fault.line, editor.current.lineCount()) - 1;
    const content = editor.current.getLine(line);
    const ch = Math.max(0, Math.min([...content].slice(0, fault.column - 1).join('').length, content.length - 1));
    const word = content.slice(ch).match(/^("[^"]*"|[\p{L}\d_$.]+|.?)/u)[0];
    const mark = editor.current.markText({ line, ch }, { line, ch: ch + word.length }, { className: 'fault' });
    editor.current.setCursor({ line, ch });
    return () => mark.clear();
  }, [fault]);

  const insert = name => h('button', {
    type: 'button',
    onClick: () => {
      editor.current.replaceSelection(name);
      editor.current.focus();
    },
  }, name);
  return [
    h('p', null, 'Query ', h('span', { class: 'muted' }, '(Ctrl-Space completes a name)')),
    h('div', { ref: holder }),
    h('details', null, h('summary', null, 'Tables and columns'),
      h('p', { class: 'muted' }, 'A query may also read any other table of this database that the service’s role owns.'),
      h('ul', { class: 'plain tables' }, tables.map(table =>
        h('li', null, h('strong', null, insert(qualified(table.name))), table.columns.map(column => insert(quoted(column.name))))))),
  ];
}
