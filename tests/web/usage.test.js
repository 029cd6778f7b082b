import assert from "node:assert/strict";
import { test } from "node:test";
import { describeCost } from "../../chat-app/web/usage/cost.js";
import { scenario } from "./kit/scenario.js";

const PRICED = 'spend.prices = [{ model = "test/small", input = 10, output = 100 }]\n';

async function askUsing(world, tab, text) {
  world.provider.hold().then((reply) => reply.say("Yes").use(1000, 100).finish());
  await tab.ask(text);
}

test("an unknown or tiny cost never reads as zero", () => {
  const words = (cost, unpricedCalls = 0, estimatedCalls = 0) =>
    describeCost({ cost, unpricedCalls, estimatedCalls });
  assert.deepEqual(
    [words(undefined, 1), words(0, 1), words(0), words(1e-6), words(0.5, 1, 1), words(0.00123)],
    ["unknown", "unknown", "free", "<$0.0001", "~$0.50 + unknown", "$0.0012"],
  );
});

scenario("cost shows for a reply, a conversation, an agent and a day", { config: PRICED }, async (world) => {
  const tab = await world.open();
  await askUsing(world, tab, "One");
  await tab.sees("1,000 in, 100 out · $0.02", tab.log);
  await askUsing(world, tab, "Two");
  await tab.header.getByLabel("Model").selectOption("test/large");
  await askUsing(world, tab, "Three");
  await tab.sees("cost unknown", tab.log);

  await tab.header.getByRole("link", { name: "$0.04 + unknown" }).click();
  const cells = (card) => tab.page.getByRole("region", { name: card }).getByRole("cell");
  await tab.reads(cells("By agent"), ["3", "3,000", "300", "$0.04 + unknown"]);
  await tab.reads(cells("By day"), ["3", "3,000", "300", "$0.04 + unknown"]);
  await tab.reads(cells("By model"), ["1", "1,000", "100", "unknown", "2", "2,000", "200", "$0.04"]);
  const [plot, bar] = await Promise.all(
    [".bars", ".bars i"].map((part) => tab.page.locator(part).boundingBox()),
  );
  assert.ok(Math.abs(bar.height - plot.height) < 3, "the one bar reaches the top of a $0.04 axis");
  await tab.isAccessible();
});

scenario("a cap asks for a missing price, then refuses, and can be raised", {}, async (world) => {
  const tab = await world.open({ view: "usage" });
  await tab.button("Set a cap").click();
  await tab.dialog.getByLabel("For everything").fill("0.01");
  await tab.button("Save").click();
  await tab.sees("$0.00 of $0.01 today");
  await tab.isAccessible();

  await tab.button("Back to the chat").click();
  await tab.ask("Hello");
  await tab.button("Set its price").click();
  await tab.dialog.getByLabel("Input").fill("10");
  await tab.dialog.getByLabel("Output").fill("100");
  await tab.button("Save").click();
  await tab.sees("Spend cap reached");
  assert.equal(world.provider.requests.length, 0);

  await tab.button("Change the caps").click();
  await tab.dialog.getByLabel("For everything").fill("5");
  await tab.button("Save").click();
  await tab.reads(tab.answers, ["Answer 1"]);
});
