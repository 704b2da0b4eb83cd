// One source: how far behind it is, what it waits for, and what it could not take.
import { Actions } from './actions.js';
import { call, route, usePolled } from './api.js';
import { Chart } from './chart.js';
import { Badge, Code, Facts, h, Problem, Section, Table, Title, Warnings } from './elements.js';
import { isStalled } from './health.js';
import { age, alarms, backfill, clock, count, differing, duration, lag, size, time } from './words.js';

const { useState } = preactHooks;

const LETTERS_A_PAGE = 100;

const place = ({ topic, partition, offset }) => `topic ${topic}, partition ${partition}, offset ${offset}`;

const isStopped = source => source.state === 'PAUSED' || source.state === 'HALTED';

const act = (source, action, more) => call('POST', route('sources', source.name), { action, ...more });

const verify = (source, table) => () => act(source, 'verify', { table }).then(() => 'The verify is queued.');

const load = (source, table) => ({
  label: 'Load',
  question: `Read all of ${table} from the source again? Its views wait until that is done.`,
  harmless: true,
  run: () => act(source, 'load', { table }).then(() => 'The load is queued.'),
});

/** For a source with no connection. */
const loadExport = source => ({
  label: 'Load an export',
  question: 'Replace the rows and the columns of a mirror with those of an export? If no mirror has that name, one is created. First copy the export into a table of the views’ database.',
  fields: {
    table: { label: 'The mirror, as schema.table', required: true },
    from: { label: 'The table that holds the export', required: true },
    position: { label: 'The LSN or commitTs at which the export was taken, if the stream has those' },
  },
  run: values => act(source, 'load', values).then(() => `${values.table} is loaded.`),
});

const lostInReset = source => [
  `Reset ${source.name}? This empties its ${count(source.tables.length, 'mirror')}, and the views that read them lose those rows, unless they are retained.`,
  `It discards ${count(source.spilled, 'unpublished event')} and all dead letters, forgets how far the source has read, and pauses it.`,
  source.format === 'postgres' && 'Its replication slot is given up.',
  source.connected ? 'The tables are loaded again once it is resumed.' : 'Loaded rows, and whatever Kafka no longer holds, do not come back.',
].filter(Boolean).join(' ');

/** A message says what was done, and not how the source stands, which may be otherwise a moment later. */
function actionsOn(source, noteRetry) {
  const saying = (text, action, more) => async () => {
    await act(source, action, more);
    noteRetry(text ? null : Date.now());
    return text;
  };
  const resume = saying(source.state === 'HALTED' ? null : 'Resumed.', 'resume');
  // With a connection, a warning goes with its cause.
  const warns = source.deadLetters > 0 || (!source.connected && [source, ...source.tables].some(each => alarms(each) > 0));
  const stopped = isStopped(source);
  return [
    { key: 'pause', label: stopped ? 'Resume' : 'Pause', run: stopped ? resume : saying('Paused.', 'pause') },
    source.haltedAt && {
      label: 'Skip the record',
      question: source.errorCode === 'STREAM_BROKEN'
        ? 'Go on without all the records that are lost, however many? Views may be wrong until the tables are loaded again.'
        : `Skip the record at ${place(source.haltedAt)}? Its change is not applied, so views may be wrong until the table is loaded again.`,
      run: saying('The record is skipped.', 'skip', source.haltedAt),
    },
    source.format === 'postgres' && source.state === 'HALTED' && {
      label: 'Skip and load again',
      question: 'Go on with a new slot? Every table is loaded again, and the views warn until then.',
      run: saying('The slot is given up.', 'skip'),
    },
    source.format.startsWith('debezium') && isStalled(source) && source.waitingFor && {
      label: 'Release',
      question: 'Go on without the events that the waiting transaction lacks? Do so only if Kafka no longer has them. The tables must then be loaded again.',
      run: saying('The transaction is released.', 'release'),
    },
    source.connected ? !stopped && { label: 'Verify all tables', run: verify(source) } : loadExport(source),
    warns && { label: 'Acknowledge', question: 'State that the tables are right? Their views then stop warning of what was skipped or lost.', run: saying('Acknowledged.', 'acknowledge') },
    { label: 'Reset', question: lostInReset(source), run: saying('The source is reset.', 'reset', { confirm: source.name }) },
    {
      label: 'Detach',
      question: `Detach ${source.name}? This drops its ${count(source.tables.length, 'mirror')}, all else that is stored of it${source.format === 'postgres' ? ', and its replication slot' : ''}. Drop the views that read it first.`,
      lasting: true,
      run: () => act(source, 'detach', { confirm: source.name })
        .then(({ warnings }) => ['The source is detached. Take it out of the configuration.', ...warnings].join(' ')),
    },
  ];
}

function HaltingRecord({ name }) {
  const { data, error } = usePolled(route('sources', name), 5000);
  return h(Section, { title: 'The halting record' },
    h(Problem, { text: error }),
    data && (data.haltingRecord == null ? h('p', null, 'It cannot be shown.') : h(Code, { text: data.haltingRecord })));
}

function DeadLetters({ name }) {
  const [before, setBefore] = useState(null);
  const { data, error } = usePolled(route('deadletters', name) + (before ? `?before=${before}` : ''), 2000);
  const letters = data?.deadLetters ?? [];
  return h(Section, { title: 'Dead letters' },
    h(Problem, { text: error }),
    data && letters.length === 0 && h('p', null, 'There are none.'),
    letters.map(letter => h('details', { key: letter.id },
      h('summary', null, letter.cause, letter.mended && ' (mended)'),
      h('p', { class: 'muted' }, `${letter.code} at ${place(letter)}, ${time(letter.storedAt)}`),
      letter.record && h(Code, { text: letter.record }))),
    h('div', { class: 'actions' },
      (before || letters.length === LETTERS_A_PAGE) && [
        h('button', { type: 'button', onClick: () => setBefore(null) }, 'Newest'),
        h('button', { type: 'button', onClick: () => setBefore(letters.at(-1)?.id ?? before) }, 'Older'),
      ]));
}

const Tables = ({ source }) =>
  h(Section, { title: 'Tables' }, source.tables.length === 0 ? h('p', null, 'None has arrived.') : h(Table, {
    kind: 'list',
    rows: source.tables,
    columns: {
      Name: table => table.name,
      Columns: table => table.columns.map(column => `${column.name} ${column.type}`).join(', '),
      Key: table => table.key.join(', ') || 'no key',
      ...(source.connected && {
        'Last verify': table => [
          backfill(table),
          table.differences > 0 && [
            h('p', null, differing(table.findings), table.key.length > 0 ? ` Some of their keys (${table.key.join(', ')}):` : ' Some of those rows:'),
            h(Code, { text: table.findings.examples.join('\n') }),
          ],
        ],
      }),
      Warnings: table => table.warnings.join(' ') || null,
      ...(source.connected && !isStopped(source) && {
        '': table => h(Actions, { actions: [{ label: 'Verify', disabled: Boolean(table.progress), run: verify(source, table.name) }, load(source, table.name)] }),
      }),
    },
  }));

function SetUp({ source }) {
  const checked = source.connected && source.tables.length > 0 && !source.retrying;
  return h(Section, { title: 'Set-up' },
    h(Warnings, { texts: source.warnings, caveats: source.caveats }),
    checked && source.warnings.length === 0 && h('p', null, 'The check of the source’s rights, publication and tables has found nothing.'),
    !source.connected && h('p', { class: 'muted' }, 'The source has no connection to its database, so its set-up is not checked and its mirrors cannot be verified.'));
}

/** A slot has no count of records, so its backlog is the WAL that it keeps. */
const Lag = ({ source, history }) =>
  h('div', { class: 'charts' },
    source.format === 'postgres'
      ? h(Chart, { title: 'Backlog since this page was opened', series: ['WAL kept'], points: history.map(each => [each.at, each.retainedBytes]), format: size })
      : h(Chart, { title: 'Backlog since this page was opened', series: ['Records behind', 'Unpublished events'], points: history.map(each => [each.at, each.lag, each.spilled]) }),
    source.ageMillis != null && h(Chart, { title: 'Age since this page was opened', series: ['Age'], points: history.map(each => [each.at, each.ageMillis]), format: duration }));

/** What has come of resuming a halted source. Only a report that was asked for afterwards can tell. */
const retried = (source, at, readAt) =>
  at && source.state !== 'PAUSED' && `It was resumed at ${clock(at)}, and ${readAt < at ? 'is trying again' : source.state === 'HALTED' ? 'has halted again' : 'is not halted now'}.`;

// The buttons stand above all that comes and goes, so that they never move under the pointer.
export function Source({ source, history, readAt }) {
  const [retriedAt, setRetriedAt] = useState(null);
  return [
    h(Title, { text: source.name }),
    h(Actions, { actions: actionsOn(source, setRetriedAt) }),
    h('p', null, h(Badge, { state: source.shown }), ' ', source.holdUp && `It ${source.holdUp}. `, retried(source, retriedAt, readAt)),
    h(Problem, { text: source.error ? `${source.errorCode}: ${source.error}` : source.retrying }),
    isStalled(source) && source.waitingFor && h(Warnings, { texts: [`It is waiting for ${source.waitingFor}.`] }),
    h(Facts, { facts: { Age: age(source), Lag: lag(source), Unpublished: count(source.spilled, 'event'), 'Published up to': source.published, Format: source.format } }),
    source.haltedAt && h(HaltingRecord, { key: place(source.haltedAt), name: source.name }),
    h(SetUp, { source }),
    h(Tables, { source }),
    h(Lag, { source, history }),
    h(DeadLetters, { name: source.name }),
  ];
}
