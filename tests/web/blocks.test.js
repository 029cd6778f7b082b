import assert from "node:assert/strict";
import { test } from "node:test";
import { BlockStream, parseBlocks } from "../../chat-app/web/markdown/blocks.js";

const repeat = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("");

/** Streams a text, and gives its blocks and the most source that was ever open at once. */
function stream(text, step) {
  const blocks = new BlockStream();
  let mostOpen = 0;
  for (let end = step; end < text.length + step; end += step) {
    blocks.advance(text.slice(0, end));
    mostOpen = Math.max(
      mostOpen,
      blocks.open.reduce((sum, pieces) => sum + pieces.at(-1).raw.length, 0),
    );
  }
  return { blocks: [...blocks.settled, ...blocks.open], mostOpen };
}

/** What a reader sees of some tokens, whatever the spacing. A table's header is drawn once. */
function words(tokens) {
  const textOf = (token) => {
    const inner = token.rows?.flat() ?? token.items ?? token.tokens;
    return inner ? inner.map(textOf).join("") : (token.text ?? "");
  };
  return tokens.map(textOf).join("").replace(/\s/g, "");
}

const outline = (blocks) => blocks.map((pieces) => [pieces[0].type, words(pieces)]);

const MIXED = `Title\n=====\n\nA paragraph with **bold** text\r\nover two lines.\n\n1. first\n\n2. second\n   - nested\n
\`\`\`js\nlet a;\n\n# no heading\n\`\`\`\nStraight after the code.\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> quote\nlazy line\n
---\n\n    indented code\n\n    and more\n\n<div>raw</div>\n\n* tab\tinside\n* last   \n\nThe end, at last.`;

for (const step of [1, 2, 7, 50]) {
  test(`a reply that arrives ${step} characters at a time has the blocks of the whole`, () => {
    assert.deepEqual(outline(stream(MIXED, step).blocks), outline(parseBlocks(MIXED)));
  });
}

const LONG_BLOCKS = {
  paragraph: repeat(300, (n) => `Sentence ${n} has **bold. Words** and \`code\`. `),
  "paragraph without sentences": repeat(1500, (n) => `word${n} `),
  "paragraph without spaces": repeat(1500, (n) => `订单${n}🙂`),
  list: repeat(400, (n) => `${n + 1}. item *number* ${n}\n`),
  "list of equal items": repeat(900, () => "- the same\n"),
  "loose list": repeat(400, (n) => `- item number ${n}\n\n`),
  "list inside one item": `- outer\n${repeat(400, (n) => `  - inner item ${n}\n`)}`,
  "code block": `\`\`\`py\n${repeat(400, (n) => `# comment ${n}\n\nx = ${n}\n`)}\`\`\``,
  "line of code": `\`\`\`json\n${repeat(1500, (n) => `"k${n}":1,`)}\n\`\`\``,
  table: `| a | b |\n|---|---|\n${repeat(500, (n) => `| row ${n} | x |\n`)}`,
  quotation: repeat(400, (n) => `> quoted line ${n}\n`),
};

for (const [name, block] of Object.entries(LONG_BLOCKS)) {
  test(`only the end of a very long ${name} stays open, and nothing is lost`, () => {
    const text = `Before.\n\n${block}\n\nAnd a paragraph that comes after.`;
    const { blocks, mostOpen } = stream(text, 23);
    assert.deepEqual(outline(blocks), outline(parseBlocks(text)));
    assert.ok(text.length > 7000 && mostOpen < 2000, `${mostOpen} of ${text.length} characters were open`);
  });
}

test("a reply that falls back to less than was seen, and goes on, has its text once", () => {
  const stream = new BlockStream();
  for (const text of ["one\n\ntwo, which is long enough", "one\n\nt", "one\n\ntwo, three"])
    stream.advance(text);
  assert.deepEqual(
    [...stream.settled, ...stream.open].flat().map((token) => token.text),
    ["one", "two, three"],
  );
});
