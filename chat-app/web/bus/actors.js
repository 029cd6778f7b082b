// Typed handles on the mounts that the page talks to.

import { signal } from "../vendor/preact.js";
import { bus, link } from "./connection.js";

/** @import { ApprovalsOps, BuiltinOps, ConfigOps, InferenceOps, MountsOps, SessionOps } from "../protocol.js" */

/** However fast a mount publishes, its readers ask again no more often than this. */
const REFRESH_MS = 150;

/** @template Ops */
export class Actor {
  /** @param {string} mount */
  constructor(mount) {
    this.mount = mount;
  }

  /**
   * @template {keyof Ops & string} Op
   * @param {Op} op
   * @param {object} [payload]
   * @returns {Promise<Ops[Op]>}
   */
  ask(op, payload) {
    return link.request({ to: this.mount, op, payload });
  }
}

/**
 * An actor that publishes its changes.
 * @template Ops
 * @extends {Actor<Ops>}
 */
export class Publisher extends Actor {
  #revision = signal(0);
  #isRefreshDue = false;
  /** @type {Set<(change: any) => void>} */
  #listeners = new Set();

  /** @param {string} mount */
  constructor(mount) {
    super(mount);
    // A mount that refuses this also refuses the queries, which show why.
    this.#subscribe().catch(() => {});
  }

  /** Makes the live query that calls this run again after each change. */
  watch() {
    void this.#revision.value;
    return this;
  }

  /** @param {(change: any) => void} listener Gets `undefined` when changes may have been missed. */
  listen(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async #subscribe() {
    const onGap = () => this.#announce(undefined);
    const changes = await bus.subscribe(this.mount, { onGap });
    onGap();
    for await (const change of changes) this.#announce(change);
  }

  /** @param {unknown} change */
  #announce(change) {
    this.#listeners.forEach((listener) => listener(change));
    if (this.#isRefreshDue) return;
    this.#isRefreshDue = true;
    setTimeout(() => {
      this.#isRefreshDue = false;
      this.#revision.value++;
    }, REFRESH_MS);
  }
}

/** @param {string} mount @returns {Actor<BuiltinOps>} */
export const actorAt = (mount) => new Actor(mount);

export const agents = actorAt("system.agents");
/** @type {Actor<InferenceOps>} */
export const inference = new Actor("system.inference");
/** @type {Publisher<ConfigOps>} */
export const config = new Publisher("system.config");
/** @type {Publisher<MountsOps>} */
export const mounts = new Publisher("system.mounts");
/** @type {Publisher<SessionOps>} */
export const sessions = new Publisher("system.session_state");
/** @type {Publisher<ApprovalsOps>} */
export const approvals = new Publisher("system.approvals");
/** @type {Publisher<import("../protocol.js").OpsOf<"system.projects">>} */
export const projects = new Publisher("system.projects");
/** @type {Publisher<import("../protocol.js").OpsOf<"system.identity">>} */
export const identity = new Publisher("system.identity");
/** @type {Actor<import("../protocol.js").OpsOf<"system.roster">>} */
export const roster = new Actor("system.roster");
/** @type {Publisher<import("../protocol.js").OpsOf<"system.runs">>} */
export const runs = new Publisher("system.runs");
/** @type {Publisher<import("../protocol.js").OpsOf<"system.inbox">>} */
export const inbox = new Publisher("system.inbox");
