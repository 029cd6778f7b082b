import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { Hub } from "./kit/hub.js";
import { Provider } from "./kit/provider.js";
import { realModelPath } from "./kit/real-model.js";
import { scenario } from "./kit/scenario.js";
import { until } from "./kit/until.js";
import { PHONE } from "./kit/world.js";

const KEY = "k-4f9a1c77e2b0";
const HELD = "Your message is sent once a model is ready";

const option = (tab, name) => tab.page.getByRole("button", { name });

scenario(
  "a message waits for a model, whose key is tried before it is stored",
  { hasModel: false },
  async (world) => {
    const tab = await world.open();
    await tab.enter("Anyone there?");
    await tab.sees(HELD);
    await tab.button("another server").waitFor();
    await tab.isAccessible();

    await tab.button("another server").click();
    await tab.page.getByLabel("Base URL").fill(world.provider.url);
    await tab.page.locator("input[type=password]").fill(KEY);
    await tab.page.getByLabel("Name").fill("work");
    world.provider.refusal = `Unknown key ${KEY}`;
    await tab.button("Connect").click();
    await tab.sees("Unknown key (hidden)");
    await tab.isAccessible();
    assert.deepEqual(await world.server.call("system.config", "get", { key: "providers" }), {});

    world.provider.refusal = undefined;
    await tab.button("Connect").click();
    await tab.sees("stored unencrypted");
    await tab.reads(tab.answers, ["Answer 2"]);
    await tab.reads(tab.prompts, ["Anyone there?"]);
    assert.doesNotMatch(await tab.page.content(), new RegExp(KEY));
  },
);

scenario(
  "a running Ollama is offered, on a phone too",
  { hasModel: false, hasOllama: true, device: PHONE },
  async (world) => {
    const tab = await world.open();
    await option(tab, /^Ollama Running/).click();
    await tab.page.locator("form").getByLabel("Model").selectOption("large");
    await tab.button("Connect").click();
    await tab.sees("How can I help?");
    await tab.box.fill("Hello");
    await tab.button("Send").click();
    await tab.reads(tab.answers, ["Answer 1"]);
    assert.equal(world.provider.requests[0].model, "large");
  },
);

scenario(
  "a download waits for consent, can be cancelled, and goes on",
  { hasModel: false },
  async (world, t) => {
    const hub = await Hub.start();
    t.after(() => hub.stop());
    await world.server.call("system.config", "set", { key: "local.hub", value: hub.url });
    const tab = await world.open();
    await tab.enter("Hello");
    await option(tab, /Recommended/).click();
    await tab.sees(hub.url);
    await tab.sees(world.server.home);
    await tab.isAccessible();
    assert.deepEqual(hub.downloads, []);

    await tab.button("Download 4 MB").click();
    await until(() => hub.downloads.length > 0, "the download to start");
    await tab.page.getByRole("progressbar").waitFor();
    await tab.isAccessible();
    await tab.button("Cancel").click();
    await tab.sees("is here already");
    assert.deepEqual((await world.server.sessions("list", {})).sessions, []);

    hub.release();
    await option(tab, /^Download/).click();
    // What has come is no model, so the message still waits.
    await tab.sees(/GGUF/, tab.page.getByRole("alert"));
    await tab.sees(HELD);
    assert.ok(hub.downloads[1] > 0);
  },
);

scenario("a refused key and spent credit each have their own next step", {}, async (world, t) => {
  const other = await Provider.start();
  t.after(() => other.stop());
  world.provider.refusal = "This key has expired";
  const tab = await world.open();
  await tab.ask("Hello");
  await tab.sees("Sign-in refused");
  await tab.isAccessible();
  world.provider.refusal = undefined;
  await tab.button("Enter a key").click();
  await tab.dialog.getByLabel("API key").fill(KEY);
  await tab.button("Connect").click();
  await tab.reads(tab.answers, ["Answer 2"]);
  await tab.isIdle();

  Object.assign(world.provider, { refusal: "Your balance is empty", refusalStatus: 402 });
  await world.server.call("system.config", "set", { key: "providers.other.base_url", value: other.url });
  await tab.ask("More");
  await tab.sees("Out of credit");
  await tab.sees("Your balance is empty");
  await tab.button("Use another model").click();
  await tab.dialog.getByLabel("Ready to use").selectOption("other/small");
  await tab.reads(tab.answers, ["Answer 2", "Answer 1"]);
});

scenario("a conversation whose model has gone opens the picker, and keeps the message", {}, async (world) => {
  const session = await world.server.prompt("One", { model: "test/large" });
  await world.server.call("system.inference", "provider.disconnect", { provider: "test" });
  await world.server.prompt("Two", { sessionId: session });
  await world.server.call("system.config", "set", {
    key: "providers.new.base_url",
    value: world.provider.url,
  });
  const tab = await world.open({ session });
  await tab.sees("No model is connected");
  await tab.enter("Three");
  await tab.dialog.getByLabel("Ready to use").selectOption("new/small");
  await tab.reads(tab.prompts, ["One", "Two", "Three"]);
  await tab.reads(tab.answers, ["Answer 1", "Answer 2"]);
});

scenario(
  "two clicks lead from an empty home to a real model's answer",
  { hasModel: false },
  async (world, t) => {
    const path = realModelPath();
    if (!path) return t.skip("!!! THE MODEL IS MISSING: run scripts/install-ollama");
    // It stands in for the recommended model, which is too large for a test.
    const hub = await Hub.start(await readFile(path));
    t.after(() => hub.stop());
    hub.release();
    await world.server.call("system.config", "set", { key: "local.hub", value: hub.url });
    const tab = await world.open();
    await tab.enter("What is the capital of France?");
    await option(tab, /Recommended/).click();
    await option(tab, /^Download/).click();
    await tab.answers.waitFor({ timeout: 100_000 });
    assert.deepEqual(await tab.prompts.allTextContents(), ["What is the capital of France?"]);
    assert.deepEqual(world.provider.requests, []);
  },
);

scenario(
  "a model is downloaded by its name, with the keyboard alone",
  { hasModel: false },
  async (world, t) => {
    const hub = await Hub.start();
    t.after(() => hub.stop());
    await world.server.call("system.config", "set", { key: "local.hub", value: hub.url });
    const tab = await world.open();
    await option(tab, /^Another download/).press("Enter");
    await tab.page.locator(".picker input:focus").waitFor();
    await tab.isAccessible();
    await tab.page.keyboard.type("acme/Tiny\n");
    await tab.sees(`${hub.url}/acme/Tiny`);
    await tab.page.locator(".picker:focus").waitFor();
    await tab.button("Download 4 MB").waitFor();
  },
);

scenario("a provider that is not running can be left for another", {}, async (world) => {
  await world.server.call("system.config", "set", { key: "providers.test.max_retries", value: 0 });
  const tab = await world.open();
  world.provider.stop();
  await tab.ask("Hello");
  await tab.button("Use another model").click();
  await tab.sees("On this machine", tab.dialog);
});
