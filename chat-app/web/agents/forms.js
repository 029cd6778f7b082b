// The dialogs that change an agent, a team or a grant. Each is one edit of the settings.

import { html } from "../vendor/preact.js";
import { models, setSetting, settings } from "../state/settings.js";
import { askFirst } from "../ui/dialog.js";
import { TextField } from "../ui/text-field.js";

/** @param {FormData} data @param {string} name */
const textOf = (data, name) => String(data.get(name)).trim();

/** @param {FormData} data @param {string} name */
const listOf = (data, name) =>
  textOf(data, name)
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

/** @param {{ mounts?: string[] }} props */
function MountsField({ mounts = [] }) {
  return html`<${TextField}
    label="Mounts it may use"
    name="mounts"
    hint="Patterns with commas between, such as shop.*, mcp.notes:read_*"
    spellcheck=${false}
    defaultValue=${mounts.join(", ")}
  />`;
}

/** @param {string} [name] Without one, it makes an agent. */
export function editAgent(name) {
  const { agents = {}, teams = {} } = settings.value ?? {};
  const old = name ? agents[name] : undefined;

  /** @param {FormData} data */
  function save(data) {
    const key = name ?? textOf(data, "name").toLowerCase();
    if (!/^[\w-]+$/.test(key)) throw new Error("A name has only letters a-z, digits, _ and -.");
    if (!name && Object.hasOwn(agents, key)) throw new Error(`There is an agent ${key} already.`);
    const texts = ["persona", "model", "team"].map((field) => [field, textOf(data, field) || null]);
    return setSetting(`agents.${key}`, {
      role: listOf(data, "role"),
      ...Object.fromEntries(texts),
      mounts: listOf(data, "mounts"),
    });
  }

  const body = html`
    ${!name && html`<${TextField} label="Name" name="name" required autofocus hint="It is mounted at agents.NAME." />`}
    <div class="side-by-side">
      <${TextField}
        label="Role"
        name="role"
        placeholder="reviewer, auditor"
        defaultValue=${old?.role.join(", ")}
      />
      <${TextField} label="Team" name="team" choices=${Object.keys(teams)} defaultValue=${old?.team} />
    </div>
    <${TextField}
      label="Persona"
      name="persona"
      rows=${4}
      placeholder="Who it is, and how it speaks"
      defaultValue=${old?.persona}
    />
    <${TextField}
      label="Model"
      name="model"
      choices=${models.value}
      placeholder="The default model"
      defaultValue=${old?.model}
    />
    <${MountsField} mounts=${old?.mounts} />
  `;
  askFirst({ title: name ? `Edit ${name}` : "New agent", body, verb: "Save", action: save });
}

/** @param {string} name */
export function confirmRemoval(name) {
  askFirst({
    title: `Remove ${name}?`,
    body: html`<p>Its settings are removed. Its conversations stay readable.</p>`,
    verb: "Remove",
    isDangerous: true,
    action: () => setSetting(`agents.${name}`, null),
  });
}

/** @param {string} name */
export function editTeam(name) {
  const old = settings.value?.teams[name];
  askFirst({
    title: `Team ${name}`,
    body: html`<${TextField} label="What it is for" name="description" defaultValue=${old?.description} />
      <${MountsField} mounts=${old?.mounts} />`,
    verb: "Save",
    action: (data) =>
      setSetting(`teams.${name}`, {
        description: textOf(data, "description") || null,
        mounts: listOf(data, "mounts"),
      }),
  });
}

/** @param {string} title @param {string} key @param {string[]} mounts */
export function editGrant(title, key, mounts) {
  askFirst({
    title,
    body: html`<${MountsField} mounts=${mounts} />`,
    verb: "Save",
    action: (data) => setSetting(key, listOf(data, "mounts")),
  });
}
