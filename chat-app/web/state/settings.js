import { computed, signal } from "../vendor/preact.js";
import { config, inference } from "../bus/actors.js";
import { live, track } from "../bus/live.js";
import { embedding } from "../embed/embedding.js";

/** @import { Settings } from "../protocol.js" */

/** The last settings that could be read. The page waits for the first. */
export const settings = signal(/** @type {Settings | undefined} */ (undefined));
track(
  () => config.watch().ask("get", {}),
  ({ value }) => value && (settings.value = value),
);

export const canRetarget = computed(() => !embedding.isOn && !!settings.value?.features.retargeting);
export const pinned = computed(() => settings.value?.chat.pinned ?? []);
export const defaultModel = computed(() => settings.value?.default_model ?? undefined);

/** Listing models calls every provider, so it waits for a change to the providers themselves. */
const providers = computed(() => JSON.stringify(settings.value?.providers));
const offered = live(async () => (providers.value ? inference.ask("models.list") : undefined));
export const models = computed(() => offered.value.value?.models ?? []);
export const modelProblems = computed(() => offered.value.value?.errors ?? []);

/** @param {string} key @param {unknown} value `null` unsets it. */
export const setSetting = (key, value) => config.ask("set", { key, value });

/** @param {string} mount */
export function togglePin(mount) {
  const others = pinned.value.filter((each) => each !== mount);
  return setSetting("chat.pinned", pinned.value.includes(mount) ? others : [...others, mount]);
}
