// A model hub whose every repository holds the same one file. It serves the first half, and the rest once released.

import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

export class Hub {
  /** Where each request for the file began. */
  downloads = [];
  #file;
  #digest;
  #released = new Promise((resolve) => (this.release = resolve));
  #server = createServer((request, response) => this.#serve(request, response));

  static async start(file = randomBytes(4_000_000)) {
    const hub = new Hub();
    [hub.#file, hub.#digest] = [file, createHash("sha256").update(file).digest("hex")];
    await once(hub.#server.listen(0, "127.0.0.1"), "listening");
    hub.url = `http://127.0.0.1:${hub.#server.address().port}`;
    return hub;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve({ url, headers }, response) {
    const [size, oid] = [this.#file.length, this.#digest];
    if (!url.includes("/resolve/")) {
      const files = [{ type: "file", path: "model-Q8_0.gguf", size, oid, lfs: { oid } }];
      return response.end(JSON.stringify(url.includes("/tree/") ? files : { cardData: { license: "mit" } }));
    }
    const from = Number(headers.range?.match(/\d+/) ?? 0);
    this.downloads.push(from);
    response.writeHead(from > 0 ? 206 : 200, { "content-range": `bytes ${from}-${size - 1}/${size}` });
    const half = Math.max(from, size / 2);
    response.write(this.#file.subarray(from, half));
    await this.#released;
    response.end(this.#file.subarray(half));
  }
}
