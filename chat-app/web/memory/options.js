// How deep recall goes, whether it goes by meaning, and which agents have topics.

import { html } from "../vendor/preact.js";
import { Download } from "../models/download.js";
import { Card, SettingRow } from "../settings/card.js";
import { isOwner } from "../state/rights.js";
import { setSetting, settings } from "../state/settings.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { attempt } from "../ui/toasts.js";
import { memory } from "./note.js";

/** @import { MemoryStatus } from "../protocol.js" */

const DEPTHS = [0, 3, 5, 10, 20, 50];

/** @param {{ status: MemoryStatus }} props */
export function RecallOptions({ status }) {
  const depths = [...new Set([...DEPTHS, status.depth])].sort((a, b) => a - b);
  /** @param {Event & { currentTarget: HTMLSelectElement }} event */
  const setDepth = ({ currentTarget: { value } }) =>
    attempt(() => memory.ask("depth.set", { depth: Number(value) }));

  return html`<${Card} title="Recall">
    <${SettingRow} name="Depth" hint="The most notes that one message recalls.">
      <select aria-label="Depth" value=${status.depth} onChange=${setDepth}>
        ${depths.map((depth) => html`<option value=${depth}>${depth > 0 ? `Up to ${depth}` : "Off"}</option>`)}
      </select>
    <//>
    <${SettingRow} name="By meaning" hint=${withCode(describe(status))}>
      ${status.needs && isOwner.value && html`<${Button} onClick=${() => offerDownload(status.needs)}>Download…<//>`}
    <//>
  <//>`;
}

/** @param {MemoryStatus} status */
function describe({ byMeaning, needs, problem, unembedded }) {
  if (byMeaning)
    return unembedded > 0 ? `On. The model has ${unembedded} notes still to read.` : "On, beside keywords.";
  if (!needs) return "This build cannot run the model, so keywords alone are compared.";
  return (
    problem ?? "Keywords alone are compared for now. Meaning needs a small model, which runs on this machine."
  );
}

/** @param {MemoryStatus["needs"]} model */
async function offerDownload(model) {
  await loadStyles("picker");
  openDialog(
    "Recall by meaning",
    html`<${Download} model=${model} onBack=${closeDialog} onInstalled=${closeDialog} />`,
  );
}

export function TopicSwitches() {
  const on = settings.value?.topics.agents ?? [];
  const named = Object.keys(settings.value?.agents ?? {}).map((name) => `agents.${name}`);
  const rows = ["system.agents", ...named].map((agent) => {
    const isOn = on.includes(agent);
    const toggle = () =>
      setSetting("topics.agents", isOn ? on.filter((each) => each !== agent) : [...on, agent]);
    return html`<${SettingRow} key=${agent} name=${agent}>
      <${Button}
        class="switch"
        role="switch"
        aria-label="Topics for ${agent}"
        aria-checked=${isOn}
        onClick=${toggle}
      />
    <//>`;
  });
  return html`<${Card}
    title="Topics"
    hint="Each message to these agents goes to the conversation of its topic, or starts one."
  >
    ${rows}
  <//>`;
}
