// The named agents, their teams, and what is granted to them.

import { html } from "../vendor/preact.js";
import { Card, SettingRow } from "../settings/card.js";
import { ViewPage } from "../shell/view-page.js";
import { namedAgents } from "../state/agents.js";
import { href } from "../state/route.js";
import { settings } from "../state/settings.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { confirmRemoval, editAgent, editGrant, editTeam } from "./forms.js";

/** @import { RosterMember } from "../protocol.js" */

await loadStyles("agents");

export function AgentsPage() {
  const adding = html`<${Button} onClick=${() => editAgent()}><${Icon} name="plus" />New agent<//>`;
  return html`<${ViewPage} title="Agents" action=${adding}>
    <${Card} title="Named agents">
      ${namedAgents.value.map((agent) => html`<${AgentRow} key=${agent.name} agent=${agent} />`)}
      ${namedAgents.value.length === 0 && html`<p class="setting hint">None yet. Each has its own role, persona, model and chats.</p>`}
    <//>
    <${Grants} />
  <//>`;
}

/** @param {{ agent: RosterMember }} props */
function AgentRow({ agent: { name, mount, roles, team, model, mayUse } }) {
  const about = [roles.join(", "), team && `team ${team}`, model].filter(Boolean).join(" · ");
  const title = html`<a class="link" href=${href({ mount })}>${name}</a> <span class="hint">${about}</span>`;
  return html`<${SettingRow} name=${title} hint=${patterns(mayUse)}>
    <${IconButton} icon="pencil" label="Edit ${name}" onClick=${() => editAgent(name)} />
    <${IconButton} icon="trash" label="Remove ${name}" onClick=${() => confirmRemoval(name)} />
  <//>`;
}

function Grants() {
  if (!settings.value) return null;
  const { grants, teams } = settings.value;
  /** @param {object} declared @param {(string | null | undefined)[]} used */
  const names = (declared, used) =>
    [...new Set([...Object.keys(declared), ...used.flatMap((name) => name?.toLowerCase() ?? [])])].sort();
  /** @param {string} name @param {string[]} mounts @param {() => void} edit */
  const row = (name, mounts, edit) =>
    html`<${SettingRow} key=${name} name=${name} hint=${patterns(mounts)}>
      <${IconButton} icon="pencil" label="Edit: ${name}" onClick=${edit} />
    <//>`;

  return html`<${Card}
    title="Grants"
    hint="An agent may use its own mounts, its roles', its team's and everyone's."
  >
    ${row("Everyone", grants.everyone, () => editGrant("Everyone", "grants.everyone", grants.everyone))}
    ${names(
      teams,
      namedAgents.value.map(({ team }) => team),
    ).map((team) => row(`Team ${team}`, teams[team]?.mounts ?? [], () => editTeam(team)))}
    ${names(
      grants.roles,
      namedAgents.value.flatMap(({ roles }) => roles),
    ).map((role) => {
      const mounts = grants.roles[role] ?? [];
      return row(`Role ${role}`, mounts, () => editGrant(`Role ${role}`, `grants.roles.${role}`, mounts));
    })}
  <//>`;
}

/** @param {string[]} mounts */
const patterns = (mounts) =>
  mounts.length === 0
    ? "No mounts"
    : html`<span class="patterns">${mounts.map((each) => html`<code>${each}</code>`)}</span>`;
