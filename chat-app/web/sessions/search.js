import { html, signal, useSignal } from "../vendor/preact.js";
import { sessions } from "../bus/actors.js";
import { activeProject, allProjects } from "../state/projects.js";
import { href } from "../state/route.js";
import { canRetarget } from "../state/settings.js";
import { targetMount } from "../state/target.js";
import { moveFocus } from "../ui/arrows.js";
import { closeDialog, openDialog } from "../ui/dialog.js";
import { isEnter } from "../ui/keys.js";
import { loadStyles } from "../ui/lazy.js";
import { Pages } from "../ui/pages.js";
import { SearchField } from "../ui/search-field.js";

/** @import { Hit, Hits } from "../protocol.js" */

const PAGE_HITS = 20;
const AGAIN_MS = 2000;

/** A search is made again until every conversation can be found by meaning. */
const repeats = signal(0);
/** @type {ReturnType<typeof setTimeout> | undefined} */
let nextRepeat;

await loadStyles("search");

/** @param {string} words */
export function showSearch(words) {
  openDialog("Search conversations", html`<${Search} words=${words} />`);
}

/** @param {{ words: string }} props */
function Search({ words }) {
  const query = useSignal(words);

  /** @param {KeyboardEvent & { currentTarget: HTMLElement }} event */
  function onKeyDown(event) {
    const opensFirst = isEnter(event) && event.target instanceof HTMLInputElement;
    if (opensFirst) event.currentTarget.querySelector("a")?.click();
    // A search field would take the first Escape to empty itself.
    else if (event.key === "Escape") closeDialog();
    else return moveFocus(event, "input, .row");
    event.preventDefault();
  }

  /** @param {Hit} hit */
  const row = (hit) => html`<${HitRow} hit=${hit} query=${query.value} />`;
  /** @param {Hits} page @param {boolean} isFirst */
  const draw = ({ hits, related, isBehind }, isFirst) => html`
    ${isFirst && hits.length === 0 && html`<p class="empty" role="status">No conversation${scope()} has all of those words.</p>`}
    ${hits.map(row)} ${related && html`<h3 class="caption">Close in meaning</h3>`} ${related?.map(row)}
    ${isBehind && html`<p class="empty">Some conversations cannot be found by meaning yet.</p>`}
  `;

  return html`<div class="search" onKeyDown=${onKeyDown}>
    <${SearchField} label="Words to find" query=${query} autofocus />
    <div class="hits">
      ${
        query.value
          ? html`<${Pages} key=${query.value} load=${findHits(query.value)} draw=${draw} />`
          : html`<p class="empty">Searches the titles and the text of every conversation${scope()}.</p>`
      }
    </div>
  </div>`;
}

function scope() {
  if (activeProject.value) return ` in ${activeProject.value}`;
  return allProjects.value.length > 0 ? " outside your projects" : "";
}

/**
 * The server reads a bounded amount for each call, so a page of hits may take several.
 * @param {string} query
 */
const findHits = (query) => async (/** @type {string | undefined} */ cursor) => {
  void repeats.value;
  const targetKey = canRetarget.value ? undefined : targetMount.value;
  const project = activeProject.value ?? "";
  for (;;) {
    const page = await sessions.ask("search", { query, targetKey, project, cursor, limit: PAGE_HITS });
    if (page.isBehind) {
      // One timer, or each query that was typed would go on repeating the latest.
      clearTimeout(nextRepeat);
      nextRepeat = setTimeout(() => repeats.value++, AGAIN_MS);
    }
    if (page.hits.length > 0 || !page.next) return page;
    cursor = page.next;
  }
};

/** @param {{ hit: Hit, query: string }} props */
function HitRow({ hit: { session, turnId, snippet }, query }) {
  const address = href({ mount: session.targetKey, session: session.sessionId, turn: turnId });
  return html`<a class="row hit" href=${address} onClick=${closeDialog}>
    <strong>${marked(session.title, query)}</strong>
    <code>${session.targetKey}</code>
    <span class="hint">${marked(snippet, query)}</span>
  </a>`;
}

/** @param {string} text @param {string} query */
function marked(text, query) {
  const words = query.split(/\s+/).map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(${words.join("|")})`, "i"));
  return pieces.map((piece, index) => (index % 2 === 1 ? html`<mark>${piece}</mark>` : piece));
}
