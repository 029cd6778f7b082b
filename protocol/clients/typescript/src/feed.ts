/** Turns items that are pushed into ones that are awaited. Leaving a loop early loses none of them. */
export class Feed<Item> implements AsyncIterable<Item> {
  #items: Item[] = [];
  #taken = 0;
  #waiters: (() => void)[] = [];
  #ending?: { error?: unknown };

  get backlog() {
    return this.#items.length - this.#taken;
  }

  push(item: Item) {
    if (this.#ending) return;
    this.#items.push(item);
    this.#wake();
  }

  /** The reader gets what has been pushed, and then the `error`, if there is one. */
  end(error?: unknown) {
    this.#ending ??= { error };
    this.#wake();
  }

  async *[Symbol.asyncIterator]() {
    for (;;) {
      if (this.backlog > 0) yield this.#take();
      else if (this.#ending?.error) throw this.#ending.error;
      else if (this.#ending) return;
      else await new Promise<void>((wake) => this.#waiters.push(wake));
    }
  }

  /** `shift` would copy a long backlog for each item. */
  #take() {
    const item = this.#items[this.#taken++];
    if (this.#taken * 2 >= this.#items.length) {
      this.#items.splice(0, this.#taken);
      this.#taken = 0;
    }
    return item;
  }

  #wake() {
    this.#waiters.splice(0).forEach((wake) => wake());
  }
}
