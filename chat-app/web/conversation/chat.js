// Keeps one conversation in step with the server: sends its prompts, reads its transcript, and follows
// whichever turn is running, whoever started it.

import { computed, signal } from "../vendor/preact.js";
import { agents, sessions } from "../bus/actors.js";
import { connection, link, whenOnline } from "../bus/connection.js";
import { isDisconnection, newId } from "../bus/link.js";
import { track } from "../bus/live.js";
import { agentAt } from "../state/agents.js";
import { activeProject } from "../state/projects.js";
import { defaultModel } from "../state/settings.js";
import { fold, runningTurn } from "./fold.js";
import { openCard } from "./reply.js";

/** @import { BusError } from "../bus/link.js" */
/** @import { Answer } from "../bus/live.js" */
/** @import { Request, Transcript } from "../protocol.js" */
/** @import { Conversation, Event, Prompt, Turn } from "./fold.js" */

/** @typedef {Omit<Request, "to"> & { id: string }} Streamed */

/** A session opens on its latest turns alone, so its length costs nothing. */
const PAGE_TURNS = 10;
const RETRY_MS = 1000;

export class Chat {
  /** The conversation as it is drawn. While tokens arrive it trails by at most one animation frame. */
  drawn = signal(/** @type {Conversation} */ ({ turns: [] }));
  /** Why the session cannot be read. */
  problem = signal(/** @type {BusError | undefined} */ (undefined));
  /** A model that the next prompt switches the session to. */
  pickedModel = signal(/** @type {string | undefined} */ (undefined));

  sessionId = computed(() => this.drawn.value.sessionId);
  session = computed(() => this.drawn.value.session);
  isBusy = computed(() => runningTurn(this.drawn.value) !== undefined);
  /** The running turn waits on a person, who may also just send the next prompt. */
  isAsking = computed(() => {
    const turn = runningTurn(this.drawn.value);
    return turn !== undefined && openCard(turn.reply) !== undefined;
  });
  isBlank = computed(() => !this.sessionId.value && !this.isBusy.value);
  ownModel = computed(() => this.pickedModel.value ?? this.session.value?.model);
  model = computed(() => this.ownModel.value ?? agentAt(this.mount)?.model ?? defaultModel.value);
  /** The session's own, or the one that it is to start in. */
  project = computed(() =>
    this.sessionId.value ? (this.session.value?.project ?? undefined) : activeProject.value,
  );

  /** @type {Conversation} */
  #conversation;
  #revision = signal(0);

  /** The id of the `$resume` that follows each turn. @type {Map<string | undefined, string>} */
  #resumes = new Map();
  #drawRequest = 0;
  #stops;

  /** @param {string} mount @param {string} [sessionId] */
  constructor(mount, sessionId) {
    this.mount = mount;
    this.drawn.value = this.#conversation = { sessionId, turns: [] };
    this.#stops = [
      connection.subscribe((status) => status === "offline" && this.#apply({ type: "lost" })),
      track(
        () => this.#readLatest(),
        (answer) => this.#show(answer),
      ),
      sessions.listen((change) => {
        if (!change || change.sessionId === this.#conversation.sessionId) this.#refresh();
      }),
    ];
  }

  /** Stops watching. A running turn runs on. */
  leave() {
    this.#stops.forEach((stop) => stop());
    // A turn can wait on a card for days, and each visit would leave a stream open.
    this.#resumes.forEach((requestId) => agents.ask("$cancel", { requestId }).catch(() => {}));
  }

  /**
   * Resolves once the prompt is stored; the reply streams on.
   * @param {Prompt} prompt
   * @param {boolean} route Whether it may go to the session of another topic.
   * @returns {Promise<void>}
   */
  send(prompt, route = false) {
    const request = {
      id: newId(),
      op: "$prompt",
      payload: {
        text: prompt.text.toWellFormed(),
        attachments: prompt.attachments,
        target: this.mount,
        sessionId: this.#conversation.sessionId,
        model: this.pickedModel.value,
        project: this.#conversation.sessionId ? undefined : activeProject.value,
        route,
      },
    };
    this.#apply({ type: "sent", id: request.id, prompt });
    return new Promise((stored, refused) => this.#deliver(request, stored).catch(refused));
  }

  async stop() {
    const turn = runningTurn(this.#conversation);
    if (!turn) return;
    const { turnId } = turn;
    await agents.ask("$cancel", turnId ? { turnId } : { requestId: this.#conversation.pending?.id });
  }

  async loadEarlier(limit = PAGE_TURNS) {
    const { sessionId, turns } = this.#conversation;
    const page = { sessionId, key: "transcript", limit, before: turns[0]?.turnId };
    this.#apply({ type: "read", transcript: await sessions.ask("read", page) });
  }

  /** Loads earlier turns until the wanted one is among them. @param {(turn: Turn) => boolean} isWanted */
  async loadBackTo(isWanted) {
    const turns = () => this.#conversation.turns;
    while (turns()[0]?.number > 1 && !turns().some(isWanted)) {
      await this.loadEarlier(5 * PAGE_TURNS);
    }
  }

  /**
   * A prompt that lost its connection before the `$ack` may or may not have arrived. Sent again under the
   * same id, it runs exactly once.
   * @param {Streamed} request @param {() => void} onStored
   */
  async #deliver(request, onStored) {
    // In a cluster, only the node that took a session's first prompt would know it for a repeat.
    const startsSession = !this.#conversation.sessionId;
    const search = { id: request.id, op: "$resume", payload: { requestId: request.id } };
    let opening = request;
    while (this.#conversation.pending?.id === request.id) {
      try {
        await this.#follow(opening, onStored);
      } catch (error) {
        if (opening === search && /** @type {{ code?: string }} */ (error).code === "no_such_turn") {
          opening = request;
          continue;
        }
        if (!isDisconnection(error)) {
          this.#apply({ type: "refused" });
          this.#refresh();
          throw error;
        }
        if (startsSession) opening = search;
        await whenOnline();
      }
    }
  }

  /** @param {Turn} turn */
  async #resume({ turnId, reply }) {
    const isFollowed =
      this.#resumes.has(turnId) || Object.values(this.#conversation.streams ?? {}).includes(turnId ?? "");
    if (reply.done || isFollowed) return;
    const request = { id: newId(), op: "$resume", payload: { turnId, after: reply.seq } };
    this.#resumes.set(turnId, request.id);
    await this.#follow(request).catch(() => this.#refreshLater());
    this.#resumes.delete(turnId);
  }

  /** @param {Streamed} request @param {() => void} [onAck] */
  async #follow(request, onAck) {
    await link.request({ ...request, to: agents.mount }, (frame) => {
      this.#apply({ type: "frame", frame });
      if (frame.op !== "$ack" || !onAck) return;
      onAck();
      // Only the store knows which snapshot and model the turn was given.
      this.#refresh();
    });

    this.#refresh();
  }

  #refresh() {
    this.#revision.value = this.#revision.peek() + 1;
  }

  #refreshLater() {
    setTimeout(() => this.#refresh(), RETRY_MS);
  }

  async #readLatest() {
    void this.#revision.value;
    const { sessionId, session, turns } = this.#conversation;
    if (!sessionId) return undefined;
    const limit = session && !turns.some((turn) => turn.isDoubted) ? 1 : PAGE_TURNS;
    return sessions.ask("read", { sessionId, key: "transcript", limit });
  }

  /** @param {Answer<Transcript | undefined>} answer */
  #show({ value: transcript, error }) {
    const isFinal = error?.code === "no_such_session" || error?.code === "bad_payload";
    // A passing failure must not take away what is being read.
    this.problem.value = isFinal || !this.#conversation.session ? error : undefined;
    if (error && !isFinal) this.#refreshLater();
    if (!transcript) return;
    this.#apply({ type: "read", transcript });
    if (transcript.model === this.pickedModel.value) this.pickedModel.value = undefined;
    this.#conversation.turns.forEach((turn) => this.#resume(turn));
  }

  /** @param {Event} event */
  #apply(event) {
    this.#conversation = fold(this.#conversation, event);
    const draw = () => {
      cancelAnimationFrame(this.#drawRequest);
      this.#drawRequest = 0;
      this.drawn.value = this.#conversation;
    };
    const canWait =
      event.type === "frame" && event.frame.op === "$activity" && event.frame.payload.kind !== "done";
    if (canWait) this.#drawRequest ||= requestAnimationFrame(draw);
    else draw();
  }
}
