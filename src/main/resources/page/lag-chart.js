// Lag over time. The service keeps no history of it, so the page keeps what it has seen.
import { h } from './elements.js';

const { useEffect, useMemo, useRef } = preactHooks;

const SAMPLES = 1800;

/** For each source, its samples: the time in seconds, the lag and the spill. */
export function useLagHistory(listing) {
  const history = useRef(new Map()).current;
  useMemo(() => listing?.sources.forEach(({ name, lag, spilled }) =>
    history.set(name, [...(history.get(name) ?? []), [Date.now() / 1000, lag, spilled]].slice(-SAMPLES))), [listing]);
  return history;
}

export function LagChart({ history }) {
  const holder = useRef();
  const chart = useRef();
  useEffect(() => {
    const axis = { stroke: () => getComputedStyle(holder.current).color, grid: { stroke: '#8883' }, ticks: { show: false } };
    const size = () => ({ width: holder.current.clientWidth, height: 180 });
    chart.current = new uPlot({
      ...size(),
      series: [{}, { label: 'Records behind', stroke: '#2f8fdd', width: 2 }, { label: 'Spilled events', stroke: '#d97a1e', width: 2, dash: [6, 4] }],
      scales: {
        x: { range: (plot, first, last) => [Math.min(first, last - 60), last] },
        y: { range: (plot, least, greatest) => [0, Math.max(10, greatest * 1.1)] },
      },
      axes: [{ ...axis, space: 90 }, { ...axis, size: 70 }],
      cursor: { show: false },
      legend: { live: false },
    }, [[], [], []], holder.current);
    const resizing = new ResizeObserver(() => chart.current.setSize(size()));
    resizing.observe(holder.current);
    return () => {
      resizing.disconnect();
      chart.current.destroy();
    };
  }, []);
  useEffect(() => chart.current.setData([0, 1, 2].map(series => history.map(sample => sample[series]))), [history]);
  return h('div', { class: 'chart muted', ref: holder, role: 'img', 'aria-label': 'Lag and spill over time. The latest values stand above.' });
}
