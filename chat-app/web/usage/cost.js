// Cost in words. The command line uses the same ones.

/** @import { Spent, Usage } from "../protocol.js" */

/** Only nothing at all reads as zero. @param {number} amount */
export function dollars(amount) {
  if (amount >= 1 || Number(amount.toFixed(2)) === amount) return `$${amount.toFixed(2)}`;
  return amount < 0.0001 ? "<$0.0001" : `$${amount.toFixed(4)}`;
}

/** @param {Pick<Spent, "cost" | "unpricedCalls" | "estimatedCalls">} spent */
export function describeCost({ cost, unpricedCalls, estimatedCalls }) {
  if (!cost) return unpricedCalls > 0 ? "unknown" : "free";
  return `${estimatedCalls > 0 ? "~" : ""}${dollars(cost)}${unpricedCalls > 0 ? " + unknown" : ""}`;
}

/** @param {Usage} usage One reply's. */
export function describeReplyCost({ cost, estimated }) {
  if (cost === undefined) return "cost unknown";
  return describeCost({ cost, unpricedCalls: 0, estimatedCalls: estimated ? 1 : 0 });
}
