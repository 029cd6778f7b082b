import { html, useSignal } from "../vendor/preact.js";
import { isFirstRunDue } from "../agents/greeting.js";
import { projects } from "../bus/actors.js";
import { attach } from "../composer/attach.js";
import { Composer } from "../composer/composer.js";
import { chat, draft, isDraftHeld, lacksModel, startNewChat, threadRuns } from "../conversation/current.js";
import { Picker } from "../models/open.js";
import { ProjectChip } from "../projects/switcher.js";
import { WayBack } from "../runs/links.js";
import { setClosed } from "../sessions/actions.js";
import { projectNamed } from "../state/projects.js";
import { isOwner } from "../state/rights.js";
import { href } from "../state/route.js";
import { about, absence } from "../state/target.js";
import { Transcript } from "../transcript/transcript.js";
import { Button } from "../ui/buttons.js";
import { Callout } from "../ui/callout.js";
import { Icon } from "../ui/icon.js";
import { lazy } from "../ui/lazy.js";
import { Header } from "./header.js";

/** @import { BusError } from "../bus/link.js" */

const FirstRun = lazy(() => import("../agents/identity.js"), "FirstRun");

export function ChatPage({ header = Header }) {
  const { isDragging, ...dropHandlers } = useFileDrop();
  return html`<div class="chat-page" ...${dropHandlers}>
    <${header} />
    <${Conversation} />
    <div class="column dock"><${WayBack} /><${Obstacle} /><${ProjectChip} /><${Composer} /></div>

    ${isDragging && html`<div class="drop-zone"><${Icon} name="paperclip" />Drop files to attach them</div>`}
  </div>`;
}

function Conversation() {
  const { problem, isBlank, mount } = chat.value;
  if (problem.value) return html`<${MissingSession} error=${problem.value} />`;
  if (isBlank.value && absence.value && !about.value) {
    return html`<${MissingMount} mount=${mount} error=${absence.value} />`;
  }
  if (isBlank.value && lacksModel.value) return html`<${NoModel} />`;
  if (isFirstRunDue.value) return html`<${FirstRun} />`;
  return html`<${Transcript} key=${chat.value} chat=${chat.value} />`;
}

function NoModel() {
  if (!isOwner.value) {
    return html`<div class="notice-page">
      <h2>No model is ready</h2>
      <p>Whoever runs this server can connect one.</p>
    </div>`;
  }
  return html`<div class="scroller">
    <div class="notice-page first-run">
      <h2>Choose a model</h2>
      <p>You can write your message meanwhile.</p>
      <${Picker} />
    </div>
  </div>`;
}

/** @param {{ mount: string, error: BusError }} props */
function MissingMount({ mount, error: { code, message, nearest } }) {
  const isMalformed = code === "bad_mount";
  const name = html`<code>${mount}</code>`;
  return html`<div class="notice-page">
    <${Icon} name="unplug" />
    <h2>${isMalformed ? html`${name} is not a valid mount` : html`Nothing is mounted at ${name}`}</h2>
    ${isMalformed && html`<p>${message}</p>`}
    <div class="choices">
      ${nearest.length > 0 && html`<p>Did you mean one of these?</p>`}
      ${nearest.map((each) => html`<a class="button" href=${href({ mount: each })}>${each}</a>`)}
    </div>
  </div>`;
}

/** @param {{ error: BusError }} props */
function MissingSession({ error }) {
  return html`<div class="notice-page">
    <${Icon} name="circle-exclamation-point" />
    <h2>This conversation cannot be opened</h2>
    <p>${error.message}</p>
    <div class="choices"><${Button} onClick=${startNewChat}>Start a new one<//></div>
  </div>`;
}

/** Why nothing can be sent, if that is so. */
function Obstacle() {
  const session = chat.value.session.value;
  if (absence.value && (session || about.value)) {
    return html`<${Callout} tone="warning" icon="unplug" title="${chat.value.mount} is gone">
      It is no longer mounted. Its conversations stay readable, and go on if it comes back.
    <//>`;
  }
  if (isDraftHeld.value) {
    const letGo = html`<${Button} onClick=${() => (isDraftHeld.value = false)}>Don't send<//>`;
    return html`<${Callout}
      icon="info"
      title="Your message is sent once a model is ready"
      action=${letGo}
    />`;
  }
  const project = projectNamed(chat.value.project.value);
  if (project?.archived) {
    const restore = () => projects.ask("archive", { name: project.name, archived: false });
    const action = html`<${Button} onClick=${restore}>Restore<//>`;
    return html`<${Callout}
      icon="archive"
      title="The project ${project.name} is archived"
      action=${action}
    />`;
  }
  const busy = threadRuns.busy.value;
  if (busy && !threadRuns.gate.value && !session?.closed) {
    return html`<${Callout} icon="info" title="Sending is off while ${busy.task} runs">
      Its card can pause or stop it.
    <//>`;
  }
  if (!session?.closed) return null;
  const reopen = html`<${Button} onClick=${() => setClosed(session, false)}>Reopen<//>`;
  return html`<${Callout} icon="archive" title="This conversation is closed" action=${reopen} />`;
}

function useFileDrop() {
  // Entering a child fires before leaving its parent, so the two are counted.
  const depth = useSignal(0);
  /** @param {(event: DragEvent) => unknown} handle */
  const forFiles = (handle) => (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    handle(event);
  };
  return {
    isDragging: depth.value > 0,
    onDragEnter: forFiles(() => depth.value++),
    onDragLeave: forFiles(() => depth.value--),
    onDragOver: forFiles(() => {}),
    onDrop: forFiles(({ dataTransfer }) => {
      depth.value = 0;
      attach(draft.value, [...(dataTransfer?.files ?? [])]);
    }),
  };
}
