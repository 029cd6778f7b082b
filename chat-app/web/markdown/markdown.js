import { html, useMemo } from "../vendor/preact.js";

import { BlockStream, parseBlocks } from "./blocks.js";
import { BlockView } from "./elements.js";
import { Runs } from "./runs.js";

/** @import { Block } from "./blocks.js" */

const RUN_SIZES = [512, 128, 32, 8];

/** @param {Block} pieces @param {number} index */
const drawBlock = (pieces, index) => html`<${BlockView} pieces=${pieces} isFirst=${index === 0} />`;

/** @param {{ text: string, recent?: string, isStreaming: boolean }} props */
export function Markdown({ text, recent, isStreaming }) {
  const stream = useMemo(() => new BlockStream(), []);
  const blocks = useMemo(() => {
    if (!isStreaming) return parseBlocks(text);
    stream.advance(text, recent);
    return stream.settled.concat(stream.open);
  }, [text, isStreaming]);

  return html`<div class="markdown" data-streaming=${isStreaming || undefined}>
    <${Runs} items=${blocks} draw=${drawBlock} sizes=${RUN_SIZES} />
  </div>`;
}
