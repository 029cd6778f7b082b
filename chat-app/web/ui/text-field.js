import { html, useId } from "../vendor/preact.js";

/**
 * A labelled field of a form. With `rows`, it takes several lines.
 * @param {{ label: string, hint?: string, rows?: number, choices?: string[] }} props
 */
export function TextField({ label, hint, rows, choices, ...attributes }) {
  const id = useId();
  return html`<div class="field prose">
    <label for=${id}>${label}</label>
    <${rows ? "textarea" : "input"}
      id=${id}
      rows=${rows}
      dir="auto"
      list=${choices && `${id}-choices`}
      aria-describedby=${hint && `${id}-hint`}
      ...${attributes}
    />
    ${choices && html`<datalist id="${id}-choices">${choices.map((each) => html`<option value=${each} />`)}</datalist>`}
    ${hint && html`<p class="hint" id="${id}-hint">${hint}</p>`}
  </div>`;
}
