import { html } from "../vendor/preact.js";
import { offeredCommands } from "../composer/commands.js";
import { embedding } from "../embed/embedding.js";
import { isTouchScreen } from "../state/appearance.js";
import { openDialog } from "../ui/dialog.js";
import { IS_APPLE } from "../ui/keys.js";
import { loadStyles } from "../ui/lazy.js";

/** @import { Command } from "../composer/commands.js" */

const MOD = IS_APPLE ? "⌘" : "Ctrl";

const PANEL_KEYS = [
  [`${MOD} B`, "Show or hide the sidebar"],
  [`${MOD} I`, "Show or hide the inspector"],
];
const KEYS = [
  [isTouchScreen.value ? `${MOD} Enter` : "Enter", "Send"],
  [isTouchScreen.value ? "Enter" : "Shift Enter", "Break the line"],
  ["Esc", "Stop the reply, or go back to the chat"],
  ["Shift Esc", "Go to the message box"],
  ["Tab", "Complete a command"],
  ["↑", "Edit your last message"],
  [`${MOD} K`, "Search conversations"],
  [`${MOD} Shift O`, "Start a new conversation"],
  ...(embedding.isOn ? [] : PANEL_KEYS),
  [`${MOD} /`, "Show this help"],
];

await loadStyles("help");

export const showHelp = () => openDialog("Commands and shortcuts", html`<${Help} />`);

function Help() {
  /** @param {Command} command */
  const drawCommand = ({ name, argument, summary }) =>
    html`<dt>
        <code>/${name} <var>${argument}</var></code>
      </dt>
      <dd>${summary}</dd>`;
  /** @param {string[]} shortcut */
  const drawShortcut = ([keys, summary]) =>
    html`<dt>${keys.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
      <dd>${summary}</dd>`;

  return html`<div class="help" tabindex="0" autofocus>
    <h3 class="caption">Commands</h3>
    <dl>${offeredCommands().map(drawCommand)}</dl>
    <h3 class="caption">Shortcuts</h3>
    <dl>${KEYS.map(drawShortcut)}</dl>
  </div>`;
}
