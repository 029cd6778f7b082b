import { html, useSignal } from "../vendor/preact.js";
import { withCode } from "./quoted-code.js";
import { messageOf } from "./toasts.js";

/** @import { ComponentChildren } from "preact" */

/**
 * A form that stays on the page, and shows a failure beneath its fields.
 * @param {{ onSubmit: (data: FormData) => unknown, children: ComponentChildren }} props
 */
export function Form({ onSubmit, children, ...attributes }) {
  const problem = useSignal("");
  const isSubmitting = useSignal(false);

  /** @param {SubmitEvent & { currentTarget: HTMLFormElement }} event */
  async function submit(event) {
    event.preventDefault();
    if (isSubmitting.peek()) return;
    [isSubmitting.value, problem.value] = [true, ""];
    try {
      await onSubmit(new FormData(event.currentTarget));
    } catch (error) {
      problem.value = messageOf(error);
    } finally {
      isSubmitting.value = false;
    }
  }

  return html`<form class="form" autocomplete="off" onSubmit=${submit} ...${attributes}>
    ${children}
    ${problem.value && html`<p class="problem" role="alert" ref=${reveal}>${withCode(problem.value)}</p>`}
  </form>`;
}

/** @param {Element | null} element */
const reveal = (element) => element?.scrollIntoView({ block: "nearest" });
