import { html } from "../vendor/preact.js";
import { inference } from "../bus/actors.js";
import { useLive } from "../bus/live.js";
import { chat } from "../conversation/current.js";
import { href, route } from "../state/route.js";
import { describeCost } from "./cost.js";

const brief = new Intl.NumberFormat("en", { notation: "compact" });

/** What the conversation on screen has used, once it has used anything. */
export function useSessionTotal() {
  const { sessionId, isBusy } = chat.value;
  async function query() {
    // It is asked again as each turn ends.
    void isBusy.value;
    return sessionId.value ? inference.ask("usage.get", { sessionId: sessionId.value }) : undefined;
  }
  const total = useLive(query, [sessionId]).value?.total;
  return total?.calls ? total : undefined;
}

export function SessionCost() {
  const total = useSessionTotal();
  if (!total) return null;
  const tokens = `${brief.format(total.inputTokens + total.outputTokens)} tokens`;
  return html`<a
    class="session-cost"
    href=${href({ ...route.value, view: "usage" })}
    title="This conversation: ${tokens}, cost ${describeCost(total)}"
    >${total.cost ? describeCost(total) : tokens}</a
  >`;
}
