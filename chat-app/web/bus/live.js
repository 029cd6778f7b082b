// Live queries. One runs again when the link comes back, and when any signal changes that it read before
// its first `await`.

import { effect, signal, useEffect, useMemo } from "../vendor/preact.js";
import { connection } from "./connection.js";
import { isDisconnection } from "./link.js";

/** @import { BusError } from "./link.js" */
/**
 * Has neither field until the first answer.
 * @template T
 * @typedef {{ value?: T, error?: BusError }} Answer
 */

/**
 * Only one run is ever in flight, so polling a stuck actor cannot fill its mailbox.
 * @template T
 * @param {() => Promise<T>} query
 * @param {(answer: Answer<T>) => void} show
 * @returns {() => void} Stops it.
 */
export function track(query, show) {
  const reruns = signal(0);
  let [isRunning, isStale, isStopped] = [false, false, false];

  async function run() {
    [isRunning, isStale] = [true, false];
    /** @type {Answer<T>} */
    const answer = await query().then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    isRunning = false;
    if (isStale) reruns.value++;
    if (!isStopped && !isDisconnection(answer.error)) show(answer);
  }

  const stop = effect(() => {
    void reruns.value;
    if (connection.value !== "online") return;
    if (isRunning) isStale = true;
    else run();
  });
  return () => {
    isStopped = true;
    stop();
  };
}

/**
 * A query that lasts as long as the page.
 * @template T
 * @param {() => Promise<T>} query
 */
export function live(query) {
  const answer = signal(/** @type {Answer<T>} */ ({}));
  track(query, (next) => (answer.value = next));
  return answer;
}

/**
 * A query that lasts as long as a component. It starts empty whenever its `inputs` change.
 * @template T
 * @param {() => Promise<T>} query
 * @param {unknown[]} inputs
 */
export function useLive(query, inputs) {
  const answer = useMemo(() => signal(/** @type {Answer<T>} */ ({})), inputs);
  useEffect(() => track(query, (next) => (answer.value = next)), [answer]);
  return answer.value;
}

/**
 * For what publishes no changes. A query that calls the result runs at this pace while the tab is visible.
 * @param {number} ms
 */
function pulse(ms) {
  const beats = signal(0);
  setInterval(() => document.hidden || beats.value++, ms);
  return () => void beats.value;
}

export const pollOften = pulse(1000);
export const pollSeldom = pulse(4000);
