// The mount that the chat is aimed at.

import { computed, effect, signal } from "../vendor/preact.js";
import { actorAt, mounts } from "../bus/actors.js";
import { pollSeldom, track } from "../bus/live.js";
import { toast } from "../ui/toasts.js";
import { redirect, route } from "./route.js";
import { settings } from "./settings.js";

/** @import { BusError } from "../bus/link.js" */
/** @import { Health, Introspection } from "../protocol.js" */

export const targetMount = computed(() => route.value.mount ?? "");

/** Kept after the target has gone, which is how "gone" differs from "never existed". */
export const about = signal(/** @type {Introspection | undefined} */ (undefined));
export const health = signal(/** @type {Health | undefined} */ (undefined));
/** Why nothing answers at the target's address. */
export const absence = signal(/** @type {BusError | undefined} */ (undefined));

/** @param {string} mount */
export const isAgent = (mount) => mount === "system.agents" || mount.startsWith("agents.");

effect(function aimWhereSettingsSay() {
  if (!settings.value) return;
  const { chat, features } = settings.value;
  if (!route.value.mount) {
    redirect({ ...route.value, mount: chat.target });
  } else if (!features.retargeting && route.value.mount !== chat.target) {
    toast(`This chat is pinned to ${chat.target}.`);
    redirect({ mount: chat.target, view: route.value.view });
  }
});

effect(function describeTarget() {
  const mount = targetMount.value;
  about.value = absence.value = undefined;
  if (!mount) return;
  const introspect = () => {
    mounts.watch();
    return actorAt(mount).ask("$introspect");
  };
  return track(introspect, ({ value, error }) => {
    absence.value = error?.code === "no_such_mount" || error?.code === "bad_mount" ? error : undefined;
    if (!value) return;
    about.value = value;
    // The server has made a typed address canonical.
    if (value.mount !== mount) redirect({ ...route.value, mount: value.mount });
  });
});

effect(function checkHealth() {
  const mount = targetMount.value;
  health.value = undefined;
  if (!mount) return;
  const ping = () => {
    mounts.watch();
    pollSeldom();
    return actorAt(mount).ask("$ping");
  };
  return track(ping, ({ value }) => (health.value = value));
});
