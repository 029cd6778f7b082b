import { useLayoutEffect, useMemo, signal } from "../vendor/preact.js";

/** @import { RefObject } from "preact" */

const END_SLACK_PX = 8;

/** Keeps a scroller at its end while its content grows, until the reader scrolls up. */
class Follower {
  isFollowing = signal(true);
  #lastTop = 0;
  #scroller;

  /** @param {RefObject<HTMLElement | null>} scroller */
  constructor(scroller) {
    this.#scroller = scroller;
  }

  get #element() {
    return /** @type {HTMLElement} */ (this.#scroller.current);
  }

  get #gapToEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.#element;
    return scrollHeight - scrollTop - clientHeight;
  }

  start() {
    const resizes = new ResizeObserver(() => {
      // A scroll's event may come after the growth that would undo it.
      this.onScroll();
      if (this.isFollowing.peek()) this.follow();
    });
    for (const element of [this.#element, ...this.#element.children]) resizes.observe(element);
    return () => resizes.disconnect();
  }

  follow = () => {
    this.isFollowing.value = true;
    this.#element.scrollTop = this.#element.scrollHeight;
    this.#lastTop = this.#element.scrollTop;
  };

  release = () => {
    if (this.#element.scrollHeight > this.#element.clientHeight) this.isFollowing.value = false;
  };

  /** A smooth scroll starts too gently to outrun the follow. @param {WheelEvent} event */
  onWheel = (event) => event.deltaY < 0 && this.release();

  onScroll = () => {
    const [top, gap] = [this.#element.scrollTop, this.#gapToEnd];
    // Content that shrinks also moves the top up, but leaves no gap.
    if (top < this.#lastTop) this.isFollowing.value = gap <= 1;
    if (top > this.#lastTop && gap < END_SLACK_PX) this.isFollowing.value = true;
    this.#lastTop = top;
  };

  /** Scrolls to a row, if it is there. @param {string} selector */
  reveal(selector) {
    const row = this.#element.querySelector(selector);
    if (!row) return;
    row.scrollIntoView();
    this.isFollowing.value = this.#gapToEnd < END_SLACK_PX;
  }

  /** Call before rows are added above, and call the result after. */
  holdPlace() {
    const element = this.#scroller.current;
    const fromEnd = element ? element.scrollHeight - element.scrollTop : 0;
    return () => {
      if (!element) return;
      element.scrollTop = element.scrollHeight - fromEnd;
      this.#lastTop = element.scrollTop;
    };
  }
}

/**
 * @param {RefObject<HTMLElement | null>} scroller
 * @param {unknown} firstRow Changes when rows are added above, which must not move what is being read.
 */
export function useFollower(scroller, firstRow) {
  const follower = useMemo(() => new Follower(scroller), []);
  useLayoutEffect(() => follower.start(), []);
  const restorePlace = useMemo(() => follower.holdPlace(), [firstRow]);
  useLayoutEffect(restorePlace, [firstRow]);
  return follower;
}
