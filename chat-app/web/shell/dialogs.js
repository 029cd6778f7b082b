// Dialogs that load on demand. Each opens once it is there, so that its first field gets the focus.

export const openHelp = async () => (await import("./help.js")).showHelp();

export const openSearch = async (words = "") => (await import("../sessions/search.js")).showSearch(words);

export const openPermissions = async () => (await import("../tools/permissions.js")).showPermissions();

/** @param {string} mount */
export const openHistory = async (mount) => (await import("../sessions/history.js")).showHistory(mount);

export const openIdentity = async () => (await import("../agents/identity.js")).editIdentity();

/** @param {import("../protocol.js").Session} session @param {string} [project] */
export const bindToProject = async (session, project) =>
  (await import("../projects/actions.js")).bind(session, project);
