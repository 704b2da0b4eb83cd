// How a query is kept.
import { Code, h, Table, Warnings } from './elements.js';
import { STRATEGIES } from './words.js';

export const Plan = ({ plan }) => [
  h(Warnings, { texts: plan.incremental ? plan.warnings : [`${plan.reason} It is recomputed at each refresh.`, ...plan.warnings] }),
  plan.retainedLoss && h(Warnings, { texts: [plan.retainedLoss] }),
  h('p', null, 'Columns: ', plan.columns.map(column => `${column.name} ${column.type}`).join(', '), plan.follows && `. Its partitions follow ${plan.follows}.`),
  plan.suggestedKey && h('p', null, `Its key could be ${plan.suggestedKey.columns.join(', ')}${plan.suggestedKey.nullable ? ', if that is never NULL' : ''}.`),
  plan.incremental && h(Table, {
    kind: 'list',
    rows: plan.operators,
    columns: { Operator: each => each.operator, 'On a change': each => STRATEGIES[each.strategy], 'Hidden table': each => each.hiddenTable },
  }),
  plan.wantedIndexes.length > 0 && [
    h('p', null, 'The service creates no index on your tables, and keeps a hidden copy for lookups instead. These indexes would spare that copy:'),
    h(Code, { text: plan.wantedIndexes.map(statement => `${statement};`).join('\n') }),
  ],
  h('details', null, h('summary', null, 'Indexes and SQL'), h(Code, { text: [...plan.indexes, ...plan.sql].join(';\n\n') })),
];
