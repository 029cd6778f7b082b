import { html, useLayoutEffect, useRef } from "../vendor/preact.js";

/** @import { RefObject } from "preact" */

/**
 * A text area that is as tall as its text, up to its style's `max-height`.
 * @param {{ value: string, onText: (text: string) => void, box?: RefObject<HTMLTextAreaElement | null> }} props
 */
export function TextArea({ value, onText, box, ...attributes }) {
  const own = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const element = box ?? own;

  useLayoutEffect(() => {
    if (!element.current || CSS.supports("field-sizing", "content")) return;
    element.current.style.height = "auto";
    element.current.style.height = `${element.current.scrollHeight}px`;
  }, [value]);

  /** @param {InputEvent & { currentTarget: HTMLTextAreaElement }} event */
  const onInput = (event) => onText(event.currentTarget.value);
  return html`<textarea
    ref=${element}
    class="growing"
    rows="1"
    dir="auto"
    value=${value}
    onInput=${onInput}
    ...${attributes}
  />`;
}
