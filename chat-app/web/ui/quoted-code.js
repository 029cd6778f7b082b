import { html } from "../vendor/preact.js";

/** The server's messages and descriptions put names in backticks. @param {string} text */
export const withCode = (text = "") =>
  text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 === 1 ? html`<code>${piece}</code>` : piece));
