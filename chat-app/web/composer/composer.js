import { html, useLayoutEffect } from "../vendor/preact.js";
import { canPrompt, chat, draft, sendDraft, threadRuns } from "../conversation/current.js";
import { isAgent } from "../state/target.js";
import { editLastPrompt } from "../transcript/prompt.js";
import { IconButton } from "../ui/buttons.js";
import { pickFiles } from "../ui/files.js";
import { isComposing, isEnter, isSendKey } from "../ui/keys.js";
import { TextArea } from "../ui/text-area.js";
import { attempt } from "../ui/toasts.js";
import { attach } from "./attach.js";
import { AttachmentList } from "./attachment-list.js";
import { needsArgument, parseCommand } from "./commands.js";
import { focusMessageBox } from "./focus.js";
import { SuggestionMenu, useSuggestions } from "./suggestions.js";

/** @import { Attachment } from "../protocol.js" */

export function Composer() {
  const { mount, isBusy, isAsking } = chat.value;
  const { text, attachments } = draft.value;
  const suggestions = useSuggestions(text.value);
  const isCommand = !!parseCommand(text.value);

  useLayoutEffect(() => {
    if (!document.activeElement?.closest("[role=tree]")) focusMessageBox();
  }, [chat.value]);

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    attempt(action);
  }

  /** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
  function actionFor(event) {
    const { list, chosen } = suggestions;
    if (isCommand ? isEnter(event) : isSendKey(event)) return () => submit(chosen?.text);
    if (event.key === "ArrowUp" && !text.value) return editLastPrompt;
    if (list.length === 0 || event.shiftKey || isComposing(event)) return undefined;
    return {
      ArrowDown: () => suggestions.move(1),
      ArrowUp: () => suggestions.move(-1),
      Tab: () => draft.value.write((chosen ?? list[0]).text),
      Escape: suggestions.dismiss,
    }[event.key];
  }

  /** Send and Stop take each other's place, which would drop the focus. @param {() => unknown} action */
  const thenFocus = (action) => () => {
    focusMessageBox();
    return action();
  };

  const stopButton = {
    key: "stop",
    icon: "square",
    label: "Stop",
    onClick: thenFocus(() => chat.value.stop()),
  };
  const sendButton = {
    key: "send",
    icon: "arrow-up",
    label: "Send",
    disabled: !isCommand && !(canPrompt.value && draft.value.hasContent()),
    onClick: thenFocus(() => submit(suggestions.chosen?.text)),
  };

  const invitation = isAgent(mount) ? "Ask anything, or type /" : `Ask about ${mount}`;
  const offersStop = isBusy.value && !(isAsking.value && draft.value.hasContent());

  return html`<div class="composer">
    <${SuggestionMenu}
      list=${suggestions.list}
      index=${suggestions.index}
      onPick=${(/** @type {string} */ picked) => attempt(() => submit(picked))}
    />
    <${AttachmentList} attachments=${attachments.value} onRemove=${detach} />
    <div class="composer-row">
      <${IconButton} icon="paperclip" label="Attach files" onClick=${chooseFiles} />
      <${TextArea}
        id="message"
        aria-label="Message"
        enterkeyhint=${isCommand ? "go" : "enter"}
        placeholder=${otherUse() ?? invitation}
        value=${text.value}
        onText=${(/** @type {string} */ typed) => draft.value.write(typed)}
        onKeyDown=${onKeyDown}
        onPaste=${onPaste}
        ...${suggestions.boxAttributes}
      />
      <${IconButton} class="icon-button send" ...${offersStop ? stopButton : sendButton} />
    </div>
  </div>`;
}

/** What becomes of text that is typed now, unless it is simply sent. */
function otherUse() {
  if (threadRuns.gate.value) return "A note on the gate. It decides nothing";
  if (chat.value.isAsking.value) return "A message declines the call";
  return chat.value.isBusy.value ? "Sending is off while the agent replies" : undefined;
}

/** Runs a command, or sends the draft. A command that fails stays in the box. */
async function submit(text = draft.value.text.value) {
  const typed = parseCommand(text);
  if (!typed) return canPrompt.value && draft.value.hasContent() ? sendDraft() : undefined;

  const { name, command, argument = "" } = typed;
  if (!command) throw new Error(`There is no command /${name}. Type /help to list them.`);
  const box = draft.value;
  if (needsArgument(command) && !argument) return box.write(`/${name} `);
  box.write("");
  try {
    await command.run(argument);
  } catch (error) {
    box.write(text);
    throw error;
  }
}

async function chooseFiles() {
  await attach(draft.value, await pickFiles({ multiple: true }));
}

/** @param {Attachment} removed */
function detach(removed) {
  draft.value.carry(draft.value.attachments.value.filter((each) => each !== removed));
}

/** @param {ClipboardEvent} event */
function onPaste(event) {
  const { files = [], types = [] } = event.clipboardData ?? {};
  // Office programs put a picture of the copied text beside the text itself.
  const isRichText = types.includes("text/plain") && types.includes("text/html");
  if (files.length === 0 || isRichText) return;
  event.preventDefault();
  attach(draft.value, [...files]);
}
