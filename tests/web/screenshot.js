// Redraws docs/screenshot.png: the real shop example, with a scripted reply in place of a model's.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "./kit/programs.js";
import { World } from "./kit/world.js";

const REPLY = `**Order 2** has waited the longest: there are no kettles to ship it from.

| Order | Item | Status | Quantity | Total |
|---|---|---|--:|--:|
| 2 | kettle | waiting for stock | 3 | $147.00 |`;
/** Long enough to fill the inspector's plots. */
const TRAFFIC_SECONDS = 30;

const browser = await launchChromium();
const device = { viewport: { width: 1360, height: 780 }, deviceScaleFactor: 1.5 };
const world = await World.create(browser, { host: "shop", config: 'chat.pinned = ["shop.stock"]', device });
try {
  const { server, provider } = world;
  await server.sessions("mark_read", {
    sessionId: await server.prompt("How do refunds work?", { target: "shop.orders" }),
  });
  await server.prompt("What is running low?", { target: "shop.stock" });
  const tab = await world.open({ mount: "shop.orders" });
  provider.hold().then((reply) => reply.think("The backlog will say.").call("backlog").finish());
  provider.hold().then((reply) => reply.say(REPLY).call("refund", { order: 2 }).finish());
  await tab.enter("Refund the order that has waited the longest");
  await tab.card.waitFor();

  for (let second = 0; second < TRAFFIC_SECONDS; second += 0.25) {
    for (let call = 0; call < 3 + 2 * Math.sin(second / 2); call++)
      await server.call("shop.orders", "backlog");
    await sleep(250);
  }
  await tab.page.screenshot({ path: join(import.meta.dirname, "../../docs/screenshot.png") });
} finally {
  await world.close();
  await browser.close();
}
