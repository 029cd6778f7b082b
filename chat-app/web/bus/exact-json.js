// JavaScript rounds whole numbers past 2^53, and so would show another id than the one that was sent.

const LONG_NUMBER = /\d{16}/;
const WHOLE = /^-?\d+$/;

/** @param {string} _key @param {unknown} value @param {{ source: string }} [context] */
const keepDigits = (_key, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(value) && context && WHOLE.test(context.source)
    ? JSON.rawJSON(context.source)
    : value;

/** Such a number becomes raw JSON, which `JSON.stringify` writes back as it came. @param {string} text */
export const parseExactly = (text) => JSON.parse(text, LONG_NUMBER.test(text) ? keepDigits : undefined);

/** Whether a parsed value is a list or an object. @param {unknown} value @returns {value is object} */
export const isContainer = (value) => typeof value === "object" && value !== null && !JSON.isRawJSON(value);
