// Splits a streaming reply into blocks, and parses only the last one again as more text arrives.

import { Lexer } from "../vendor/marked.js";
import { findSeam } from "./seams.js";

/** @import { MarkedToken, Token, Tokens } from "marked" */
/**
 * One Markdown block. A long one is in several pieces while it streams; each is a token of the same type.
 * @typedef {MarkedToken[]} Block
 */

/** The most text that is parsed and laid out again for a token, give or take a line. */
const MAX_OPEN_CHARS = 1500;
/** A block's first characters can still turn out to continue the one before it, as `2` becomes `2. item`. */
const UNDECIDED_CHARS = 16;
const MAX_NESTING = 50;

/**
 * Text that is nested deep enough to overflow the stack is shown as written.
 * @param {string} source @returns {MarkedToken[]}
 */
function lex(source) {
  try {
    const tokens = /** @type {MarkedToken[]} */ (Lexer.lex(source));
    if (fitsWithin(MAX_NESTING, tokens)) return tokens;
  } catch {
    // The lexer's own stack overflowed.
  }
  return [{ type: "html", raw: source, text: source, block: true, pre: false }];
}

/** @param {number} levels @param {Token[]} tokens @returns {boolean} */
function fitsWithin(levels, tokens) {
  /** @param {Tokens.Generic} token */
  const fits = (token) => levels > 0 && fitsWithin(levels - 1, token.items ?? token.tokens ?? []);
  return tokens.every(fits);
}

/** @param {MarkedToken} token */
const isDrawn = (token) => token.type !== "space" && token.type !== "def";

/** A whole text at once. @param {string} text @returns {Block[]} */
export const parseBlocks = (text) =>
  lex(text)
    .filter(isDrawn)
    .map((token) => [token]);

export class BlockStream {
  /** Blocks that no later text can change. It only grows. @type {Block[]} */
  settled = [];
  /** The blocks after those. @type {Block[]} */
  open = [];
  /** The first open block's pieces before its last seam. @type {Block} */
  #head = [];
  #source = "";
  #seen = 0;

  /**
   * @param {string} text The reply so far. After a lost link it may be less than it was.
   * @param {string} [recent] Its end, which is cheaper to read.
   */
  advance(text, recent = "") {
    if (text.length < this.#seen) [this.settled, this.#head, this.#source, this.#seen] = [[], [], "", 0];
    const unseen = text.length - this.#seen;
    const holder = unseen <= recent.length ? recent : text;
    // The lexer drops carriage returns, which would put its offsets out of step with the source.
    this.#source += holder.slice(holder.length - unseen).replaceAll("\r", "");
    this.#seen = text.length;
    let tokens = this.#settleFinished(lex(this.#source));
    if (tokens.length === 1 && this.#source.length > MAX_OPEN_CHARS) tokens = this.#cutAtSeam(tokens[0]);
    this.open = tokens.map((token, index) => (index === 0 ? [...this.#head, token] : [token]));
  }

  /** @param {MarkedToken[]} tokens @returns {MarkedToken[]} Those that stay open. */
  #settleFinished(tokens) {
    const drawn = tokens.filter(isDrawn);
    const firstOpen = drawn.findLast((token, index) => index < drawn.length - 1 || isDecided(token));
    if (!firstOpen || firstOpen === drawn[0]) return drawn;
    const before = tokens.slice(0, tokens.indexOf(firstOpen));
    for (const token of before.filter(isDrawn)) this.settled.push([...this.#head.splice(0), token]);
    // The lexer may tidy a block's `raw`, so the lengths before it only say where to look.
    const roughly = before.reduce((length, token) => length + token.raw.length, 0);
    const firstLine = firstOpen.raw.split("\n", 1)[0];
    const lineStart = this.#source.lastIndexOf("\n", roughly - 1) + 1;
    this.#source = this.#source.slice(Math.max(this.#source.indexOf(firstLine, lineStart), lineStart));
    return drawn.slice(drawn.indexOf(firstOpen));
  }

  /** @param {MarkedToken} token @returns {MarkedToken[]} Those that stay open. */
  #cutAtSeam(token) {
    const seam = findSeam(token, this.#source);
    if (!seam) return [token];
    const rest = seam.reopen + this.#source.slice(seam.at);
    const [finished, open] = [this.#source.slice(0, seam.at), rest].map((part) => lex(part).filter(isDrawn));
    const isClean = [finished, open].every((half) => half.length === 1 && half[0].type === token.type);
    if (!isClean) return [token];
    this.#head.push(finished[0]);
    this.#source = rest;
    return open;
  }
}

/** @param {MarkedToken} token */
const isDecided = (token) => token.raw.length > UNDECIDED_CHARS;
