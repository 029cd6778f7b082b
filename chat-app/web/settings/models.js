import { html } from "../vendor/preact.js";
import { ModelSelect } from "../shell/model-select.js";
import { defaultModel, modelProblems, setSetting, settings } from "../state/settings.js";
import { Button, IconButton } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { Card, SettingRow } from "./card.js";

const PROVIDER_FIELDS = [
  {
    name: "name",
    label: "Name",
    placeholder: "ollama",
    required: true,
    pattern: "[a-z0-9_\\-]+",
    autofocus: true,
  },
  {
    name: "base_url",
    label: "Base URL",
    placeholder: "http://127.0.0.1:11434/v1",
    required: true,
    type: "url",
  },
  { name: "api_key", label: "API key, if it needs one", type: "password", autocomplete: "new-password" },
];

export function ModelSettings() {
  /** @param {string} model */
  const setDefault = (model) => setSetting("default_model", model);
  return html`<${Card} title="Models">
    <${SettingRow} name="Default model" hint="Answers unless a conversation picks another.">
      <${ModelSelect} label="Default model" model=${defaultModel.value} onPick=${setDefault} />
    <//>
    ${Object.entries(settings.value?.providers ?? {}).map(
      ([name, provider]) =>
        html`<${SettingRow} key=${name} name=${name} hint=${provider.base_url}>
          <${IconButton} icon="trash" label="Remove ${name}" onClick=${() => removeProvider(name)} />
        <//>`,
    )}
    ${modelProblems.value.map(({ message }) => html`<p class="setting problem">${message}</p>`)}
    <${SettingRow} name="Another provider" hint="Any server that speaks Chat Completions.">
      <${Button} onClick=${addProvider}><${Icon} name="plus" />Add a provider<//>
    <//>
  <//>`;
}

function addProvider() {
  askFirst({
    title: "Add a provider",
    body: PROVIDER_FIELDS.map(
      ({ label, ...input }) => html`<label class="field">${label}<input ...${input} /></label>`,
    ),
    verb: "Add",
    action(data) {
      const { name, ...provider } = Object.fromEntries([...data].filter(([, value]) => value));
      return setSetting(`providers.${name}`, provider);
    },
  });
}

/** @param {string} name */
function removeProvider(name) {
  askFirst({
    title: `Remove ${name}?`,
    body: html`<p>Its address and key are taken out of the settings file.</p>`,
    verb: "Remove",
    isDangerous: true,
    async action() {
      if (defaultModel.value?.startsWith(`${name}/`)) await setSetting("default_model", null);
      await setSetting(`providers.${name}`, null);
    },
  });
}
