// The address bar is the one record of what is on screen.

import { signal } from "../vendor/preact.js";
import { embedding } from "../embed/embedding.js";

/** @typedef {{ mount?: string, session?: string, turn?: string, view?: string, project?: string,
 *   run?: string, step?: string, back?: string }} Route */

const FIELDS = /** @type {const} */ (["mount", "session", "turn", "view", "project", "run", "step", "back"]);

/** @param {string} search @returns {Route} */
function parse(search) {
  const query = new URLSearchParams(search);
  return Object.fromEntries(FIELDS.map((field) => [field, query.get(field) || undefined]));
}

export const route = signal(parse(location.search));

/** The page was opened on nothing in particular. The address soon names a mount, so a reload finds this in the history. */
export const wasOpenedBare =
  history.state?.wasOpenedBare === true || (!embedding.isOn && !route.peek().mount && !route.peek().session);

/** Relative, so that it also works under a proxy's sub-path. @param {Route} to */
export function href(to) {
  const query = new URLSearchParams();
  for (const field of FIELDS) if (to[field]) query.set(field, to[field]);
  return `?${query}`;
}

/** @param {Route} to */
export function navigate(to) {
  // A frame's steps would be steps of the host's Back button.
  if (embedding.isOn) return redirect(to);
  if (href(to) !== location.search) history.pushState({ wasOpenedBare }, "", href(to));
  route.value = to;
}

/** Corrects the address without leaving a step for Back. @param {Route} to */
export function redirect(to) {
  history.replaceState({ wasOpenedBare }, "", href(to));
  route.value = to;
}

addEventListener("popstate", () => (route.value = parse(location.search)));

// Links within the page are real links, so they can be copied and opened in another tab.
addEventListener("click", (event) => {
  const anchor = event.target instanceof Element && event.target.closest("a[href^='?']");
  if (!anchor || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(parse(/** @type {HTMLAnchorElement} */ (anchor).search));
});
