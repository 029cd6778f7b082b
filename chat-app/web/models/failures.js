// The failures that a person can mend, each with its own words and its own next step.

import { askAgain } from "../conversation/forks.js";
import { openPicker } from "./open.js";

/** @import { Turn } from "../conversation/fold.js" */

/** @param {Turn} turn */
const pickThenRetry = (turn) => openPicker(undefined, { onReady: () => askAgain(turn) });

export const ANOTHER_MODEL = { verb: "Use another model", mend: pickThenRetry };

/** @type {Record<string, { title: string, verb: string, mend: (turn: Turn) => unknown } | undefined>} */
export const MENDABLE = {
  no_model: { title: "No model is connected", verb: "Choose a model", mend: pickThenRetry },
  out_of_credit: { title: "Out of credit", ...ANOTHER_MODEL },
  key_refused: {
    title: "Sign-in refused",
    verb: "Enter a key",
    mend: (turn) =>
      openPicker("Enter a key", {
        keyFor: turn.reply.model,
        keepDefault: true,
        onReady: () => askAgain(turn),
      }),
  },
  cap_reached: {
    title: "Spend cap reached",
    verb: "Change the caps",
    mend: async (turn) => (await import("../usage/caps.js")).askForCaps(() => askAgain(turn)),
  },
  price_unknown: {
    title: "The spend cap needs a price",
    verb: "Set its price",
    mend: async (turn) =>
      (await import("../usage/table.js")).askForPrice(turn.reply.model ?? "", () => askAgain(turn)),
  },
};
