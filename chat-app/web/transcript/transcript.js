import { html, useEffect, useLayoutEffect, useRef } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { useLive } from "../bus/live.js";
import { draft, threadRuns } from "../conversation/current.js";
import { visibleTurns } from "../conversation/fold.js";
import { route } from "../state/route.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { memo } from "../ui/memo.js";
import { attempt } from "../ui/toasts.js";
import { useFollower } from "./follow.js";
import { PromptRow } from "./prompt.js";
import { ReplyRow } from "./reply.js";
import { Welcome } from "./welcome.js";

/** @import { Chat } from "../conversation/chat.js" */
/** @import { Turn } from "../conversation/fold.js" */

/** @param {{ chat: Chat }} props */
export function Transcript({ chat }) {
  const conversation = chat.drawn.value;
  const turns = visibleTurns(conversation);
  const first = turns[0]?.number;
  const branches = useBranches(conversation.sessionId);
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const follower = useFollower(scroller, first);

  useLayoutEffect(() => conversation.pending && follower.follow(), [conversation.pending]);

  // A search hit links to a turn by its id, and a step between branches by its number.
  const linked = route.value.turn;
  /** @param {Turn} turn */
  const isLinked = ({ turnId, number }) => linked !== undefined && [turnId, String(number)].includes(linked);
  useEffect(() => void (linked && attempt(() => chat.loadBackTo(isLinked))), [linked, first === undefined]);
  useLayoutEffect(() => follower.reveal(".turn.linked"), [linked, turns.some(isLinked)]);

  /** Opening a row must not scroll it out of sight. @param {MouseEvent & { target: Element }} event */
  const onClick = (event) => event.target.closest("summary") && follower.release();

  return html`<div class="transcript">
    <div
      ref=${scroller}
      class="scroller"
      data-following=${follower.isFollowing.value || undefined}
      onScroll=${follower.onScroll}
      onWheel=${follower.onWheel}
      onClick=${onClick}
    >
      <div class="column">
        ${chat.isBlank.value && html`<${Welcome} />`}
        ${first > 1 && html`<${Earlier} key=${first} chat=${chat} />`}
        <div
          key=${conversation.movedBy}
          role="log"
          aria-label="Transcript"
          aria-busy=${chat.isBusy.value && !chat.isAsking.value}
          tabindex=${first ? 0 : -1}
        >
          ${turns.map(
            (turn) =>
              html`<div key=${turn.number} class="turn ${isLinked(turn) ? "linked" : ""}">
                ${!turn.unprompted && html`<${StillPrompt} turn=${turn} branch=${branches.find((branch) => branch.turn === turn.number)} />`}
                <${StillReply} turn=${turn} />
                <${TurnRuns} turnId=${turn.turnId} />
              </div>`,
          )}
        </div>
      </div>
    </div>
    ${
      !follower.isFollowing.value &&
      (chat.isAsking.value
        ? html`<${Button} class="button to-latest" onClick=${follower.follow}
            ><${Icon} name="arrow-down" />Waiting for you<//
          >`
        : html`<${IconButton}
            class="icon-button to-latest"
            icon="arrow-down"
            label="Jump to the latest"
            onClick=${follower.follow}
          />`)
    }
  </div>`;
}

/** @param {string | undefined} sessionId */
function useBranches(sessionId) {
  const query = async () => (sessionId ? sessions.watch().ask("branches", { sessionId }) : undefined);
  return useLive(query, [sessionId]).value?.branches ?? [];
}

const RunCard = lazy(() => import("../runs/run-card.js"), "RunCard");

/** @param {{ turnId?: string }} props */
function TurnRuns({ turnId }) {
  const started = threadRuns.all.value.filter((run) => run.turnId === turnId).reverse();
  return started.map((run) => html`<${RunCard} key=${run.runId} run=${run} draft=${draft.value} />`);
}

// A token draws its own reply again, and no other row.
const StillPrompt = memo(PromptRow, ({ turn, branch }) => [turn.prompt, turn.turnId, branch]);
const StillReply = memo(ReplyRow);

/** Loads the page before, when it is pressed or scrolled into view. @param {{ chat: Chat }} props */
function Earlier({ chat }) {
  const row = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const sightings = new IntersectionObserver(([{ isIntersecting }]) => {
      if (isIntersecting) row.current?.querySelector("button")?.click();
    });
    if (row.current) sightings.observe(row.current);
    return () => sightings.disconnect();
  }, []);
  return html`<div class="earlier" ref=${row}>
    <${Button} onClick=${() => chat.loadEarlier()}>Show earlier<//>
  </div>`;
}
