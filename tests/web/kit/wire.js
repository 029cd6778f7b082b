/** Stands between a page and the real server's socket, to cut it or to tamper with its frames. */
export class Wire {
  /** Every frame that the page has sent. */
  sent = [];
  /** Turns each frame from the server into the frames that the page gets. */
  tamper = (frame) => [frame];
  #isCut = false;
  #sockets = [];

  /** For `World.open`. */
  prepare = (page) =>
    page.routeWebSocket(/\/ws$/, (socket) => {
      if (this.#isCut) return socket.close();
      const server = socket.connectToServer();
      this.#sockets.push(socket, server);
      socket.onMessage((text) => {
        this.sent.push(JSON.parse(text));
        server.send(text);
      });
      server.onMessage((text) => {
        for (const frame of this.tamper(JSON.parse(text))) socket.send(JSON.stringify(frame));
      });
    });

  sentOps(op) {
    return this.sent.filter((frame) => frame.op === op);
  }

  async cut() {
    this.#isCut = true;
    await Promise.all(this.#sockets.splice(0).map((socket) => socket.close()));
  }

  mend() {
    this.#isCut = false;
  }
}
