// Mounts a thermostat on the server that is running. Then try:
//   mountbus send --mount office.thermostat "How warm is it meant to be?"

import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "mountbus";
import { z } from "zod";

let [degrees, target] = [18, 20];

const bus = await connect();
await bus.mount("office.thermostat", {
  description: "The office's thermostat, in degrees Celsius.",
  snapshot: () => ({ degrees, target }),
  ops: {
    set: {
      effect: "write",
      description: "Sets the target temperature.",
      input: z.object({ to: z.number().min(5).max(30) }),
      run({ to }, call) {
        target = to;
        call.publish({ target, by: call.caller.user });
        return { target };
      },
    },
    watch: {
      effect: "read",
      description: "The temperature, once a second, until it has reached the target.",
      async *stream() {
        for (; degrees !== target; await sleep(1000)) yield degrees;
      },
    },
  },
});

setInterval(() => (degrees += Math.max(-0.1, Math.min(0.1, target - degrees))), 1000);
