// The slash commands. The menu, completion and /help are all drawn from this list.

import { mounts, sessions } from "../bus/actors.js";
import { chat, startNewChat } from "../conversation/current.js";
import { fork } from "../conversation/forks.js";
import { embedding } from "../embed/embedding.js";
import { confirmDelete, rename, setClosed } from "../sessions/actions.js";
import { enabledFormats, exportSession, importSession } from "../sessions/transfer.js";
import {
  bindToProject,
  openHelp,
  openHistory,
  openIdentity,
  openPermissions,
  openSearch,
} from "../shell/dialogs.js";
import { inspectorPanel, theme, THEMES } from "../state/appearance.js";
import { projectsInUse, switchProject } from "../state/projects.js";
import { isOwner, may, mayFork } from "../state/rights.js";
import { navigate, route } from "../state/route.js";
import { canRetarget, models } from "../state/settings.js";

/** @import { Session } from "../protocol.js" */
/**
 * @typedef {{ value: string, hint?: string }} Choice
 *
 * @typedef {object} Command
 * @property {string} name
 * @property {string} summary
 * @property {string} [argument] Its name, in brackets if it is optional.
 * @property {(typed: string) => Choice[] | Promise<Choice[]>} [complete]
 * @property {(argument: string) => unknown} run
 * @property {() => boolean | undefined} [isAllowed]
 */

const MAX_CHOICES = 20;
/** In a host's page there is only the conversation. */
const EMBEDDED = "clear model search history rename fork export close delete permissions help".split(" ");

/** @type {Command[]} */
const ALL = [
  {
    name: "retarget",
    argument: "MOUNT",
    summary: "Aim the chat at a mount",
    complete: matchMounts,
    run: retarget,
  },
  { name: "clear", summary: "Start a new conversation", run: startNewChat },
  {
    name: "model",
    argument: "PROVIDER/MODEL",
    summary: "Switch the model",
    complete: (typed) => among(models.value, typed),
    run: (model) => (chat.value.pickedModel.value = model),
  },
  { name: "search", argument: "[WORDS]", summary: "Search conversations", run: openSearch },
  {
    name: "history",
    summary: "List the chats with this agent or mount",
    run: () => openHistory(chat.value.mount),
  },
  {
    name: "agents",
    summary: "Make or change named agents",
    isAllowed: () => isOwner.value,
    run: () => navigate({ ...route.value, view: "agents" }),
  },
  {
    name: "project",
    argument: "[NAME]",
    summary: "Switch to a project, or list them",
    complete: matchProjects,
    run: (name) => (name ? switchProject(name) : navigate({ ...route.value, view: "projects" })),
  },
  {
    name: "bind",
    argument: "[PROJECT]",
    summary: "Move this scratch thread to a project",
    isAllowed: () => may("system.projects", "bind"),
    complete: matchProjects,
    run: onSession(bindToProject),
  },
  {
    name: "identity",
    summary: "Set your name, and your agent's personality",
    isAllowed: () => may("system.identity", "set"),
    run: openIdentity,
  },
  {
    name: "rename",
    argument: "[TITLE]",
    summary: "Rename this conversation",
    isAllowed: () => may(sessions.mount, "rename"),
    run: onSession(rename),
  },
  { name: "fork", summary: "Continue in a copy", isAllowed: mayFork, run: onSession(() => fork()) },
  {
    name: "export",
    argument: "[FORMAT]",
    summary: "Download this conversation",
    complete: (typed) => among(enabledFormats.value, typed),
    run: onSession((session, format) => exportSession(session, format.toLowerCase())),
  },
  { name: "import", summary: "Load an exported JSON file", run: importSession },
  {
    name: "close",
    summary: "Close this conversation",
    isAllowed: () => may(sessions.mount, "close"),
    run: onSession((session) => setClosed(session, true)),
  },
  {
    name: "delete",
    summary: "Erase this conversation",
    isAllowed: () => may(sessions.mount, "delete"),
    run: onSession(confirmDelete),
  },
  {
    name: "memory",
    summary: "Open your notes",
    isAllowed: () => may("system.memory", "list"),
    run: () => navigate({ ...route.value, view: "memory" }),
  },
  {
    name: "remember",
    argument: "TEXT",
    summary: "Keep a note",
    isAllowed: () => may("system.memory", "save"),
    run: async (text) => (await import("../memory/note.js")).remember(text),
  },
  { name: "permissions", summary: "List what is allowed, and the audit log", run: openPermissions },
  { name: "inspect", summary: "Show or hide the inspector", run: inspectorPanel.toggle },
  {
    name: "theme",
    argument: "NAME",
    summary: "Choose light, dark or system",
    complete: (typed) => among(THEMES, typed),
    run: setTheme,
  },
  {
    name: "settings",
    summary: "Open the settings",
    run: () => navigate({ ...route.value, view: "settings" }),
  },
  { name: "help", summary: "List commands and shortcuts", run: openHelp },
];

const HERE = ALL.filter(({ name }) => !embedding.isOn || EMBEDDED.includes(name));

/** One that is typed all the same gets the server's own refusal. */
export const offeredCommands = () => HERE.filter(({ isAllowed }) => !isAllowed || isAllowed());

/** Text that only starts with a slash, such as a path, is no command. @param {string} text */
export function parseCommand(text) {
  const [isCommand, name = "", argument] = /^\/([a-z]*)(?: +(.*))?\n*$/i.exec(text) ?? [];
  if (!isCommand) return undefined;
  const lowered = name.toLowerCase();
  return {
    name: lowered,
    argument: argument?.trim(),
    command: HERE.find((each) => each.name === lowered),
  };
}

/** @param {Command} command */
export const needsArgument = ({ argument }) => argument !== undefined && !argument.startsWith("[");

/** @param {(session: Session, argument: string) => unknown} run @returns {Command["run"]} */
function onSession(run) {
  return async (argument) => {
    const sessionId = chat.value.sessionId.value;
    if (!sessionId) throw new Error("This conversation has not started yet.");
    return run(await sessions.ask("read", { sessionId, key: "transcript", limit: 0 }), argument);
  };
}

/** @param {string[]} values @param {string} typed */
function among(values, typed) {
  const matches = values.filter((value) => value.toLowerCase().includes(typed.toLowerCase()));
  return matches.slice(0, MAX_CHOICES).map((value) => ({ value }));
}

/** @param {string} typed */
function matchProjects(typed) {
  return among(
    projectsInUse.value.map(({ name }) => name),
    typed,
  );
}

/** @param {string} search */
async function matchMounts(search) {
  if (!canRetarget.value) return [];
  const page = await mounts.ask("list", { search, limit: MAX_CHOICES });
  return page.mounts.map(({ mount, description }) => ({ value: mount, hint: description }));
}

/** @param {string} mount */
function retarget(mount) {
  if (!canRetarget.value)
    throw new Error(`Retargeting is switched off: this chat is pinned to ${chat.value.mount}.`);
  navigate({ mount });
}

/** @param {string} name */
function setTheme(name) {
  if (!THEMES.includes(name)) throw new Error(`There is no theme “${name}”. Choose ${THEMES.join(", ")}.`);
  theme.value = name;
}
