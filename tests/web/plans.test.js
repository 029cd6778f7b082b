import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";

const BUYER = { config: 'agents.buyer = { role = "buying", persona = "Terse." }\n' };
const CHANGES = [
  { key: "agents.buyer.role", value: "haggling" },
  { key: "teams.floor", value: { description: "<b>The shop floor</b>" } },
];

const roleOf = async ({ server }) =>
  (await server.call("system.config", "get", { key: "agents.buyer.role" }))[0];

async function propose(world) {
  const tab = await world.open();
  world.provider.calls(["plans__propose", { title: "A sharper buyer", changes: CHANGES }]);
  await tab.enter("Sharpen the buyer");
  const card = tab.page.locator(".plan");
  await tab.sees("Plan: A sharper buyer", card);
  return { tab, card };
}

scenario("a plan shows its diffs, is edited, and is applied only when approved", BUYER, async (world) => {
  const { tab, card } = await propose(world);
  await tab.reads(card.locator('[data-sign="+"]'), [
    '+role = "haggling"',
    "+[teams.floor]",
    '+description = "<b>The shop floor</b>"',
  ]);
  await tab.isAccessible();
  const other = await world.open({ view: "plans" });

  await tab.button("Edit", card).click();
  await card.getByLabel("Changes").fill('[{"key": "agents.buyer.rôle", "value": "x"}]');
  await tab.button("Save edits", card).click();
  await tab.sees(/unknown setting/, card);
  await card.getByLabel("Changes").fill('[{"key": "agents.buyer.role", "value": "bargaining"}]');
  await tab.button("Save edits", card).click();
  await other.sees('+role = "bargaining"');
  assert.equal(await roleOf(world), "buying");

  await other.button("Approve").click();
  await tab.sees(/applied/, card);
  assert.equal(await roleOf(world), "bargaining");
});

scenario("a plan whose subject has moved says so, and can be rejected", BUYER, async (world) => {
  const { tab, card } = await propose(world);
  await world.server.call("system.config", "set", { key: "agents.buyer.persona", value: "Chatty." });
  await tab.button("Approve", card).click();
  await tab.sees(/has changed since the plan was made/, card);
  await tab.button("Reject", card).click();
  await tab.sees(/rejected/, card);
  assert.equal(await roleOf(world), "buying");
});
