// The main thread's CPU time (script, style, layout and paint) for each update of a streaming reply, near
// its start and at its end. Two pages draw the two stretches at the same time, so that whatever else the
// machine is doing weighs on both.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../tests/web/kit/until.js";
import { World } from "../../tests/web/kit/world.js";

const TOKENS = 20_000;
/** By this token the screen is full and the code is warm. */
const EARLY = 1000;
const STRETCH = 400;
/** About two tokens for each frame. */
const PACE_MS = 8;
/** How many tokens come at once before the stretch. */
const BURST = 250;
/** Measuring the same stretch twice can differ by a good part of this. */
const MAX_GROWTH = 1.2;

/** All of one length, so that late tokens are no larger than early ones. */
const word = (n) => `w${String(n).padStart(5, "0")}`;

const SECTION = [
  (n) => `\n\n## ${word(n)}\n\n`,
  ...Array(60).fill((n) => `${word(n)} `),
  ...Array(20).fill((n) => (n % 5 === 1 ? `\n- ${word(n)}` : ` **${word(n)}**`)),
  (n) => `\n\n\`\`\`js\n${word(n)}`,
  ...Array(17).fill((n) => (n % 4 === 0 ? `;\nlet ${word(n)}` : ` + ${word(n)}`)),
  (n) => ` + ${word(n)}\n\`\`\``,
];

/** Token `n` of each shape of reply holds `word(n)`. */
const SHAPES = {
  "mixed Markdown": (n) => SECTION[n % SECTION.length](n),
  "one paragraph": (n) => (n % 15 === 14 ? `*${word(n)}*. ` : `${word(n)} `),
  "one list": (n) => (n % 10 === 0 ? `\n- ${word(n)}` : ` ${word(n)}`),
  "one code block": (n) => (n === 0 ? "```js\n" : "") + (n % 8 === 0 ? `;\nlet ${word(n)}` : ` + ${word(n)}`),
  "one table": (n) => (n === 0 ? "|a|b|c|d|\n|-|-|-|-|\n" : "") + `| ${word(n)} ${n % 4 === 3 ? "|\n" : ""}`,
};

export async function* tokenCost(browser) {
  const worlds = [await World.create(browser), await World.create(browser)];
  try {
    for (const [shape, token] of Object.entries(SHAPES)) {
      const starts = [EARLY, TOKENS - STRETCH];
      const streams = await Promise.all(
        worlds.map((world, index) => streamUpTo(world, token, starts[index])),
      );
      const [early, late] = await Promise.all(streams.map((stream) => stream.measure()));
      await Promise.all(streams.map((stream) => stream.finish()));
      yield {
        what: `Drawing token 1,000, and token 20,000, of ${shape}`,
        result: `${early.toFixed(2)} ms, ${late.toFixed(2)} ms (${(late / early).toFixed(2)}×)`,
        target: `at most ${MAX_GROWTH}×`,
        isMet: late <= MAX_GROWTH * early,
      };
    }
  } finally {
    await Promise.all(worlds.map((world) => world.close()));
  }
}

/** Opens a tab, and draws a reply in it as far as token `start`. */
async function streamUpTo(world, token, start) {
  const tab = await world.open();
  const meter = await startMeter(tab);
  const held = world.provider.hold();
  await tab.enter("Go");
  const reply = await held;

  let sent = 0;
  async function sendUpTo(end, burst) {
    while (sent < end) {
      const tokens = Array.from({ length: Math.min(burst, end - sent) }, () => token(sent++));
      reply.say(tokens.join(""));
      await sleep(PACE_MS);
    }
  }
  const drawnWords = async () => (await tab.answers.textContent()).match(/w\d+/g) ?? [];
  const isDrawn = () => until(async () => (await drawnWords()).length >= sent, `token ${sent} to be drawn`);
  await sendUpTo(start, BURST);
  await isDrawn();

  return {
    async measure() {
      const before = await meter();
      await sendUpTo(start + STRETCH, 1);
      const after = await meter();
      return (after.cpuMs - before.cpuMs) / (after.draws - before.draws);
    },
    async finish() {
      const expected = Array.from({ length: sent }, (_, n) => word(n));
      await isDrawn();
      assert.deepEqual(await drawnWords(), expected);
      reply.finish();
      await tab.page.locator("[data-streaming]").waitFor({ state: "detached" });
      assert.deepEqual(await drawnWords(), expected);
      await tab.page.close();
    },
  };
}

/** Gives a function that reads the totals so far. */
async function startMeter({ page, log }) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const counter = await log.evaluateHandle((log) => {
    const counter = { draws: 0 };
    new MutationObserver(() => counter.draws++).observe(log, {
      subtree: true,
      childList: true,
      characterData: true,
    });
    return counter;
  });
  return async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const { draws } = await counter.jsonValue();
    return { draws, cpuMs: 1000 * metrics.find(({ name }) => name === "TaskDuration").value };
  };
}
