/** Stands between a page and the real server's socket, to cut it or to tamper with its frames. */
export class Wire {
  /** Every frame that the page has sent. */
  sent = [];
  /** Every frame that the server has sent. */
  received = [];
  connections = 0;
  /** Turns each frame from the server into the frames that the page gets. */
  tamper = (frame) => [frame];
  #isCut = false;
  #silencedUpTo = 0;
  #sockets = [];

  /** For `World.open`. */
  prepare = (page) =>
    page.routeWebSocket(/\/ws$/, (socket) => {
      if (this.#isCut) return socket.close();
      const number = ++this.connections;
      const server = socket.connectToServer();
      this.#sockets.push(socket, server);
      socket.onMessage((text) => {
        // The page may have sent this just before it heard of the cut.
        if (!this.#sockets.includes(server)) return;
        this.sent.push(JSON.parse(text));
        server.send(text);
      });
      server.onMessage((text) => {
        if (number <= this.#silencedUpTo) return;
        this.received.push(JSON.parse(text));
        for (const frame of this.tamper(this.received.at(-1))) socket.send(JSON.stringify(frame));
      });
    });

  sentOps(op) {
    return this.sent.filter((frame) => frame.op === op);
  }

  /** The sockets that are open now stay open, but bring nothing more. */
  silence() {
    this.#silencedUpTo = this.connections;
  }

  async cut() {
    this.#isCut = true;
    await Promise.all(this.#sockets.splice(0).map((socket) => socket.close()));
  }

  mend() {
    this.#isCut = false;
  }
}
