// The server keeps totals. Rates and latencies are the differences between one sample and the next.

import { html, useEffect, useSignal } from "../vendor/preact.js";
import { mounts } from "../bus/actors.js";
import { pollOften, track } from "../bus/live.js";
import { formatDuration } from "./duration.js";

/** @import { Counters as Totals } from "../protocol.js" */
/** @typedef {Totals & { at: number }} Sample */

/** On the beat, a sample would catch the inspector's own `$snapshot` in the mailbox. */
const OFFBEAT_MS = 250;
const POINTS = 30;
const PLOT_HEIGHT = 10;

/** @type {{ name: string, measure: (now: Sample, before: Sample) => number, format: (value: number) => string }[]} */
const GAUGES = [
  {
    name: "Rate",
    measure: rate,
    format: (value) => `${value < 100 ? value.toFixed(1) : Math.round(value)}/s`,
  },
  { name: "Latency", measure: latency, format: (value) => (value > 0 ? formatDuration(value) : "–") },
  { name: "Mailbox depth", measure: (now) => now.queued, format: String },
  { name: "Restarts", measure: (now) => now.restarts, format: String },
];

/**
 * A second is the least that it divides by, so two samples in quick succession make no spike.
 * @param {Sample} now @param {Sample} before
 */
function rate(now, before) {
  return Math.max(now.calls - before.calls, 0) / Math.max((now.at - before.at) / 1000, 1);
}

/** With no calls in between, the mean of all of them. @param {Sample} now @param {Sample} before */
function latency(now, before) {
  const calls = now.calls - before.calls;
  return calls > 0
    ? (now.latencyMicros - before.latencyMicros) / calls
    : now.latencyMicros / Math.max(now.calls, 1);
}

/** @param {{ mount: string }} props */
export function Counters({ mount }) {
  const samples = useSamples(mount);
  const latest = samples.at(-1);
  return html`
    <dl class="gauges">
      ${GAUGES.map(({ name, measure, format }) => {
        const values = samples.map((now, index) => measure(now, samples[index - 1] ?? now)).slice(-POINTS);
        return html`<div class="gauge">
          <dt>${name}</dt>
          <dd>${latest ? format(values[values.length - 1]) : "–"}<${Plot} values=${values} /></dd>
        </div>`;
      })}
    </dl>
    <p class="totals">${latest && summarise(latest)}</p>
  `;
}

/** @param {Totals} totals */
const summarise = ({ calls, errors, active }) =>
  `Calls ${calls.toLocaleString()} · Errors ${errors.toLocaleString()} · Active ${active}`;

/** @param {string} mount */
function useSamples(mount) {
  const samples = useSignal(/** @type {Sample[]} */ ([]));
  useEffect(() => {
    async function sample() {
      pollOften();
      await new Promise((resolve) => setTimeout(resolve, OFFBEAT_MS));
      return mounts.ask("list", { under: mount, limit: 1 });
    }
    return track(sample, ({ value }) => {
      const entry = value?.mounts.find((each) => each.mount === mount);
      if (entry)
        samples.value = [...samples.value.slice(-POINTS), { ...entry.counters, at: performance.now() }];
    });
  }, [mount]);
  return samples.value;
}

/** The latest value is at the right edge. @param {{ values: number[] }} props */
function Plot({ values }) {
  const highest = Math.max(...values, 1);
  const [left, right] = [POINTS - values.length, POINTS - 1];
  const line = values
    .map((value, index) => `${left + index},${PLOT_HEIGHT * (1 - value / highest)}`)
    .join(" ");
  return html`<svg
    class="plot"
    viewBox="0 0 ${right} ${PLOT_HEIGHT}"
    preserveAspectRatio="none"
    aria-hidden="true"
  >
    <polygon points="${left},${PLOT_HEIGHT} ${line} ${right},${PLOT_HEIGHT}" />
    <polyline points=${line} />
  </svg>`;
}
