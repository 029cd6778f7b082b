import assert from "node:assert/strict";
import { World } from "../../tests/web/kit/world.js";
import { median, timeUntilPainted } from "./timing.js";

const ROUNDS = 11;
const BODY = "A reply of **ordinary** length, with `code` in it. ".repeat(8) + "\n\n- one\n- two\n\n";

/** A session of one real turn, repeated and imported. Prompting a thousand times would take a minute. */
async function converse({ server, provider }, title, turns) {
  provider.answer(BODY);
  const sessionId = await server.prompt(title);
  const exported = JSON.parse((await server.sessions("export", { sessionId, format: "json" })).content);
  await server.sessions("delete", { sessionId });

  const [asked, answered] = exported.messages;
  const messages = Array.from({ length: turns }, (_, index) => [
    { ...asked, text: `Question ${index + 1}` },
    { ...answered, text: `${BODY}End of ${title} ${index + 1}` },
  ]).flat();
  const imported = await server.sessions("import", { document: JSON.stringify({ ...exported, messages }) });
  assert.equal(imported.turns, turns);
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
