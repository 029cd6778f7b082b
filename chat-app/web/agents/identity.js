// The identity's form: as the first-run step, and in the settings.

import { html, useLayoutEffect, useSignal } from "../vendor/preact.js";
import { identity } from "../bus/actors.js";
import { useLive } from "../bus/live.js";
import { chat } from "../conversation/current.js";
import { Card, SettingRow } from "../settings/card.js";
import { DEFAULT_AGENT, ownIdentity } from "../state/agents.js";
import { navigate } from "../state/route.js";
import { Button } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { loadStyles } from "../ui/lazy.js";
import { Segments } from "../ui/segments.js";
import { TextField } from "../ui/text-field.js";
import { mayShowFirstRun } from "./greeting.js";

/** @import { Identity, PersonalityPreset } from "../protocol.js" */

await loadStyles("agents");

const LEVELS = ["low", "medium", "high"];

const skip = () => identity.ask("skip");

/** @param {FormData} data */
function save(data) {
  const { personality, ...texts } = Object.fromEntries(data);
  return identity.ask("set", { ...texts, ...JSON.parse(String(personality)) });
}

export function FirstRun() {
  // Sending a message is a way of skipping it.
  useLayoutEffect(() => () => void (chat.value.isBusy.value && skip().catch(() => {})), []);
  return html`<div class="scroller">
    <section class="introduction" aria-label="Welcome">
      <h2>Meet your agent</h2>
      <p class="hint">All of it is optional, and can be changed in Settings.</p>
      <${Form} onSubmit=${save}>
        <${Fields} old=${{}} />
        <div class="form-buttons">
          <${Button} onClick=${skip}>Skip<//>
          <button class="button primary">Start</button>
        </div>
      <//>
    </section>
  </div>`;
}

export function editIdentity() {
  const body = html`<${Fields} old=${ownIdentity.value ?? {}} />`;
  askFirst({ title: "You and your agent", body, verb: "Save", action: save });
}

export function IdentitySettings() {
  const { agentName, preset, userName } = ownIdentity.value ?? {};
  const summary = [agentName, preset, userName && `calls you ${userName}`].filter(Boolean).join(" · ");
  return html`<${Card} title="You and your agent">
    <${SettingRow} name="Identity" hint=${summary || "Not set"}
      ><${Button} onClick=${editIdentity}>Edit identity<//><//
    >
    <${SettingRow}
      name="First run"
      hint="Clears the identity. The agent greets you again once you set a new one."
    >
      <${Button} onClick=${confirmReset}>Reset first run<//>
    <//>
  <//>`;
}

function confirmReset() {
  askFirst({
    title: "Reset the first run?",
    body: html`<p>Both names, the personality and your expertise are cleared. Your conversations stay.</p>`,
    verb: "Reset",
    isDangerous: true,
    async action() {
      await identity.ask("reset");
      mayShowFirstRun.value = true;
      navigate({ mount: DEFAULT_AGENT });
    },
  });
}

/** @param {{ old: Identity }} props */
function Fields({ old }) {
  return html`
    <div class="side-by-side">
      <${TextField} label="Your agent's name" name="agentName" maxlength="60" defaultValue=${old.agentName} />
      <${TextField} label="Your name" name="userName" maxlength="60" defaultValue=${old.userName} />
    </div>
    <${TextField}
      label="Your expertise"
      name="expertise"
      maxlength="300"
      placeholder="Expert in SQL, new to Rust"
      defaultValue=${old.expertise}
    />
    <${Personality} old=${old} />
  `;
}

/** @param {{ old: Identity }} props */
function Personality({ old }) {
  const presets = useLive(() => identity.ask("presets"), []).value?.presets ?? [];
  const chosen = useSignal({ preset: old.preset ?? "balanced", overrides: old.overrides ?? {} });
  const { preset, overrides } = chosen.value;
  const base = presets.find((each) => each.preset === preset);

  /** @param {PersonalityPreset} picked */
  const pick = (picked) => (chosen.value = { preset: picked, overrides: {} });
  /** @param {string} trait @param {string} level */
  const override = (trait, level) => (chosen.value = { preset, overrides: { ...overrides, [trait]: level } });

  return html`<fieldset class="form personality">
    <legend>Personality</legend>
    <input type="hidden" name="personality" value=${JSON.stringify(chosen.value)} />
    <${Segments}
      label="Preset"
      choices=${presets.map((each) => each.preset)}
      chosen=${preset}
      onPick=${pick}
    />
    <p class="hint">${base?.summary}</p>
    ${Object.entries({ ...base?.traits, ...overrides }).map(
      ([trait, level]) =>
        html`<div class="trait" key=${trait}>
          <span>${trait}</span>
          <${Segments}
            label=${trait}
            choices=${LEVELS}
            chosen=${level}
            onPick=${override.bind(null, trait)}
          />
        </div>`,
    )}
  </fieldset>`;
}
