// Every setting that the server lists, so a new one needs no change here.

import { html } from "../vendor/preact.js";
import { isOwner } from "../state/rights.js";
import { setSetting } from "../state/settings.js";
import { IconButton } from "../ui/buttons.js";
import { askFirst } from "../ui/dialog.js";
import { Card, SettingRow } from "./card.js";

/** @import { Setting } from "../protocol.js" */

const HIDDEN = "(hidden)";

/** @param {{ file?: string, settings: Setting[] }} props */
export function AllSettings({ file, settings }) {
  return html`<${Card}
    title="All settings"
    hint=${isOwner.value && file && `Changes are written to ${file}.`}
  >
    ${settings.map((setting) => {
      const { key, value, source, variable } = setting;
      const shown = html`<code>${spell(value) || "not set"}</code>`;
      return html`<${SettingRow} key=${key} name=${html`<code>${key}</code>`} hint=${shown}>
        <span class="effect">${variable ?? source}</span>
        ${isOwner.value && html`<${IconButton} icon="pencil" label="Change ${key}" onClick=${() => change(setting)} />`}
      <//>`;
    })}
  <//>`;
}

/** @param {Setting} setting */
function change({ key, value }) {
  const isSecret = value === HIDDEN || key.endsWith("api_key");
  const input = isSecret ? { type: "password" } : { defaultValue: spell(value) };
  askFirst({
    title: `Change ${key}`,
    body: html`<input name="value" aria-label="Value" spellcheck=${false} autofocus ...${input} />
      <p class="hint">Leave it empty to go back to the default.</p>`,
    verb: "Save",
    action: (data) =>
      setSetting(key, unspell(String(data.get("value")), isSecret || typeof value === "string")),
  });
}

/** @param {unknown} value */
function spell(value) {
  if (value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * What is not JSON goes as text, and the server says whether it fits.
 * @param {string} typed @param {boolean} isText
 */
function unspell(typed, isText) {
  if (typed.trim() === "") return null;
  try {
    return isText ? typed : JSON.parse(typed);
  } catch {
    return typed;
  }
}
