// The dialogs that make a project, and that put a scratch thread in one.

import { html } from "../vendor/preact.js";
import { projects } from "../bus/actors.js";
import { projectNamed, projectsInUse, switchProject } from "../state/projects.js";
import { may } from "../state/rights.js";
import { askFirst } from "../ui/dialog.js";
import { loadStyles } from "../ui/lazy.js";
import { TextField } from "../ui/text-field.js";

/** @import { Session } from "../protocol.js" */

await loadStyles("agents");

/** @param {{ text?: string }} props */
export function InstructionsField({ text }) {
  return html`<${TextField}
    label="Instructions"
    name="instructions"
    rows=${5}
    hint="The agent is told them in each of the project's chats."
    defaultValue=${text}
  />`;
}

export function createProject() {
  askFirst({
    title: "New project",
    body: html`<${TextField}
        label="Name"
        name="name"
        required
        autofocus
      />${may(projects.mount, "instruct") && html`<${InstructionsField} />`}`,
    verb: "Create",
    action: async (data) => switchProject((await projects.ask("create", Object.fromEntries(data))).name),
  });
}

/** Asks for the project if none is given. @param {Session} session @param {string} [named] */
export function bind({ sessionId }, named) {
  if (named) return projects.ask("bind", { name: named, sessionId });
  askFirst({
    title: "Move to a project",
    body: html`<${TextField}
      label="Project"
      name="name"
      choices=${projectsInUse.value.map(({ name }) => name)}
      hint="One of yours, or a new name. The conversation then stays in it."
      required
      autofocus
    />`,
    verb: "Move",
    async action(data) {
      const name = String(data.get("name"));
      if (!projectNamed(name)) await projects.ask("create", { name });
      await projects.ask("bind", { name, sessionId });
    },
  });
}
