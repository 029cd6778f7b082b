// This process's own actors: keeps them mounted, and answers the server's calls to them.

import { type Actor, type Call, type Caller, declare, readInput } from "./actor.js";
import { BusError, isDisconnection } from "./error.js";
import type { Link } from "./link.js";
import { pause } from "./pause.js";
import type { MountOffer } from "./protocol.js";

const REMOUNT_MS = 1000;
/** A program that was only just stopped may still hold the mount. One that holds it longer is alive. */
const FIRST_MOUNT_ATTEMPTS = 3;
/** A stream waits for its reader after this many items, or this much text. */
const PACE = { items: 256, length: 1 << 20 };

type Id = string | number;
type Incoming = { id: Id; to: string; op: string; payload: any; caller: Caller };
type Answer = (op: string, payload?: unknown) => number;

export interface Mounted extends Pick<Call, "publish"> {
  readonly mount: string;
  unmount(): Promise<void>;
}

interface Entry {
  actor: Actor;
  declaration: MountOffer;
  subscribers: Map<Answer, Caller>;
}

const canonical = (mount: string) =>
  mount
    .trim()
    .toLowerCase()
    .replaceAll("/", ".")
    .replace(/^\.|\.$/g, "");

function publish({ subscribers }: Entry, value: unknown = null, to?: string) {
  for (const [answer, { user }] of subscribers) {
    if (to === undefined || to === user) answer("$activity", { kind: "item", value });
  }
}

export class Host {
  #entries = new Map<string, Entry>();
  #calls = new Map<Id, AbortController>();
  /** Aborts with the socket. The next one's ids start again, so nothing may be answered across the two. */
  #socket = new AbortController();
  #link;

  constructor(link: Link, onError: (error: unknown) => void) {
    this.#link = link;
    link.onRequest = (request) => void this.#serve(request);
    link.watch((status) => {
      this.#socket.abort();
      this.#calls.forEach((call) => call.abort());
      this.#calls = new Map();
      this.#socket = new AbortController();
      if (status !== "online") return;
      for (const [mount, entry] of this.#entries) {
        const { signal } = this.#socket;
        this.#offer(mount, entry, Infinity).catch((error) => signal.aborted || onError(error));
      }
    });
  }

  async mount(at: string, actor: Actor): Promise<Mounted> {
    const mount = canonical(at);
    const declaration = declare(actor);
    await this.#link.whenOnline();
    const replaced = this.#entries.get(mount);
    const entry = { actor, declaration, subscribers: replaced?.subscribers ?? new Map() };
    this.#entries.set(mount, entry);
    await this.#offer(mount, entry, FIRST_MOUNT_ATTEMPTS).catch((error) => {
      if (replaced) this.#entries.set(mount, replaced);
      else this.#entries.delete(mount);
      throw error;
    });
    return {
      mount,
      publish: (event, user) => publish(entry, event, user),
      unmount: async () => {
        if (this.#entries.get(mount) !== entry) return;
        this.#entries.delete(mount);
        await this.#link.request({ to: mount, op: "$unmount" }).catch((error) => {
          if (this.#link.status === "online" && !isDisconnection(error)) throw error;
        });
      },
    };
  }

  async #offer(to: string, entry: Entry, attempts: number) {
    const { signal } = this.#socket;
    for (let attempt = 1; this.#entries.get(to) === entry; attempt++) {
      try {
        return await this.#link.request({ to, op: "$mount", payload: entry.declaration });
      } catch (error) {
        if (!(error as BusError).retryable || attempt === attempts) throw error;
        await pause(REMOUNT_MS, signal);
        if (signal.aborted) throw error;
      }
    }
  }

  async #serve(request: Incoming) {
    if (request.op === "$cancel") return this.#calls.get(request.payload.requestId)?.abort();
    const { id } = request;
    const [calls, socket, cancel] = [this.#calls, this.#socket.signal, new AbortController()];
    const answer: Answer = (op, payload = null) =>
      socket.aborted ? 0 : this.#link.send({ id, op, payload });
    calls.set(id, cancel);
    try {
      await this.#answer(request, answer, cancel);
    } catch (error) {
      answer("$error", describeFailure(error));
    } finally {
      calls.delete(id);
    }
  }

  async #answer({ id, to, op: name, payload, caller }: Incoming, answer: Answer, cancel: AbortController) {
    if (name === "$ping") return answer("$reply", { status: "ok" });
    const entry = this.#entries.get(to);
    if (!entry) throw new BusError({ code: "no_such_mount", message: `${to} has been unmounted` });
    const call: Call = {
      caller,
      // Making a signal is slow, and most ops never ask for it.
      get signal() {
        return cancel.signal;
      },
      publish: (event, user) => publish(entry, event, user),
    };
    const { actor, subscribers } = entry;
    if (name === "$snapshot") return answer("$reply", { state: await actor.snapshot?.(call) });
    if (name === "$subscribe") {
      answer("$ack");
      subscribers.set(answer, caller);
      await new Promise((resolve) => call.signal.addEventListener("abort", resolve));
      return subscribers.delete(answer);
    }

    const op = actor.ops?.[name];
    if (!op) throw new BusError({ code: "no_such_op", message: `${to} has no op \`${name}\`` });
    const input = await readInput(op, payload);
    if (!op.stream) return answer("$reply", await op.run?.(input, call));

    answer("$ack");
    let [items, length] = [0, 0];
    for await (const value of op.stream(input, call)) {
      if (call.signal.aborted) break;
      length += answer("$activity", { kind: "item", value: value ?? null });
      if (++items < PACE.items && length < PACE.length) continue;
      await new Promise((resolve, reject) => {
        call.signal.addEventListener("abort", resolve);
        this.#link
          .request({ to, op: "$drained", payload: { requestId: id } })
          .then(resolve, reject)
          .finally(() => call.signal.removeEventListener("abort", resolve));
      });
      [items, length] = [0, 0];
    }
    return answer("$activity", { kind: "done", reason: call.signal.aborted ? "cancelled" : "complete" });
  }
}

function describeFailure(error: unknown) {
  const message = (error instanceof Error ? error.message : String(error)).slice(0, 4096).toWellFormed();
  const isOurs = error instanceof BusError && !isDisconnection(error);
  return isOurs ? { code: error.code, message, retryable: error.retryable } : { code: "failed", message };
}
