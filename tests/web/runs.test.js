import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { scenario } from "./kit/scenario.js";
import { until } from "./kit/until.js";
import { PHONE } from "./kit/world.js";

const SHOP = { host: "shop" };
const KETTLES = { task: "restock", input: { item: "kettle", quantity: 5 } };

const runCard = (tab) => tab.page.getByRole("region", { name: "Run of restock" });
const gateCard = (tab) => tab.page.getByRole("region", { name: "Gate: approval" });
const runs = (world, op, payload = {}) => world.server.call("system.runs", op, payload);
const inbox = (world) => world.server.call("system.inbox", "list", {});

/** A click that has to scroll the button first does not count, since the button has just moved. */
async function approve(tab) {
  await tab.button("Approve").scrollIntoViewIfNeeded();
  await tab.page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await tab.button("Approve").click();
}

scenario("ask for work, watch its card, decide its gate, and open its result", SHOP, async (world) => {
  await world.server.call("system.projects", "create", { name: "shop" });
  const tab = await world.open({ mount: "system.agents", project: "shop" });
  world.provider.calls(["start", KETTLES]);
  const replies = [world.provider.hold(), world.provider.hold()];
  await tab.enter("Restock 5 kettles");
  await tab.button("Allow once").click();
  // The chat's next request and the run's come in either order.
  const [first, second] = await Promise.all(replies);
  const isAdviceFirst = JSON.stringify(world.provider.requests[1]).includes("is it sensible");
  const [advice, reply] = isAdviceFirst ? [first, second] : [second, first];
  reply.say("It has started.").finish();
  advice.think("A private musing.");

  await tab.sees("Step 2 of 5: advice", runCard(tab));
  await tab.sees(/^[1-9]\d* s$/, runCard(tab));
  await tab.sees("Sending is off while restock runs");
  await tab.isIdle();
  await tab.enter("yes, approve");
  assert.ok(await tab.button("Send").isDisabled());
  await tab.button("Pause", runCard(tab)).waitFor();

  advice.say("Yes: an order waits.").finish();
  await tab.sees("Buy 5 × kettle? Yes: an order waits.", gateCard(tab));
  await tab.sees("shop.supplier buy", gateCard(tab));
  await tab.box.press("Enter");
  await tab.reads(gateCard(tab).locator(".gate-note"), ["yes, approve"]);
  assert.equal((await runs(world, "gates")).waiting, 1);
  await tab.isAccessible();

  const elsewhere = await world.open({ view: "gates" });
  await tab.sees("yes, approve", gateCard(elsewhere));
  await tab.page.reload();
  await tab.box.fill("and no more");
  await approve(tab);
  await elsewhere.sees("No run is waiting");
  await tab.sees(/approval was approved: yes, approve\s+and no more/, runCard(tab));
  await tab.reads(tab.prompts, ["Restock 5 kettles"]);
  assert.doesNotMatch(await tab.log.innerText(), /musing/);

  await runCard(tab).getByRole("link", { name: "The supplier's ledger" }).click();
  await tab.isAimedAt("shop.supplier");
  await tab.sees("5 × kettle", tab.inspector);
  assert.equal(await runCard(tab).count(), 0);
  assert.equal(await readFile(join(world.server.home, "purchases.txt"), "utf8"), "5 × kettle\n");
});

scenario("the Projects page starts, controls and asks about a run", SHOP, async (world) => {
  await world.server.call("system.projects", "create", { name: "shop" });
  const tab = await world.open({ view: "projects", project: "shop" });
  await tab.page.getByText("Start a task").click();
  const form = tab.page.getByRole("form", { name: "restock" });
  await form.getByLabel("item").fill("<b>sofa</b>");
  await form.getByLabel("quantity").fill("2");
  await tab.button("Start restock").click();
  await tab.sees("Buy 2 × <b>sofa</b>?", gateCard(tab));
  await approve(tab);

  await tab.sees("restock failed at purchase", tab.page.getByRole("region", { name: "Inbox" }));
  await tab.page.locator("summary", { hasText: "Failed at purchase" }).click();
  const step = runCard(tab).getByRole("listitem").filter({ hasText: "purchase" });
  await tab.sees("does not sell", step);
  await tab.isAccessible();
  await step.getByRole("link", { name: "Ask about this" }).click();
  const { runId } = await runs(world, "progress");
  const { mount, project, run, step: named } = tab.address;
  assert.deepEqual(
    [mount, project, run, named],
    [`system.runs.${runId}.purchase`, "shop", runId, "purchase"],
  );
  await tab.ask("Why?");
  assert.match(world.provider.requests.at(-1).messages.at(-1).content, /does not sell/);

  await tab.page.getByRole("link", { name: "Back", exact: true }).click();
  await tab.page.locator("summary", { hasText: "Failed at purchase" }).click();
  await tab.button("Skip the step").click();
  await tab.sees("Finished", runCard(tab));
});

scenario(
  "an escalation that is acknowledged on a phone is so everywhere",
  { device: PHONE },
  async (world) => {
    await world.server.call("system.inbox", "raise", { title: "The roof leaks", detail: "x".repeat(300) });
    const [tab, other] = [await world.open(), await world.open({ view: "inbox" })];
    await other.button("Acknowledge").waitFor();
    await tab.page.bringToFront();
    await tab.button("Show the sidebar").click();
    await tab.sidebar.getByRole("link", { name: "Inbox" }).click();
    await tab.button("Acknowledge").tap();
    await other.sees("Acknowledged");
    await until(async () => (await inbox(world)).open === 0, "the one record to change");
    assert.equal(await tab.page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
    await tab.isAccessible();
  },
);
