// The examples, run as their users run them: against the packages as they install.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { access, copyFile, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { promisify } from "node:util";
import { becomes } from "../web/kit/until.js";
import { collect, isMounted, staged } from "./kit/stage.js";

const ROOT = join(import.meta.dirname, "../..");
const MOUNT = "office.thermostat";

const folder = await mkdtemp(join(tmpdir(), "mountbus-clients-"));
after(() => rm(folder, { recursive: true }));
const run = (program, ...options) => promisify(execFile)(program, options, { cwd: folder });
const built = async (ending) => `./${(await readdir(folder)).find((name) => name.endsWith(ending))}`;

/** Each installs its client in the folder, and gives the command that runs its example. */
const INSTALLERS = {
  async Node() {
    await writeFile(join(folder, "package.json"), '{ "type": "module" }');
    // Its script would rebuild what the other tests are importing.
    await run("npm", "pack", "--ignore-scripts", join(ROOT, "protocol/clients/typescript"));
    await run("npm", "install", "--no-audit", "--no-fund", await built(".tgz"), "zod@4");
    for (const file of ["LICENSE", "README.md"]) await access(join(folder, "node_modules/mountbus", file));
    await copyFile(join(ROOT, "examples/node/thermostat.js"), join(folder, "thermostat.js"));
    return [process.execPath, "thermostat.js"];
  },
  async Python() {
    await run("python3", "-m", "venv", "venv");
    await run("venv/bin/pip", "wheel", "--no-deps", join(ROOT, "protocol/clients/python"));
    await run("venv/bin/pip", "install", await built(".whl"));
    const { stdout: files } = await run("venv/bin/pip", "show", "--files", "mountbus");
    for (const file of [/mountbus\/py\.typed/, /LICENSE/]) assert.match(files, file);
    return ["venv/bin/python", join(ROOT, "examples/python/thermostat.py")];
  },
};

for (const [language, install] of Object.entries(INSTALLERS)) {
  staged(`a chat reads and calls a ${language} script's actor, which outlives faults`, async (stage, t) => {
    const { bus, server, provider } = stage;
    const [program, ...options] = await install();
    async function start() {
      const env = { MOUNTBUS_HOME: server.home };
      const script = spawn(program, options, { cwd: folder, env, stdio: "inherit" });
      t.after(() => script.kill("SIGKILL"));
      await becomes(() => isMounted(bus, MOUNT), true);
      return script;
    }
    const target = async () => (await bus.call(MOUNT, "$snapshot")).snapshotTree.state.target;

    /** The result of a chat's call to `set`. */
    async function setByChat(to, beforeAllowing) {
      provider.calls(["set", { to }]);
      const turn = await bus.prompt(`Make it ${to}`, { target: MOUNT });
      let result;
      for await (const activity of turn) {
        if (activity.kind === "tool_result") result = activity;
        if (activity.kind !== "approval") continue;
        beforeAllowing?.();
        await bus.answer(activity, "once");
      }
      assert.match(await turn.text(), /Answer/);
      return result;
    }

    const script = await start();
    assert.deepEqual(JSON.parse((await setByChat(30)).output), { target: 30 });
    assert.match(JSON.stringify(provider.requests[0].messages), /target\\": ?20/);
    assert.match(JSON.stringify(provider.requests[0].tools), /Sets the target temperature/);
    assert.equal(await target(), 30);

    await server.kill();
    await server.revive();
    await becomes(() => isMounted(bus, MOUNT), true);
    assert.equal(await target(), 30);

    // Stopped, it takes the call and cannot answer, so it is killed with the call in flight.
    const watching = assert.rejects(collect(await bus.stream(MOUNT, "watch")), { code: "unavailable" });
    const doomed = setByChat(25, () => script.kill("SIGSTOP"));
    const callsHeld = async () =>
      (await bus.call("system.mounts", "list", { search: MOUNT })).mounts[0].counters.active;
    await becomes(async () => provider.requests.length === 3 && (await callsHeld()), 2);
    await becomes(async () => (await bus.call("system.approvals", "waiting")).cards, []);
    script.kill("SIGKILL");
    await once(script, "exit");
    assert.equal((await doomed).error.code, "unavailable");
    await watching;
    assert.equal(await isMounted(bus, MOUNT), false);

    await start();
    assert.deepEqual(JSON.parse((await setByChat(21)).output), { target: 21 });
  });
}
