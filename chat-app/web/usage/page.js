import { html, useSignal } from "../vendor/preact.js";
import { config, inference } from "../bus/actors.js";
import { pollSeldom, useLive } from "../bus/live.js";
import { Card } from "../settings/card.js";
import { ViewPage } from "../shell/view-page.js";
import { isOwner } from "../state/rights.js";
import { Callout } from "../ui/callout.js";
import { loadStyles } from "../ui/lazy.js";
import { Caps } from "./caps.js";
import { Plot } from "./plot.js";
import { agentOf, dayName, grouped, sum, tokensOf } from "./rows.js";
import { useSessionTotal } from "./session-cost.js";
import { Cost, Table } from "./table.js";

/** @import { Spent, UsageReport } from "../protocol.js" */

await loadStyles("usage");

const PERIODS = [7, 30, 90];

export function UsagePage() {
  const days = useSignal(30);
  async function query() {
    pollSeldom();
    config.watch();
    const asked = { days: days.value, by: ["day", "agent", "model"] };
    return { days: asked.days, report: await inference.ask("usage.get", asked) };
  }
  const { value, error } = useLive(query, []);
  const isNarrow = error?.code === "forbidden";

  const periods = html`<div class="segments periods" role="group" aria-label="Period">
    ${PERIODS.map(
      (each) =>
        html`<button aria-pressed=${each === days.value} onClick=${() => (days.value = each)}>
          ${each} days
        </button>`,
    )}
  </div>`;

  return html`<${ViewPage} title="Usage" action=${!isNarrow && periods}>
    ${isNarrow ? html`<${OneConversation} />` : error && html`<${Callout} tone="danger" title="Usage cannot be read">${error.message}<//>`}
    ${value && html`<${Report} ...${value} />`}
  <//>`;
}

/** All that a narrow token may read. */
function OneConversation() {
  const session = useSessionTotal();
  return html`${session && html`<dl class="spending"><${Total} name="This conversation" spent=${session} /></dl>`}
    <p class="hint">You can see the usage of one conversation at a time: the one that you have open.</p>`;
}

/** @param {{ days: number, report: UsageReport }} props */
function Report({ days, report: { rows, total, today, caps } }) {
  const session = useSessionTotal();
  const byDay = grouped(rows, (row) => row.day ?? "").reverse();
  return html`
    <dl class="spending">
      <${Total} name="Today" spent=${sum(rows.filter((row) => row.day === today))} />
      <${Total} name="Last ${days} days" spent=${total} />
      ${session && html`<${Total} name="This conversation" spent=${session} />`}
    </dl>
    ${total.calls > 0 && html`<${Plot} rows=${rows} days=${days} today=${today} />`}
    <${Caps} caps=${caps} />
    ${
      total.calls > 0 &&
      html`<${Card} title="By agent"><${Table} heading="Agent" groups=${grouped(rows, agentOf)} /><//>
        <${Card} title="By model">
          <${Table}
            heading="Model"
            groups=${grouped(rows, (row) => row.model ?? "")}
            canPrice=${isOwner.value}
          />
        <//>
        <${Card} title="By day">
          <${Table} heading="Day" groups=${byDay.map(([day, spent]) => [dayName(day), spent])} />
        <//>`
    }
    ${
      total.estimatedCalls > 0 &&
      html`<p class="hint">
        ~ includes calls for which the provider reported no usage, such as cancelled ones. They are estimated
        from the length of their text.
      </p>`
    }
  `;
}

/** @param {{ name: string, spent: Spent }} props */
function Total({ name, spent }) {
  const calls = `${spent.calls.toLocaleString()} ${spent.calls === 1 ? "call" : "calls"}`;
  return html`<div>
    <dt>${name}</dt>
    <dd class="amount">${spent.calls > 0 ? html`<${Cost} spent=${spent} />` : "$0.00"}</dd>
    <dd class="hint">${tokensOf(spent).toLocaleString()} tokens in ${calls}</dd>
  </div>`;
}
