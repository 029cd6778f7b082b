import { isTouchScreen } from "../state/appearance.js";

export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

/**
 * Whether a key press belongs to an input method. Safari ends the composition before it reports the Enter
 * that confirmed it, and gives only the code 229 away.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** @param {KeyboardEvent} event */
export const isEnter = (event) => event.key === "Enter" && !event.shiftKey && !isComposing(event);

/** A keyboard on the screen has no Shift+Enter, so there Enter breaks the line. @param {KeyboardEvent} event */
export const isSendKey = (event) =>
  isEnter(event) && (!isTouchScreen.value || event.ctrlKey || event.metaKey);
