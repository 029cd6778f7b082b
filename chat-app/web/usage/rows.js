// Sums of a report's rows.

/** @import { Spent, UsageRow } from "../protocol.js" */

/** @param {Spent[]} rows @returns {Spent} */
export function sum(rows) {
  /** @param {keyof Spent} field */
  const total = (field) => rows.reduce((before, row) => before + (row[field] ?? 0), 0);
  return {
    calls: total("calls"),
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    cachedTokens: total("cachedTokens"),
    cost: Number(total("cost").toFixed(9)),
    unpricedCalls: total("unpricedCalls"),
    estimatedCalls: total("estimatedCalls"),
  };
}

/** @param {UsageRow[]} rows @param {(row: UsageRow) => string} keyOf @returns {[string, Spent][]} */
export function grouped(rows, keyOf) {
  const keys = [...new Set(rows.map(keyOf))].sort();
  return keys.map((key) => [key, sum(rows.filter((row) => keyOf(row) === key))]);
}

/** @param {UsageRow} row */
export const agentOf = (row) => row.agent ?? "No agent";

/** @param {Spent} spent */
export const tokensOf = (spent) => spent.inputTokens + spent.outputTokens;

/** The day is the server's, so the browser's time zone must not move it. @param {string} day */
export const dayName = (day) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
