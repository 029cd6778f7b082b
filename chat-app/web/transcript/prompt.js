import { html, signal, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { AttachmentList } from "../composer/attachment-list.js";
import { focusMessageBox } from "../composer/focus.js";
import { chat } from "../conversation/current.js";
import { askAgain, forkBefore } from "../conversation/forks.js";
import { mayFork } from "../state/rights.js";
import { Button, CopyButton, IconButton } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { Form } from "../ui/form.js";
import { Icon } from "../ui/icon.js";
import { Json } from "../ui/json.js";
import { isSendKey } from "../ui/keys.js";
import { TextArea } from "../ui/text-area.js";
import { attempt } from "../ui/toasts.js";
import { BranchStepper } from "./branches.js";

/** @import { Turn } from "../conversation/fold.js" */
/** @import { Branch } from "../protocol.js" */

/** The turn whose prompt is open for editing. */
const editing = signal(/** @type {string | undefined} */ (undefined));
chat.subscribe(() => (editing.value = undefined));

export const editLastPrompt = () =>
  mayFork() && (editing.value = chat.value.drawn.value.turns.findLast((turn) => !turn.unprompted)?.turnId);

function stopEditing() {
  editing.value = undefined;
  focusMessageBox();
}

/** The user's half of a turn. @param {{ turn: Turn, branch?: Branch }} props */
export function PromptRow({ turn, branch }) {
  const isEditing = turn.turnId !== undefined && editing.value === turn.turnId;
  const { text, attachments, snapshotTree } = turn.prompt;
  const showSnapshot = () =>
    openDialog(
      "The snapshot that the model was given",
      html`<${Json} value=${snapshotTree} openLevels=${3} />`,
    );

  return html`<article class="prompt" aria-label="You">
    <${AttachmentList} attachments=${attachments} />
    ${
      isEditing
        ? html`<${Editor} turn=${turn} onCancel=${stopEditing} />`
        : text && html`<p class="bubble" dir="auto">${text}</p>`
    }
    <div class="actions">
      ${
        turn.turnId &&
        html`<div class="on-hover">
          <${CopyButton} text=${() => text} />
          ${
            mayFork() &&
            html`<${IconButton} icon="pencil" label="Edit" onClick=${() => (editing.value = turn.turnId)} />
              <${IconButton} icon="git-branch" label="Fork from here" onClick=${() => forkBefore(turn)} />`
          }
        </div>`
      }
      ${
        snapshotTree !== undefined &&
        html`<${Button} class="quiet-button" onClick=${showSnapshot}><${Icon} name="eye" />Snapshot<//>`
      }
      ${branch && html`<${BranchStepper} ...${branch} />`}
    </div>
  </article>`;
}

/** @param {{ turn: Turn, onCancel: () => void }} props */
function Editor({ turn, onCancel }) {
  const text = useSignal(turn.prompt.text);
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => box.current?.focus(), []);
  const isEmpty = !text.value.trim() && turn.prompt.attachments.length === 0;

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key === "Escape") onCancel();
    else if (!isSendKey(event)) return;
    else if (!isEmpty) box.current?.form?.requestSubmit();
    event.preventDefault();
  }

  return html`<${Form} class="form editor" onSubmit=${() => attempt(() => askAgain(turn, text.value))}>
    <${TextArea}
      box=${box}
      aria-label="Edited text"
      value=${text.value}
      onText=${(/** @type {string} */ typed) => (text.value = typed)}
      onKeyDown=${onKeyDown}
    />
    <div class="form-buttons">
      <${Button} onClick=${onCancel}>Cancel<//>
      <button class="button primary" disabled=${isEmpty}>Save and ask</button>
    </div>
  <//>`;
}
