import { html } from "../vendor/preact.js";
import { inference } from "../bus/actors.js";
import { Card, SettingRow } from "../settings/card.js";
import { ModelSelect } from "../shell/model-select.js";
import { defaultModel, modelProblems, setSetting, settings } from "../state/settings.js";
import { Button, IconButton } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { Icon } from "../ui/icon.js";
import { withCode } from "../ui/quoted-code.js";
import { openPicker } from "./open.js";

const KEY_STORES = {
  keychain: "key in the keychain",
  file: "key in an unencrypted file",
  memory: "key kept until mountbus stops",
};

export function ModelSettings() {
  /** @param {string} model */
  const setDefault = (model) => setSetting("default_model", model);
  const add = () => openPicker("Add a model", { keepDefault: true });
  return html`<${Card} title="Models">
    <${SettingRow} name="Default model" hint="Answers unless a conversation picks another.">
      <${ModelSelect} label="Default model" model=${defaultModel.value} onPick=${setDefault} />
    <//>
    ${Object.entries(settings.value?.providers ?? {}).map(([name, { base_url, key_store }]) => {
      const hint = [base_url, key_store && KEY_STORES[key_store]].filter(Boolean).join(" · ");
      return html`<${SettingRow} key=${name} name=${name} hint=${hint}>
        <${IconButton} icon="trash" label="Remove ${name}" onClick=${() => removeProvider(name)} />
      <//>`;
    })}
    ${modelProblems.value.map(({ message }) => html`<p class="setting problem"><span>${withCode(message)}</span></p>`)}
    <${SettingRow} name="Another model" hint="Built in, hosted, or on a server of your own.">
      <${Button} onClick=${add}><${Icon} name="plus" />Add a model<//>
    <//>
  <//>`;
}

/** @param {string} provider */
function removeProvider(provider) {
  askFirst({
    title: `Remove ${provider}?`,
    body: html`<p>Its settings and its stored key are deleted.</p>`,
    verb: "Remove",
    isDangerous: true,
    action: () => inference.ask("provider.disconnect", { provider }),
  });
}
