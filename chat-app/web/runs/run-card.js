// One run, as the thread and the Projects page both show it.

import { html, useEffect, useSignal } from "../vendor/preact.js";
import { runs } from "../bus/actors.js";
import { href } from "../state/route.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { GateCard } from "./gate-card.js";
import { AskAbout } from "./links.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Draft } from "../conversation/draft.js" */
/** @import { Run, RunAction } from "../protocol.js" */

/** @type {Record<RunAction, string>} */
const LABELS = {
  pause: "Pause",
  resume: "Resume",
  stop: "Stop the run",
  retry: "Retry the step",
  skip: "Skip the step",
};

export const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {{ run: Run, draft?: Draft, children?: ComponentChildren }} props */
export function RunCard({ run, draft, children }) {
  const { runId, task, project, state, summary, gates, links, actions } = run;
  return html`<section class="run-card" data-state=${state} aria-label="Run of ${task}">
    <div class="run-title"><strong>${task}</strong><${Elapsed} run=${run} /></div>
    <p class="run-summary" role="status">${summary}</p>
    <div class="run-progress" aria-hidden="true">
      ${run.steps.map((step) => html`<i data-step=${step.state} />`)}
    </div>
    ${
      state === "unknown" &&
      html`<p class="hint">
        It will not run again by itself. Check: skip it if it has happened, and retry it if not.
      </p>`
    }
    ${children}
    ${gates.map((gate) =>
      gate.outcome
        ? html`<p key=${gate.gateId} class="hint gate-text">
            The gate at ${gate.step} was ${gate.outcome}${gate.note && `: ${gate.note}`}
          </p>`
        : html`<${GateCard}
            key=${gate.gateId}
            gate=${gate}
            draft=${state === "waiting" ? draft : undefined}
          />`,
    )}
    <div class="run-actions">
      ${run.endedAt && links.map(resultLink)}
      ${actions.map(
        (action) =>
          html`<${Button} key=${action} onClick=${() => runs.ask("control", { runId, action })}
            >${LABELS[action]}<//
          >`,
      )}
      <${AskAbout} project=${project} runId=${runId} />
    </div>
  </section>`;
}

/** The server lets a link be only a web or mail address, or one within this page. @param {Run["links"][number]} link */
function resultLink({ title, url }) {
  const outward = url.startsWith("?") ? {} : { target: "_blank", rel: "noopener noreferrer", title: url };
  return html`<a class="button primary" href=${url} ...${outward}><${Icon} name="file-text" />${title}</a>`;
}

/** @param {{ run: Run }} props */
function Elapsed({ run: { startedAt, endedAt } }) {
  const now = useSignal(Date.now());
  useEffect(() => {
    const timer = endedAt ? undefined : setInterval(() => (now.value = Date.now()), 1000);
    return () => clearInterval(timer);
  }, [endedAt]);
  const seconds = Math.max(0, Math.floor(((endedAt ?? now.value) - startedAt) / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const text = hours ? `${hours} h ${minutes} min` : `${minutes ? `${minutes} min ` : ""}${seconds % 60} s`;
  return html`<time class="hint" title="Started ${WHEN.format(startedAt)}">${text}</time>`;
}

/** What a thread leaves out: each step's evidence, and who has controlled the run. @param {{ run: Run }} props */
export function RunSteps({ run: { runId, project, state, steps, controls } }) {
  return html`<ol class="run-steps" aria-label="Steps">
      ${steps.map(
        ({ name, state: own, evidence }) =>
          html`<li key=${name} data-step=${own}>
            <div>
              <b>${name}</b><span class="hint">${own === "current" ? state : own}</span>
              ${own !== "pending" && html`<${AskAbout} project=${project} runId=${runId} step=${name} />`}
            </div>
            ${evidence && html`<pre class="evidence" tabindex="0">${evidence}</pre>`}
          </li>`,
      )}
    </ol>
    ${controls.map(
      ({ action, at, turnId }) =>
        html`<p class="hint">
          ${WHEN.format(at)}: ${action}${" "}
          ${turnId && html`<a class="link" href=${href({ session: turnId.split(".")[0], turn: turnId })}>confirmed in a chat</a>`}
        </p>`,
    )}`;
}
