import { html, useId } from "../vendor/preact.js";
import { isSendKey } from "../ui/keys.js";
import { withCode } from "../ui/quoted-code.js";

/** @import { ComponentChild } from "preact" */
/** @import { Field } from "./fields.js" */

/** @param {{ field: Field, isNested?: boolean }} props @returns {ComponentChild} */
export function FieldInput({ field, isNested = false }) {
  const id = useId();
  const { kind, label, isRequired, schema, fields } = field;
  if (kind === "none") return null;
  if (kind === "group") {
    const inputs = fields.map((each) => html`<${FieldInput} key=${each.name} field=${each} isNested />`);
    return isNested
      ? html`<fieldset class="form">
          <legend>${label}</legend>
          ${inputs}
        </fieldset>`
      : inputs;
  }
  const hintId = schema.description && `${id}-hint`;
  return html`<div class="field">
    <div><label for=${id}>${label}</label>${!isRequired && html`<span class="hint">optional</span>`}</div>
    ${drawControl(field, { id, name: field.name, "aria-describedby": hintId })}
    ${hintId && html`<p id=${hintId} class="hint">${withCode(schema.description)}</p>`}
  </div>`;
}

/** @param {Field} field @param {object} attributes */
function drawControl({ kind, isRequired, schema, choices }, attributes) {
  const placeholder = schema.default === undefined || schema.default === null ? "" : spell(schema.default);
  switch (kind) {
    case "choice":
      return html`<select required=${isRequired} ...${attributes}>
        <option value="">${placeholder && `default (${placeholder})`}</option>
        ${choices.map((choice, index) => html`<option value=${index}>${spell(choice)}</option>`)}
      </select>`;
    case "json":
      return html`<textarea
        rows="2"
        spellcheck=${false}
        required=${isRequired}
        placeholder=${placeholder || "JSON"}
        ...${attributes}
      />`;
    case "text":
      return html`<textarea
        class="growing boxed"
        rows="1"
        placeholder=${placeholder}
        onKeyDown=${submitOnEnter}
        ...${attributes}
      />`;
    default:
      return html`<input
        type="number"
        step=${kind === "integer" ? 1 : "any"}
        min=${spell(schema.minimum)}
        max=${spell(schema.maximum)}
        required=${isRequired}
        placeholder=${placeholder}
        ...${attributes}
      />`;
  }
}

/** As in the message box, Shift+Enter breaks the line. @param {KeyboardEvent & { currentTarget: HTMLTextAreaElement }} event */
function submitOnEnter(event) {
  if (!isSendKey(event)) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** @param {unknown} value */
const spell = (value) => (typeof value === "string" ? value : JSON.stringify(value));
