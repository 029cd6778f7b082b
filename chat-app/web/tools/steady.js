// A click that was meant for whatever was there a moment ago must not land on a button that allows something.

import { useEffect, useRef, useSignal } from "../vendor/preact.js";

/** Longer than a double click, and than it takes to see a change and hold back. */
const STEADY_MS = 600;
const LOOK_MS = 100;

/** Where a group's buttons are, and whether they can be seen. @param {Element} group */
function sighting(group) {
  const places = [...group.querySelectorAll("button")].map((button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return [
      Math.round(x),
      Math.round(y),
      button.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
    ];
  });
  return [document.hidden, places].join();
}

/** Watches a group of buttons, which is steady once it has stood in one place and in sight for a while. */
export function useSteadiness() {
  const group = useRef(/** @type {HTMLElement | null} */ (null));
  const last = useRef({ seen: "", since: Infinity });
  const isSteady = useSignal(false);

  function look() {
    const seen = group.current ? sighting(group.current) : "";
    if (seen !== last.current.seen) last.current = { seen, since: performance.now() };
    return (isSteady.value = performance.now() - last.current.since >= STEADY_MS);
  }

  useEffect(() => {
    const timer = setInterval(look, LOOK_MS);
    return () => clearInterval(timer);
  }, []);

  return {
    group,
    isSteady: isSteady.value,
    /** A key press is no click, and needs the focus, which only Tab gives these buttons. @param {MouseEvent} click */
    isMeant: ({ detail: clicks }) => clicks === 0 || (clicks === 1 && look()),
  };
}
