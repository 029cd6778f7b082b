// Compiled, and never run: what the package's types must infer, and what they must refuse.

import { connect, type protocol } from "mountbus";
import { z } from "zod";

declare module "mountbus" {
  interface Ops {
    "shop.orders": { refund: { input: { id: number }; output: { cents: number } } };
  }
}

const bus = await connect();

(await bus.call("system.session_state", "list", { limit: 5 })).sessions satisfies protocol.Session[];
(await bus.call("any.mount", "$ping")).status satisfies protocol.Status;
(await bus.call("shop.orders", "refund", { id: 7 })).cents satisfies number;
// @ts-expect-error: a limit is a number.
await bus.call("system.session_state", "list", { limit: "5" });
// @ts-expect-error: the reply of an op that is not in `Ops` is unknown.
(await bus.call("any.mount", "any")).field satisfies string;

for await (const change of await bus.subscribe("system.config")) change.keys satisfies string[];
for await (const activity of await bus.prompt("Hello")) {
  if (activity.kind === "approval") await bus.answer(activity, "once");
}

await bus.mount("counter", {
  ops: {
    total: { effect: "read", run: (_, call) => call.caller.user satisfies string },
    add: { effect: "write", input: z.object({ n: z.number() }), run: ({ n }) => n satisfies number },
    // @ts-expect-error: `n` is a number.
    shout: { effect: "write", input: z.object({ n: z.number() }), run: ({ n }) => n.toUpperCase() },
  },
});
