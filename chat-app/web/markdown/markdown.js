import { html, useMemo } from "../vendor/preact.js";
import { memo } from "../ui/memo.js";
import { BlockStream, parseBlocks } from "./blocks.js";
import { BlockView } from "./elements.js";

/** @import { Block } from "./blocks.js" */

/** Blocks are grouped so that a token's update skips a long reply a group at a time, in Preact and in layout. */
const GROUP_BLOCKS = 32;

/** @param {{ text: string, isStreaming: boolean }} props */
export function Markdown({ text, isStreaming }) {
  const stream = useMemo(() => new BlockStream(), []);
  const blocks = useMemo(() => {
    if (!isStreaming) return parseBlocks(text);
    stream.advance(text);
    return stream.settled.concat(stream.open);
  }, [text, isStreaming]);

  const groups = Array.from({ length: Math.ceil(blocks.length / GROUP_BLOCKS) }, (_, index) =>
    blocks.slice(index * GROUP_BLOCKS, (index + 1) * GROUP_BLOCKS),
  );
  return html`<div class="markdown" data-streaming=${isStreaming || undefined}>
    ${groups.map((blocks) => html`<${Group} blocks=${blocks} />`)}
  </div>`;
}

const Group = memo(
  /** @param {{ blocks: Block[] }} props */
  ({ blocks }) =>
    html`<div class="block-group">${blocks.map((pieces) => html`<${BlockView} pieces=${pieces} />`)}</div>`,
  // A settled block keeps its identity, and so does everything before it.
  ({ blocks }) => [blocks.at(-1)],
);
