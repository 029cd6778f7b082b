import { html, useSignal } from "../vendor/preact.js";
import { inference } from "../bus/actors.js";
import { Form } from "../ui/form.js";
import { toast } from "../ui/toasts.js";

/**
 * One without a name is the person's own.
 * @typedef {{ name?: string, title: string, baseUrl?: string, needsKey?: boolean, keyPage?: string, model?: string,
 *   models?: string[] }} Server
 */

const KINDS = {
  openai: "OpenAI Chat Completions",
  responses: "OpenAI Responses",
  anthropic: "Anthropic Messages",
};

/**
 * @param {{ server: Server, keepDefault: boolean, onBack: false | (() => void),
 *   onConnected: (model: string) => unknown }} props
 */
export function ConnectForm({ server, keepDefault, onBack, onConnected }) {
  const { name, title, baseUrl, needsKey, keyPage } = server;
  const isTrying = useSignal(false);

  /** @param {FormData} data */
  async function connect(data) {
    const typed = Object.fromEntries([...data].filter(([, value]) => String(value).trim()));
    isTrying.value = true;
    const { model, warning } = await inference
      .ask("provider.connect", { provider: name, baseUrl, keepDefault, ...typed })
      .finally(() => (isTrying.value = false));
    toast(`${model} is connected. ${warning ?? ""}`, warning !== undefined);
    await onConnected(model);
  }

  const key = { name: "key", type: "password", autocomplete: "new-password" };
  const keyHint = `It is tried with one short request, then stored. It is sent only to ${baseUrl}`;
  return html`<${Form} onSubmit=${connect}>
    <div class="step-title">
      <h3>${title}</h3>
      ${keyPage && html`<a class="link" href=${keyPage} target="_blank" rel="noreferrer">Get a key</a>`}
    </div>
    ${
      needsKey
        ? html`<${Field} label="API key" hint=${keyHint} required ...${key} />`
        : html`<${Field}
            label="Base URL"
            name="baseUrl"
            type="url"
            required
            defaultValue=${baseUrl}
            placeholder="http://127.0.0.1:8080/v1"
          />`
    }
    ${
      !name &&
      html`<${Choice} label="It speaks" name="kind" options=${Object.entries(KINDS)} />
        <${Field} label="API key" placeholder="If it needs one" ...${key} />
        <${Field} label="Name" name="provider" required pattern="[A-Za-z0-9_\\-]+" placeholder="work" />`
    }
    ${
      server.models?.length
        ? html`<${Choice}
            label="Model"
            name="model"
            options=${server.models.map((model) => [model, model])}
          />`
        : html`<${Field}
            label="Model"
            name="model"
            defaultValue=${server.model}
            placeholder="The first that it lists"
          />`
    }
    <div class="form-buttons">
      ${onBack && html`<button type="button" class="button" onClick=${onBack}>Back</button>`}
      <button class="button primary" aria-disabled=${isTrying.value}>
        ${isTrying.value ? "Trying…" : "Connect"}
      </button>
    </div>
  <//>`;
}

/** @param {{ label: string, hint?: string }} props */
function Field({ label, hint, ...input }) {
  return html`<label class="field">
    ${label}<input spellcheck=${false} autocapitalize="off" ...${input} />
    ${hint && html`<span class="hint">${hint}</span>`}
  </label>`;
}

/** @param {{ label: string, name: string, options: [string, string][] }} props */
function Choice({ label, name, options }) {
  return html`<label class="field">
    ${label}
    <select name=${name}>
      ${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
    </select>
  </label>`;
}
