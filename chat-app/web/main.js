import { effect, html, render } from "./vendor/preact.js";
import { chat } from "./conversation/current.js";
import { countUnread } from "./sessions/unread.js";
import { App } from "./shell/app.js";
import { runShortcut } from "./shell/shortcuts.js";
import { waitingCards } from "./tools/standing.js";

render(html`<${App} />`, document.body);

addEventListener("keydown", runShortcut);

effect(function nameTheTab() {
  const unread = countUnread(() => true);
  const asking = waitingCards.value.length > 0 && "Waiting for you";
  const names = [asking, chat.value.session.value?.title, chat.value.mount, "mountbus"].filter(Boolean);
  document.title = `${unread > 0 ? `(${unread}) ` : ""}${names.join(" · ")}`;
});
