import type { Actor } from "./actor.js";
import { BusError } from "./error.js";
import type { MountName, OpName, Part } from "./frames.js";
import { Host, type Mounted } from "./host.js";
import { type Dial, Link, type LinkOptions, newId } from "./link.js";
import type { Decision, Prompt, Resume } from "./protocol.js";
import { openStream, type Stream, subscribe, type SubscribeOptions } from "./stream.js";
import { Turn } from "./turn.js";

export interface BusOptions extends LinkOptions {
  /** Told when a mount cannot come back after a reconnect. By default it is `console.error`. */
  onError?: (error: unknown) => void;
}

export interface CallOptions {
  /** Aborting it cancels the call. */
  signal?: AbortSignal;
  /** How long to wait for the first answer, in place of the op's own deadline. */
  deadlineMs?: number;
}

/** A connection to mountbus. It reconnects by itself until it is closed. */
export class Bus {
  /** The frames beneath all of this. */
  readonly link: Link;
  #host;

  constructor(dial: Dial, options: BusOptions = {}) {
    this.link = new Link(dial, options);
    this.#host = new Host(this.link, options.onError ?? console.error);
  }

  /** Calls an op. It is never sent twice: without a connection, it fails with `disconnected`. */
  call<To extends MountName, Op extends OpName<To>>(
    to: To,
    op: Op,
    payload?: Part<To, Op, "input">,
    { signal, deadlineMs }: CallOptions = {},
  ): Promise<Part<To, Op, "output">> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const request = { id: newId(), to, op, payload, deadlineMs };
      const giveUp = (why: unknown) => {
        void this.link.cancel(request);
        reject(why);
      };
      const abort = () => giveUp(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.link
        .request(request, (frame) => {
          if (frame.op !== "$ack") return;
          giveUp(new BusError({ code: "no_such_op", message: `\`${op}\` is a stream. Use stream().` }));
        })
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener("abort", abort));
    });
  }

  /** Calls an op that answers with a stream. */
  stream<To extends MountName, Op extends OpName<To>>(
    to: To,
    op: Op,
    payload?: Part<To, Op, "input">,
    { signal, deadlineMs }: CallOptions = {},
  ): Promise<Stream<Part<To, Op, "item">, Part<To, Op, "ack">>> {
    return openStream(this.link, { to, op, payload, deadlineMs }, signal);
  }

  /** A mount's events from now on, across reconnects, until it is cancelled. */
  subscribe<To extends MountName>(
    to: To,
    options: SubscribeOptions = {},
  ): Promise<Stream<Part<To, "$subscribe", "item">>> {
    return subscribe(this.link, to, options);
  }

  /** Starts a turn, and resolves once the prompt is on disk. It runs once, whatever happens to the connection. */
  prompt(text: string, options: Omit<Prompt, "text"> = {}): Promise<Turn> {
    return Turn.start(this.link, "$prompt", { ...options, text: text.toWellFormed() });
  }

  /** Follows a turn that has started already: by its `turnId`, or a session's latest. */
  resume(turn: Resume): Promise<Turn> {
    return Turn.start(this.link, "$resume", turn);
  }

  /** Settles a card. `edited` is the arguments to run with, in place of the card's. */
  async answer({ approvalId }: { approvalId: string }, decision: Decision, edited?: unknown) {
    await this.link.whenOnline();
    await this.call("system.approvals", "answer", { approvalId, decision, arguments: edited });
  }

  /** Mounts an actor of this process's own, or replaces one. It comes back after each reconnect. */
  mount<Inputs>(at: string, actor: Actor<Inputs>): Promise<Mounted> {
    return this.#host.mount(at, actor as Actor);
  }

  /** Cancels its calls and takes its mounts away. Its turns run on. */
  close() {
    this.link.close();
  }
}

export async function whenConnected(bus: Bus) {
  await bus.link.whenOnline();
  return bus;
}
