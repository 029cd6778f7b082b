// The frame client: one WebSocket that comes back by itself. It knows nothing of the page.

import { parseExactly } from "./exact-json.js";

/** @import { Failure, Frame, Request } from "../protocol.js" */
/** @typedef {"connecting" | "online" | "offline" | "signed-out"} LinkStatus */

const MAX_FRAME_BYTES = 16 << 20;
const HEARTBEAT_MS = 10_000;
const FIRST_RETRY_MS = 200;
const SLOWEST_RETRY_MS = 3000;

export class BusError extends Error {
  /** @param {Failure} failure */
  constructor({ code, message, nearest = [] }) {
    super(message);
    this.code = code;
    this.nearest = nearest;
  }
}

const disconnected = () => new BusError({ code: "disconnected", message: "The server cannot be reached." });

/** @param {unknown} error */
export const isDisconnection = (error) => error instanceof BusError && error.code === "disconnected";

/** Random, because the server joins a prompt to any earlier one with the same id and payload. */
export const newId = () =>
  crypto.getRandomValues(new BigUint64Array(2)).reduce((id, n) => id + n.toString(36), "");

export class Link {
  /** @type {Map<string, { receive: (frame: Frame) => void, fail: (error: BusError) => void }>} */
  #requests = new Map();
  /** @type {WebSocket | undefined} */
  #socket;
  #retryMs = FIRST_RETRY_MS;
  #awaitsHeartbeat = false;
  #base;
  #onStatus;

  /**
   * @param {string} base The address that `ws` and `frames` are relative to.
   * @param {(status: LinkStatus) => void} onStatus
   */
  constructor(base, onStatus) {
    this.#base = base;
    this.#onStatus = onStatus;
    this.#connect();
    setInterval(() => this.#checkHeartbeat(), HEARTBEAT_MS);
  }

  /**
   * Resolves with the `$reply`, or with a stream's `done`. Nothing is queued or sent twice: without a
   * connection it fails, and the caller decides whether to repeat it.
   * @param {Request} request
   * @param {(frame: Frame) => void} [onFrame] Sees every answer, in order.
   * @returns {Promise<any>}
   */
  request({ id = newId(), ...request }, onFrame) {
    return new Promise((resolve, reject) => {
      if (this.#socket?.readyState !== WebSocket.OPEN) throw disconnected();
      const text = JSON.stringify({ id, ...request });
      if (new Blob([text]).size > MAX_FRAME_BYTES) {
        throw new BusError({ code: "too_large", message: "That is larger than 16 MiB. Send less." });
      }
      /** @param {Frame} frame */
      const receive = (frame) => {
        onFrame?.(frame);
        if (frame.op === "$ack" || (frame.op === "$activity" && frame.payload.kind !== "done")) return;
        this.#requests.delete(id);
        if (frame.op === "$error") reject(new BusError(frame.payload));
        else resolve(frame.payload);
      };
      this.#requests.set(id, { receive, fail: reject });
      this.#socket.send(text);
    });
  }

  #connect() {
    const socket = new WebSocket(new URL("ws", this.#base).href.replace(/^http/, "ws"));
    this.#socket = socket;
    socket.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.#awaitsHeartbeat = false;
      this.#onStatus("online");
    };
    socket.onmessage = ({ data }) => {
      this.#awaitsHeartbeat = false;
      const frame = parseExactly(data);
      this.#requests.get(frame.id)?.receive(frame);
    };
    socket.onclose = () => this.#reconnect(socket);
  }

  /** @param {WebSocket} lost */
  async #reconnect(lost) {
    lost.onmessage = lost.onclose = null;
    lost.close();
    this.#socket = undefined;
    this.#onStatus("offline");
    this.#requests.forEach(({ fail }) => fail(disconnected()));
    this.#requests.clear();

    await new Promise((resolve) => setTimeout(resolve, this.#retryMs));
    this.#retryMs = Math.min(this.#retryMs * 2, SLOWEST_RETRY_MS);
    if (await this.#isSignedOut()) this.#onStatus("signed-out");
    else this.#connect();
  }

  /** A browser hides why a WebSocket was refused, so this asks over HTTP. */
  #isSignedOut() {
    const body = JSON.stringify({ id: newId(), to: "system.agents", op: "$ping" });
    const signal = AbortSignal.timeout(HEARTBEAT_MS);
    return fetch(new URL("frames", this.#base), { method: "POST", body, signal }).then(
      (response) => response.status === 401,
      () => false,
    );
  }

  /** After a sleep or a change of network, a dead socket can look open for minutes. */
  #checkHeartbeat() {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    const isUploading = this.#socket.bufferedAmount > 0;
    if (this.#awaitsHeartbeat && !isUploading) return this.#reconnect(this.#socket);
    this.#awaitsHeartbeat = true;
    this.request({ to: "system.agents", op: "$ping" }).catch(() => {});
  }
}
