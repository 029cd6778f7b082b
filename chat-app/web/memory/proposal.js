// A note that the model has proposed. Nothing is saved unless the user says so here.

import { html, useSignal } from "../vendor/preact.js";
import { useLive } from "../bus/live.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { askForText, memory } from "./note.js";

/** @import { ToolPart } from "../conversation/reply.js" */
/** @import { Note } from "../protocol.js" */

/** @param {{ tool: ToolPart, turnId: string }} props The call has succeeded. */
export function Proposal({ tool: { call, result }, turnId }) {
  const { noteId } = JSON.parse(result?.output ?? "{}");
  const stored = useLive(() => memory.ask("get", { noteIds: [noteId] }), [noteId]).value?.notes[0];
  const saved = useSignal(/** @type {Note | undefined} */ (undefined));
  const kept = saved.value ?? stored;
  // Among many tools, it is called by way of `call_tool`.
  const sent = /** @type {{ text: string, arguments?: { text: string } }} */ (call.arguments);
  const { text } = kept ?? sent.arguments ?? sent;

  /** @param {string} text */
  const keep = async (text) =>
    (saved.value = await memory.ask("save", { noteId, text, source: { kind: "turn", turnId } }));

  return html`<section class="proposal" aria-label="Proposed note">
    <div>
      <p class="hint">${kept ? "Saved to memory" : "Keep this as a note?"}</p>
      <p class="note-text" dir="auto">${text}</p>
    </div>
    ${
      kept
        ? html`<${Icon} name="check" />`
        : html`<${Button} onClick=${() => askForText("Keep this note", text, keep)}>Edit<//>
            <${Button} class="button primary" onClick=${() => keep(text)}>Keep<//>`
    }
  </section>`;
}
