import { html } from "../vendor/preact.js";
import { useLive } from "../bus/live.js";
import { ViewPage } from "../shell/view-page.js";
import { PlanCard, plans } from "./card.js";

export function PlansPage() {
  const { value, error } = useLive(() => plans.watch().ask("list"), []);
  return html`<${ViewPage} title="Plans">
    ${error && html`<p class="problem" role="alert">${error.message}</p>`}
    ${value?.plans.map((plan) => html`<${PlanCard} key=${plan.planId} plan=${plan} />`)}
    <p class="hint">
      Nothing in a plan takes effect until you approve it.${" "}
      <a href="?mount=system.plans">Ask for a change to your agents, teams or tasks</a>.
    </p>
  <//>`;
}
