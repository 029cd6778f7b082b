import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Stands between a client and the real server, to break their connection. */
export class Relay {
  /** While this is set, what the server sends is lost. */
  isDeaf = false;
  #isCut = false;
  #sockets = [];
  #listener;

  static async start(upstream) {
    const relay = new Relay();
    relay.#listener = createServer({ noDelay: true }, (client) => relay.#join(client, new URL(upstream)));
    await once(relay.#listener.listen(0, "127.0.0.1"), "listening");
    relay.url = `http://127.0.0.1:${relay.#listener.address().port}`;
    return relay;
  }

  cut() {
    this.#isCut = true;
    this.#sockets.splice(0).forEach((socket) => socket.destroy());
  }

  mend() {
    this.#isCut = this.isDeaf = false;
  }

  stop() {
    this.cut();
    this.#listener.close();
  }

  #join(client, { hostname, port }) {
    if (this.#isCut) return client.destroy();
    const server = connect({ host: hostname, port, noDelay: true });
    this.#sockets.push(client, server);
    client.pipe(server);
    server.on("data", (chunk) => this.isDeaf || client.write(chunk)).on("close", () => client.end());
    for (const socket of [client, server]) socket.on("error", () => {});
  }
}
