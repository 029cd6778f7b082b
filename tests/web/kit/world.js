// Everything that one test or measurement needs: a provider, a server, and a browser profile.

import assert from "node:assert/strict";
import { Provider } from "./provider.js";
import { Server } from "./server.js";
import { Tab } from "./tab.js";
import { PATIENCE_MS } from "./until.js";

const DESKTOP = { viewport: { width: 1360, height: 860 } };
export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };
/** What the console says while a server is down. */
export const UNREACHABLE =
  /ERR_CONNECTION_(REFUSED|RESET)|ERR_EMPTY_RESPONSE|WebSocket connection|status of 503/;

const COMMANDS = {
  mountbus: () => ["mountbus", "serve"],
  shop: ({ provider }) => ["shop", "--base-url", provider.url, "--model", "small"],
  fixture: ({ mounts = 0 }) => ["fixture-host", "--mounts", String(mounts)],
  portal: () => ["fixture-host", "--portal"],
};

export class World {
  /** Console errors that the test has caused on purpose. */
  expectedErrors = [];
  #errors = [];
  #device;

  /**
   * `host` is a key of COMMANDS, `config` is more lines for config.toml, and `device` is Playwright's options.
   * With `hasModel: false`, no provider is set up. With `hasOllama`, the provider stands in for a running Ollama.
   * The first-run step is off, unless `hasFirstRun` leaves it to the host.
   */
  static async create(
    browser,
    { host = "mountbus", config = "", hasModel = true, hasOllama, hasFirstRun, mounts, device } = {},
  ) {
    const world = new World();
    world.#device = device;
    const provider = (world.provider = await Provider.start());
    const model = `default_model = "test/small"\nproviders.test.base_url = "${provider.url}"\n`;
    const firstRun = hasFirstRun ? "" : "chat.first_run = false\n";
    const settings = (hasModel && host !== "shop" ? model : "") + firstRun + config;
    world.server = await Server.start(
      COMMANDS[host]({ provider, mounts }),
      settings,
      hasOllama && provider.url,
    ).catch((error) => {
      provider.stop();
      throw error;
    });

    world.context = await browser.newContext({ ...DESKTOP, reducedMotion: "reduce", ...device });
    world.context.setDefaultTimeout(PATIENCE_MS);
    world.context.on("weberror", (thrown) => world.#errors.push(thrown.error().stack));
    world.context.on(
      "console",
      (message) => message.type() === "error" && world.#errors.push(message.text()),
    );
    return world;
  }

  /** Signs in to a new tab at this address. `prepare` gets the page before it loads. */
  async open(query = {}, { server = this.server, base = server.url, prepare } = {}) {
    const tab = new Tab(await this.context.newPage(), this.#device);
    await prepare?.(tab.page);
    await tab.page.goto(new URL(`?${new URLSearchParams({ token: server.token, ...query })}`, base).href);
    await tab.header.waitFor();
    return tab;
  }

  /** Fails if any page logged an error that was not expected. */
  async close() {
    await this.context.close();
    await this.server.remove();
    this.provider.stop();
    const unexpected = this.#errors.filter(
      (error) => !this.expectedErrors.some((pattern) => pattern.test(error)),
    );
    assert.deepEqual(unexpected, []);
  }
}
