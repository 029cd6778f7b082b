import { html, useMemo } from "../vendor/preact.js";
import { inference } from "../bus/actors.js";
import { useLive } from "../bus/live.js";
import { chat } from "../conversation/current.js";
import { href, route } from "../state/route.js";
import { describeCost } from "./cost.js";

/** @import { Spent } from "../protocol.js" */

const brief = new Intl.NumberFormat("en", { notation: "compact" });

/** What the conversation on screen has used, once it has used anything. */
export function useSessionTotal() {
  const { sessionId, isBusy } = chat.value;
  const known = useMemo(() => ({ total: /** @type {Spent | undefined} */ (undefined) }), [sessionId]);
  async function query() {
    // It changes only as a turn ends.
    if (sessionId.value && !isBusy.value)
      ({ total: known.total } = await inference.ask("usage.get", { sessionId: sessionId.value }));
    return known.total;
  }
  const total = useLive(query, [sessionId]).value;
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
