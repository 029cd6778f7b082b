import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes, until } from "./kit/until.js";

scenario("it shows live state, children, counters and recent frames", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: "shop" });
  await tab.reads(tab.inspector.getByRole("link").locator(".label"), [
    "shop.orders",
    "shop.stock",
    "shop.supplier",
  ]);
  await tab.inspector.getByRole("link", { name: "shop.stock" }).click();
  await tab.sees("onHand34", tab.inspector);
  await world.server.call("shop.stock", "restock", { item: "cup", quantity: 100 });
  await tab.sees("onHand134", tab.inspector);

  await tab.reads(tab.inspector.getByRole("term"), ["Rate", "Latency", "Mailbox depth", "Restarts"]);
  const [rate, latency] = await tab.inspector.getByRole("definition").all();
  await until(async () => {
    await world.server.call("shop.stock", "look_up", "cup");
    return parseFloat(await rate.textContent()) > 0 && /\d [µm]s/.test(await latency.textContent());
  }, "the calls to show in the gauges");
  const points = await rate.locator("polyline").getAttribute("points");
  assert.ok(
    new Set(points.split(" ").map((point) => point.split(",")[1])).size > 1,
    `a flat plot: ${points}`,
  );

  await assert.rejects(world.server.call("shop.stock", "look_up", "sofa"));
  await tab.page.getByRole("tab", { name: "Frames" }).click();
  await tab.reads(tab.inspector.locator("tbody tr:first-child td:nth-child(2)"), ["look_upfailed"]);
  const ops = await tab.inspector.locator("tbody code").allTextContents();
  assert.deepEqual(
    ops.filter((op) => op.startsWith("$")),
    [],
    "the inspector's own polling is listed",
  );
});

scenario("an op is a form built from its schema", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  const place = await tab.openOp("place");
  await place.getByRole("textbox", { name: "item" }).fill("teapot");
  await place.getByRole("spinbutton", { name: "quantity" }).fill("2");
  await tab.button("Run", place).click();
  await tab.sees('status"shipped"', place);
  await place.getByRole("textbox", { name: "item" }).fill("sofa");
  await tab.button("Run", place).click();
  await tab.sees('the shop does not sell "sofa"', place);

  const backlog = await tab.openOp("backlog");
  await tab.button("Run", backlog).click();
  await tab.sees('item"kettle"', backlog);

  await tab.node("stock").click();
  const lookUp = await tab.openOp("look_up");
  await lookUp.getByLabel("payload").fill("teapot");
  await lookUp.getByLabel("payload").press("Enter");
  await tab.sees("onHand8", lookUp);
});

scenario("it works with no model at all", { host: "fixture", hasModel: false }, async (world) => {
  await world.server.call("fixture", "mount", { mount: "parrot" });
  const tab = await world.open({ mount: "parrot" });
  await tab.sees("Choose a model");
  const echo = await tab.openOp("echo");
  await echo.getByLabel("payload").fill("{not json");
  await tab.button("Run", echo).click();
  await tab.sees("payload is not valid JSON", echo);
  await echo.getByLabel("payload").fill('{"deep": [true]}');
  await tab.button("Run", echo).click();
  await tab.sees("0true", echo);
  await echo.getByLabel("payload").fill('{"id": 9007199254740993}');
  await tab.button("Run", echo).click();
  await tab.sees("id9007199254740993", echo);

  await tab.enter("Anyone?");
  await tab.sees("Your message is sent once a model is ready");
});

scenario("a dangerous op asks first, and a streamed op shows its items", {}, async (world) => {
  const sessionId = await world.server.prompt("Doomed");
  const count = async () => (await world.server.sessions("list", {})).sessions.length;
  const tab = await world.open({ mount: "system.session_state" });
  const exporting = await tab.openOp("export");
  await exporting.getByLabel("sessionId").fill(sessionId);
  await exporting.getByLabel("format").selectOption("md");
  await tab.button("Run", exporting).click();
  await tab.sees("text/markdown", exporting);

  const deleting = await tab.openOp("delete");
  await deleting.getByLabel("sessionId").fill(sessionId);
  await tab.button("Run", deleting).click();
  await tab.sees("marked dangerous", tab.dialog);
  assert.equal(await count(), 1);
  await tab.button("Run", tab.dialog).click();
  await becomes(count, 0);

  await tab.node("inference").click();
  const complete = await tab.openOp("complete");
  await complete.getByLabel("messages").fill('[{"role": "user", "text": "hi"}]');
  const held = world.provider.hold();
  await tab.button("Run", complete).click();
  const reply = (await held).say("Streamed");
  await tab.sees('text"Streamed"', complete.getByRole("status"));
  await tab.button("Cancel", complete).click();
  await reply.hungUp;
});

scenario("a message keeps the snapshot that the model was given", { host: "shop" }, async (world) => {
  const tab = await world.open({ mount: "shop.stock" });
  await tab.ask("How many cups?");
  await world.server.call("shop.stock", "restock", { item: "cup", quantity: 100 });
  await tab.sees("onHand134", tab.inspector);
  await tab.button("Snapshot").click();
  await tab.sees("onHand34", tab.dialog);
  assert.match(world.provider.requests[0].messages.at(-1).content, /"onHand":34/);
});
