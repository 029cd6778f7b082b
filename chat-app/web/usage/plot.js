// A bar for each day, with a part for each agent.

import { html, useSignal } from "../vendor/preact.js";
import { describeCost, dollars } from "./cost.js";
import { agentOf, dayName, grouped, sum, tokensOf } from "./rows.js";

/** @import { Spent, UsageRow } from "../protocol.js" */

const DAY_MS = 86_400_000;
const COLOURS = 5;
const MEASURES = {
  cost: { of: (/** @type {Spent} */ spent) => spent.cost ?? 0, show: dollars },
  tokens: { of: tokensOf, show: new Intl.NumberFormat("en", { notation: "compact" }).format },
};

/** @param {{ rows: UsageRow[], days: number, today: string }} props */
export function Plot({ rows, days, today }) {
  const picked = useSignal(/** @type {"cost" | "tokens" | undefined} */ (undefined));
  const pointed = useSignal("");
  const name = picked.value ?? (sum(rows).cost ? "cost" : "tokens");
  const { of, show } = MEASURES[name];

  const ranked = grouped(rows, agentOf).sort(([, a], [, b]) => of(b) - of(a));
  const agents = ranked.map(([agent]) => agent);
  const series = agents.length > COLOURS ? [...agents.slice(0, COLOURS - 1), "Others"] : agents;
  /** @param {UsageRow} row */
  const seriesOf = (row) => String(Math.min(agents.indexOf(agentOf(row)), COLOURS - 1));
  const bars = Array.from({ length: days }, (_, index) => {
    const day = new Date(Date.parse(today) - (days - 1 - index) * DAY_MS).toISOString().slice(0, 10);
    const its = rows.filter((row) => row.day === day);
    return { day, spent: sum(its), parts: grouped(its, seriesOf) };
  });
  const top = roundedUp(Math.max(...bars.map(({ spent }) => of(spent))));
  const detail = bars.find(({ day }) => day === pointed.value);

  return html`<section aria-label="Plot">
    <div class="plot-title">
      <h2>Each day</h2>
      <p class="hint">${detail && `${dayName(detail.day)}: ${describe(detail.spent)}`}</p>
      <div class="segments" role="group" aria-label="Measure">
        ${
          /** @type {const} */ (["cost", "tokens"]).map(
            (each) =>
              html`<button aria-pressed=${each === name} onClick=${() => (picked.value = each)}>
                ${each}
              </button>`,
          )
        }
      </div>
    </div>
    <div class="chart" role="img" aria-label="Each day's ${name}, by agent. The tables have the figures.">
      <div class="y-axis">${[top, top / 2, 0].map((level) => html`<span>${show(level)}</span>`)}</div>
      <div class="bars" onPointerLeave=${() => (pointed.value = "")}>
        ${bars.map(
          ({ day, parts }) =>
            html`<div key=${day} onPointerEnter=${() => (pointed.value = day)}>
              ${parts.map(
                ([colour, spent]) =>
                  of(spent) > 0 &&
                  html`<i data-series=${colour} style=${{ height: `${(100 * of(spent)) / top}%` }} />`,
              )}
            </div>`,
        )}
      </div>
      <div class="x-axis">
        ${[0, days >> 1, days - 1].map((index) => html`<span>${dayName(bars[index].day)}</span>`)}
      </div>
    </div>
    <ul class="legend">
      ${series.map((agent, colour) => html`<li><i data-series=${colour} />${agent}</li>`)}
      ${name === "cost" && sum(rows).unpricedCalls > 0 && html`<li class="hint">Calls of unknown price are not drawn.</li>`}
    </ul>
  </section>`;
}

/** @param {Spent} spent */
const describe = (spent) =>
  spent.calls > 0 ? `${describeCost(spent)}, ${tokensOf(spent).toLocaleString()} tokens` : "nothing";

/** The next round number whose half is round too. @param {number} most */
function roundedUp(most) {
  if (most === 0) return 1;
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * ([1, 2, 4, 6, 8].find((step) => step * power >= most) ?? 10)).toPrecision(1));
}
