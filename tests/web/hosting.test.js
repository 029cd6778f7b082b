import assert from "node:assert/strict";
import { startNginx } from "./kit/nginx.js";
import { scenario } from "./kit/scenario.js";
import { Server } from "./kit/server.js";
import { Tab } from "./kit/tab.js";

/** A scenario behind nginx, in which the browser may ask for nothing outside the sub-path. */
function proxied(name, body) {
  scenario(`under a sub-path behind nginx, ${name}`, { host: "shop" }, async (world) => {
    const proxy = await startNginx("/tools/chat/", world.server.url);
    const requested = [];
    world.context.on("request", (request) => requested.push(request.url()));
    try {
      await world.server.call("system.config", "set", { key: "server.public_url", value: proxy.url });
      await body(world, proxy.url);
    } finally {
      await proxy.stop();
    }
    const isOutside = (url) =>
      !url.startsWith(proxy.url.slice(0, -1)) && url !== new URL("/", proxy.url).href;
    assert.deepEqual(requested.filter(isOutside), []);
  });
}

proxied("assets, the socket and the address bar work", async (world, base) => {
  const tab = await world.open({ mount: "shop.orders" }, { base });
  world.provider.answer("```rust\nfn main() {}\n```");
  await tab.ask("Through the proxy");
  await tab.reads(tab.log.locator(".hljs-keyword"), ["fn"]);
  assert.equal(tab.page.url(), `${base}?mount=shop.orders&session=${tab.address.session}`);
  await tab.page.reload();
  await tab.reads(tab.prompts, ["Through the proxy"]);

  await tab.node("stock").click();
  await tab.isAimedAt("shop.stock");
  assert.equal(tab.page.url(), `${base}?mount=shop.stock`);
  await tab.page.goBack();
  await tab.reads(tab.prompts, ["Through the proxy"]);
});

proxied("a deep link survives signing in, and a missing slash", async (world, base) => {
  world.expectedErrors.push(/status of 401/, /WebSocket connection/);
  const sessionId = await world.server.prompt("Turn 1", { target: "shop.orders" });
  for (let turn = 2; turn <= 12; turn++) await world.server.prompt(`Turn ${turn}`, { sessionId });
  const query = `mount=shop.orders&session=${sessionId}&turn=1`;
  const tab = new Tab(await world.context.newPage());

  await tab.page.goto(`${base}?${query}`);
  await tab.sees("This browser is not signed in");
  const { code } = await world.server.call("system.browsers", "invite");
  await tab.page.goto(`${base.slice(0, -1)}?code=${code}&${query}`);
  await tab.reads(tab.prompts.first(), ["Turn 1"]);
  assert.equal(tab.page.url(), `${base}?${query}`);
  // The proxy's other sites are not sent the cookie.
  assert.deepEqual(await world.context.cookies(new URL("/other/", base).href), []);

  await tab.page.goto(`${base}?view=usage`);
  await tab.sees("Today");
  await tab.page.goto(`${base}?view=settings`);
  await tab.button("Sign out").click();
  await tab.sees("This browser is not signed in");
  assert.deepEqual(await world.context.cookies(), []);
});

proxied("a reply streams, and the page outlives its server", async (world, base) => {
  world.expectedErrors.push(/status of 502/, /WebSocket connection/);
  const tab = await world.open({}, { base });
  const held = world.provider.hold();
  await tab.enter("Slowly");
  (await held).say("So far");
  await tab.reads(tab.answers, ["So far"]);
  await world.server.kill();
  await tab.sees("Reconnecting");
  await world.server.revive();
  await tab.sees("The reply was interrupted");
  await tab.ask("Still there?");
});

proxied("a host's page has the element and the client", async (world, base) => {
  const tab = await world.open({}, { base });
  await tab.page.goto(new URL("/", base).href);
  await new Tab(tab.page.frameLocator("mountbus-chat iframe")).ask("From the element");
  const reply = await tab.page.evaluate(async () => {
    const { connect } = await import("/tools/chat/vendor/mountbus.js");
    const bus = await connect({ url: "/tools/chat" });
    return (await bus.prompt("From the client")).text();
  });
  assert.equal(reply, "Answer 2");
});

scenario("two servers on one host both stay signed in", {}, async (world, t) => {
  const server = await Server.start(["mountbus", "serve"], "");
  t.after(() => server.remove());
  const tabs = [await world.open(), await world.open({}, { server })];
  for (const tab of tabs) {
    assert.equal(tab.address.token, undefined);
    assert.equal((await tab.page.reload()).status(), 200);
    await tab.sees("ok", tab.header);
  }
});

scenario("a foreign Origin or Host, or no token, is refused", {}, async (world) => {
  await world.open();
  const { request } = world.context;
  const frames = new URL("frames", world.server.url).href;
  const data = { id: "1", to: "system.agents", op: "$ping" };
  const status = async (headers) => (await request.post(frames, { data, headers })).status();
  assert.equal(await status({}), 200);
  assert.equal(await status({ origin: "https://elsewhere.example" }), 403);
  assert.equal(await status({ host: "elsewhere.example" }), 403);
  await world.context.clearCookies();
  assert.equal(await status({}), 401);
  assert.equal((await request.get(world.server.url)).status(), 401);
});

scenario("signing out ends every tab of that browser", {}, async (world) => {
  world.expectedErrors.push(/status of 401/, /WebSocket connection/);
  const [tab, other] = [await world.open({ view: "settings" }), await world.open()];
  await tab.button("Sign out").click();
  for (const each of [tab, other]) await each.sees("This browser is not signed in");
  await tab.isAccessible();
});
