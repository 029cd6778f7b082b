// The project in the sidebar, and above the message box.

import { html } from "../vendor/preact.js";
import { chat } from "../conversation/current.js";
import { activeProject, projectNamed, projectsInUse, switchProject } from "../state/projects.js";
import { href, route } from "../state/route.js";
import { Icon } from "../ui/icon.js";
import { attempt } from "../ui/toasts.js";

export function ProjectSelect() {
  const active = projectNamed(activeProject.value)?.name ?? activeProject.value ?? "";
  const names = new Set(["", ...projectsInUse.value.map(({ name }) => name), active]);
  if (names.size === 1) return null;
  /** @param {Event & { currentTarget: HTMLSelectElement }} event */
  const onChange = ({ currentTarget: { value } }) => attempt(() => switchProject(value || undefined));
  return html`<select class="project-select" aria-label="Project" value=${active} onChange=${onChange}>
    ${[...names].map((name) => html`<option key=${name} value=${name}>${name || "No project"}</option>`)}
  </select>`;
}

export function ProjectChip() {
  const project = chat.value.project.value;
  if (!project) return null;
  const address = href({ ...route.value, view: "projects", project });
  return html`<a class="project-chip" href=${address} aria-label="Project ${project}">
    <${Icon} name="folder" /><span dir="auto">${project}</span>
  </a>`;
}
