// What has been typed but not yet stored by the server. Each conversation has its own.

import { del, get, set } from "../vendor/idb-keyval.js";
import { signal } from "../vendor/preact.js";
import { settings } from "../state/settings.js";
import { recall, remember, scoped } from "../state/storage.js";

/** @import { Attachment } from "../protocol.js" */
/** @import { Prompt } from "./fold.js" */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string[]} texts */
const join = (...texts) => texts.filter(Boolean).join("\n\n");

/** @type {Prompt} */
const NOTHING = { text: "", attachments: [] };

/** Storage may be full or switched off. The attachments then last until the tab is closed. */
const ignore = () => undefined;

const maySave = () => settings.peek()?.chat.transcripts ?? true;

/** Its text is in `localStorage`, which is written at once. Its attachments need the room of IndexedDB. */
export class Draft {
  text = signal("");
  attachments = signal(/** @type {Attachment[]} */ ([]));
  /** Out of the box but still saved, so that a reload before the `$ack` loses nothing. */
  #inFlight = NOTHING;
  #key;
  /** Nothing is written over the saved attachments before they have been read. */
  #restored;

  /** @param {string} key */
  static for(key) {
    const draft = drafts.get(key) ?? new Draft(key);
    drafts.set(key, draft);
    return draft;
  }

  /** @param {string} key */
  constructor(key) {
    this.#key = key;
    this.text.value = recall(`draft:${key}`, "");
    this.#restored = this.#restore().catch(ignore);
  }

  async #restore() {
    const saved = await get(scoped(`draft:${this.#key}`));
    if (saved) this.attachments.value = [...saved, ...this.attachments.value];
  }

  /** A draft follows its conversation into a session, and joins any that waits there. @param {string} key */
  moveTo(key) {
    const there = Draft.for(key);
    const kept = {
      text: join(there.text.value, this.text.value),
      attachments: [...there.attachments.value, ...this.attachments.value],
    };
    this.clear();
    drafts.delete(this.#key);
    drafts.set(key, this);
    this.#key = key;
    this.fill(kept);
  }

  /** @param {string} text */
  write(text) {
    this.text.value = text;
    remember(`draft:${this.#key}`, (maySave() && join(this.#inFlight.text, text)) || undefined);
  }

  /** @param {Attachment[]} attachments */
  carry(attachments) {
    this.attachments.value = attachments;
    const key = this.#key;
    const save = () => {
      const all = key === this.#key ? [...this.#inFlight.attachments, ...this.attachments.value] : [];
      return maySave() && all.length > 0 ? set(scoped(`draft:${key}`), all) : del(scoped(`draft:${key}`));
    };
    this.#restored.then(save).catch(ignore);
  }

  /** @param {Prompt} prompt */
  fill({ text, attachments }) {
    this.carry(attachments);
    this.write(text);
  }

  hasContent() {
    return this.text.value.trim() !== "" || this.attachments.value.length > 0;
  }

  clear() {
    this.fill(NOTHING);
  }

  /**
   * Empties the draft into `deliver`, and puts it back if that fails.
   * @param {(prompt: Prompt) => Promise<void>} deliver
   */
  async send(deliver) {
    let unsent = (this.#inFlight = { text: this.text.value, attachments: this.attachments.value });
    this.clear();
    try {
      await deliver(unsent);
      unsent = NOTHING;
    } finally {
      this.#inFlight = NOTHING;
      this.fill({
        text: join(unsent.text, this.text.value),
        attachments: [...unsent.attachments, ...this.attachments.value],
      });
    }
  }

  /** Leaves nothing of it in this browser. */
  async erase() {
    await this.#restored;
    this.clear();
  }
}
