import { backToChat, chat, startNewChat } from "../conversation/current.js";
import { inspectorPanel, sidebarPanel } from "../state/appearance.js";
import { IS_APPLE, isComposing } from "../ui/keys.js";
import { attempt } from "../ui/toasts.js";
import { openHelp, openSearch } from "./dialogs.js";

/** Keyed as `chord` spells them. @type {Record<string, () => unknown>} */
const SHORTCUTS = {
  escape: () => (document.querySelector(".chat-page") ? chat.value.stop() : leaveUnlessTyping()),
  "shift+escape": () => document.getElementById("message")?.focus(),
  "mod+k": () => openSearch(),
  "mod+shift+o": startNewChat,
  "mod+b": sidebarPanel.toggle,
  "mod+i": inspectorPanel.toggle,
  "mod+/": openHelp,
};

function leaveUnlessTyping() {
  if (!document.activeElement?.matches("input, textarea")) backToChat();
}

/** @param {KeyboardEvent} event */
export function runShortcut(event) {
  const isTaken =
    event.defaultPrevented ||
    isComposing(event) ||
    document.querySelector(":modal, [popover=auto]:popover-open");
  const action = isTaken ? undefined : SHORTCUTS[chord(event)];
  if (!action) return;
  event.preventDefault();
  attempt(action);
}

/** @param {KeyboardEvent} event */
function chord({ ctrlKey, metaKey, altKey, shiftKey, key = "" }) {
  const held = [(IS_APPLE ? metaKey : ctrlKey) && "mod", altKey && "alt", shiftKey && "shift"];
  return [...held.filter(Boolean), key.toLowerCase()].join("+");
}
