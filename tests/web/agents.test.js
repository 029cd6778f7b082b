import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";
import { PHONE } from "./kit/world.js";

const stage = async (world) => (await world.server.call("system.identity", "get")).stage;
const introduce = (world) => world.server.call("system.identity", "set", { agentName: "Juno" });
const step = (tab) => tab.page.getByRole("region", { name: "Welcome" });
const briefing = (world) => world.provider.requests.at(-1).messages[0].content;

async function fill(within, fields) {
  for (const [label, text] of Object.entries(fields))
    await within.getByLabel(label, { exact: true }).fill(text);
}

async function submit(tab, fields, verb) {
  await fill(tab.dialog, fields);
  await tab.isAccessible();
  await tab.button(verb, tab.dialog).click();
  await tab.dialog.waitFor({ state: "hidden" });
}

scenario(
  "the first run shapes the agent, which greets once; a reset brings both back",
  { hasFirstRun: true },
  async (world) => {
    const tab = await world.open();
    await fill(step(tab), {
      "Your agent's name": "Juno",
      "Your name": "Sam",
      "Your expertise": "new to Rust",
    });
    await tab.button("direct").click();
    await tab.button("high", tab.page.getByRole("group", { name: "humour" })).click();
    await tab.isAccessible();
    const held = world.provider.hold();
    await tab.button("Start").click();
    await tab.sees("Juno is writing to you…");
    await tab.box.fill("thanks");
    (await held).say("Hello **Sam**.").finish();
    await tab.reads(tab.answers, ["Hello Sam."]);
    assert.match(briefing(world), /Your name is Juno[^]*no pleasantries.*playful[^]*Sam.*new to Rust/);

    await tab.box.press("Enter");
    await tab.reads(tab.answers, ["Hello Sam.", "Answer 2"]);
    await tab.page.reload();
    await tab.reads(tab.answers, ["Hello Sam.", "Answer 2"]);
    await tab.reads(tab.prompts, ["thanks"]);
    await tab.button("New chat").click();
    await tab.sees("How can I help?");
    await tab.ask("again");
    assert.equal(world.provider.requests.length, 3);

    await tab.enter("/settings");
    await tab.sees("Juno · direct · calls you Sam");
    await tab.button("Reset first run").click();
    await tab.button("Reset", tab.dialog).click();
    await tab.button("Start", step(tab)).click();
    await tab.reads(tab.answers, ["Answer 4"]);
    assert.doesNotMatch(briefing(world), /Juno/);
  },
);

scenario("two tabs that open at once show the one greeting", {}, async (world) => {
  await introduce(world);
  const held = world.provider.hold();
  const tabs = await Promise.all([world.open(), world.open()]);
  for (const tab of tabs) await tab.sees("is writing to you…");
  (await held).say("Hello.").finish();
  for (const tab of tabs) await tab.reads(tab.answers, ["Hello."]);
  assert.equal(tabs[0].address.session, tabs[1].address.session);
  assert.equal(world.provider.requests.length, 1);
});

scenario("a greeting that fails blocks nothing, and comes at the next opening", {}, async (world) => {
  await introduce(world);
  world.provider.refuse(400, "no");
  const tab = await world.open();
  await becomes(() => world.provider.requests.length, 1);
  await tab.ask("one");
  await tab.reads(tab.answers, ["Answer 2"]);
  await tab.button("New chat").click();
  await tab.reads(tab.answers, ["Answer 3"]);
  await tab.reads(tab.prompts, []);
  assert.equal(await stage(world), "greeted");
});

scenario(
  "the step is not shown for a named mount, and a message skips it",
  { hasFirstRun: true, device: PHONE },
  async (world) => {
    const named = await world.open({ mount: "system.agents" });
    await named.ask("one");
    await named.button("New chat").click();
    await named.page.reload();
    await named.sees("How can I help?");
    assert.equal(await stage(world), "new");

    const tab = await world.open();
    await step(tab).waitFor();
    await tab.page.reload();
    await step(tab).waitFor();
    await tab.box.fill("two");
    await tab.button("Send").click();
    await becomes(() => stage(world), "skipped");
  },
);

scenario("a host has no first-run step", { host: "fixture", hasFirstRun: true }, async (world) => {
  const tab = await world.open();
  await tab.ask("one");
  await tab.button("New chat").click();
  await tab.sees("How can I help?");
  assert.equal(await stage(world), "new");
});

scenario(
  "an agent is made and granted mounts in the page, and has its own chats",
  { config: "# Mine.\n" },
  async (world) => {
    const tab = await world.open();
    await tab.button("Manage agents").click();
    await tab.button("New agent").click();
    const rae = {
      Name: "Rae",
      Role: "Reviewer",
      Team: "support",
      Persona: "You <b>doubt</b>.",
      Model: "test/large",
    };
    await fill(tab.dialog, { ...rae, "Mounts it may use": "shop orders" });
    await tab.button("Save", tab.dialog).click();
    await tab.sees("is not a pattern", tab.dialog);
    await submit(tab, { "Mounts it may use": "own.*" }, "Save");
    for (const [grantee, mounts] of [
      ["Everyone", "all"],
      ["Team support", "team"],
      ["Role reviewer", "role"],
    ]) {
      await tab.button(`Edit: ${grantee}`).click();
      await submit(tab, { "Mounts it may use": mounts }, "Save");
    }
    const agents = tab.page.getByRole("region", { name: "Named agents" });
    await tab.reads(agents.locator("code"), ["all", "own.*", "role", "team"]);
    await tab.isAccessible();
    assert.match(await readFile(join(world.server.home, "config.toml"), "utf8"), /# Mine\./);

    await agents.getByRole("link", { name: "rae" }).click();
    await tab.sees("Talk to rae");
    await tab.ask("one");
    assert.equal(world.provider.requests.at(-1).model, "large");
    assert.match(briefing(world), /You <b>doubt<\/b>\./);
    await tab.button("New chat").click();
    await tab.ask("two");
    await tab.button("History").click();
    await tab.reads(tab.dialog.locator(".label"), ["two", "one"]);
    await tab.dialog.getByRole("link", { name: /^one/ }).click();
    await tab.reads(tab.prompts, ["one"]);

    await tab.enter("/agents");
    await tab.button("Remove rae").click();
    await tab.button("Remove", tab.dialog).click();
    await tab.sees("None yet. Each has");
  },
);

scenario(
  "projects are made, switched, instructed and archived, and a scratch thread is bound",
  {},
  async (world) => {
    const tab = await world.open();
    const titles = tab.conversations.locator(".label");
    const select = tab.sidebar.getByRole("combobox", { name: "Project" });
    await tab.ask("scratch");
    await tab.sidebar.getByRole("link", { name: "Projects" }).click();
    await tab.button("New project").click();
    await submit(tab, { Name: "Blue", Instructions: "Use metres." }, "Create");
    await tab.ask("one");
    assert.match(briefing(world), /Use metres\./);
    await tab.reads(titles, ["one"]);

    await select.selectOption("");
    await tab.reads(titles, ["scratch"]);
    await titles.click();
    await tab.choose("Conversation actions", "Move to a project");
    await submit(tab, { Project: "blue" }, "Move");
    await tab.reads(titles, []);
    await tab.page.getByRole("link", { name: "Project Blue" }).click();
    await tab.reads(tab.page.getByRole("region", { name: "Its conversations" }).locator(".label"), [
      "one",
      "scratch",
    ]);
    await fill(tab.page, { Instructions: "Use feet." });
    await tab.button("Save instructions").click();
    await tab.sees("The instructions are saved.");
    await tab.isAccessible();
    await tab.button("Archive").click();
    await tab.button("Back to the chat").click();
    await tab.sees("The project Blue is archived");
    await tab.button("Restore").click();
    await tab.page.getByText("is archived").waitFor({ state: "hidden" });
    await tab.ask("two");
    assert.match(briefing(world), /Use feet\./);

    const linked = await world.open({ project: "blue" });
    await linked.ask("three");
    await linked.reads(linked.conversations.locator(".label"), ["three", "scratch", "one"]);
  },
);

scenario("a message from the background is plain text, with no prompt above it", {}, async (world) => {
  const sessionId = await world.server.prompt("one");
  const exported = JSON.parse((await world.server.sessions("export", { sessionId, format: "json" })).content);
  exported.messages.push({ ...exported.messages[1], unprompted: "background", text: "**Done** <b>" });
  const copy = await world.server.sessions("import", { document: JSON.stringify(exported) });
  const tab = await world.open({ session: copy.sessionId });
  await tab.sees(
    "**Done** <b>",
    tab.page.getByRole("article", { name: "Message from work in the background" }),
  );
  await tab.ask("two");
  await tab.reads(tab.prompts, ["one", "two"]);
  assert.doesNotMatch(JSON.stringify(world.provider.requests.at(-1)), /Done/);
});
