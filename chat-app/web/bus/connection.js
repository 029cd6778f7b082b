import { Bus, dial } from "../vendor/mountbus.js";
import { signal } from "../vendor/preact.js";
import { embedding } from "../embed/embedding.js";
import { parseExactly } from "./exact-json.js";

/** @import { LinkStatus } from "../vendor/mountbus.js" */

export const connection = signal(/** @type {LinkStatus} */ ("connecting"));

export const bus = new Bus(dial({ token: embedding.token }), {
  wait: true,
  parse: parseExactly,
  onStatus(status) {
    connection.value = status;
    // The server's own page then says how to sign in again.
    if (status === "signed-out" && !embedding.isOn) location.reload();
  },
});
export const { link } = bus;

export const whenOnline = () => link.whenOnline();

/** Not if it is the host that has signed the visitor in. @returns {Promise<boolean>} */
export const canSignOut = async () => (await (await fetch("browser")).json()).canSignOut;

export async function signOut() {
  const response = await fetch("signout", { method: "POST" });
  if (!response.ok) throw new Error(`Signing out failed with status ${response.status}.`);
  location.reload();
}
