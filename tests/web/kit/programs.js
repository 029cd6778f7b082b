import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** A program named by its variable, such as `$NGINX`, or else found on the PATH. */
export function findProgram(name) {
  const variable = name.toUpperCase();
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, name));
  const found = process.env[variable] ?? onPath.find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not on the PATH. Install it, or set $${variable}.`);
  return found;
}

export const launchChromium = () =>
  chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu", "--disable-quic"] });
