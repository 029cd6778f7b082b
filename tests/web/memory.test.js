import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

const MEMORY = "system.memory";

scenario("notes are written, found, edited, exported and deleted on the Memory page", {}, async (world) => {
  const tab = await world.open();
  await tab.sidebar.getByRole("link", { name: "Memory", exact: true }).click();
  const texts = tab.page.locator(".notes .note-text");
  async function write(text) {
    await tab.dialog.getByLabel("Note").fill(text);
    await tab.button("Save", tab.dialog).click();
    await tab.sees(text, texts);
  }
  for (const text of ["The kettle is <b>blue</b>", "今天修复订单问题"]) {
    await tab.button("New note").click();
    await write(text);
  }
  await tab.isAccessible();
  await tab.page.getByLabel("Find notes").fill("订单");
  await tab.reads(texts, ["今天修复订单问题"]);
  await tab.button("Delete").click();
  await tab.button("Delete", tab.dialog).click();
  await tab.sees("No note bears on that.");
  await tab.page.getByLabel("Find notes").fill("");
  await tab.button("Edit").click();
  await write("The kettle is red");

  const file = await tab.download(() => tab.choose("Export the notes", "Export as JSON"));
  assert.deepEqual(
    JSON.parse(file.text).notes.map((note) => note.text),
    ["The kettle is red"],
  );
  await tab.page.getByLabel("Depth").selectOption("Up to 10");
  await becomes(async () => (await world.server.call(MEMORY, "status.get")).depth, 10);
});

scenario("a message shows what it recalled, and a proposal waits for the user", {}, async (world) => {
  await world.server.call(MEMORY, "save", { text: "The toaster is red" });
  const tab = await world.open();
  world.provider.calls(["propose", { text: "Drinks green tea\nEvery morning" }]);
  await tab.ask("I always have green tea");
  await tab.sees("No notes recalled", tab.log);
  await tab.sees("Keep this as a note?");
  assert.equal((await world.server.call(MEMORY, "status.get")).notes, 1);
  await tab.button("Keep").click();
  await tab.sees("Saved to memory");
  const source = tab.address.session;

  await tab.enter("/clear");
  await tab.ask("Which tea should I buy?");
  await tab.page.reload();
  await tab.log.getByText("1 note recalled").click();
  await tab.reads(tab.log.locator(".recalled .first-line"), ["Drinks green tea"]);
  await tab.sees("The model saw it");
  await tab.isAccessible();
  await tab.log.getByRole("link", { name: "From a conversation" }).click();
  await tab.sees("Saved to memory");
  assert.equal(tab.address.session, source);
});

scenario("the page follows a message to its topic, and moves it", {}, async (world) => {
  const [bread, bike] = ["My sourdough loaf came out dense", "The bicycle chain slips under load"];
  const rise = "Should sourdough rise overnight in the fridge?";
  const tab = await world.open({ view: "memory" });
  await tab.page.getByRole("switch", { name: "Topics for system.agents" }).click();
  await tab.page.getByRole("switch", { checked: true }).waitFor();
  await tab.button("Back to the chat").click();
  for (const [text, reply] of [
    [bread, "Proof longer."],
    [bike, "Replace cassette."],
    [rise, "Cold works."],
  ]) {
    world.provider.answer(reply);
    await tab.ask(text);
  }
  await tab.reads(tab.prompts, [bread, rise]);
  await tab.sees(`Topic: ${bread}`, tab.log);
  const wrong = tab.address.session;

  await tab.button("Move", tab.log).last().click();
  await tab.dialog.getByRole("button", { name: bike }).click();
  await tab.reads(tab.prompts, [bike, rise]);
  await tab.isIdle();
  // Asking again must not take the message back to where it was judged to belong.
  await tab.button("Regenerate").last().click();
  await tab.sees("Answer 5");
  await tab.reads(tab.prompts, [bike, rise]);
  await (await world.open({ session: wrong })).sees("Moved to another topic");
});
