import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { test } from "node:test";
import { scenario } from "./kit/scenario.js";
import { Tab } from "./kit/tab.js";
import { becomes } from "./kit/until.js";

const SHOP = { host: "shop" };
const readSource = (path) => readFile(new URL(`../../${path}`, import.meta.url), "utf8");

/** Opens the example's page on another origin: the server's site at `127.0.0.1`, and another at `localhost`. */
async function openHost(world, t, { name = "127.0.0.1", isAllowed = true, edit = (page) => page } = {}) {
  const example = await readSource("examples/element/index.html");
  const body = edit(example.replace("http://127.0.0.1:8080/", new URL(world.server.url).href));
  const host = createServer((_, response) => response.setHeader("content-type", "text/html").end(body));
  await once(host.listen(0, "127.0.0.1").unref(), "listening");
  t.after(() => host.close().closeAllConnections());
  const origin = `http://${name}:${host.address().port}`;
  if (isAllowed)
    await world.server.call("system.config", "set", { key: "server.allowed_origins", value: [origin] });

  const page = await world.context.newPage();
  await page.addInitScript(() => {
    window.heard = [];
    for (const type of ["session", "reply", "unauthorized"]) {
      addEventListener(type, ({ detail }) => window.heard.push({ type, ...detail }), { capture: true });
    }
  });
  await page.goto(origin);
  const set = (fields) =>
    page.locator("mountbus-chat").evaluate((chat, to) => void Object.assign(chat, to), fields);
  const heard = async (type) => (await page.evaluate("heard")).filter((event) => event.type === type);
  return { page, set, heard, chat: new Tab(page.frameLocator("mountbus-chat iframe")) };
}

scenario("the element chats, asks, and follows its attributes", SHOP, async (world, t) => {
  await world.open();
  const { page, set, heard, chat } = await openHost(world, t);
  await chat.sees("Ask about shop.orders");
  assert.equal(await page.evaluate("document.activeElement.tagName"), "BODY");
  const steps = await page.evaluate("history.length");

  world.provider.calls(["refund", { order: 3 }]);
  await chat.enter("Refund order 3");
  await chat.button("Allow once").press("Enter");
  await chat.showsTools(["shop.orders refund: done"]);
  await page.getByText("A reply has ended.").waitFor();
  const [{ sessionId }] = (await world.server.sessions("list")).sessions;
  assert.deepEqual(await heard("reply"), [{ type: "reply", sessionId }]);
  assert.deepEqual((await heard("session")).at(-1), { type: "session", sessionId });

  await page.getByRole("combobox").selectOption("the stock");
  await chat.sees("Ask about shop.stock");
  await page.reload();
  await chat.reads(chat.prompts, ["Refund order 3"]);
  await chat.button("New chat").click();
  await chat.ask("Another");
  await chat.button("History").click();
  await chat.dialog.getByRole("link", { name: "Refund order 3" }).click();
  await chat.reads(chat.prompts, ["Refund order 3"]);
  await new Tab(page.frames()[1]).isAccessible();
  assert.equal(await page.evaluate("history.length"), steps);

  await set({ theme: "dark", session: await world.server.prompt("Chosen", { target: "shop.orders" }) });
  await chat.reads(chat.prompts, ["Chosen"]);
  assert.equal(await chat.page.locator("html").getAttribute("data-theme"), "dark");
});

scenario("on another site it takes a token, and shows each user only their own", SHOP, async (world, t) => {
  world.expectedErrors.push(/status of 401/, /WebSocket connection/);
  const issue = (user) =>
    world.server.call("system.tokens", "create", { user, mounts: ["shop.orders"], effect: "read" });
  const [first, second] = [await issue("first"), await issue("second")];
  const requested = [];
  world.context.on("request", (request) => requested.push(request.url()));
  const { page, set, heard, chat } = await openHost(world, t, { name: "localhost" });
  await chat.sees("You are not signed in");
  await becomes(() => heard("unauthorized"), [{ type: "unauthorized" }]);

  await set({ token: first.token });
  await chat.ask("From the first");
  await set({ token: second.token });
  await chat.sees("Ask about shop.orders");
  await chat.ask("From the second");
  await chat.reads(chat.prompts, ["From the second"]);
  assert.ok(![...requested, await page.content()].some((text) => text.includes(second.token)));

  await world.server.call("system.tokens", "revoke", { tokenId: second.tokenId });
  await chat.sees("You are not signed in");
});

scenario("a token that is set before the element's module has loaded is kept", SHOP, async (world, t) => {
  const early = `<script>document.querySelector("mountbus-chat").token = "${world.server.token}"</script></body>`;
  const { chat } = await openHost(world, t, {
    name: "localhost",
    edit: (page) => page.replace("</body>", early),
  });
  await chat.ask("Hello");
});

scenario("a page mounts an actor of its own through the browser's client", SHOP, async (world, t) => {
  const { page } = await openHost(world, t, { name: "localhost" });
  world.expectedErrors.push(/status of 401/, /WebSocket connection/);
  const { url, token } = world.server;
  await page.evaluate(
    async (options) => {
      const { connect } = await import(new URL("vendor/mountbus.js", options.url));
      await (await connect(options)).mount("browser.tab", { snapshot: () => document.title });
    },
    { url, token },
  );
  assert.equal((await world.server.call("browser.tab", "$snapshot")).snapshotTree.state, "Back office");
});

scenario("a site that is not admitted gets neither the element nor its frame", SHOP, async (world, t) => {
  world.expectedErrors.push(/CORS/, /ERR_FAILED/, /frame-ancestors/, /status of 403/);
  await world.open();
  const frame = `<iframe src="${new URL("embed.html", world.server.url)}"></iframe></body>`;
  const { page } = await openHost(world, t, {
    isAllowed: false,
    edit: (page) => page.replace("</body>", frame),
  });
  assert.equal(await page.evaluate("customElements.get('mountbus-chat')"), undefined);
  assert.match(page.frames()[1].url(), /^chrome-error:/);
});

test("the element's document has the page's styles", async () => {
  const sheets = async (name) => (await readSource(`chat-app/web/${name}.html`)).match(/styles\/[\w-]+/g);
  const [page, embedded] = [await sheets("index"), await sheets("embed")];
  assert.deepEqual(
    page.filter((sheet) => !embedded.includes(sheet)),
    ["styles/inspector"],
  );
});
