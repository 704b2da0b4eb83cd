// Figures over time.
import { h, Section } from './elements.js';

const { useEffect, useMemo, useRef } = preactHooks;

const SAMPLES = 1800;

/** It can be read on a light page and on a dark one, so the chart need not be drawn again when the page changes. */
const GREY = '#75828f';

/** The stylesheet gives the legend the same colours. */
const LINES = [{ stroke: '#2f8fdd', width: 2, points: { show: true, size: 4 } }, { stroke: '#d97a1e', width: 2, dash: [6, 4], points: { show: false } }];

/** The service keeps no history of lag and age, so the page keeps what it has seen of each report, by its name. */
export function useHistory(reports) {
  const history = useRef(new Map()).current;
  useMemo(() => reports?.forEach(({ name, ageMillis, lag, spilled, retainedBytes }) =>
    history.set(name, [...(history.get(name) ?? []), { at: Date.now(), ageMillis, lag, spilled, retainedBytes }].slice(-SAMPLES))), [reports]);
  return history;
}

/** A point is a time in milliseconds, and then a value or null for each series. The legend has the latest values as text. */
export function Chart({ title, series, points, format = number => number.toLocaleString('en'), logarithmic }) {
  const holder = useRef();
  const chart = useRef();
  useEffect(() => {
    const axis = { stroke: GREY, grid: { stroke: '#8883' }, ticks: { show: false } };
    const size = () => ({ width: holder.current.clientWidth, height: 180 });
    const powersOfTen = (plot, index, least, greatest) => Array.from({ length: Math.round(Math.log10(greatest)) + 1 }, (each, power) => 10 ** power);
    chart.current = new uPlot({
      ...size(),
      ms: 1,
      series: [{}, ...series.map((name, at) => ({ ...LINES[at] }))],
      scales: {
        x: { range: (plot, first, last) => (last == null ? [Date.now() - 60000, Date.now()] : [Math.min(first, last - 60000), last]) },
        y: logarithmic
          ? { distr: 3, range: (plot, least, greatest) => [1, 10 ** Math.ceil(Math.log10(Math.max(10, greatest) * 1.1))] }
          : { range: (plot, least, greatest) => [0, Math.max(10, greatest * 1.1)] },
      },
      axes: [
        { ...axis, space: 90 },
        { ...axis, size: 70, values: (plot, ticks) => ticks.map(format), ...(logarithmic && { splits: powersOfTen, filter: (plot, ticks) => ticks }) },
      ],
      cursor: { show: false },
      legend: { show: false },
    }, [[], ...series.map(() => [])], holder.current);
    const resizing = new ResizeObserver(() => chart.current.setSize(size()));
    resizing.observe(holder.current);
    return () => {
      resizing.disconnect();
      chart.current.destroy();
    };
  }, []);
  useEffect(() => {
    const plotted = value => (logarithmic && value != null ? Math.max(1, value) : value ?? null);
    chart.current.setData([points.map(([at]) => at), ...series.map((name, at) => points.map(point => plotted(point[at + 1])))]);
  }, [points]);
  const latest = at => points.at(-1)?.[at + 1];
  return h(Section, { title },
    h('p', null, series.map((name, at) => h('span', { class: 'legend' }, `${name}: ${latest(at) == null ? 'not known' : format(latest(at))}`))),
    h('div', { class: 'chart', ref: holder, 'aria-hidden': true }));
}
