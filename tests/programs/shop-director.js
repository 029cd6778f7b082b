// What the gateways' clients ask of the host that tests them, beside the gateway.

import assert from "node:assert/strict";

export const { URL: url, OWNER: owner, TOKEN: token, MOUNTBUS: mountbus } = process.env;

export async function ask(to, op, payload, bearer = owner) {
  const body = JSON.stringify({ id: 1, to, op, payload });
  const headers = { authorization: `Bearer ${bearer}` };
  const answer = await (await fetch(`${url}/frames`, { method: "POST", headers, body })).json();
  assert.equal(answer.op, "$reply", JSON.stringify(answer));
  return answer.payload;
}

/** Each step is text to say, `{ order }` to refund, or `{ fails }`. */
export const modelWill = (...steps) => ask("test.model", "will", steps);

export const refunded = async () => (await ask("shop.orders", "refunded")).orders;

/** As the token's user would in the page. */
export async function allowInPage() {
  const [{ approvalId }] = (await ask("system.approvals", "waiting", null, token)).cards;
  await ask("system.approvals", "answer", { approvalId, decision: "once" }, token);
}
