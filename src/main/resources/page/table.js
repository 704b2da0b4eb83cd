// One table in place: whether its changes are logged, how large that log is, and which views read it.
import { Actions } from './actions.js';
import { call, route } from './api.js';
import { Badge, Facts, h, link, Section, Table, Title, Warnings } from './elements.js';
import { alarms, logSize, TABLE_STATES } from './words.js';

const FIRING = { STATEMENT: 'once a statement', ROW: 'once a row' };

/** With `allowInexact`, such a view only warns. */
const doubtsRetainedRows = view =>
  view.heldBy.some(hold => hold.code === 'RETAINED_ROWS_UNKNOWN') || (view.allowInexact && view.retainedPartitions.length > 0 && alarms(view) > 0);

const acknowledge = table => ({
  label: 'Acknowledge',
  question: `Accept the rows that views retain of the dropped partitions of ${table.name}, although they may lack a change? Those views then move again.`,
  run: () => call('POST', route('tables', table.name), { action: 'acknowledge' }).then(() => 'The retained rows are accepted.'),
});

export function TableInPlace({ table, views }) {
  const readers = views.filter(view => table.views.includes(view.name));
  return [
    h(Title, { text: table.name }),
    h(Actions, { actions: [readers.some(doubtsRetainedRows) && acknowledge(table)] }),
    h('p', null, h(Badge, { state: table.shown }), ' ', TABLE_STATES[table.state]),
    h(Warnings, { texts: [...new Set([...table.warnings, table.trouble])].filter(text => text && text !== TABLE_STATES[table.state]) }),
    h(Facts, { facts: { Log: logSize(table), 'Triggers fire': FIRING[table.triggers], 'Logged columns': table.columns.join(', ') || 'none' } }),
    h(Section, { title: 'It is read by' }, readers.length === 0 ? h('p', null, 'No view reads it, so its triggers are about to go.') : h(Table, {
      kind: 'list',
      rows: readers,
      columns: {
        Name: view => h('a', { href: link('views', view.name) }, view.name),
        State: view => h(Badge, { state: view.shown }),
        Pending: view => view.pendingChanges.toLocaleString('en'),
        'To look at': view => view.trouble,
      },
    })),
  ];
}
