// Who the default agent is, and who the named ones are.

import { computed } from "../vendor/preact.js";
import { config, identity, roster } from "../bus/actors.js";
import { live } from "../bus/live.js";

export const DEFAULT_AGENT = "system.agents";

const listing = live(() => {
  config.watch();
  return roster.ask("list");
});
export const namedAgents = computed(() => listing.value.value?.agents ?? []);

/** @param {string} mount */
export const agentAt = (mount) => namedAgents.value.find((agent) => agent.mount === mount);

const standing = live(() => identity.watch().ask("get"));
export const ownIdentity = computed(() => standing.value.value?.identity ?? undefined);
export const firstRunStage = computed(() => standing.value.value?.stage);

/** What stands beside an agent's mount: the name that the user gave it, or its roles. @param {string} mount */
export const describeAgent = (mount) =>
  mount === DEFAULT_AGENT ? ownIdentity.value?.agentName : agentAt(mount)?.roles.join(", ");
