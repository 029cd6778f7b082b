import { isTouchScreen } from "../state/appearance.js";

/** Not on a phone, where it would raise the keyboard over what is being read. */
export function focusMessageBox() {
  if (!isTouchScreen.value) document.getElementById("message")?.focus();
}
