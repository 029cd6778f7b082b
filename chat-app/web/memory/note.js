// What the Memory page and the transcript both show of a note, and do with one.

import { html } from "../vendor/preact.js";
import { Actor } from "../bus/actors.js";
import { chat } from "../conversation/current.js";
import { activeProject } from "../state/projects.js";
import { href, route } from "../state/route.js";
import { askFirst } from "../ui/dialog.js";
import { loadStyles } from "../ui/lazy.js";
import { toast } from "../ui/toasts.js";

/** @import { OpsOf, NoteSource } from "../protocol.js" */

await loadStyles("memory");

/** @type {Actor<OpsOf<"system.memory">>} */
export const memory = new Actor("system.memory");

/** @param {{ source: NoteSource }} props */
export function SourceLink({ source }) {
  if (source.kind === "user") return html`<span>Written by you</span>`;
  if (source.kind === "mount") return html`<a href=${href({ mount: source.mount })}>${source.label}</a>`;
  const [session] = source.turnId.split(".");
  // The page aims at the session's own target once it has read it.
  return html`<a href=${href({ mount: route.value.mount, session, turn: source.turnId })}
    >From a conversation</a
  >`;
}

/** @param {string} title @param {string} text @param {(text: string) => unknown} save */
export function askForText(title, text, save) {
  askFirst({
    title,
    body: html`<textarea
      name="text"
      aria-label="Note"
      rows="5"
      dir="auto"
      defaultValue=${text}
      required
      autofocus
    />`,
    verb: "Save",
    action: (data) => save(String(data.get("text")).toWellFormed()),
  });
}

/** In the project of the conversation on screen. @param {string} text */
export async function remember(text) {
  const session = chat.value.session.value;
  await memory.ask("save", { text, project: session ? session.project : activeProject.value });
  toast("The note is saved.");
}
