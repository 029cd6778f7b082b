import { computed } from "../vendor/preact.js";
import { projects } from "../bus/actors.js";
import { live } from "../bus/live.js";
import { navigate, route } from "./route.js";

/** @import { BusError } from "../bus/link.js" */

const listing = live(() => projects.watch().ask("list"));

export const allProjects = computed(() => listing.value.value?.projects ?? []);
export const projectsInUse = computed(() => allProjects.value.filter(({ archived }) => !archived));
export const currentProject = computed(() => listing.value.value?.current ?? undefined);

/** The project that new chats start in, and whose chats are listed. A link can name one for its own tab. */
export const activeProject = computed(() => {
  const { project, view } = route.value;
  return (view !== "projects" && project) || currentProject.value;
});

/** @param {string | undefined} name In any letter case. */
export const projectNamed = (name) =>
  allProjects.value.find((project) => project.name.toLowerCase() === name?.trim().toLowerCase());

/** Opens a new chat there. @param {string | undefined} name Without one, new chats are scratch threads. */
export async function switchProject(name) {
  try {
    listing.value = { value: await projects.ask("switch", { name }) };
  } catch (error) {
    // A narrow token may choose a project only for its own tab.
    const isForbidden = /** @type {BusError} */ (error).code === "forbidden";
    if (!isForbidden || (!name && currentProject.value)) throw error;
    return navigate({ mount: route.value.mount, project: name });
  }
  navigate({ mount: route.value.mount });
}
