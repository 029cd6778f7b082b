/**
 * Moves the focus among `items` with the arrow keys, Home and End.
 * @param {KeyboardEvent} event
 * @param {string} items A selector, within the element that handles the event.
 */
export function moveFocus(event, items, [back, forward] = ["ArrowUp", "ArrowDown"]) {
  const container = /** @type {HTMLElement} */ (event.currentTarget);
  const all = /** @type {HTMLElement[]} */ ([...container.querySelectorAll(items)]);
  const index = all.findIndex((item) => item === document.activeElement);
  const ends = event.target instanceof HTMLInputElement ? {} : { Home: 0, End: -1 };
  /** @type {Record<string, number | undefined>} */
  const destinations = { [back]: Math.max(index, 0) - 1, [forward]: (index + 1) % all.length, ...ends };
  const destination = destinations[event.key];
  if (destination === undefined) return;
  event.preventDefault();
  all.at(destination)?.focus();
}
