// One WebSocket that comes back by itself, and the requests that are open on it.

import { BusError, unreachable } from "./error.js";
import type { Frame, Request } from "./frames.js";

const MAX_FRAME_BYTES = 16 << 20;
const OPEN = 1;
const HEARTBEAT_MS = 10_000;
const FIRST_RETRY_MS = 200;
const SLOWEST_RETRY_MS = 3000;

export type LinkStatus = "connecting" | "online" | "offline" | "signed-out" | "closed";

/** The part of a WebSocket that browsers and Node have in common. */
export interface Socket {
  readonly readyState: number;
  readonly bufferedAmount: number;
  onmessage: ((event: any) => void) | null;
  onclose: ((event: any) => void) | null;
  send(text: string): void;
  close(): void;
}

/** Opens a socket. Failing with `unauthorized` ends the link; after any other failure it is tried again. */
export type Dial = () => Promise<Socket>;

export interface LinkOptions {
  onStatus?: (status: LinkStatus) => void;
  /** Waits for a server that is not there yet. Without it, the first attempt to connect is the only one. */
  wait?: boolean;
  /** Reads a frame, in place of `JSON.parse`, which rounds whole numbers past 2^53. */
  parse?: (text: string) => any;
}

const ID_PREFIX = crypto.getRandomValues(new BigUint64Array(2)).reduce((id, n) => id + n.toString(36), "");
let lastId = 0;
/** Unlike any other client's, because the server joins a prompt to an earlier one with the same id and payload. */
export const newId = () => `${ID_PREFIX}-${++lastId}`;

export class Link {
  status: LinkStatus = "connecting";
  /** Gets each request that the server sends to this link. */
  onRequest?: (request: any) => void;

  #requests = new Map<string, { receive(frame: Frame): void; fail(error: BusError): void }>();
  #watchers = new Set<(status: LinkStatus) => void>();
  #socket?: Socket;
  #awaitsHeartbeat = false;
  #heartbeat = setInterval(() => this.#checkHeartbeat(), HEARTBEAT_MS);
  #retry?: ReturnType<typeof setTimeout>;
  #retryMs = FIRST_RETRY_MS;
  /** Why it has ended for good. */
  #ending?: unknown;
  #dial;
  #options;

  constructor(dial: Dial, options: LinkOptions) {
    this.#dial = dial;
    this.#options = options;
    if (options.onStatus) this.watch(options.onStatus);
    void this.#connect();
  }

  /** Tells of each change of status, until the result is called. */
  watch(watcher: (status: LinkStatus) => void) {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** Resolves once it is online, and rejects if it never will be. */
  async whenOnline(signal?: AbortSignal) {
    while (this.status !== "online") {
      signal?.throwIfAborted();
      if (this.#ending) throw this.#ending;
      await new Promise<void>((resolve) => {
        const wake = () => {
          stop();
          signal?.removeEventListener("abort", wake);
          resolve();
        };
        const stop = this.watch(wake);
        signal?.addEventListener("abort", wake);
      });
    }
  }

  /**
   * Resolves with the `$reply`, or with a stream's `done`. Nothing is queued or sent twice: without a connection it
   * fails, and the caller decides whether to repeat it. `onFrame` sees every answer, in order.
   */
  request({ id = newId(), ...request }: Request, onFrame?: (frame: Frame) => void): Promise<any> {
    return new Promise((resolve, reject) => {
      this.send({ id, ...request });
      const receive = (frame: Frame) => {
        onFrame?.(frame);
        if (frame.op === "$ack" || (frame.op === "$activity" && frame.payload.kind !== "done")) return;
        this.#requests.delete(id);
        if (frame.op === "$error") reject(new BusError(frame.payload));
        else resolve(frame.payload);
      };
      this.#requests.set(id, { receive, fail: reject });
    });
  }

  /** Asks the server to end a request. One that it cannot be told of has ended with its socket. */
  async cancel({ id, to }: Request) {
    await this.request({ to, op: "$cancel", payload: { requestId: id } }).catch(() => {});
  }

  /** Gives the length of the frame's text. */
  send(frame: object) {
    if (!this.#socket) throw this.#ending ?? unreachable();
    const text = JSON.stringify(frame);
    if (text.length > MAX_FRAME_BYTES / 3 && new Blob([text]).size > MAX_FRAME_BYTES) {
      throw new BusError({ code: "too_large", message: "That is larger than 16 MiB. Send less." });
    }
    // One that is closing fails its requests once it has closed.
    if (this.#socket.readyState === OPEN) this.#socket.send(text);
    return text.length;
  }

  close() {
    this.#end("closed", new BusError({ code: "cancelled", message: "The connection has been closed." }));
  }

  async #connect() {
    let socket;
    try {
      socket = await this.#dial();
    } catch (error) {
      if (error instanceof BusError && error.code === "unauthorized") return this.#end("signed-out", error);
      if (this.status === "connecting" && !this.#options.wait) return this.#end("closed", error);
      return this.#reconnect();
    }
    if (this.#ending) return socket.close();
    const { parse = JSON.parse } = this.#options;
    socket.onmessage = ({ data }) => {
      this.#awaitsHeartbeat = false;
      const frame = parse(data);
      if ("to" in frame) this.onRequest?.(frame);
      else this.#requests.get(frame.id)?.receive(frame);
    };
    socket.onclose = () => this.#reconnect();
    this.#socket = socket;
    this.#retryMs = FIRST_RETRY_MS;
    this.#awaitsHeartbeat = false;
    this.#become("online");
  }

  #reconnect() {
    if (this.#ending) return;
    this.#retry = setTimeout(() => this.#connect(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, SLOWEST_RETRY_MS);
    const message = "The connection was lost before the answer came.";
    this.#hangUp("offline", new BusError({ code: "disconnected", message }));
  }

  #end(status: LinkStatus, why: unknown) {
    if (this.#ending) return;
    this.#ending = why;
    clearInterval(this.#heartbeat);
    clearTimeout(this.#retry);
    this.#hangUp(status, why as BusError);
  }

  #hangUp(status: LinkStatus, why: BusError) {
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    this.#requests.forEach(({ fail }) => fail(why));
    this.#requests.clear();
    this.#become(status);
  }

  #become(status: LinkStatus) {
    if (this.status === status) return;
    this.status = status;
    for (const watcher of [...this.#watchers]) watcher(status);
  }

  /** After a sleep or a change of network, a dead socket can look open for minutes. */
  #checkHeartbeat() {
    if (!this.#socket) return;
    if (this.#awaitsHeartbeat && this.#socket.bufferedAmount === 0) return this.#reconnect();
    this.#awaitsHeartbeat = true;
    this.request({ to: "system.agents", op: "$ping" }).catch(() => {});
  }
}
