import { World } from "../../tests/web/kit/world.js";
import { median, timeUntilPainted } from "./timing.js";

const MOUNTS = 100_000;
const ROUNDS = 5;
const MAX_MS = 500;
const ROW = "[role=treeitem] .label";

/** Each gives the milliseconds of one round. The last mounts are the worst case for a search. */
const STEPS = {
  async "opening a level of 1,000"(tab, round) {
    const group = tab.node(`g${90 + round}`);
    const ms = await timeUntilPainted(group, { selector: ROW, text: `n${(90 + round) * 1000}` });
    await group.click();
    return ms;
  },
  "searching, with the 100 ms pause for typing"(tab, round) {
    const typed = `n9999${round}`;
    return timeUntilPainted(tab.page.getByLabel("Find a mount"), {
      typed,
      selector: ROW,
      text: `fleet.g99.${typed}`,
    });
  },
  "completing `/retarget`"(tab, round) {
    const name = `n9999${round}`;
    return timeUntilPainted(tab.box, {
      typed: `/retarget ${name}`,
      selector: "[role=option] code",
      text: `fleet.g99.${name}`,
    });
  },
};

export async function* largeTree(browser) {
  const world = await World.create(browser, { host: "fixture", mounts: MOUNTS });
  try {
    const tab = await world.open();
    await tab.node("fleet").click();
    for (const [step, time] of Object.entries(STEPS)) {
      const times = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await time(tab, round));
      const ms = median(times);
      yield {
        what: `100,000 mounts: ${step}`,
        result: `${ms.toFixed(0)} ms`,
        target: `under ${MAX_MS} ms`,
        isMet: ms < MAX_MS,
      };
    }
  } finally {
    await world.close();
  }
}
