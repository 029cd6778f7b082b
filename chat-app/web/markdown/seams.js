// Where a very long block can be cut while it streams, so that its start need never be touched again. The
// finished reply is parsed whole, so a seam leaves no trace.

/** @import { MarkedToken, Tokens } from "marked" */
/**
 * The text from `at` on, with `reopen` before it, is a block of the same type.
 * @typedef {{ at: number, reopen: string }} Seam
 */

/** A cut nearer the start than this gains too little. */
const MIN_PIECE_CHARS = 500;
/** Text this near the end may yet turn out to be inside emphasis or a link. */
const UNCLOSED_SPAN_CHARS = 200;
const FENCE = /^[\s>]*(?:```|~~~)/gm;
const ITEM_MARKER = /^\s*(?:[-*+]|\d+[.)]) +/;

/** @param {MarkedToken} token @param {string} source Holds that token alone. @returns {Seam | undefined} */
export function findSeam(token, source) {
  switch (token.type) {
    case "paragraph":
      return seam(proseBreak(source, token), "");
    case "code":
      return codeSeam(token, source);
    case "table":
      return seam(lastLine(source), firstLines(source, 2));
    case "list":
      return listSeam(token, source);
    case "blockquote":
      return hasOpenFence(source) ? undefined : (seam(lastLine(source), "") ?? seam(wordBreak(source), "> "));
    default:
      return undefined;
  }
}

/** @param {number} at @param {string} reopen */
const seam = (at, reopen) => (at >= MIN_PIECE_CHARS + reopen.length ? { at, reopen } : undefined);

/** @param {Tokens.Code} token @param {string} source */
function codeSeam(token, source) {
  const fence = token.codeBlockStyle === "indented" ? "" : firstLines(source, 1);
  // The last line may become the closing fence, so the one before it stays open too.
  const wholeLine = lastLine(source.slice(0, lastLine(source)));
  return seam(wholeLine, fence) ?? seam(wordBreak(source), fence || "    ");
}

/** @param {Tokens.List} token @param {string} source */
function listSeam({ items }, source) {
  const last = items[items.length - 1];
  const betweenItems = seam(source.lastIndexOf(`\n${last.raw.trimEnd().split("\n", 1)[0]}`) + 1, "");
  if (items.length > 1) return betweenItems;
  if (hasOpenFence(source)) return undefined;
  const marker = ITEM_MARKER.exec(last.raw)?.[0] ?? "- ";
  return seam(lastLine(source), `${marker}\n`) ?? seam(wordBreak(source), marker);
}

/**
 * A sentence's end if there is one, else a word's; never inside emphasis, a link or inline code.
 * @param {string} source @param {Tokens.Paragraph} paragraph
 */
function proseBreak(source, { tokens }) {
  const indent = source.length - source.replace(/^\n+/, "").length;
  const masked = tokens.map(({ type, raw }) => (type === "text" ? raw : "x".repeat(raw.length))).join("");
  const plain = masked.slice(0, -UNCLOSED_SPAN_CHARS);
  const sentenceEnd = lastMatchEnd(plain, /[.!?] (?=\p{L})|[。！？](?=.)/gu);
  return indent + (sentenceEnd >= MIN_PIECE_CHARS ? sentenceEnd : wordBreak(plain));
}

/** Before the last word or, in text without spaces, the last character. @param {string} source */
function wordBreak(source) {
  const at = lastMatchEnd(source, / (?=[\p{L}\p{N}])/gu);
  return at >= MIN_PIECE_CHARS ? at : lastMatchEnd(source, /.(?=[\p{L}\p{N}])/gu);
}

/** @param {string} text @param {RegExp} pattern */
function lastMatchEnd(text, pattern) {
  const match = [...text.matchAll(pattern)].at(-1);
  return match ? match.index + match[0].length : -1;
}

/** Where the last line with any text starts. @param {string} source */
const lastLine = (source) => source.trimEnd().lastIndexOf("\n") + 1;

/** @param {string} source @param {number} count */
const firstLines = (source, count) => `${source.replace(/^\n+/, "").split("\n", count).join("\n")}\n`;

/** @param {string} source */
const hasOpenFence = (source) => (source.match(FENCE)?.length ?? 0) % 2 === 1;
