import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

const contents = (request) => request.messages.slice(1).map((message) => message.content);

scenario("a session is resumed, renamed, closed and deleted", {}, async (world) => {
  const tab = await world.open();
  const titles = tab.conversations.locator(".label");
  await tab.ask("First topic");
  await tab.enter("/clear");
  await tab.reads(tab.prompts, []);
  await tab.ask("Second topic");
  await tab.reads(titles, ["Second topic", "First topic"]);

  await tab.conversations.getByRole("link", { name: "First topic" }).click();
  await tab.reads(tab.prompts, ["First topic"]);
  await tab.ask("More");
  assert.deepEqual(contents(world.provider.requests[2]), ["First topic", "Answer 1", "More"]);

  await tab.choose("Actions for First topic", "Rename");
  await tab.dialog.getByLabel("Title").fill("Renamed");
  await tab.page.keyboard.press("Enter");
  await tab.reads(titles, ["Renamed", "Second topic"]);

  await tab.choose("Conversation actions", "Close");
  await tab.sees("This conversation is closed");
  await tab.box.fill("Blocked");
  assert.equal(await tab.button("Send").isDisabled(), true);
  await tab.button("Reopen").click();
  await tab.button("Send").click();
  await tab.sees("Answer 4");

  await tab.choose("Conversation actions", "Delete");
  await tab.button("Delete", tab.dialog).click();
  await tab.reads(titles, ["Second topic"]);
  assert.deepEqual(tab.address, { mount: "system.agents" });
  assert.equal((await world.server.sessions("list", {})).sessions.length, 1);
});

scenario(
  "search finds words in any session, CJK too, and opens the turn",
  { host: "shop" },
  async (world) => {
    const sessionId = await world.server.prompt("Opening", { target: "shop.orders" });
    await world.server.prompt("今天修复订单问题", { sessionId });
    for (let n = 0; n < 12; n++) await world.server.prompt("Filler", { sessionId });
    await world.server.prompt("Unrelated (c++)");
    const tab = await world.open();
    const words = tab.dialog.getByRole("searchbox");

    await tab.button("Search").click();
    await words.fill("absent");
    await tab.sees("No conversation has all of those words");
    await words.fill("(C++)");
    await tab.sees("(c++)", tab.dialog.locator("mark"));
    await words.fill("订单");
    await tab.reads(tab.dialog.locator("mark"), ["订单"]);
    await words.press("Enter");
    await tab.isAimedAt("shop.orders");
    const found = tab.log.getByText("今天修复订单问题");
    await becomes(async () => (await found.boundingBox()).y > 0 && (await found.boundingBox()).y < 200, true);
  },
);

scenario(
  "unread replies are counted for each session and target until seen",
  { host: "shop" },
  async (world) => {
    const tab = await world.open({ mount: "shop.orders" });
    const sessionId = await world.server.prompt("Twice", { target: "shop.orders" });
    await world.server.prompt("Again", { sessionId });
    await world.server.prompt("Once", { target: "shop.orders" });
    await world.server.prompt("Elsewhere", { target: "shop.stock" });
    await tab.reads(tab.conversations.locator(".unread"), ["1 unread", "2 unread"]);
    await tab.reads(tab.tree.locator(".unread"), ["3 unread", "1 unread"]);

    await tab.conversations.getByRole("link", { name: "Twice" }).click();
    await tab.reads(tab.conversations.locator(".unread"), ["1 unread"]);
    await tab.ask("Seen as it arrives");
    await becomes(() => world.server.sessions("unread"), { targets: { "shop.orders": 1, "shop.stock": 1 } });
    await tab.node("shop").locator(".twisty").click();
    await tab.reads(tab.tree.locator(".unread"), ["2 unread"]);
    await becomes(() => tab.page.title(), "(2) Twice · shop.orders · mountbus");
  },
);

scenario("edit and regenerate make branches, which can be stepped between", {}, async (world) => {
  const tab = await world.open();
  const stepper = tab.log.getByRole("group", { name: "Branches" });
  await tab.ask("One");
  await tab.ask("Two");

  await tab.button("Regenerate").last().click();
  await tab.reads(tab.answers, ["Answer 1", "Answer 3"]);
  await tab.reads(stepper, ["2 / 2"]);
  await tab.button("Edit").last().click();
  await tab.log.getByRole("textbox").fill("Two, reworded");
  await tab.page.keyboard.press("Enter");
  await tab.reads(tab.answers, ["Answer 1", "Answer 4"]);
  await tab.reads(stepper, ["3 / 3"]);
  assert.deepEqual(contents(world.provider.requests[3]), ["One", "Answer 1", "Two, reworded"]);

  await tab.button("Previous branch").click();
  await tab.reads(stepper, ["2 / 3"]);
  await tab.page.keyboard.press("Enter");
  await tab.reads(tab.answers, ["Answer 1", "Answer 2"]);
  await tab.reads(tab.prompts, ["One", "Two"]);
  await tab.button("Next branch").click();
  await tab.reads(tab.answers, ["Answer 1", "Answer 3"]);

  await tab.button("Regenerate").first().click();
  await tab.reads(tab.answers, ["Answer 5"]);
  await tab.reads(stepper, ["2 / 2"]);
});

scenario("any message can be forked from, and the original is left alone", {}, async (world) => {
  const tab = await world.open();
  await tab.ask("One");
  await tab.ask("Two");
  await tab.button("Fork from here", tab.log.getByRole("article", { name: "Reply" }).first()).click();
  await tab.reads(tab.prompts, ["One"]);
  await tab.ask("Another way");
  assert.deepEqual(contents(world.provider.requests[2]), ["One", "Answer 1", "Another way"]);

  await tab.page.goBack();
  await tab.reads(tab.prompts, ["One", "Two"]);
  await tab.button("Fork from here", tab.log.getByRole("article", { name: "You" }).last()).click();
  await tab.reads(tab.prompts, ["One"]);
  await becomes(() => tab.box.inputValue(), "Two");
});

scenario("the model can be switched in mid-session, and the session keeps it", {}, async (world) => {
  const tab = await world.open();
  const picker = tab.header.getByLabel("Model");
  await tab.ask("One");
  await picker.selectOption("test/large");
  await tab.ask("Two");
  await tab.page.reload();
  await becomes(() => picker.inputValue(), "test/large");
  await tab.ask("Three");
  await tab.enter("/model test/small");
  await tab.ask("Four");
  const used = ["small", "large", "large", "small"];
  assert.deepEqual(
    world.provider.requests.map((request) => request.model),
    used,
  );
  await tab.reads(
    tab.log.locator(".byline"),
    used.map((model) => `test/${model}`),
  );
});

scenario("the up arrow in an empty box edits the last message, and Escape goes back", {}, async (world) => {
  const tab = await world.open();
  await tab.ask("First");
  await tab.ask("Secnod");
  const editor = tab.page.getByLabel("Edited text");
  await tab.box.press("ArrowUp");
  await editor.press("Escape");
  await editor.waitFor({ state: "detached" });
  await tab.page.keyboard.press("ArrowUp");
  assert.equal(await editor.inputValue(), "Secnod");
  await editor.fill("Second");
  await editor.press("Enter");
  await tab.reads(tab.prompts, ["First", "Second"]);
});
