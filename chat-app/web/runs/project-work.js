// A project's part of the work: its gates, its inbox, and its runs.

import { html } from "../vendor/preact.js";
import { config, runs } from "../bus/actors.js";
import { parseExactly } from "../bus/exact-json.js";
import { useLive } from "../bus/live.js";
import { route } from "../state/route.js";
import { Disclosure } from "../ui/disclosure.js";
import { Form } from "../ui/form.js";
import { Pages } from "../ui/pages.js";
import { Escalations } from "./escalations.js";
import { Gates } from "./pages.js";
import { RunCard, RunSteps, WHEN } from "./run-card.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Run, Task } from "../protocol.js" */

/** @param {{ project: string }} props */
export function ProjectWork({ project }) {
  const linked = route.value.run;
  /** @param {string} [cursor] */
  const load = (cursor) => runs.watch().ask("list", { project, cursor, limit: 20 });
  /** @param {{ runs: Run[] }} page @param {boolean} isFirst */
  const draw = (page, isFirst) =>
    isFirst && page.runs.length === 0
      ? html`<p class="hint">Nothing has run yet.</p>`
      : page.runs.filter(({ runId }) => runId !== linked).map((run) => row(run));
  return html`
    ${linked && html`<${LinkedRun} runId=${linked} />`}
    ${part("Gates", html`<${Gates} project=${project} />`)}
    ${part("Inbox", html`<${Escalations} project=${project} />`)}
    ${part("Runs", html`<${Tasks} project=${project} /><${Pages} key=${project} load=${load} draw=${draw} />`)}
  `;
}

/** @param {string} title @param {ComponentChildren} content */
const part = (title, content) =>
  html`<section class="work" aria-label=${title}>
    <h2>${title}</h2>
    ${content}
  </section>`;

/** @param {Element | null} element */
const reveal = (element) => element?.scrollIntoView();

/** It may be on any page of the list. @param {{ runId: string }} props */
function LinkedRun({ runId }) {
  const { value: run, error } = useLive(() => runs.watch().ask("progress", { runId }), [runId]);
  if (error) return html`<p class="problem">${error.message}</p>`;
  return run && html`<div ref=${reveal}>${card(run)}</div>`;
}

/** @param {Run} run */
const card = (run) => html`<${RunCard} run=${run}><${RunSteps} run=${run} /><//>`;

/** One line, which opens. @param {Run} run */
function row(run) {
  const summary = html`<b>${run.task}</b><span class="run-summary">${run.summary}</span>
    <time class="hint">${WHEN.format(run.startedAt)}</time>`;
  return html`<${Disclosure} key=${run.runId} class="run-row" data-state=${run.state} summary=${summary}
    >${card(run)}<//
  >`;
}

/** @param {{ project: string }} props */
function Tasks({ project }) {
  const list = () => {
    config.watch();
    return runs.ask("tasks");
  };
  const tasks = useLive(list, []).value?.tasks ?? [];
  if (tasks.length === 0) return null;
  return html`<${Disclosure} class="run-row" summary="Start a task">
    ${tasks.map((task) => html`<${TaskForm} key=${task.name} task=${task} project=${project} />`)}
  <//>`;
}

/** @param {{ task: Task, project: string }} props */
function TaskForm({ task: { name, description, inputs, problem }, project }) {
  /** @param {FormData} data */
  function start(data) {
    const input = Object.fromEntries([...data].map(([key, typed]) => [key, asJson(String(typed))]));
    return runs.ask("start", { task: name, input, project });
  }
  return html`<${Form} class="form run-card" aria-label=${name} onSubmit=${start}>
    <p><strong>${name}</strong> <span class="hint">${description}</span></p>
    ${Object.entries(inputs).map(
      ([key, meaning]) =>
        html`<label class="field">${key}<input name=${key} placeholder=${meaning} required /></label>`,
    )}
    ${problem ? html`<p class="problem">${problem}</p>` : html`<div><button class="button">Start ${name}</button></div>`}
  <//>`;
}

/** JSON if it can be, and otherwise text. @param {string} typed */
function asJson(typed) {
  try {
    return parseExactly(typed);
  } catch {
    return typed;
  }
}
