import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { after } from "node:test";
import { scenario } from "./kit/scenario.js";
import { Server } from "./kit/server.js";
import { until } from "./kit/until.js";

const program = execFileSync(join(import.meta.dirname, "../../scripts/install-nats"), { encoding: "utf8" });
const nats = spawn(program.trim(), ["--addr", "127.0.0.1", "--port", "-1"]);
after(() => nats.kill());
let log = "";
nats.stderr.on("data", (chunk) => (log += chunk));
const [, address] = await until(() => log.match(/client connections on (\S+)\n/), "nats-server to start");

const node = (name, exported) =>
  `[cluster]\nurl = "nats://${address}"\nnode = "${name}"\nexport = ${exported}\n`;

scenario(
  "another node's mounts and sessions are in the sidebar",
  { config: node("front", "[]") },
  async (world) => {
    const command = ["shop", "--base-url", world.provider.url, "--model", "small"];
    const depot = await Server.start(command, node("depot", '["shop", "shop.*"]'));
    try {
      const session = await depot.prompt("begun at the depot", { target: "shop.orders" });
      await until(() => world.server.call("shop.orders", "$ping").catch(() => false), "the shop");
      const tab = await world.open({ mount: "shop.orders" });
      await tab.reads(tab.tree.getByRole("img", { name: "On node depot" }), Array(4).fill("depot"));
      await tab.page.getByRole("link", { name: "begun at the depot" }).click();
      await tab.page.getByRole("main").getByText("begun at the depot").first().waitFor();
      assert.equal(tab.address.session, session);

      await depot.kill("SIGINT");
      await tab.reads(tab.tree.locator(".place"), []);
      await tab.page.reload();
      await tab.page.getByText("on nodes that are down: depot").waitFor();
      await tab.page.getByRole("main").getByText("is on node depot, which is down").waitFor();
    } finally {
      await depot.remove();
    }
  },
);
