// A Chat Completions server that says what a test tells it to, when the test tells it to.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** One completion in progress. */
class Reply {
  #response;

  constructor(response) {
    this.#response = response;
    this.hungUp = once(response, "close");
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  }

  say(content) {
    return this.#event({ choices: [{ index: 0, delta: { content } }] });
  }

  think(reasoning) {
    return this.#event({ choices: [{ index: 0, delta: { reasoning } }] });
  }

  finish(reason = "stop") {
    this.#event({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
    this.#response.end("data: [DONE]\n\n");
  }

  fail(message) {
    this.#event({ error: { message } });
    this.#response.end();
  }

  #event(data) {
    this.#response.write(`data: ${JSON.stringify(data)}\n\n`);
    return this;
  }
}

export class Provider {
  /** The body of every completion request so far. */
  requests = [];
  /** Refuses the key on every new request while this is set. */
  refusal;
  #scripts = [];
  #server = createServer((request, response) => this.#serve(request, response));

  static async start() {
    const provider = new Provider();
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    provider.url = `http://127.0.0.1:${provider.#server.address().port}/v1`;
    return provider;
  }

  /** The next completion is this text. One that has no script is "Answer N". */
  answer(text) {
    this.#scripts.push((reply) => reply.say(text).finish());
  }

  /** The next completion is the caller's to write. */
  hold() {
    return new Promise((resolve) => this.#scripts.push(resolve));
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request, response) {
    if (this.refusal) {
      response.writeHead(401).end(JSON.stringify({ error: { message: this.refusal } }));
    } else if (request.url.endsWith("/models")) {
      response.end(JSON.stringify({ data: [{ id: "small" }, { id: "large" }] }));
    } else {
      const count = this.requests.push(await json(request));
      const script = this.#scripts.shift() ?? ((reply) => reply.say(`Answer ${count}`).finish());
      script(new Reply(response));
    }
  }
}
