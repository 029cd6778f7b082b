// Export and import. The server writes and reads every format; the page only moves the files.

import { computed, html } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { navigate } from "../state/route.js";
import { settings } from "../state/settings.js";
import { Button } from "../ui/buttons.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { download, pickFiles } from "../ui/files.js";
import { Icon } from "../ui/icon.js";

/** @import { Format, Session } from "../protocol.js" */

const MAX_NAME_CHARS = 60;

export const FORMATS = {
  md: { name: "Markdown", purpose: "To read, or to paste elsewhere" },
  json: { name: "JSON", purpose: "Complete, and can be imported again" },
  html: { name: "HTML", purpose: "One page, ready to print" },
};

export const enabledFormats = computed(() =>
  /** @type {Format[]} */ (Object.keys(FORMATS)).filter((format) => settings.value?.export[format]),
);

/** Asks for a format if none is given. @param {Session} session @param {string} [format] */
export async function exportSession(session, format) {
  if (!format) return chooseFormat(session);
  const { content, mediaType } = await sessions.ask("export", { sessionId: session.sessionId, format });
  const words = session.title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["conversation"];
  download(new File([content], `${words.join("-").slice(0, MAX_NAME_CHARS)}.${format}`, { type: mediaType }));
}

/** @param {Session} session */
function chooseFormat(session) {
  if (enabledFormats.value.length === 0)
    throw new Error("Every export format is switched off in the settings.");
  const choices = enabledFormats.value.map(
    (format, index) =>
      html`<${Button}
        class="row choice"
        autofocus=${index === 0}
        onClick=${() => exportSession(session, format).finally(closeDialog)}
      >
        <${Icon} name="download" /><strong>${FORMATS[format].name}</strong>
        <span class="hint">${FORMATS[format].purpose}</span>
      <//>`,
  );
  openDialog("Export conversation", choices);
}

export async function importSession() {
  const [file] = await pickFiles({ accept: ".json,application/json" });
  if (!file) return;
  const imported = await sessions.ask("import", { document: await file.text() });
  navigate({ mount: imported.targetKey, session: imported.sessionId });
}
