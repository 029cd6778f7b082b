import { signal } from "../vendor/preact.js";
import { Link } from "./link.js";

/** @import { LinkStatus } from "./link.js" */

export const connection = signal(/** @type {LinkStatus} */ ("connecting"));

export const link = new Link(document.baseURI, (status) => {
  connection.value = status;
  // The server's own page then says how to sign in again.
  if (status === "signed-out") location.reload();
});

/** Resolves once the link is online. @returns {Promise<void>} */
export function whenOnline() {
  return new Promise((resolve) => {
    const stop = connection.subscribe((status) => {
      if (status !== "online") return;
      queueMicrotask(() => stop());
      resolve();
    });
  });
}

export async function signOut() {
  const response = await fetch("signout", { method: "POST" });
  if (!response.ok) throw new Error(`Signing out failed with status ${response.status}.`);
  location.reload();
}
