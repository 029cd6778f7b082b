// The TypeScript client's side of `benches/run clients`.

import { connect } from "mountbus";
import { z } from "zod";

const [work, ...given] = process.argv.slice(2);

async function report(buses, run) {
  const began = performance.now();
  const texts = await Promise.all(buses.map(run));
  console.log(JSON.stringify({ ms: performance.now() - began, text: texts.join("") }));
  buses.forEach((bus) => bus.close());
}

if (work === "asks") {
  const [clients, each] = given.map(Number);
  await report(await Promise.all(Array.from({ length: clients }, () => connect())), async (bus) => {
    let replies = "";
    for (let n = 0; n < each; n++)
      replies += await bus.call("system.config", "get", { key: "default_model" });
    return replies;
  });
} else if (work === "turn") {
  await report([await connect()], async (bus) => {
    let text = "";
    for await (const activity of await bus.prompt(given[0]))
      if (activity.kind === "token") text += activity.text;
    return text;
  });
} else {
  const echo = { effect: "read", input: z.object({ text: z.string() }), run: ({ text }) => text };
  await (await connect()).mount(given[0], { ops: { echo } });
}
