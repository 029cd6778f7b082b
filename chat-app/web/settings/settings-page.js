import { html } from "../vendor/preact.js";
import { config } from "../bus/actors.js";
import { signOut } from "../bus/connection.js";
import { useLive } from "../bus/live.js";
import { ModelSettings } from "../models/settings.js";
import { FORMATS } from "../sessions/transfer.js";
import { SidebarButton } from "../shell/header.js";
import { theme, THEMES } from "../state/appearance.js";
import { navigate, route } from "../state/route.js";
import { setSetting, settings } from "../state/settings.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Callout } from "../ui/callout.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { AllSettings } from "./all-settings.js";
import { Card, SettingRow } from "./card.js";

/** @import { Format } from "../protocol.js" */

await loadStyles("settings");

export function SettingsPage() {
  const { value: listing } = useLive(() => config.watch().ask("list"), []);
  const leave = () => navigate({ ...route.value, view: undefined });

  return html`
    <header class="bar">
      <${SidebarButton} />
      <h1>Settings</h1>
      <${IconButton} icon="x" label="Back to the chat" onClick=${leave} />
    </header>
    <div class="scroller">
      <div class="column settings">
        ${
          listing?.problem &&
          html`<${Callout} tone="danger" title="The last good settings are in use">
            ${listing.problem.message}
          <//>`
        }
        <${ModelSettings} />
        <${Card} title="Export">
          ${Object.keys(FORMATS).map((format) => html`<${FormatSwitch} format=${format} />`)}
        <//>
        <${Card} title="This browser">
          <${SettingRow} name="Theme"><${ThemePicker} /><//>
          <${SettingRow} name="Sign out" hint="To come back, open the link that mountbus gives you.">
            <${Button} onClick=${signOut}><${Icon} name="log-out" />Sign out<//>
          <//>
        <//>
        ${listing && html`<${AllSettings} ...${listing} />`}
      </div>
    </div>
  `;
}

/** @param {{ format: Format }} props */
function FormatSwitch({ format }) {
  const { name, purpose } = FORMATS[format];
  const isOn = settings.value?.export[format] ?? false;
  const toggle = () => setSetting(`export.${format}`, !isOn);
  return html`<${SettingRow} name=${name} hint=${purpose}>
    <${Button} class="switch" role="switch" aria-label=${name} aria-checked=${isOn} onClick=${toggle} />
  <//>`;
}

function ThemePicker() {
  return html`<div class="segments" role="group" aria-label="Theme">
    ${THEMES.map(
      (name) =>
        html`<button aria-pressed=${name === theme.value} onClick=${() => (theme.value = name)}>
          ${name}
        </button>`,
    )}
  </div>`;
}
