// A Chat Completions server that says what a test tells it to, when the test tells it to.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** One completion in progress. */
class Reply {
  #response;
  #request;
  #calls = 0;

  constructor(response, request) {
    this.#request = request;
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

  /** Calls the offered tool whose name ends with `op`. Arguments that are a string are sent as they are. */
  call(op, given = {}) {
    const name =
      this.#request.tools?.map((tool) => tool.function.name).find((name) => name.endsWith(op)) ?? op;
    const index = this.#calls++;
    const written = typeof given === "string" ? given : JSON.stringify(given);
    const call = { index, id: `call_${index}`, type: "function", function: { name, arguments: written } };
    return this.#event({ choices: [{ index: 0, delta: { tool_calls: [call] } }] });
  }

  use(prompt_tokens, completion_tokens) {
    return this.#event({ choices: [], usage: { prompt_tokens, completion_tokens } });
  }

  finish(reason = this.#calls > 0 ? "tool_calls" : "stop") {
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
  refusalStatus = 401;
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
    this.#script((reply) => reply.say(text).finish());
  }

  /** The next completion makes these calls, each `[op, arguments]`. */
  calls(...calls) {
    this.#script((reply) => calls.reduce((reply, call) => reply.call(...call), reply).finish());
  }

  /** The next completion is this HTTP error. */
  refuse(status, message) {
    this.#scripts.push((response) => sendError(response, status, message));
  }

  /** The next completion is the caller's to write. */
  hold() {
    return new Promise((resolve) => this.#script(resolve));
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request, response) {
    if (this.refusal) {
      sendError(response, this.refusalStatus, this.refusal);
    } else if (request.url.endsWith("/models")) {
      response.end(JSON.stringify({ data: [{ id: "small" }, { id: "large" }] }));
    } else {
      const count = this.requests.push(await json(request));
      if (this.#scripts.length === 0) this.answer(`Answer ${count}`);
      this.#scripts.shift()(response, this.requests.at(-1));
    }
  }

  #script(write) {
    this.#scripts.push((response, request) => write(new Reply(response, request)));
  }
}

const sendError = (response, status, message) =>
  response.writeHead(status).end(JSON.stringify({ error: { message } }));
