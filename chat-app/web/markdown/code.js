import { html, signal } from "../vendor/preact.js";
import { CopyButton } from "../ui/buttons.js";
import { memo } from "../ui/memo.js";
import { drawPieces } from "./runs.js";

/** @import { Tokens } from "marked" */

/** The grammars are the page's largest part, so they load with the first code that names a language. */
const highlighter = signal(/** @type {typeof import("./highlight.js") | undefined} */ (undefined));
/** @type {Promise<unknown> | undefined} */
let loading;

/** @param {{ pieces: Tokens.Code[] }} props */
export function CodeBlock({ pieces, ...attributes }) {
  const language = pieces[0].lang?.split(/[\s,]/, 1)[0].toLowerCase() ?? "";
  // If it cannot be loaded, code is drawn plain.
  if (language)
    loading ??= import("./highlight.js").then(
      (loaded) => (highlighter.value = loaded),
      () => {},
    );

  /** @param {Tokens.Code} piece */
  const drawPiece = ({ text }) => html`<${Code} text=${text} language=${language} />`;
  return html`<div class="block code-block" ...${attributes}>
    <div class="code-bar">
      <span>${language || "text"}</span>
      <${CopyButton} label="Copy code" text=${() => pieces.map((piece) => piece.text).join("\n")} />
    </div>
    <pre tabindex="0">${drawPieces(pieces, drawPiece)}</pre>
  </div>`;
}

const Code = memo(
  /** @param {{ text: string, language: string }} props */
  function Code({ text, language }) {
    const markup = highlighter.value?.highlight(text, language);
    return markup ? html`<code dangerouslySetInnerHTML=${{ __html: markup }} />` : html`<code>${text}</code>`;
  },
);
