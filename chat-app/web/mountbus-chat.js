// <mountbus-chat mount="…">, for a host's own page. The chat runs in a frame, so neither side's styles or scripts
// reach the other.

/** @import { Notice, Wishes } from "./embed/messages.js" */

const FIELDS = /** @type {const} */ (["mount", "session", "theme", "token"]);
const FRAME = new URL("embed.html", import.meta.url);

const styles = new CSSStyleSheet();
styles.replaceSync(`
  :host { display: block; height: 32rem; overflow: hidden; }
  :host([hidden]) { display: none; }
  iframe { display: block; width: 100%; height: 100%; border: 0; }
`);

class MountbusChat extends HTMLElement {
  static observedAttributes = FIELDS;

  /** @type {Wishes} */
  #wishes = { type: "wishes" };
  #frame = Object.assign(document.createElement("iframe"), { title: "Chat", allow: "clipboard-write" });
  #isListening = false;

  static {
    // A property is not copied to its attribute, which keeps a token out of the document.
    for (const field of FIELDS) {
      Object.defineProperty(this.prototype, field, {
        /** @this {MountbusChat} */
        get() {
          return this.#wishes[field];
        },
        /** @this {MountbusChat} */
        set(value) {
          this.attributeChangedCallback(field, null, value);
        },
      });
    }
  }

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    this.#frame.src = FRAME.href;
    root.append(this.#frame);
  }

  connectedCallback() {
    // A property that was set before this module loaded hides its accessor.
    for (const field of FIELDS.filter((each) => Object.hasOwn(this, each))) {
      const value = Reflect.get(this, field);
      Reflect.deleteProperty(this, field);
      Reflect.set(this, field, value);
    }
    addEventListener("message", this.#hear);
  }

  disconnectedCallback() {
    this.#isListening = false;
    removeEventListener("message", this.#hear);
  }

  /** @param {(typeof FIELDS)[number]} field @param {unknown} _old @param {string | null} value */
  attributeChangedCallback(field, _old, value) {
    this.#wishes[field] = value || undefined;
    // Changes that are made together arrive together.
    queueMicrotask(() => this.#tell());
  }

  #tell() {
    if (this.#isListening) this.#frame.contentWindow?.postMessage(this.#wishes, FRAME.origin);
  }

  /** @param {MessageEvent<Notice>} message */
  #hear = ({ source, origin, data }) => {
    if (source !== this.#frame.contentWindow || origin !== FRAME.origin) return;
    const { type, ...detail } = data;
    if (type !== "listening") return void this.dispatchEvent(new CustomEvent(type, { detail }));
    this.#isListening = true;
    this.#tell();
  };
}

if (!customElements.get("mountbus-chat")) customElements.define("mountbus-chat", MountbusChat);
