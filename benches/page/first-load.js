import { World } from "../../tests/web/kit/world.js";

const MAX_BYTES = 200_000;

/** Every byte on the wire with an empty cache, headers included. */
export async function* firstLoad(browser) {
  const world = await World.create(browser, { host: "shop" });
  try {
    const transfers = [];
    world.context.on("requestfinished", (request) => transfers.push(request.sizes()));
    const tab = await world.open({ mount: "shop.orders" });
    await tab.sees("backlog", tab.inspector);
    await tab.page.waitForLoadState("networkidle");

    const sizes = await Promise.all(transfers);
    const bytes = sizes.reduce((sum, size) => sum + size.responseBodySize + size.responseHeadersSize, 0);
    yield {
      what: "First load, compressed",
      result: `${(bytes / 1000).toFixed(0)} KB in ${sizes.length} requests`,
      target: "under 200 KB",
      isMet: bytes < MAX_BYTES,
    };
  } finally {
    await world.close();
  }
}
