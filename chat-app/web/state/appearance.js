// The theme, and the two panels beside the chat.

import { computed, signal } from "../vendor/preact.js";
import { route } from "./route.js";
import { remembered } from "./storage.js";

export const THEMES = ["system", "light", "dark"];

export const theme = remembered("theme", "system");
theme.subscribe((name) => (document.documentElement.dataset.theme = name));

/** @param {string} query */
function media(query) {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

export const isTouchScreen = media("(pointer: coarse)");

/** A column while the window has room for it, and otherwise a drawer over the chat. */
export class Panel {
  #hasRoom;
  #isColumnOpen;
  #isDrawerOpen = signal(false);

  /** @param {string} name @param {number} minWindowWidth */
  constructor(name, minWindowWidth) {
    this.#hasRoom = media(`(min-width: ${minWindowWidth}px)`);
    this.#isColumnOpen = remembered(name, true);
    this.isColumn = computed(() => this.#hasRoom.value && this.#isColumnOpen.value);
    this.isDrawer = computed(() => !this.#hasRoom.value && this.#isDrawerOpen.value);
    route.subscribe(() => (this.#isDrawerOpen.value = false));
  }

  get #state() {
    return this.#hasRoom.value ? this.#isColumnOpen : this.#isDrawerOpen;
  }

  close = () => void (this.#state.value = false);
  toggle = () => void (this.#state.value = !this.#state.value);
}

export const sidebarPanel = new Panel("sidebar", 800);
export const inspectorPanel = new Panel("inspector", 1180);
