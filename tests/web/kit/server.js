// A real host process in a home of its own.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./until.js";

const TARGET = process.env.CARGO_TARGET_DIR ?? join(import.meta.dirname, "../../../target");
const BINARIES = process.env.MOUNTBUS_BINARIES ?? join(TARGET, "debug");

export class Server {
  #command;
  #process;
  #ollama;

  /** `command` is a binary of the workspace and its arguments. `ollama` is the only one that it may find. */
  static async start(command, config, ollama) {
    const server = new Server();
    server.#ollama = ollama;
    server.home = await mkdtemp(join(tmpdir(), "mountbus-web-"));
    await writeFile(join(server.home, "config.toml"), config);
    server.#command = command;
    await server.#launch("127.0.0.1:0");
    return server;
  }

  async #launch(address) {
    const [binary, ...options] = this.#command;
    const child = spawn(join(BINARIES, binary), [...options, "--listen", address, "--home", this.home], {
      // No provider's key may leak in from the environment, and this machine's keychain is not the tests' to touch.
      env: {
        HOME: this.home,
        MOUNTBUS_PICKER__KEYCHAIN: "false",
        MOUNTBUS_PICKER__FIND_OLLAMA: String(!!this.#ollama),
        OLLAMA_HOST: this.#ollama,
      },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = child;
    let log = "";
    child.stderr.on("data", (chunk) => (log += chunk));
    await once(child, "spawn");

    const announced = async () => {
      if (child.exitCode !== null) throw new Error(`${binary} exited: ${log}`);
      const info = await readFile(join(this.home, "server.json"), "utf8")
        .then(JSON.parse)
        .catch(() => undefined);
      return info?.pid === child.pid && info;
    };
    ({ url: this.url, token: this.token } = await until(announced, `${binary} to start`, 120_000));
  }

  /** Every answer to one frame. */
  async frames(to, op, payload) {
    const response = await fetch(new URL("frames", this.url), {
      method: "POST",
      headers: { authorization: `Bearer ${this.token}` },
      body: JSON.stringify({ id: randomUUID(), to, op, payload }),
    });
    return (await response.text())
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  /** The `$reply` or the `$ack`, once a stream has ended. */
  async call(to, op, payload) {
    const [first] = await this.frames(to, op, payload);
    if (first.op === "$error") throw Object.assign(new Error(first.payload.message), first.payload);
    return first.payload;
  }

  /** Runs a whole turn, as another client would. Resolves with its session's id. */
  async prompt(text, fields) {
    return (await this.call("system.agents", "$prompt", { text, ...fields })).sessionId;
  }

  sessions(op, payload) {
    return this.call("system.session_state", op, payload);
  }

  async kill(signal = "SIGKILL") {
    const child = this.#process;
    if (child.exitCode === null && child.signalCode === null) {
      child.kill(signal);
      await once(child, "exit");
    }
  }

  /** Starts again, at the same address. */
  revive() {
    return this.#launch(new URL(this.url).host);
  }

  async remove() {
    await this.kill();
    await rm(this.home, { recursive: true, force: true });
  }
}
