// Turns Markdown tokens into elements. No text is ever parsed as HTML, so raw HTML is shown as it was written.

import { h, html } from "../vendor/preact.js";
import { Icon } from "../ui/icon.js";
import { memo } from "../ui/memo.js";
import { CodeBlock } from "./code.js";
import { drawPieces } from "./runs.js";

/** @import { MarkedToken, Token, Tokens } from "marked" */
/** @import { ComponentChild } from "preact" */
/** @import { Block } from "./blocks.js" */

const SAFE_LINK = /^(?:https?:\/\/|mailto:)/i;
const INLINE_IMAGE = /^data:image\/(?:png|jpeg|gif|webp);base64,/i;

export const BlockView = memo(
  /** @param {{ pieces: Block, isFirst?: boolean }} props @returns {ComponentChild} */
  function BlockView({ pieces, isFirst }) {
    const place = { "data-first": isFirst || undefined };
    if (pieces[0].type === "code") return html`<${CodeBlock} pieces=${pieces} ...${place} />`;
    const scrolling = pieces[0].type === "table" && { class: "block table-scroller", tabindex: 0 };
    return html`<div class="block" ...${place} ...${scrolling}>${drawPieces(pieces, drawPiece)}</div>`;
  },
);

/** @param {MarkedToken} token @param {number} index */
const drawPiece = (token, index) =>
  html`<div class=${index > 0 ? "continued" : "piece"}>${drawToken(token)}</div>`;

/** @param {Token[]} [tokens] @returns {ComponentChild[]} */
function drawAll(tokens = []) {
  return /** @type {MarkedToken[]} */ (tokens).map((token) =>
    token.type === "code" || token.type === "table"
      ? html`<${BlockView} pieces=${[token]} />`
      : drawToken(token),
  );
}

/** @param {MarkedToken} token @returns {ComponentChild} */
function drawToken(token) {
  switch (token.type) {
    case "text":
      return token.tokens ? drawAll(token.tokens) : decodeEntities(token.raw);
    case "escape":
      return token.text;
    case "paragraph":
      return h("p", null, drawAll(token.tokens));
    case "heading":
      // The page has the only h1.
      return h(`h${Math.min(token.depth + 1, 6)}`, null, drawAll(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, drawAll(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return h("code", null, token.text);
    case "list":
      return drawList(token);
    case "checkbox":
      return html`<input type="checkbox" disabled checked=${token.checked} aria-label="Done" />`;
    case "table":
      return drawTable(token);
    case "link":
      return drawLink(token.href, drawAll(token.tokens));
    case "image":
      return drawImage(token);
    case "html":
      if (/^<br ?\/?>$/i.test(token.raw)) return h("br", null);
      return token.block ? h("p", null, token.raw.trimEnd()) : token.raw;
    default:
      return null;
  }
}

/** @param {Tokens.List} list */
function drawList({ ordered, start, items }) {
  const rows = items.map(
    (item) => html`<li class=${item.task ? "task" : undefined}>${drawAll(item.tokens)}</li>`,
  );
  return ordered
    ? html`<ol start=${start}>
        ${rows}
      </ol>`
    : html`<ul>
        ${rows}
      </ul>`;
}

/** @param {Tokens.Table} table */
function drawTable({ header, rows }) {
  /** @param {Tokens.TableCell[]} cells */
  const drawRow = (cells) =>
    html`<tr>
      ${cells.map((cell) => h(cell.header ? "th" : "td", { "data-align": cell.align }, drawAll(cell.tokens)))}
    </tr>`;
  return html`<table>
    <thead>
      ${drawRow(header)}
    </thead>
    <tbody>
      ${rows.map(drawRow)}
    </tbody>
  </table>`;
}

/** @param {string} address @param {ComponentChild} label */
function drawLink(address, label) {
  if (!SAFE_LINK.test(address)) return label;
  const href = decodeEntities(address);
  return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>`;
}

/**
 * Loading a remote image would tell its host whatever the model put in the address.
 * @param {Tokens.Image} image
 */
function drawImage({ href, text }) {
  if (INLINE_IMAGE.test(href)) return html`<img src=${href} alt=${text} />`;
  return drawLink(href, html`<span class="chip"><${Icon} name="image" />${text || "Image"}</span>`);
}

/** Only a bare entity, which can hold no markup, reaches the parser. @param {string} text */
function decodeEntities(text) {
  return text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(`<body>${entity}`, "text/html").body.textContent ?? entity,
  );
}
