import assert from "node:assert/strict";
import { startNginx } from "./kit/nginx.js";
import { scenario } from "./kit/scenario.js";
import { Server } from "./kit/server.js";

scenario(
  "under a sub-path behind nginx, assets, the socket and deep links work",
  { host: "shop" },
  async (world, t) => {
    const proxy = await startNginx("/tools/chat/", world.server.url);
    t.after(proxy.stop);
    await world.server.call("system.config", "set", { key: "server.public_url", value: proxy.url });
    const requested = [];
    world.context.on("request", (request) => requested.push(request.url()));

    const tab = await world.open({ mount: "shop.orders" }, { base: proxy.url });
    world.provider.answer("```rust\nfn main() {}\n```");
    await tab.ask("Through the proxy");
    await tab.reads(tab.log.locator(".hljs-keyword"), ["fn"]);
    assert.equal(tab.page.url(), `${proxy.url}?mount=shop.orders&session=${tab.address.session}`);
    await tab.page.reload();
    await tab.reads(tab.prompts, ["Through the proxy"]);
    assert.deepEqual(
      requested.filter((url) => !url.startsWith(proxy.url)),
      [],
    );
  },
);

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
