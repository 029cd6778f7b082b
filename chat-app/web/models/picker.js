import { html, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { inference } from "../bus/actors.js";
import { pollSeldom, useLive } from "../bus/live.js";
import { chat, modelFault, recheckModel } from "../conversation/current.js";
import { ModelSelect } from "../shell/model-select.js";
import { isTouchScreen } from "../state/appearance.js";
import { defaultModel, models, setSetting, settings } from "../state/settings.js";
import { Button } from "../ui/buttons.js";
import { Icon } from "../ui/icon.js";
import { loadStyles } from "../ui/lazy.js";
import { withCode } from "../ui/quoted-code.js";
import { attempt } from "../ui/toasts.js";
import { ConnectForm } from "./connect.js";
import { Download, download, NameForm, size } from "./download.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Offers } from "../protocol.js" */
/** @import { Server } from "./connect.js" */
/** @import { PickerOptions } from "./open.js" */
/** @typedef {{ server: Server } | { builtIn: string }} Step A blank `builtIn` is yet to be named. */

await loadStyles("picker");

/** @param {PickerOptions} props */
export function Picker({ keepDefault = false, keyFor, onReady }) {
  const step = useSignal(firstStep(keyFor));
  const back = () => (step.value = undefined);

  /** @param {string} model */
  async function use(model) {
    step.value = undefined;
    if (!keepDefault && !keyFor && chat.value.ownModel.value) chat.value.pickedModel.value = model;
    recheckModel();
    await onReady?.();
  }
  /** @param {string} model */
  async function makeDefault(model) {
    if (!keepDefault || !defaultModel.value) await setSetting("default_model", model);
    await use(model);
  }

  const now = step.value;
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  // The button that led to this step has gone, and would have taken the focus with it.
  useLayoutEffect(() => {
    const isDropped = document.activeElement === document.body && !isTouchScreen.value;
    (element.current?.querySelector("input") ?? (isDropped ? element.current : null))?.focus();
  }, [now]);

  return html`<div class="picker" tabindex="-1" ref=${element}>
    ${!now && modelFault.value && html`<p class="problem" role="alert">${withCode(modelFault.value)}</p>`}
    ${
      !now
        ? html`<${Menu}
            go=${(/** @type {Step} */ next) => (step.value = next)}
            use=${makeDefault}
            isAdding=${keepDefault}
          />`
        : "server" in now
          ? html`<${ConnectForm}
              server=${now.server}
              keepDefault=${keepDefault}
              onBack=${!keyFor && back}
              onConnected=${use}
            />`
          : now.builtIn
            ? html`<${Download} model=${now.builtIn} onBack=${back} onInstalled=${makeDefault} />`
            : html`<${NameForm}
                onBack=${back}
                onNamed=${(/** @type {string} */ builtIn) => (step.value = { builtIn })}
              />`
    }
  </div>`;
}

/** @param {string} [keyFor] @returns {Step | undefined} */
function firstStep(keyFor) {
  if (!keyFor) return download.value && { builtIn: download.value.model };
  const [name, ...model] = keyFor.split("/");
  const baseUrl = settings.value?.providers[name]?.base_url;
  return { server: { name, title: name, baseUrl, needsKey: true, model: model.join("/") } };
}

/** @param {{ go: (step: Step) => void, use: (model: string) => unknown, isAdding: boolean }} props */
function Menu({ go, use, isAdding }) {
  const { value: offers, error } = useLive(() => (pollSeldom(), inference.ask("offers.list")), []);
  if (!offers)
    return html`<p class=${error ? "problem" : "hint"}>${error?.message ?? "Looking for models…"}</p>`;
  const hosted = offers.presets.filter((preset) => preset.needsKey);
  return html`
    ${
      !isAdding &&
      models.value.length > 0 &&
      html`<${Group} title="Ready to use">
        <${ModelSelect} label="Ready to use" onPick=${use} />
      <//>`
    }
    <${Group} title="On this machine, with no account"
      ><${LocalOptions} offers=${offers} go=${go} use=${use}
    /><//>
    <${Group} title="Hosted, with your API key">
      <div class="presets">
        ${hosted.map((server) => html`<${Button} onClick=${() => go({ server })}>${server.title}<//>`)}
      </div>
    <//>
    <p class="hint">
      Or connect${" "}
      <button class="link" onClick=${() => go({ server: { title: "Another server" } })}>
        another server
      </button>
      ${" "}that is compatible with OpenAI or Anthropic.
    </p>
  `;
}

/** @param {{ offers: Offers, go: (step: Step) => void, use: (model: string) => unknown }} props */
function LocalOptions({ offers: { builtIn, ollama, presets }, go, use }) {
  const count = ollama?.models.length ?? 0;
  const idle = presets.filter(({ name, needsKey }) => !needsKey && !(ollama && name === "ollama"));
  return html`<div class="options">
    ${builtIn.offered.map(
      ({ model, title, summary, aboutBytes, installed }, index) =>
        html`<${Option}
          title=${title}
          tag=${index === 0 && "Recommended"}
          hint=${summary}
          aside=${installed ? "Installed" : size(aboutBytes)}
          onClick=${() => (installed ? attempt(() => use(model)) : go({ builtIn: model }))}
        />`,
    )}
    ${builtIn.offered.length > 0 && html`<${Option} title="Another download" aside="By its name" onClick=${() => go({ builtIn: "" })} />`}
    ${
      ollama &&
      html`<${Option}
        title="Ollama"
        tag="Running"
        hint=${ollama.models.join(", ") || "It has no models yet"}
        aside="${count} ${count === 1 ? "model" : "models"}"
        onClick=${() => go({ server: { name: "ollama", title: "Ollama", ...ollama } })}
      />`
    }
    ${idle.map((server) => html`<${Option} title=${server.title} aside="If you run it" onClick=${() => go({ server })} />`)}
  </div>`;
}

/** @param {{ title: string, children: ComponentChildren }} props */
function Group({ title, children }) {
  return html`<div>
    <h3 class="caption">${title}</h3>
    ${children}
  </div>`;
}

/** @param {{ title: string, tag?: string, hint?: string, aside: string, onClick: () => void }} props */
function Option({ title, tag, hint, aside, onClick }) {
  return html`<button class="option" onClick=${onClick}>
    <span>
      <strong>${title}</strong> ${tag && html`<span class="tag">${tag}</span>`}
      ${hint && html`<span class="hint">${hint}</span>`}
    </span>
    <span class="hint">${aside}</span><${Icon} name="chevron-right" />
  </button>`;
}
