import { html } from "../vendor/preact.js";
import { mounts } from "../bus/actors.js";
import { pollOften, useLive } from "../bus/live.js";
import { loadStyles } from "../ui/lazy.js";
import { formatDuration } from "./duration.js";

await loadStyles("log");

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** The mount's latest answered calls. @param {{ mount: string }} props */
export function Frames({ mount }) {
  const { value } = useLive(() => {
    pollOften();
    return mounts.ask("frames", { mount });
  }, [mount]);

  if (!value) return null;
  if (value.frames.length === 0) return html`<p class="empty">Nothing has called it yet.</p>`;
  return html`<table class="log-table">
    <thead>
      <tr>
        <th>Time</th>
        <th>Op</th>
        <th>User</th>
        <th>Took</th>
      </tr>
    </thead>
    <tbody>
      ${value.frames.map(
        ({ at, op, user, micros, error }) =>
          html`<tr>
            <td>${CLOCK.format(at)}</td>
            <td><code>${op}</code>${error && html`<span class="problem">${error}</span>`}</td>
            <td>${user}</td>
            <td>${formatDuration(micros)}</td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}
