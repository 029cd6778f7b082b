// The menu above the message box while a slash command is being typed.

import { html, useEffect, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { offeredCommands, parseCommand } from "./commands.js";

/** @typedef {{ text: string, label: string, argument?: string, hint?: string }} Suggestion */

const MENU_ID = "suggestions";

/** @param {number} index */
const optionId = (index) => `suggestion-${index}`;

/** @param {string} text @returns {Promise<Suggestion[]>} */
async function completeArgument(text) {
  const { command, argument } = parseCommand(text) ?? {};
  if (!command?.complete || argument === undefined) return [];
  const choices = await command.complete(argument);
  return choices.map(({ value, hint }) => ({ text: `/${command.name} ${value}`, label: value, hint }));
}

/** @param {string} start @returns {Suggestion[]} */
function completeName(start) {
  return offeredCommands()
    .filter(({ name }) => name.startsWith(start))
    .map(({ name, argument, summary }) => ({
      text: `/${name}${argument ? " " : ""}`,
      label: `/${name}`,
      argument,
      hint: summary,
    }));
}

/**
 * A command's name is chosen from the start, since only one can be meant. An argument is not chosen until an
 * arrow key says so, and so Enter runs exactly what was typed.
 * @param {string} text
 */
export function useSuggestions(text) {
  const completed = useSignal({ text: "", suggestions: /** @type {Suggestion[]} */ ([]) });
  const moved = useSignal({ text: "", index: -1 });
  const dismissedAt = useSignal("");

  useEffect(() => {
    let isCurrent = true;
    const show = (/** @type {Suggestion[]} */ suggestions) =>
      isCurrent && (completed.value = { text, suggestions });
    if (text.startsWith("/")) completeArgument(text).then(show, () => show([]));
    return () => void (isCurrent = false);
  }, [text]);

  const typed = dismissedAt.value === text ? undefined : parseCommand(text);
  const isNaming = typed !== undefined && typed.argument === undefined;
  // Until the new matches arrive, the old ones that still fit stay up.
  const stillFitting = completed.value.suggestions.filter(
    (each) => completed.value.text === text || each.text.startsWith(text),
  );
  const list = isNaming ? completeName(typed.name) : typed ? stillFitting : [];
  const index = moved.value.text === text ? moved.value.index : isNaming ? 0 : -1;

  return {
    list,
    index,
    /** @type {Suggestion | undefined} */
    chosen: list[index],
    /** @param {1 | -1} step */
    move(step) {
      const from = index < 0 && step < 0 ? 0 : index;
      moved.value = { text, index: (from + step + list.length) % list.length };
    },
    dismiss: () => (dismissedAt.value = text),
    /** For the message box, which keeps the focus. */
    boxAttributes: {
      "aria-autocomplete": "list",
      "aria-controls": list.length > 0 ? MENU_ID : undefined,
      "aria-activedescendant": list[index] && optionId(index),
    },
  };
}

/** @param {{ list: Suggestion[], index: number, onPick: (text: string) => void }} props */
export function SuggestionMenu({ list, index, onPick }) {
  const menu = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => void menu.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  if (list.length === 0) return null;

  /** @param {MouseEvent} event */
  const keepFocus = (event) => event.preventDefault();
  return html`<ul
    id=${MENU_ID}
    ref=${menu}
    class="suggestions"
    role="listbox"
    aria-label="Suggestions"
    tabindex="0"
    onMouseDown=${keepFocus}
  >
    ${list.map(
      ({ text, label, argument, hint }, at) =>
        html`<li
          id=${optionId(at)}
          class="row"
          role="option"
          aria-selected=${at === index}
          onClick=${() => onPick(text)}
        >
          <code>${label}${argument && html` <var>${argument}</var>`}</code>
          <span class="hint">${hint}</span>
        </li>`,
    )}
  </ul>`;
}
