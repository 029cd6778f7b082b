import { html } from "../vendor/preact.js";
import { IdentitySettings } from "../agents/identity.js";
import { config, identity } from "../bus/actors.js";
import { canSignOut, signOut } from "../bus/connection.js";
import { useLive } from "../bus/live.js";
import { ModelSettings } from "../models/settings.js";
import { FORMATS } from "../sessions/transfer.js";
import { ViewPage } from "../shell/view-page.js";
import { theme, THEMES } from "../state/appearance.js";
import { isOwner, may } from "../state/rights.js";
import { href, route } from "../state/route.js";
import { setSetting, settings } from "../state/settings.js";
import { Button } from "../ui/buttons.js";
import { Callout } from "../ui/callout.js";
import { Icon } from "../ui/icon.js";
import { Segments } from "../ui/segments.js";
import { AllSettings } from "./all-settings.js";
import { Card, SettingRow } from "./card.js";

/** @import { Format } from "../protocol.js" */

export function SettingsPage() {
  const { value: listing } = useLive(() => config.watch().ask("list"), []);
  const offersSignOut = useLive(canSignOut, []).value;

  return html`<${ViewPage} title="Settings">
    ${
      listing?.problem &&
      html`<${Callout} tone="danger" title="The last good settings are in use">
        ${listing.problem.message}
      <//>`
    }
    ${isOwner.value && html`<${ModelSettings} />`}
    ${may(identity.mount, "set") && html`<${IdentitySettings} />`}
    ${isOwner.value && html`<${PlansLink} /><${ExportSettings} />`}
    <${Card} title="This browser">
      <${SettingRow} name="Theme"><${ThemePicker} /><//>
      ${offersSignOut && html`<${SignOut} />`}
    <//>
    ${listing && html`<${AllSettings} ...${listing} />`}
  <//>`;
}

function PlansLink() {
  return html`<${Card} title="Plans">
    <${SettingRow} name="Changes that agents propose" hint="To agents, teams and tasks.">
      <a class="button" href=${href({ ...route.value, view: "plans" })}>Review</a>
    <//>
  <//>`;
}

function ExportSettings() {
  return html`<${Card} title="Export">
    ${Object.keys(FORMATS).map((format) => html`<${FormatSwitch} format=${format} />`)}
  <//>`;
}

function SignOut() {
  return html`<${SettingRow} name="Sign out" hint="To come back, open the link that mountbus gives you.">
    <${Button} onClick=${signOut}><${Icon} name="log-out" />Sign out<//>
  <//>`;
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
  /** @param {string} name */
  const pick = (name) => (theme.value = name);
  return html`<${Segments} label="Theme" choices=${THEMES} chosen=${theme.value} onPick=${pick} />`;
}
