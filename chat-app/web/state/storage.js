// What this browser remembers. Storage may be full or switched off, and the page must work all the same.

import { signal } from "../vendor/preact.js";

/** Servers behind one proxy share an origin, so the path keeps them apart. @param {string} key */
export const scoped = (key) => `mountbus:${location.pathname}:${key}`;

/** @template T @param {string} key @param {T} fallback @returns {T} */
export function recall(key, fallback) {
  try {
    return JSON.parse(localStorage.getItem(scoped(key)) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/** @param {string} key @param {unknown} value `undefined` forgets the key. */
export function remember(key, value) {
  try {
    if (value === undefined) localStorage.removeItem(scoped(key));
    else localStorage.setItem(scoped(key), JSON.stringify(value));
  } catch {
    // It lasts until the tab is closed.
  }
}

/** A signal that survives a reload. @template T @param {string} key @param {T} initial */
export function remembered(key, initial) {
  const state = signal(recall(key, initial));
  state.subscribe((value) => remember(key, value === initial ? undefined : value));
  return state;
}
