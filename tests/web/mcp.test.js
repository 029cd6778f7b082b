// Ops that are declared at run time, from the reference servers that `npm ci` installs in tests/mcp.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { scenario } from "./kit/scenario.js";

function connect({ server }, name, ...args) {
  const script = join(
    import.meta.dirname,
    `../mcp/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`,
  );
  assert.ok(
    existsSync(script),
    `server-${name} is missing. Run \`npm ci\` in tests/mcp, or \`scripts/test\``,
  );
  return server.call("system.config", "set", {
    key: `mcp.${name}`,
    value: { command: process.execPath, args: [script, ...args] },
  });
}

scenario("an MCP server's tools appear as forms, and can be searched", {}, async (world) => {
  const tab = await world.open({ mount: "mcp.everything" });
  await tab.sees("Nothing is mounted at");
  await connect(world, "everything");
  await tab.page.getByRole("tab", { name: "Ops" }).click();
  await tab.page.getByLabel("Find an op").fill("SUM OF");
  await tab.reads(tab.inspector.locator(".op > summary code"), ["get-sum"]);
  const sum = await tab.openOp("get-sum");
  await sum.getByRole("spinbutton", { name: "a" }).fill("1.5");
  await sum.getByRole("spinbutton", { name: "b" }).fill("2");
  await tab.button("Run", sum).click();
  await tab.sees("3.5", sum.getByRole("status"));
  await tab.isAccessible();
});

scenario("a destructive MCP tool asks first, from its form and from a model", {}, async (world, t) => {
  const folder = await mkdtemp(join(tmpdir(), "mountbus-files-"));
  t.after(() => rm(folder, { recursive: true }));
  const path = join(folder, "note.txt");
  await connect(world, "filesystem", folder);
  const tab = await world.open({ mount: "mcp.filesystem" });

  const write = await tab.openOp("write_file");
  await write.getByLabel("path").fill(path);
  await write.getByLabel("content").fill("one");
  await tab.page.keyboard.press("Shift+Enter");
  await tab.page.keyboard.type("two");
  await tab.page.keyboard.press("Enter");
  await tab.sees(/marked dangerous.*note\.txt/s, tab.dialog);
  assert.equal(existsSync(path), false);
  await tab.button("Run", tab.dialog).click();
  await tab.sees("note.txt", write.getByRole("status"));
  assert.equal(await readFile(path, "utf8"), "one\ntwo");

  world.provider.calls(["write_file", { path, content: "three" }]);
  await tab.enter("Write it again");
  await tab.sees("dangerous", tab.card);
  await tab.button("Allow once").click();
  await tab.showsTools(["mcp.filesystem write_file: done"]);
  assert.equal(await readFile(path, "utf8"), "three");
});
