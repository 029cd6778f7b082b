import { World } from "../../tests/web/kit/world.js";
import { median, timeUntilPainted } from "./timing.js";

const ROUNDS = 11;
const BODY = "A reply of **ordinary** length, with `code` in it. ".repeat(8) + "\n\n- one\n- two\n\n";

async function converse({ server, provider }, title, turns) {
  let sessionId;
  for (let turn = 1; turn <= turns; turn++) {
    provider.answer(`${BODY}End of ${title} ${turn}`);
    sessionId = await server.prompt(turn === 1 ? title : `Question ${turn}`, { sessionId });
    // Each request repeats the whole history.
    provider.requests.length = 0;
  }
  return { title, lastLine: `End of ${title} ${turns}`, times: [] };
}

/** From the click in the sidebar to the paint of the last reply. */
export async function* sessionOpen(browser) {
  const world = await World.create(browser);
  try {
    const sessions = [await converse(world, "Short", 10), await converse(world, "Long", 1000)];
    const tab = await world.open();
    for (let round = 0; round < ROUNDS; round++) {
      for (const { title, lastLine, times } of sessions) {
        const link = tab.conversations.getByRole("link", { name: title });
        times.push(await timeUntilPainted(link, { selector: ".markdown p", text: lastLine }));
        await tab.enter("/clear");
        await tab.reads(tab.prompts, []);
      }
    }
    const [short, long] = sessions.map(({ times }) => median(times));
    yield {
      what: "Opening a session of 20, and of 2,000 messages",
      result: `${short.toFixed(0)} ms, ${long.toFixed(0)} ms (${(long / short).toFixed(2)}×)`,
      target: "at most 2×",
      isMet: long <= 2 * short,
    };
  } finally {
    await world.close();
  }
}
