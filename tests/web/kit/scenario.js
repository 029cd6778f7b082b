import { after, test } from "node:test";
import { launchChromium } from "./programs.js";
import { World } from "./world.js";

const browser = await launchChromium();
after(() => browser.close());

/** A test in a world of its own. It also fails on any console error. See `World.create` for the options. */
export function scenario(name, options, body) {
  test(name, { timeout: 120_000 }, async (t) => {
    const world = await World.create(browser, options);
    t.after(() => world.close());
    await body(world, t);
  });
}
