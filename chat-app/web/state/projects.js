import { computed, effect, signal } from "../vendor/preact.js";
import { projects } from "../bus/actors.js";
import { live } from "../bus/live.js";
import { navigate, redirect, route } from "./route.js";

/** @import { BusError } from "../bus/link.js" */

const listing = live(() => projects.watch().ask("list"));

export const allProjects = computed(() => listing.value.value?.projects ?? []);
export const projectsInUse = computed(() => allProjects.value.filter(({ archived }) => !archived));
export const currentProject = computed(() => listing.value.value?.current ?? undefined);

/** A link can name a project for its own tab. On the Projects page, the address names the one that is shown. */
export const linkedProject = computed(() =>
  route.value.view === "projects" ? undefined : route.value.project,
);

/** The one that the tab was opened on follows it from link to link, until another is chosen. */
const tabsOwn = signal(linkedProject.peek());
effect(function keepTheTabsProject() {
  const { project, view } = route.value;
  if (!project && view !== "projects" && tabsOwn.peek())
    redirect({ ...route.value, project: tabsOwn.peek() });
});

/** The project that new chats start in, and whose chats are listed. */
export const activeProject = computed(() => linkedProject.value ?? tabsOwn.value ?? currentProject.value);

/** @param {string | undefined} name In any letter case. */
export const projectNamed = (name) =>
  allProjects.value.find((project) => project.name.toLowerCase() === name?.trim().toLowerCase());

/** Opens a new chat there. @param {string | undefined} name Without one, new chats are scratch threads. */
export async function switchProject(name) {
  try {
    listing.value = { value: await projects.ask("switch", { name }) };
    tabsOwn.value = undefined;
  } catch (error) {
    // A narrow token may choose a project only for its own tab.
    const isForbidden = /** @type {BusError} */ (error).code === "forbidden";
    if (!isForbidden || (!name && currentProject.value)) throw error;
    tabsOwn.value = name;
    return navigate({ mount: route.value.mount, project: name });
  }
  navigate({ mount: route.value.mount });
}
