// The parts that most visits never open are left out of the first load.

import { h, html, signal, useEffect } from "../vendor/preact.js";

/** @import { ComponentType } from "preact" */

const NOT_LOADED = "This part of the page could not be loaded. Reload the page to try again.";

/**
 * A component whose module is loaded when it is first drawn.
 * @template {string} Name
 * @param {() => Promise<Record<Name, ComponentType<any>>>} load
 * @param {Name} name
 * @returns {ComponentType<any>}
 */
export function lazy(load, name) {
  const loaded = signal(/** @type {ComponentType<any> | undefined} */ (undefined));
  const Failure = () => html`<p class="empty problem" role="alert">${NOT_LOADED}</p>`;

  async function fetchModule() {
    loaded.value = await load().then(
      (module) => module[name],
      () => Failure,
    );
  }

  return function Lazy(props) {
    useEffect(() => void fetchModule(), []);
    return loaded.value ? h(loaded.value, props) : null;
  };
}

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** A lazy module awaits this at its top, so that it is never drawn bare. @param {string} name */
export function loadStyles(name) {
  const loading =
    sheets.get(name) ??
    new Promise((onload, reject) => {
      const onerror = () => reject(new Error(NOT_LOADED));
      const fields = { rel: "stylesheet", href: `styles/${name}.css`, onload, onerror };
      document.head.append(Object.assign(document.createElement("link"), fields));
    });
  sheets.set(name, loading);
  return loading;
}
