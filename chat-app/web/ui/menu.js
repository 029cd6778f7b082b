import { html, useId, useLayoutEffect, useRef, useSignal } from "../vendor/preact.js";
import { moveFocus } from "./arrows.js";
import { IconButton } from "./buttons.js";
import { Icon } from "./icon.js";
import { attempt } from "./toasts.js";

/** @typedef {{ icon: string, label: string, action: () => unknown, isDangerous?: boolean }} MenuItem */

const GAP_PX = 4;

/** A button that opens a list of actions. @param {{ label: string, items: MenuItem[] }} props */
export function Menu({ label, items }) {
  const id = useId();
  const popover = useRef(/** @type {HTMLElement | null} */ (null));
  const isOpen = useSignal(false);

  useLayoutEffect(() => {
    if (!isOpen.value || !popover.current) return;
    placeBesideItsButton(popover.current);
    popover.current.querySelector("button")?.focus();
  }, [isOpen.value]);

  /** @param {MenuItem} item */
  function choose({ action }) {
    popover.current?.hidePopover();
    attempt(action);
  }

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) =>
    event.key === "Tab" ? popover.current?.hidePopover() : moveFocus(event, "button");

  if (items.length === 0) return null;

  return html`
    <${IconButton}
      icon="ellipsis"
      label=${label}
      popovertarget=${id}
      aria-haspopup="menu"
      aria-expanded=${isOpen.value}
    />
    <div
      id=${id}
      ref=${popover}
      class="menu"
      popover="auto"
      role="menu"
      aria-label=${label}
      onToggle=${(/** @type {ToggleEvent} */ event) => (isOpen.value = event.newState === "open")}
      onKeyDown=${onKeyDown}
    >
      ${
        isOpen.value &&
        items.map(
          (item) =>
            html`<button
              role="menuitem"
              class="row ${item.isDangerous ? "danger" : ""}"
              onClick=${() => choose(item)}
            >
              <${Icon} name=${item.icon} />${item.label}
            </button>`,
        )
      }
    </div>
  `;
}

/** @param {HTMLElement} menu */
function placeBesideItsButton(menu) {
  const button = /** @type {Element} */ (menu.previousElementSibling).getBoundingClientRect();
  const fitsBelow = button.bottom + GAP_PX + menu.offsetHeight < innerHeight;
  menu.style.top = `${fitsBelow ? button.bottom + GAP_PX : button.top - GAP_PX - menu.offsetHeight}px`;
  menu.style.left = `${Math.max(GAP_PX, button.right - menu.offsetWidth)}px`;
}
