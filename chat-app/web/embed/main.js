// Waits to hear from `<mountbus-chat>`, because the page cannot connect before it knows its token. Only a site that
// the server admits can frame this document, so the parent is trusted.

import { embedding } from "./embedding.js";

/** @import { Wishes } from "./messages.js" */

addEventListener("message", async (/** @type {MessageEvent<Wishes>} */ { source, origin, data: wishes }) => {
  if (source !== parent || wishes?.type !== "wishes") return;
  if (embedding.isOn && embedding.token !== wishes.token) return location.reload();
  Object.assign(embedding, { isOn: true, token: wishes.token });
  (await import("./host.js")).obey(wishes, origin);
});

if (parent === window) location.replace(`./${location.search}`);
else parent.postMessage({ type: "listening" }, "*");
