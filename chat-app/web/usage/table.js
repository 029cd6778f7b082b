import { html } from "../vendor/preact.js";
import { setSetting, settings } from "../state/settings.js";
import { askFirst } from "../ui/dialog.js";
import { AmountField } from "./caps.js";
import { describeCost } from "./cost.js";

/** @import { Spent } from "../protocol.js" */

/** @param {{ heading: string, groups: [string, Spent][], canPrice?: boolean }} props */
export function Table({ heading, groups, canPrice }) {
  return html`<table class="usage">
    <thead>
      <tr>
        ${[heading, "Calls", "Tokens in", "Tokens out", "Cost"].map((name) => html`<th scope="col">${name}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${groups.map(
        ([name, spent]) =>
          html`<tr key=${name}>
            <th scope="row">
              ${name}
              ${
                canPrice &&
                spent.unpricedCalls > 0 &&
                html` <button class="link" onClick=${() => askForPrice(name)}>Set its price</button>`
              }
            </th>
            ${[spent.calls, spent.inputTokens, spent.outputTokens].map(
              (count) => html`<td>${count.toLocaleString()}</td>`,
            )}
            <td><${Cost} spent=${spent} /></td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/** The part that is unknown is set apart. @param {{ spent: Spent }} props */
export function Cost({ spent }) {
  const [known, rest] = describeCost(spent).split(/(?= \+)/);
  return html`${known}${rest && html`<small class="unpriced">${rest}</small>`}`;
}

/** @param {string} model @param {() => unknown} [onSaved] */
export function askForPrice(model, onSaved) {
  const rules = settings.value?.spend.prices ?? [];
  const present = rules.find((rule) => rule.model === model);
  askFirst({
    title: `The price of ${model}`,
    body: html`<p class="hint">In US dollars for a million tokens. It applies from the next message.</p>
      <${AmountField} name="input" label="Input" amount=${present?.input} required autofocus />
      <${AmountField} name="output" label="Output" amount=${present?.output} required />`,
    verb: "Save",
    async action(data) {
      const rule = { model, input: Number(data.get("input")), output: Number(data.get("output")) };
      await setSetting("spend.prices", [rule, ...rules.filter((each) => each !== present)]);
      await onSaved?.();
    },
  });
}
