import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";
import { PHONE, UNREACHABLE } from "./kit/world.js";

const SHOP = { host: "shop" };
const REFUND = "shop.orders refund";

/** Has the model ask to refund these orders. */
async function askToRefund(world, tab, ...orders) {
  world.provider.calls(...orders.map((order) => ["refund", { order }]));
  await tab.enter("Refund it");
}

async function openCard(world, ...orders) {
  const tab = await world.open({ mount: "shop.orders" });
  await askToRefund(world, tab, ...orders);
  await tab.card.first().waitFor();
  return tab;
}

async function refunded({ server }) {
  const { snapshotTree } = await server.call("shop.orders", "$snapshot");
  return snapshotTree.state.latest.filter(({ status }) => status === "refunded").map(({ id }) => id);
}

const waiting = async ({ server }) => (await server.call("system.approvals", "waiting")).cards;
const choices = (tab) => tab.card.locator(".approval-choices button");

scenario("a card shows the real call, and allowing it once runs it once", SHOP, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  world.provider
    .hold()
    .then((reply) => reply.say("I will only read order 1.").call("refund", { order: 3 }).finish());
  await tab.enter("Look");
  await tab.sees(/Allow shop.orders refund\?\s*write/, tab.card);
  await tab.reads(tab.card.locator("dt, dd"), ["order", "3"]);
  await tab.reads(choices(tab), ["Allow once", "Allow in this chat", "Always allow", "Deny"]);
  await tab.showsTools([`${REFUND}: waiting`]);
  await tab.isAccessible();
  assert.deepEqual(await refunded(world), []);

  await tab.button("Allow once").click();
  await tab.showsTools([`${REFUND}: done`]);
  await tab.isIdle();
  assert.deepEqual(await refunded(world), [3]);

  await askToRefund(world, tab, 1);
  await tab.button("Deny").click();
  await tab.showsTools([`${REFUND}: done`, `${REFUND}: denied`]);
  await tab.sees("Answer 4");
  assert.deepEqual(await refunded(world), [3]);
});

scenario(
  "a dangerous card has two choices, and hides nothing",
  { host: "fixture", device: PHONE },
  async (world) => {
    const tab = await world.open({ mount: "workshop" });
    world.provider.calls([
      "wreck",
      '{"pa\\u200bth": "a\\u202etxt.exe\\r\\udb40\\udc41", "id": 9007199254740993, "deep": [["<b>\\u00a0"]]}',
    ]);
    await tab.enter("Go");
    await tab.sees("dangerous", tab.card);
    await tab.reads(choices(tab), ["Allow once", "Deny"]);
    const shown = await tab.card
      .locator("dl > div")
      .evaluateAll((rows) => rows.map((row) => row.textContent.replace(/[ \n]/g, "")).sort());
    assert.deepEqual(shown, [
      'deep[["<b>U+00A0"]]',
      "id9007199254740993",
      'paU+200Bth"aU+202Etxt.exeU+000DU+E0041"',
    ]);
    assert.equal(
      await tab.page.evaluate(() => document.querySelector(".scroller").scrollWidth <= innerWidth),
      true,
    );

    await tab.button("Edit arguments").tap();
    const editor = tab.card.getByLabel("Arguments");
    assert.match(await editor.inputValue(), /^[ -~\n]+$/);
    await editor.fill((await editor.inputValue()).replace("<b>", "edited"));
    await tab.button("Allow once").tap();
    await tab.isIdle();
    const result = world.provider.requests[1].messages.at(-1).content;
    for (const kept of ["9007199254740993", "a\u202etxt.exe", "edited"])
      assert.ok(result.includes(kept), result);
  },
);

scenario(
  "the arguments can be edited, and edits that do not fit leave the card waiting",
  SHOP,
  async (world) => {
    const tab = await openCard(world, 1);
    const editor = tab.card.getByLabel("Arguments");
    await tab.button("Edit arguments").click();
    await editor.press("Escape");
    await tab.button("Edit arguments").click();
    for (const [edit, problem] of [
      ["{order", /not valid JSON/],
      ["null", /cannot be null/],
      ['{"order": "two"}', /order/],
    ]) {
      await editor.fill(edit);
      await editor.press("Enter");
      await tab.button("Allow once").press("Enter");
      await tab.sees(problem, tab.card.getByRole("alert"));
    }
    await editor.fill('{"order": 2}');
    await tab.button("Allow once").press("Enter");
    await tab.isIdle();
    assert.deepEqual(await refunded(world), [2]);
    await tab.page.reload();
    await tab.sees(/as edited\s*order\s*2\s*The model asked for\s*order\s*1/, await tab.openTool(0));
  },
);

scenario(
  "typing never approves: a new message declines the card and starts the next turn",
  SHOP,
  async (world) => {
    const tab = await openCard(world, 1);
    const other = await world.open(tab.address);
    await other.card.waitFor();
    await tab.page.keyboard.press("Enter");
    await tab.page.keyboard.type("yes allow once");
    assert.equal((await waiting(world)).length, 1);

    const held = world.provider.hold();
    await tab.page.keyboard.press("Enter");
    (await held).say("As you wish.");
    for (const each of [tab, other]) {
      await each.reads(each.prompts, ["Refund it", "yes allow once"]);
      await each.reads(each.answers, ["As you wish."]);
      await each.showsTools([`${REFUND}: denied`]);
      await each.sees("The reply was cancelled.");
      assert.equal(await each.card.count(), 0);
    }
    assert.deepEqual(await refunded(world), []);
  },
);

scenario("a click counts only on a button that has stood still and in sight", SHOP, async (world) => {
  await world.context.clock.install();
  const tab = await world.open({ mount: "shop.orders" });
  const [{ clock }, { mouse, keyboard }] = [world.context, tab.page];
  const allow = tab.button("Allow once").first();
  async function click(options) {
    const { x, y } = await allow.boundingBox();
    await mouse.move(x + 20, y + 10);
    await mouse.down(options);
    await mouse.up(options);
  }
  const isReady = () => becomes(() => allow.isEnabled(), true);
  const stopTime = async () => clock.pauseAt((await tab.page.evaluate(() => Date.now())) + 5000);
  await askToRefund(world, tab, 1, 2);
  await isReady();

  // The second click of a double click, and a key that is typed after it.
  await click({ clickCount: 2 });
  await keyboard.press("Space");

  // A button that has just moved under the pointer.
  await stopTime();
  await tab.page.setViewportSize({ width: 1500, height: 860 });
  await click();
  await clock.runFor(1000);

  // One that a dialog has just uncovered.
  await tab.button("Permissions").click();
  await tab.dialog.waitFor();
  await clock.runFor(1000);
  await tab.button("Close", tab.dialog).click();
  await tab.dialog.waitFor({ state: "hidden" });
  await click();
  await clock.runFor(1000);
  await tab.showsTools([`${REFUND}: waiting`, `${REFUND}: waiting`]);
  assert.deepEqual(await refunded(world), []);

  // One that has just taken another's place.
  await click();
  await becomes(async () => {
    await clock.runFor(20);
    return tab.card.locator("dd").allTextContents();
  }, ["2"]);
  await click();
  await clock.resume();
  await tab.button("Deny").click();
  await tab.showsTools([`${REFUND}: done`, `${REFUND}: denied`]);
  assert.deepEqual(await refunded(world), [1]);
});

scenario(
  "a card can be answered from the keyboard, which then returns to the message box",
  SHOP,
  async (world) => {
    const tab = await openCard(world, 1);
    for (let back = 0; back < 5; back++) await tab.page.keyboard.press("Shift+Tab");
    await tab.reads(tab.page.locator(":focus"), ["Allow once"]);
    await tab.page.keyboard.press("Enter");
    await tab.showsTools([`${REFUND}: done`]);
    await becomes(() => tab.page.locator(":focus").getAttribute("aria-label"), "Message");
  },
);

scenario(
  "a card shows in every tab and in the sidebar, survives a reload, and is settled once",
  SHOP,
  async (world) => {
    const first = await openCard(world, 1);
    await first.sees("Waiting for you", first.conversations);
    await first.page.reload();
    await first.card.waitFor();

    const second = await world.open({ mount: "shop.stock" });
    await becomes(async () => (await second.page.title()).split(" · ")[0], "Waiting for you");
    const section = second.sidebar.getByRole("region", { name: "Waiting for you" });
    await section.getByRole("link", { name: REFUND }).click();
    await second.isAimedAt("shop.orders");
    await second.button("Allow once").click();
    for (const tab of [first, second]) {
      await tab.showsTools([`${REFUND}: done`]);
      await tab.reads(tab.answers, ["Answer 2"]);
      await tab.reads(tab.sidebar.getByText("Waiting for you"), []);
      assert.equal(await tab.card.count(), 0);
    }
  },
);

scenario("leaving a card and coming back does not decline it", SHOP, async (world) => {
  const tab = await openCard(world, 1);
  for (let visit = 0; visit < 2; visit++) {
    await tab.node("stock").click();
    await tab.isAimedAt("shop.stock");
    await tab.page.goBack();
    await tab.card.waitFor();
  }
  await tab.button("Allow once").click();
  await tab.showsTools([`${REFUND}: done`]);
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  scenario(`a card outlives a server that gets ${signal}, and its turn goes on`, SHOP, async (world) => {
    world.expectedErrors.push(UNREACHABLE);
    const tab = await openCard(world, 1);
    await world.server.kill(signal);
    await tab.sees("Reconnecting");
    await world.server.revive();
    await tab.sees("ok", tab.header);
    await tab.button("Allow once").click();
    await tab.showsTools([`${REFUND}: done`]);
    await tab.reads(tab.answers, ["Answer 2"]);
    await tab.isIdle();
    assert.doesNotMatch(await tab.log.textContent(), /interrupted/);
    assert.deepEqual(await refunded(world), [1]);
  });
}

scenario("grants are listed in the header with Revoke, beside the audit log", SHOP, async (world) => {
  const tab = await openCard(world, 1);
  await tab.button("Always allow").click();
  await tab.isIdle();
  world.provider.calls(["refund", { order: 2 }], ["ship"]);
  await tab.enter("And these");
  await tab.sees("shop.orders ship", tab.card);
  await tab.button("Allow in this chat").click();
  await tab.isIdle();
  assert.deepEqual(await refunded(world), [1, 2]);

  await tab.button("Permissions: 2 allowed").click();
  await tab.reads(tab.dialog.getByRole("listitem").locator("code, p"), [
    REFUND,
    "Always allowed, for system.agents",
    "shop.orders ship",
    "Allowed in this chat, for system.agents",
  ]);
  await tab.button(`Revoke ${REFUND}`).click();
  await tab.reads(tab.dialog.getByRole("listitem").locator("code"), ["shop.orders ship"]);
  await tab.dialog.getByText("Audit log").click();
  await tab.reads(tab.dialog.getByRole("row").filter({ hasText: REFUND }).locator("td:last-child"), [
    "Revoked",
    "Succeeded",
    "Allowed by grant",
    "Succeeded",
    "Always allowed",
    "Asked",
  ]);
  await tab.isAccessible();
  await tab.page.keyboard.press("Escape");

  await askToRefund(world, tab, 3);
  await tab.card.waitFor();
  await tab.enter("/clear");
  await tab.button("Permissions").waitFor();
});

scenario("a card is in view after many calls, and is pointed to from further up", SHOP, async (world) => {
  const tab = await world.open({ mount: "shop.orders" });
  world.provider.calls(["ship"], ...Array(40).fill(["backlog"]));
  await tab.enter("Ship");
  await tab.sees("No arguments", tab.card);
  const isInView = async () => {
    const [card, box] = [await tab.card.boundingBox(), await tab.box.boundingBox()];
    return card.y > 0 && card.y + card.height < box.y;
  };
  await becomes(isInView, true);
  await tab.log.hover();
  await tab.page.mouse.wheel(0, -2000);
  await becomes(isInView, false);
  await tab.button("Waiting for you").click();
  await becomes(isInView, true);
});
