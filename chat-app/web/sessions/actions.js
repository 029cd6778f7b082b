// What can be done to a session, from its menu or by command.

import { html } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { Draft } from "../conversation/draft.js";
import { bindToProject } from "../shell/dialogs.js";
import { may } from "../state/rights.js";
import { redirect, route } from "../state/route.js";
import { askFirst } from "../ui/dialog.js";
import { enabledFormats, exportSession } from "./transfer.js";

/** @import { Session } from "../protocol.js" */
/** @import { MenuItem } from "../ui/menu.js" */

/** @param {Session} session @returns {MenuItem[]} */
export function sessionMenu(session) {
  const exporting = { icon: "download", label: "Export", action: () => exportSession(session) };
  const binding = { icon: "folder", label: "Move to a project", action: () => bindToProject(session) };
  const exports = enabledFormats.value.length > 0 ? [exporting] : [];
  if (!may(sessions.mount, "rename")) return exports;
  return [
    { icon: "pencil", label: "Rename", action: () => rename(session) },
    ...(session.project ? [] : [binding]),
    ...exports,
    session.closed
      ? { icon: "archive-arrow-up", label: "Reopen", action: () => setClosed(session, false) }
      : { icon: "archive", label: "Close", action: () => setClosed(session, true) },
    { icon: "trash", label: "Delete", isDangerous: true, action: () => confirmDelete(session) },
  ];
}

/** Asks for a title if none is given. @param {Session} session @param {string} [title] */
export function rename({ sessionId, title: old }, title) {
  if (title) return sessions.ask("rename", { sessionId, title });
  /** @param {FocusEvent & { currentTarget: HTMLInputElement }} event */
  const selectAll = (event) => event.currentTarget.select();
  askFirst({
    title: "Rename conversation",
    body: html`<input
      name="title"
      aria-label="Title"
      defaultValue=${old}
      required
      autofocus
      onFocus=${selectAll}
    />`,
    verb: "Rename",
    action: (data) => sessions.ask("rename", { sessionId, title: data.get("title") }),
  });
}

/** @param {Session} session @param {boolean} closed */
export const setClosed = ({ sessionId }, closed) => sessions.ask("close", { sessionId, closed });

/** @param {Session} session */
export function confirmDelete({ sessionId, title, targetKey }) {
  askFirst({
    title: "Delete conversation?",
    body: html`<p>
      “${title}” will be erased from the disk, with any notes that it proposed. This cannot be undone.
    </p>`,
    verb: "Delete",
    isDangerous: true,
    async action() {
      await sessions.ask("delete", { sessionId });
      await Draft.for(sessionId).erase();
      if (route.value.session === sessionId) redirect({ mount: targetKey });
    },
  });
}
