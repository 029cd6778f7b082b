// What a message recalled. The turn holds only the notes' ids, so they are read when the row is opened.

import { html } from "../vendor/preact.js";
import { useLive } from "../bus/live.js";
import { Disclosure } from "../ui/disclosure.js";
import { Icon } from "../ui/icon.js";
import { withCode } from "../ui/quoted-code.js";
import { memory, SourceLink } from "./note.js";

/** @import { Recalled } from "../protocol.js" */

/** @param {{ recalled: Recalled }} props */
export function RecalledRow({ recalled: { notes, unavailable } }) {
  const icon = html`<${Icon} name="file-text" />`;
  if (!unavailable && notes.length === 0) return html`<p class="reminder">${icon}No notes recalled</p>`;
  const count = notes.length === 1 ? "1 note" : `${notes.length} notes`;
  const summary = html`${icon}${unavailable ? "Memory was unavailable" : `${count} recalled`}`;
  return html`<${Disclosure} class="step recalled" summary=${summary}>
    ${unavailable ? html`<p class="hint">${withCode(unavailable)}</p>` : html`<${Notes} notes=${notes} />`}
  <//>`;
}

/** @param {Pick<Recalled, "notes">} props */
function Notes({ notes }) {
  const { value, error } = useLive(
    () => memory.ask("get", { noteIds: notes.map((each) => each.noteId) }),
    [],
  );
  if (!value) return error && html`<p class="problem">${error.message}</p>`;
  const rows = notes.map(({ noteId, seen }) => {
    const note = value.notes.find((each) => each.noteId === noteId);
    return html`<li key=${noteId}>
      <p class="first-line" dir="auto">${note ? note.text.split("\n", 1)[0] : html`<i>Deleted since</i>`}</p>
      <p class="hint">
        ${seen ? "The model saw it" : "The model did not see it"}${note && html` · <${SourceLink} source=${note.source} />`}
      </p>
    </li>`;
  });
  return html`<ul>
    ${rows}
  </ul>`;
}
