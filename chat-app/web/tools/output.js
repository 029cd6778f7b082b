// A tool's whole output, which may be megabytes. The browser lays out only the slices that are in view.

import { html, useMemo, useRef } from "../vendor/preact.js";
import { parseExactly } from "../bus/exact-json.js";
import { Button, CopyButton, IconButton } from "../ui/buttons.js";
import { download } from "../ui/files.js";
import { Icon } from "../ui/icon.js";
import { Json } from "../ui/json.js";

/** @import { ToolResult } from "../protocol.js" */

const SLICE_CHARS = 16_000;

/** @param {{ result: ToolResult }} props */
export function Output({ result: { output = "", shownBytes } }) {
  const body = useMemo(() => drawOutput(output, shownBytes), [output]);
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const showCut = () => scroller.current?.querySelector(".cut")?.scrollIntoView({ block: "nearest" });
  const save = () => download(new File([output], "output.txt", { type: "text/plain" }));

  return html`
    <div class="output-bar">
      <p class="caption">Output</p>
      ${shownBytes !== undefined && html`<${Button} class="link" onClick=${showCut}>The model saw the first ${shownBytes.toLocaleString()} bytes<//>`}
      <${CopyButton} label="Copy the output" text=${() => output} />
      <${IconButton} icon="download" label="Download the output" onClick=${save} />
    </div>
    <div ref=${scroller} class="output" tabindex="0" role="group" aria-label="Output">${body}</div>
  `;
}

/** @param {string} output @param {number} [shownBytes] */
function drawOutput(output, shownBytes) {
  if (shownBytes === undefined) return drawJson(output) ?? drawSlices(output);
  const { read } = new TextEncoder().encodeInto(output, new Uint8Array(shownBytes));
  return html`
    ${drawSlices(output.slice(0, read))}
    <p class="cut"><${Icon} name="scissors" />The model's view ends here</p>
    ${drawSlices(output.slice(read))}
  `;
}

/** @param {string} output */
function drawJson(output) {
  try {
    return /^[[{]/.test(output) ? html`<${Json} value=${parseExactly(output)} />` : undefined;
  } catch {
    return undefined;
  }
}

/** Each slice ends with a line if it can, and never in the middle of a character. @param {string} text */
function drawSlices(text) {
  const slices = [];
  for (let start = 0; start < text.length;) {
    let slice = text.slice(start, start + SLICE_CHARS);
    if (start + SLICE_CHARS < text.length) {
      slice = slice.slice(0, slice.lastIndexOf("\n") + 1) || slice.replace(/[\ud800-\udbff]$/, "");
    }
    slices.push(html`<pre>${slice}</pre>`);
    start += slice.length;
  }
  return slices;
}
