import assert from "node:assert/strict";
import { scenario } from "./kit/scenario.js";
import { becomes } from "./kit/until.js";

const paragraphs = (from, count) =>
  Array.from({ length: count }, (_, n) => `Paragraph ${from + n}.\n\n`).join("");

scenario(
  "Markdown, tables and code are drawn as they stream, and rows above stay still",
  {},
  async (world) => {
    await world.context.grantPermissions(["clipboard-read", "clipboard-write"]);
    const tab = await world.open();
    const held = world.provider.hold();
    await tab.enter("Show me");
    const reply = (await held).say(
      "# Title\n\nSome **bold** &amp; `a<b`.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n",
    );
    await tab.reads(tab.log.getByRole("cell"), ["1", "2"]);
    await tab.reads(tab.answers.locator("h2, p, strong"), ["Title", "Some bold & a<b.", "bold"]);

    const above = await tab.log.locator(".bubble, h2, strong, th").elementHandles();
    const places = () => Promise.all(above.map((element) => element.boundingBox()));
    const before = await places();
    reply.say("| a much wider cell than any before | 4 |\n\n```rust\nfn main() {\n    let n = 1;");
    await tab.reads(tab.log.locator(".hljs-keyword"), ["fn", "let"]);
    assert.deepEqual(await places(), before);

    reply.say("\n}\n```\n").finish();
    await tab.isIdle();
    assert.deepEqual((await places()).slice(0, 3), before.slice(0, 3));
    await tab.button("Copy code").click();
    await tab.button("Copied").waitFor();
    assert.equal(
      await tab.page.evaluate(() => navigator.clipboard.readText()),
      "fn main() {\n    let n = 1;\n}",
    );
  },
);

scenario("scrolling up stops the follow, and the button takes it up again", {}, async (world) => {
  const tab = await world.open();
  const scroller = tab.page.locator(".transcript .scroller");
  const top = () => scroller.evaluate((element) => element.scrollTop);
  const isAtEnd = () =>
    scroller.evaluate((at) => at.scrollTop > 0 && at.scrollHeight - at.scrollTop - at.clientHeight < 2);
  const held = world.provider.hold();
  await tab.enter("At length");
  const reply = (await held).say(paragraphs(0, 60));
  await tab.sees("Paragraph 59.");
  await becomes(isAtEnd, true);

  const end = await top();
  await scroller.hover();
  await tab.page.mouse.wheel(0, -300);
  await becomes(top, end - 300);
  reply.say(paragraphs(60, 20));
  await tab.sees("Paragraph 79.");
  assert.equal(await top(), end - 300);

  await tab.button("Jump to the latest").click();
  reply.say(paragraphs(80, 20));
  await tab.sees("Paragraph 99.");
  await becomes(isAtEnd, true);
});

scenario("a long session opens at its end, and earlier turns load without a jump", {}, async (world) => {
  const sessionId = await world.server.prompt("Question 1");
  for (let n = 2; n <= 25; n++) await world.server.prompt(`Question ${n}`, { sessionId });
  const tab = await world.open({ session: sessionId });
  await tab.sees("Answer 25");
  assert.equal(await tab.prompts.count(), 10);

  const oldest = tab.log.getByText("Question 16");
  const scrollToTop = () =>
    oldest.evaluate((bubble) => {
      bubble.closest(".scroller").scrollTop = 0;
      return bubble.getBoundingClientRect().top;
    });
  const place = await scrollToTop();
  await becomes(() => tab.prompts.count(), 20);
  assert.ok(Math.abs((await oldest.boundingBox()).y - place) <= 1, "the turn being read has moved");
  await scrollToTop();
  await tab.reads(
    tab.prompts,
    Array.from({ length: 25 }, (_, n) => `Question ${n + 1}`),
  );
});

scenario("a long block that streams in pieces is one block when it ends", {}, async (world) => {
  const tab = await world.open();
  const held = world.provider.hold();
  await tab.enter("List them");
  const reply = await held;
  const names = Array.from({ length: 400 }, (_, n) => `Item number ${n + 1}`);
  for (let from = 0; from < names.length; from += 100) {
    for (let n = from; n < from + 100; n++) reply.say(`${n + 1}. ${names[n]}\n`);
    await tab.reads(tab.answers.locator("li"), names.slice(0, from + 100));
  }
  const lastNumber = (lists) => lists.at(-1).start + lists.at(-1).children.length - 1;
  assert.ok((await tab.answers.locator("ol").count()) > 1, "the list was never cut");
  assert.equal(await tab.answers.locator("ol").evaluateAll(lastNumber), 400);

  reply.finish();
  await becomes(() => tab.answers.locator("ol").count(), 1);
  await tab.reads(tab.answers.locator("li"), names);
});

scenario("Markdown that is nested without end is shown as written", {}, async (world) => {
  const tab = await world.open();
  const replies = [`${">".repeat(20_000)} deep`, `${"- ".repeat(300)}deep`];
  for (const [index, text] of replies.entries()) {
    world.provider.answer(text);
    await tab.ask(`Nest ${index}`);
  }
  await tab.reads(tab.answers, replies);
});

const MARKUP = `<img src=x onerror="document.title='injected'"><script>document.title='injected'</script>`;

scenario(
  "text from users, models and actors stays text, in the page and in exports",
  { host: "fixture" },
  async (world) => {
    const remote = `${world.provider.url}/pixel.png`;
    const requested = [];
    world.context.on("request", (request) => requested.push(request.url()));
    await world.server.call("fixture", "mount", { mount: "echo" });
    const tab = await world.open({ mount: "echo" });
    await tab.sees(MARKUP, tab.inspector);
    await tab.sees("Repeats <b>what</b>", tab.inspector);

    world.provider.answer(
      `![a chart](${remote}) [click](javascript:alert(1)) <a href="javascript:alert(1)">raw</a>\n\n${MARKUP}\n\n\`\`\`html\n${MARKUP}\n\`\`\``,
    );
    await tab.ask(MARKUP);
    await tab.log.locator(".hljs-tag").first().waitFor();
    await tab.sees(MARKUP, tab.answers.locator("p"));
    await tab.sees("<img src=x", tab.conversations);
    const linksOf = (page) => page.locator("a[href]").evaluateAll((links) => links.map((link) => link.href));
    assert.deepEqual(await linksOf(tab.log), [remote]);
    assert.equal(await tab.page.locator("body :is(script, [onerror], img:not(.logo))").count(), 0);

    const { text } = await tab.download(() => tab.enter("/export html"));
    const exported = await world.context.newPage();
    await exported.setContent(text);
    await tab.sees(MARKUP, exported);
    assert.equal(await exported.locator("script, [onerror], img, [href^='javascript:']").count(), 0);

    assert.notEqual(await exported.title(), "injected");
    assert.notEqual(await tab.page.title(), "injected");
    assert.deepEqual(
      requested.filter((url) => !url.includes(new URL(world.server.url).host)),
      [],
    );
    const policy = (await tab.page.reload()).headers()["content-security-policy"];
    assert.match(policy, /default-src 'none'; script-src 'self';/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  },
);
