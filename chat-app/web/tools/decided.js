/** @import { Decision } from "../protocol.js" */

/** How a decision reads afterwards. @type {Record<Decision, string>} */
export const DECIDED = {
  once: "Allowed once",
  chat: "Allowed in this chat",
  always: "Always allowed",
  deny: "Denied",
};
