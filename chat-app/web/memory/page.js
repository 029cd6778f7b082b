import { html, useSignal } from "../vendor/preact.js";
import { Publisher } from "../bus/actors.js";
import { pollOften, useLive } from "../bus/live.js";
import { ViewPage } from "../shell/view-page.js";
import { activeProject } from "../state/projects.js";
import { isOwner } from "../state/rights.js";
import { Button, IconButton } from "../ui/buttons.js";
import { Callout } from "../ui/callout.js";
import { askFirst } from "../ui/dialog.js";
import { download } from "../ui/files.js";
import { Icon } from "../ui/icon.js";
import { Menu } from "../ui/menu.js";
import { Pages } from "../ui/pages.js";
import { SearchField } from "../ui/search-field.js";
import { askForText, memory, SourceLink } from "./note.js";
import { RecallOptions, TopicSwitches } from "./options.js";

/** @import { OpsOf, Note } from "../protocol.js" */

const MOST_FOUND = 50;
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @type {Publisher<OpsOf<"system.memory">>} */
const changing = new Publisher(memory.mount);

export function MemoryPage() {
  const { value: status, error } = useLive(() => (pollOften(), changing.watch().ask("status.get")), []);
  const project = activeProject.value;

  /** @param {string} name @param {string} format */
  const exporting = (name, format) => ({
    icon: "download",
    label: `Export as ${name}`,
    async action() {
      const { content, mediaType } = await memory.ask("export", { format, project });
      download(new File([content], `notes.${format}`, { type: mediaType }));
    },
  });

  const menu = html`<${Menu}
    label="Export the notes"
    items=${[exporting("Markdown", "md"), exporting("JSON", "json")]}
  />`;
  return html`<${ViewPage} title="Memory" action=${status && menu}>
    ${error && html`<${Callout} tone="danger" title="Memory is unavailable">${error.message}<//>`}
    ${status && html`<${Notes} project=${project} /><${RecallOptions} status=${status} />`}
    ${isOwner.value && html`<${TopicSwitches} />`}
  <//>`;
}

/** @param {{ project?: string }} props */
function Notes({ project }) {
  const query = useSignal("");
  const text = query.value;
  const add = () => askForText("New note", "", (text) => memory.ask("save", { text, project }));

  /** @param {string} [cursor] */
  const load = (cursor) =>
    text
      ? changing.watch().ask("recall", { text, project, depth: MOST_FOUND })
      : changing.watch().ask("list", { project, cursor, limit: 20 });
  const nothing = text
    ? "No note bears on that."
    : "No notes yet. Once you keep one, an agent may propose more.";
  /** @param {{ notes: Note[] }} page @param {boolean} isFirst */
  const draw = ({ notes }, isFirst) =>
    isFirst && notes.length === 0
      ? html`<p class="empty" role="status">${nothing}</p>`
      : notes.map((note) => html`<${NoteRow} key=${note.noteId} note=${note} />`);

  return html`<section aria-label="Notes">
    <h2>${project ? `Notes in ${project}` : "Notes"}</h2>
    <p class="hint">A message recalls the notes that bear on it, from its own project only.</p>
    <div class="note-tools">
      <${SearchField} label="Find notes" query=${query} />
      <${Button} class="button primary" onClick=${add}><${Icon} name="plus" />New note<//>
    </div>
    <div class="card notes"><${Pages} key=${[project, text].join()} load=${load} draw=${draw} /></div>
  </section>`;
}

/** @param {{ note: Note }} props */
function NoteRow({ note: { noteId, text, source, project, updatedAt } }) {
  // If it has been deleted meanwhile, the text must not land in another project.
  const edit = () =>
    askForText("Edit the note", text, (text) => memory.ask("save", { noteId, text, project }));
  const erase = () =>
    askFirst({
      title: "Delete note?",
      body: html`<p>It will be erased from the disk. This cannot be undone.</p>`,
      verb: "Delete",
      isDangerous: true,
      action: () => memory.ask("delete", { noteId }),
    });
  return html`<article class="setting">
    <div>
      <p class="note-text" dir="auto">${text}</p>
      <p class="hint">${DAY.format(updatedAt)} · <${SourceLink} source=${source} /></p>
    </div>
    <${IconButton} icon="pencil" label="Edit" onClick=${edit} />
    <${IconButton} icon="trash" label="Delete" onClick=${erase} />
  </article>`;
}
