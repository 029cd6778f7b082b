// Answers that come piece by piece: an op's stream, and a mount's events.

import { BusError, isDisconnection } from "./error.js";
import { Feed } from "./feed.js";
import type { Frame, Request } from "./frames.js";
import { type Link, newId } from "./link.js";
import { pause } from "./pause.js";
import type { Ending } from "./protocol.js";

/** A socket cannot be slowed for one stream, so a reader that falls this far behind loses its stream. */
const MAX_BACKLOG = 65_536;
const RESUBSCRIBE_MS = 250;
const SLOWEST_RESUBSCRIBE_MS = 3000;

/** Read it with `for await`. Leaving the loop cancels it, and a failure is thrown from the loop. */
export interface Stream<Item, Ack = unknown> extends AsyncIterable<Item> {
  readonly ack: Ack;
  /** Ends the loop, once it has read what has arrived. */
  cancel(): void;
}

/** Sends a request once, and resolves with its `done`. */
type Attempt = (onAck?: () => void) => Promise<Ending>;

/** Resolves at the first `$ack`. `follow` makes as many attempts as it likes, until `signal` aborts. */
function open(
  link: Link,
  request: Request,
  outerSignal: AbortSignal | undefined,
  follow: (attempt: Attempt, signal: AbortSignal) => Promise<void>,
): Promise<Stream<any, any>> {
  return new Promise((resolve, reject) => {
    outerSignal?.throwIfAborted();
    const [feed, ended] = [new Feed<unknown>(), new AbortController()];
    let running: Request | undefined;

    function end(error?: unknown) {
      if (running && !ended.signal.aborted) void link.cancel(running);
      outerSignal?.removeEventListener("abort", abort);
      ended.abort();
      feed.end(error);
      reject(error);
    }
    const abort = () => end(outerSignal?.reason);
    outerSignal?.addEventListener("abort", abort);

    async function* read() {
      try {
        yield* feed;
      } finally {
        end();
      }
    }

    function receive(frame: Frame) {
      if (frame.op === "$ack") {
        resolve({ ack: frame.payload, cancel: () => end(), [Symbol.asyncIterator]: read });
      } else if (frame.op === "$reply") {
        end(new BusError({ code: "no_such_op", message: `\`${request.op}\` is no stream. Use call().` }));
      } else if (feed.backlog >= MAX_BACKLOG) {
        end(new BusError({ code: "overloaded", message: `${MAX_BACKLOG} items were left unread.` }));
      } else if (frame.op === "$activity" && frame.payload.kind !== "done") {
        feed.push(frame.payload.kind === "item" ? frame.payload.value : frame.payload);
      }
    }

    const attempt: Attempt = (onAck) =>
      link
        .request((running = { ...request, id: newId() }), (frame) => {
          if (frame.op === "$ack") onAck?.();
          receive(frame);
        })
        .finally(() => (running = undefined));
    follow(attempt, ended.signal).then(() => end(), end);
  });
}

export const openStream = (link: Link, request: Request, signal?: AbortSignal) =>
  open(link, request, signal, async (attempt) => throwIfBroken(await attempt()));

export interface SubscribeOptions {
  signal?: AbortSignal;
  /** Called when the subscription is back after a break, in which events may have been missed. */
  onGap?: () => void;
}

export const subscribe = (link: Link, to: string, { signal, onGap }: SubscribeOptions) =>
  open(link, { to, op: "$subscribe" }, signal, async (attempt, ended) => {
    let [hasBegun, waitMs] = [false, RESUBSCRIBE_MS];
    function onAck() {
      if (hasBegun) onGap?.();
      [hasBegun, waitMs] = [true, RESUBSCRIBE_MS];
    }
    while (!ended.aborted) {
      await link.whenOnline(ended);
      await attempt(onAck).catch((error: BusError) => {
        // After a restart, another process's mount takes a moment to come back.
        const mayPass = error.retryable || error.code === "no_such_mount";
        if (!isDisconnection(error) && !(hasBegun && mayPass)) throw error;
      });
      await pause(waitMs, ended);
      waitMs = Math.min(waitMs * 2, SLOWEST_RESUBSCRIBE_MS);
    }
  });

/** Throws unless the answer is whole, or was cut short on purpose. */
export function throwIfBroken({ reason, error }: Ending) {
  if (error) throw new BusError(error);
  if (reason === "interrupted") {
    throw new BusError({ code: "unavailable", message: "The answer was interrupted: mountbus stopped." });
  }
}
