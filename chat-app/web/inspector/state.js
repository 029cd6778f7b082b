import { html } from "../vendor/preact.js";
import { actorAt, mounts } from "../bus/actors.js";
import { pollOften, pollSeldom, useLive } from "../bus/live.js";
import { href } from "../state/route.js";
import { canRetarget } from "../state/settings.js";
import { HealthBadge } from "../ui/badges.js";
import { Icon } from "../ui/icon.js";
import { Json } from "../ui/json.js";
import { Pages } from "../ui/pages.js";

/** @import { MountNode } from "../protocol.js" */

const PAGE_CHILDREN = 25;

/** @param {{ mount: string }} props */
export function State({ mount }) {
  return html`<${Snapshot} mount=${mount} /><${Children} mount=${mount} />`;
}

/** @param {{ mount: string }} props */
function Snapshot({ mount }) {
  const { value, error } = useLive(() => {
    pollOften();
    return actorAt(mount).ask("$snapshot");
  }, [mount]);

  const { state, abridged, unavailable = error?.message } = value?.snapshotTree ?? {};
  if (unavailable) return html`<p class="problem">Its state cannot be read: ${unavailable}</p>`;
  if (!value) return null;
  if (state === undefined) return html`<p class="empty">This actor shows no state.</p>`;
  return html`<${Json} value=${state} />
    ${abridged && html`<p class="empty">Long lists and strings were cut to fit.</p>`}`;
}

/** @param {{ mount: string }} props */
function Children({ mount }) {
  /** @param {string} [cursor] */
  function load(cursor) {
    pollSeldom();
    return mounts.watch().ask("children", { of: mount, cursor, limit: PAGE_CHILDREN });
  }
  /** @param {{ nodes: MountNode[] }} page @param {boolean} isFirst */
  const draw = ({ nodes }, isFirst) =>
    html`${isFirst && nodes.length > 0 && html`<h3 class="caption">Children</h3>`}${nodes.map(drawChild)}`;
  return html`<${Pages} load=${load} draw=${draw} />`;
}

/** @param {MountNode} node */
function drawChild({ mount, entry }) {
  return html`<a key=${mount} class="row" href=${entry && canRetarget.value ? href({ mount }) : undefined}>
    <${Icon} name=${entry ? "box" : "folder"} /><span class="label">${mount}</span>
    ${entry && html`<${HealthBadge} status=${entry.status} detail=${entry.detail} />`}
  </a>`;
}
