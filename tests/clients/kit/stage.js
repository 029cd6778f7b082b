import { test } from "node:test";
import { connect } from "mountbus";
import { Provider } from "../../web/kit/provider.js";
import { Server } from "../../web/kit/server.js";
import { Relay } from "./relay.js";

/** A test with a real server, a scripted provider, a `bus`, and a `frail` one whose `relay` can be cut. */
export function staged(name, body) {
  test(name, { timeout: 120_000 }, async (t) => {
    const provider = await Provider.start();
    t.after(() => provider.stop());
    const model = `default_model = "test/small"\nproviders.test.base_url = "${provider.url}"\n`;
    const server = await Server.start(["mountbus", "serve"], model);
    t.after(() => server.remove());
    const relay = await Relay.start(server.url);
    t.after(() => relay.stop());

    async function open(options) {
      const bus = await connect(options);
      t.after(() => bus.close());
      return bus;
    }
    const bus = await open({ home: server.home });
    const frail = await open({ url: relay.url, token: server.token });
    await body({ provider, server, relay, bus, frail, open }, t);
  });
}

/** The next `count` items. The stream stays open. */
export async function take(iterator, count) {
  const items = [];
  while (items.length < count) items.push((await iterator.next()).value);
  return items;
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export const isMounted = (bus, mount) =>
  bus.call(mount, "$ping").then(
    () => true,
    () => false,
  );
