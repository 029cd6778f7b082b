// What has been typed but not yet stored by the server. Each conversation has its own.

import { signal } from "../vendor/preact.js";
import { recall, remember } from "../state/storage.js";

/** @import { Attachment } from "../protocol.js" */
/** @import { Prompt } from "./fold.js" */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string[]} texts */
const join = (...texts) => texts.filter(Boolean).join("\n\n");

export class Draft {
  text = signal("");
  attachments = signal(/** @type {Attachment[]} */ ([]));
  /** Out of the box but still saved, so that a reload before the `$ack` loses nothing. */
  #inFlight = "";
  #key = "";

  /** @param {string} key */
  static for(key) {
    let draft = drafts.get(key);
    if (!draft) {
      draft = new Draft();
      draft.text.value = recall(`draft:${key}`, "");
      draft.moveTo(key);
    }
    return draft;
  }

  /** A new conversation's draft follows it into its session. @param {string} key */
  moveTo(key) {
    drafts.delete(this.#key);
    remember(`draft:${this.#key}`, undefined);
    drafts.set(key, this);
    this.#key = key;
    this.#save();
  }

  /** @param {string} text */
  write(text) {
    this.text.value = text;
    this.#save();
  }

  /** @param {Prompt} prompt */
  fill({ text, attachments }) {
    this.attachments.value = attachments;
    this.write(text);
  }

  /**
   * Empties the draft into `deliver`, and puts it back if that fails.
   * @param {(prompt: Prompt) => Promise<void>} deliver
   */
  async send(deliver) {
    const [text, attachments] = [this.text.value, this.attachments.value];
    this.#inFlight = text;
    this.fill({ text: "", attachments: [] });
    try {
      await deliver({ text, attachments });
    } catch (error) {
      this.fill({
        text: join(text, this.text.value),
        attachments: [...attachments, ...this.attachments.value],
      });
      throw error;
    } finally {
      this.#inFlight = "";
      this.#save();
    }
  }

  #save() {
    remember(`draft:${this.#key}`, join(this.#inFlight, this.text.peek()) || undefined);
  }
}
