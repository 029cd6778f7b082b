// Measures the page in Chromium against real servers, and prints a Markdown table. Each measurement also
// checks what was drawn. Name some of them to run only those: `npm run bench:page -- tokens tree`.

import { cpus } from "node:os";
import { launchChromium } from "../../tests/web/kit/programs.js";
import { firstLoad } from "./first-load.js";
import { sessionOpen } from "./session-open.js";
import { tokenCost } from "./token-cost.js";
import { largeTree } from "./tree.js";

const MEASUREMENTS = { load: firstLoad, sessions: sessionOpen, tokens: tokenCost, tree: largeTree };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(MEASUREMENTS);
const unknown = names.find((name) => !(name in MEASUREMENTS));
if (unknown) throw new Error(`There is no measurement ${unknown}. Choose from ${Object.keys(MEASUREMENTS)}.`);

const browser = await launchChromium();
console.log(`Chromium ${browser.version()}, headless, on ${cpus().length} × ${cpus()[0].model}\n`);
console.log("| measurement | result | target | met |\n|---|---|---|---|");
try {
  for (const name of names) {
    for await (const { what, result, target, isMet } of MEASUREMENTS[name](browser)) {
      console.log(`| ${what} | ${result} | ${target} | ${isMet ? "yes" : "**no**"} |`);
      if (!isMet) process.exitCode = 1;
    }
  }
} finally {
  await browser.close();
}
