import { html } from "../vendor/preact.js";
import { Card, SettingRow } from "../settings/card.js";
import { isOwner } from "../state/rights.js";
import { setSetting, settings } from "../state/settings.js";
import { Button } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { dollars } from "./cost.js";

/** @import { Cap } from "../protocol.js" */

/** @param {{ caps: Cap[] }} props */
export function Caps({ caps }) {
  const hint = "A call that could pass a cap is refused. Caps start again at midnight.";
  return html`<${Card} title="Day caps">
    ${caps.map(({ agent = "Everything", spent, limit }) => {
      const meter = { value: spent, max: limit, high: 0.8 * limit, optimum: 0, "aria-label": agent };
      return html`<${SettingRow}
        key=${agent}
        name=${agent}
        hint="${dollars(spent)} of ${dollars(limit)} today"
      >
        <meter ...${meter} />
      <//>`;
    })}
    <${SettingRow} name=${caps.length === 0 && "No cap is set"} hint=${hint}>
      ${isOwner.value && html`<${Button} onClick=${askForCaps}>${caps.length > 0 ? "Change" : "Set a cap"}<//>`}
    <//>
  <//>`;
}

/** @param {() => unknown} [onSaved] */
export function askForCaps(onSaved) {
  const { day_cap, agent_day_cap, agent_day_caps = {} } = settings.value?.spend ?? {};
  const fields = [
    { name: "day_cap", label: "For everything", amount: day_cap, autofocus: true },
    { name: "agent_day_cap", label: "For each agent", amount: agent_day_cap },
    ...Object.entries(agent_day_caps).map(([name, amount]) => ({
      name: `agent_day_caps.${name}`,
      label: `For agents.${name}`,
      amount,
    })),
  ];
  askFirst({
    title: "Day caps",
    body: html`<p class="hint">In US dollars. Leave a field empty for no cap.</p>
      ${fields.map((field) => html`<${AmountField} ...${field} />`)}`,
    verb: "Save",
    async action(data) {
      for (const { name, amount = null } of fields) {
        const typed = data.get(name) ? Number(data.get(name)) : null;
        if (typed !== amount) await setSetting(`spend.${name}`, typed);
      }
      await onSaved?.();
    },
  });
}

/** @param {{ label: string, amount?: number | null }} props */
export function AmountField({ label, amount, ...input }) {
  return html`<label class="field">
    ${label}<input type="number" min="0" step="any" defaultValue=${amount ?? ""} ...${input} />
  </label>`;
}
