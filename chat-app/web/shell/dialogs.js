// Dialogs that load on demand. Each opens once it is there, so that its first field gets the focus.

export const openHelp = async () => (await import("./help.js")).showHelp();

export const openSearch = async (words = "") => (await import("../sessions/search.js")).showSearch(words);

export const openPermissions = async () => (await import("../tools/permissions.js")).showPermissions();
