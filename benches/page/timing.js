export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/**
 * Clicks an element, or types `typed` into it, and gives the milliseconds until the frame that paints `text`
 * within `selector`. It is timed inside the page, so the test driver's own delays do not count.
 */
export function timeUntilPainted(element, { typed, selector, text }) {
  return element.evaluate(
    async (element, { typed, selector, text }) => {
      const isDrawn = () =>
        [...document.querySelectorAll(selector)].some((each) => each.textContent === text);
      if (isDrawn()) throw new Error(`${text} was there before the action`);
      const start = performance.now();
      if (typed === undefined) element.click();
      else Object.assign(element, { value: typed }).dispatchEvent(new Event("input"));
      do {
        await new Promise(requestAnimationFrame);
        if (performance.now() - start > 60_000) throw new Error(`${text} was never drawn`);
      } while (!isDrawn());
      // A task queued from an animation frame runs once that frame is painted.
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - start;
    },
    { typed, selector, text },
  );
}
