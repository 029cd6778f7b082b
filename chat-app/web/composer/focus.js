import { embedding } from "../embed/embedding.js";
import { isTouchScreen } from "../state/appearance.js";

/** Not on a phone, where it would raise the keyboard over what is being read, nor away from a host's page. */
export function focusMessageBox() {
  if (embedding.isOn && !document.hasFocus()) return;
  if (!isTouchScreen.value) document.getElementById("message")?.focus();
}
