// A prompt and its reply, followed across lost connections.

import { BusError, isDisconnection } from "./error.js";
import { Feed } from "./feed.js";
import type { Frame, Request } from "./frames.js";
import { type Link, newId } from "./link.js";
import { pause } from "./pause.js";
import type { Ack, Activity, Ending, Prompt } from "./protocol.js";
import { throwIfBroken } from "./stream.js";

const AGENTS = "system.agents";
/** The server joins a repeated prompt to the first for ten minutes. Later, it would run again. */
const REPEAT_WITHIN_MS = 9 * 60_000;
const RETRY_MS = 250;

/** Read its activity with `for await`, or just await `text()`. It runs on if you leave; `cancel` stops it. */
export class Turn implements AsyncIterable<Activity> {
  sessionId!: string;
  turnId!: string;

  #link;
  #feed = new Feed<Activity>();
  #seq = 0;
  #text = "";
  #ending!: Promise<Ending>;

  private constructor(link: Link) {
    this.#link = link;
  }

  /** Resolves once the prompt is on disk, or the turn has been found. */
  static start(link: Link, op: "$prompt" | "$resume", payload: Prompt | { after?: number }): Promise<Turn> {
    const turn = new Turn(link);
    if ("after" in payload) turn.#seq = payload.after ?? 0;
    return new Promise((resolve, reject) => {
      turn.#ending = turn.#follow({ id: newId(), to: AGENTS, op, payload }, () => resolve(turn));
      turn.#ending.then(
        () => turn.#feed.end(),
        (error) => {
          turn.#feed.end(error);
          reject(error);
        },
      );
    });
  }

  [Symbol.asyncIterator]() {
    return this.#feed[Symbol.asyncIterator]();
  }

  /** The whole reply, once it has ended. It rejects if the turn failed or was interrupted. */
  async text() {
    throwIfBroken(await this.#ending);
    return this.#text;
  }

  /** Stops the reply, and keeps the text so far. */
  async cancel() {
    await this.#link.whenOnline();
    await this.#link.request({ to: AGENTS, op: "$cancel", payload: { turnId: this.turnId } });
  }

  async #follow(first: Request, onAck: () => void): Promise<Ending> {
    const receive = (frame: Frame) => {
      if (frame.op === "$ack") {
        ({ sessionId: this.sessionId, turnId: this.turnId } = frame.payload as Ack);
        onAck();
      } else if (frame.op === "$activity") {
        this.#seq = frame.seq;
        if (frame.payload.kind === "token") this.#text += frame.payload.text;
        this.#feed.push(frame.payload);
      }
    };
    // In a cluster, only the node that took a session's first prompt would know it for a repeat.
    const startsSession = first.op === "$prompt" && !(first.payload as Prompt).sessionId;
    const search = { to: AGENTS, op: "$resume", payload: { requestId: first.id } };
    let opening: Request = first;
    let firstSent;
    for (;;) {
      await this.#link.whenOnline();
      const { turnId } = this;
      if (!turnId && Date.now() - (firstSent ??= Date.now()) > REPEAT_WITHIN_MS) {
        const message = "The connection was lost for too long to tell whether the prompt arrived.";
        throw new BusError({ code: "disconnected", message });
      }
      const resume = { to: AGENTS, op: "$resume", payload: { turnId, after: this.#seq } };
      try {
        return await this.#link.request(turnId ? resume : opening, receive);
      } catch (error) {
        if (isDisconnection(error)) {
          if (startsSession) opening = search;
          continue;
        }
        if (!this.turnId && opening === search && error instanceof BusError) {
          const message = `It is unknown whether the prompt arrived: ${error.message}`;
          if (error.code !== "no_such_turn") throw new BusError({ code: "disconnected", message });
          opening = first;
          continue;
        }
        if (!(turnId && error instanceof BusError && error.retryable)) throw error;
        await pause(RETRY_MS);
      }
    }
  }
}
