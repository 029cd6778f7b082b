import { beneath, socketAddress } from "./address.js";
import { Bus, type BusOptions, whenConnected } from "./bus.js";
import { BusError, unreachable } from "./error.js";
import type { Dial } from "./link.js";

export * from "./exports.js";

const PROBE_MS = 10_000;

export interface ConnectOptions extends BusOptions {
  /** The server's address, which may be relative. By default it is the page's own folder. */
  url?: string | URL;
  /** Without one, the browser's sign-in is used. */
  token?: string;
}

export const connect = (options: ConnectOptions = {}) => whenConnected(new Bus(dial(options), options));

export function dial({ url = ".", token }: ConnectOptions): Dial {
  const server = new URL(url, location.href);
  // A browser sets no other header on a WebSocket.
  const protocols = token ? ["mountbus", `mountbus.bearer.${base64Url(token)}`] : [];
  return () =>
    new Promise((resolve, reject) => {
      const socket = new WebSocket(socketAddress(server), protocols);
      socket.onopen = () => resolve(socket);
      socket.onclose = () => whyRefused(server, token).then(reject);
    });
}

const base64Url = (text: string) => btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

/** A browser hides why a WebSocket was refused, so this asks over HTTP. */
async function whyRefused(server: URL, token?: string) {
  const response = await fetch(beneath(server, "frames"), {
    method: "POST",
    body: JSON.stringify({ id: 0, to: "system.agents", op: "$ping" }),
    headers: token ? { authorization: `Bearer ${token}` } : {},
    credentials: "include",
    signal: AbortSignal.timeout(PROBE_MS),
  }).catch(() => {});
  if (response?.status === 401) {
    const message = token ? "The server refused the token." : "This browser is not signed in.";
    return new BusError({ code: "unauthorized", message });
  }
  return unreachable(
    `${server} cannot be reached, or its \`server.allowed_origins\` lacks ${location.origin}.`,
  );
}
