// Every project, or one of them in full.

import { html } from "../vendor/preact.js";
import { projects } from "../bus/actors.js";
import { ProjectWork } from "../runs/project-work.js";
import { SessionList } from "../sessions/history.js";
import { Card, SettingRow } from "../settings/card.js";
import { ViewPage } from "../shell/view-page.js";
import { allProjects, currentProject, projectNamed, switchProject } from "../state/projects.js";
import { may } from "../state/rights.js";
import { href, route } from "../state/route.js";
import { Button } from "../ui/buttons.js";
import { Form } from "../ui/form.js";
import { Icon } from "../ui/icon.js";
import { toast } from "../ui/toasts.js";
import { createProject, InstructionsField } from "./actions.js";

/** @import { Project } from "../protocol.js" */

/** @param {string} [project] */
const address = (project) =>
  href({ mount: route.value.mount, session: route.value.session, view: "projects", project });

export function ProjectsPage() {
  const project = projectNamed(route.value.project);
  const adding = html`<${Button} onClick=${createProject}><${Icon} name="plus" />New project<//>`;
  return html`<${ViewPage} title="Projects" action=${may(projects.mount, "create") && adding}>
    ${project ? html`<${Details} key=${project.name} project=${project} />` : html`<${Overview} />`}
  <//>`;
}

function Overview() {
  const [inUse, archived] = [false, true].map((wanted) =>
    allProjects.value.filter((each) => each.archived === wanted),
  );
  /** @param {Project} project */
  const row = (project) => {
    const title = html`<a class="link" href=${address(project.name)}>${project.name}</a>
      <span class="hint"> ${describe(project)}</span>`;
    return html`<${SettingRow}
      key=${project.name}
      name=${title}
      hint=${project.instructions.split("\n", 1)[0].slice(0, 200)}
    >
      <${Entrance} project=${project} />
    <//>`;
  };
  return html`
    <${Card} title="Your projects" hint="Each has its own conversations, instructions and memory.">
      ${inUse.map(row)}
      <${SettingRow} name="No project" hint="Scratch threads, which you can move to a project later.">
        <${Button} onClick=${() => switchProject(undefined)}>Switch to it<//>
      <//>
    <//>
    ${archived.length > 0 && html`<${Card} title="Archived">${archived.map(row)}<//>`}
  `;
}

/** @param {Project} project */
const describe = ({ name, paused, archived }) =>
  [name === currentProject.value && "current", paused && "paused", archived && "archived"]
    .filter(Boolean)
    .join(" · ");

/** @param {{ project: Project }} props */
function Entrance({ project: { name, archived } }) {
  return archived
    ? may(projects.mount, "archive") &&
        html`<${Button} onClick=${() => projects.ask("archive", { name, archived: false })}>Restore<//>`
    : html`<${Button} onClick=${() => switchProject(name)}>Switch to it<//>`;
}

/** @param {{ project: Project }} props */
function Details({ project }) {
  const { name, instructions, paused, archived } = project;
  const togglePause = () => projects.ask("pause", { name, paused: !paused });
  const archive = () => projects.ask("archive", { name });
  /** @param {FormData} data */
  async function instruct(data) {
    await projects.ask("instruct", { name, instructions: data.get("instructions") });
    toast("The instructions are saved.");
  }
  return html`
    <section class="project-title" aria-label=${name}>
      <div>
        <a class="hint" href=${address()}>‹ All projects</a>
        <h2 dir="auto">${name} <span class="hint">${describe(project)}</span></h2>
      </div>
      ${may(projects.mount, "pause") && html`<${Button} onClick=${togglePause}>${paused ? "Resume" : "Pause"} its runs<//>`}
      ${!archived && may(projects.mount, "archive") && html`<${Button} onClick=${archive}>Archive<//>`}
      <${Entrance} project=${project} />
    </section>
    <${ProjectWork} project=${name} />
    ${
      may(projects.mount, "instruct") &&
      html`<${Form} onSubmit=${instruct}>
        <${InstructionsField} text=${instructions} />
        <div class="form-buttons"><button class="button">Save instructions</button></div>
      <//>`
    }
    <${Card} title="Its conversations"><${SessionList} project=${name} /><//>
  `;
}
