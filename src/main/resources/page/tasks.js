// A view's tasks, newest first, each as a timeline of its steps.
import { Actions } from './actions.js';
import { call, route } from './api.js';
import { Badge, h, Problem, Section } from './elements.js';
import { audited, count, duration, REASONS, STEPS, time, TRIGGERS } from './words.js';

const { useState } = preactHooks;

const AT_FIRST = 5;

const Steps = ({ steps }) => {
  const total = Math.max(1, steps.reduce((sum, step) => sum + step.millis, 0));
  let elapsed = 0;
  return h('ol', { class: 'steps' }, steps.map(step => {
    const style = { marginLeft: `${(99 * elapsed) / total}%`, width: `${1 + (99 * step.millis) / total}%` };
    elapsed += step.millis;
    return h('li', null,
      h('span', null, STEPS[step.kind], step.partitions.length > 0 && ` (${step.partitions.join(', ')})`, `: ${count(step.rows, 'row')}, ${duration(step.millis)}`),
      h('span', { class: 'track' }, h('span', { class: step.kind === 'DELTA' ? 'good' : 'warn', style })));
  }));
};

const Progress = ({ progress }) =>
  h('p', null, h('progress', { 'aria-label': 'The task is running' }), progress && [
    ` ${STEPS[progress.step] ?? 'Prepare'}, in ${progress.view}: ${duration(progress.elapsedMillis)}, ${count(progress.statements, 'statement')}, `,
    `${(progress.bytesWritten / 1e6).toFixed(1)} MB written`,
  ]);

const cancel = task => call('DELETE', route('refreshes', task.view, task.id));

/** Pausing withdraws an automatic task that waits, so the open tasks are read again after it. One may still end by itself in between. */
async function cancelAndPause(view) {
  await call('POST', route('schedules', view.name), { paused: true });
  const open = (await call('GET', route('refreshes', view.name))).tasks.filter(task => !task.finishedAt);
  await Promise.all(open.map(task => cancel(task).catch(error => {
    if (error.code !== 'CONFLICT') throw new Error(`The view is paused, but task ${task.id} was not cancelled. ${error.message}`);
  })));
  return 'The view is paused, and none of its tasks is running.';
}

function actionsOn(view, open) {
  const startsItself = !view.paused && (view.trigger !== 'MANUAL' || (view.state === 'UNBUILT' && view.build === 'IMMEDIATE'));
  const told = task => (task.status !== 'CANCELED' ? `Task ${task.id} had already ended.`
    : `Task ${task.id} is cancelled.${startsItself ? ' The view is not paused, so it starts a new task by itself whenever a refresh is due.' : ''}`);
  return [
    startsItself && open.length > 0 && { label: 'Cancel and pause', lasting: true, run: () => cancelAndPause(view) },
    ...open.map(task => ({ label: `Cancel task ${task.id}`, lasting: true, run: () => cancel(task).then(told) })),
  ];
}

function Task({ task }) {
  return h('li', null,
    h('div', { class: 'title' },
      h(Badge, { state: task.status }),
      h('strong', null, `Task ${task.id}`),
      h('span', { class: 'muted' }, `${TRIGGERS[task.trigger]}, ${time(task.createdAt)}`, task.durationMillis != null && `, ${duration(task.durationMillis)}`)),
    task.fallbackReason && task.fallbackReason !== task.errorCode && h('p', null, REASONS[task.fallbackReason]),
    task.error && h('p', { class: 'notice bad' }, task.error),
    task.audit && h('p', null, audited(task.audit)),
    task.status === 'PENDING' && task.waitingFor && h('p', null, `It waits for ${task.waitingFor}.`),
    task.status === 'RUNNING' && h(Progress, { progress: task.progress }),
    h(Steps, { steps: task.steps }));
}

export function Tasks({ view, tasks: history, error }) {
  const [all, setAll] = useState(false);
  const [onlyNotable, setOnlyNotable] = useState(false);
  const tasks = (history ?? []).filter(task => !onlyNotable || task.status !== 'SUCCESS' || task.fallbackReason || task.refreshMode);
  return h(Section, { title: 'Tasks' },
    h(Actions, { actions: actionsOn(view, tasks.filter(task => !task.finishedAt)) }),
    h(Problem, { text: error }),
    h('label', { class: 'inline' }, h('input', { type: 'checkbox', onChange: event => setOnlyNotable(event.target.checked) }), 'Leave out ordinary incremental refreshes'),
    history && tasks.length === 0 && h('p', null, 'There are none.'),
    h('ol', { class: 'tasks' }, tasks.filter((task, at) => all || at < AT_FIRST || !task.finishedAt).map(task => h(Task, { key: task.id, task }))),
    tasks.length > AT_FIRST && h('button', { type: 'button', onClick: () => setAll(!all) }, all ? 'Show fewer' : `Show all ${tasks.length}`));
}
