import { readFile } from "node:fs/promises";
import { join } from "node:path";
import envPaths from "env-paths";
import { WebSocket } from "ws";
import { socketAddress } from "./address.js";
import { Bus, type BusOptions, whenConnected } from "./bus.js";
import { BusError, unreachable } from "./error.js";
import type { Socket } from "./link.js";

export * from "./exports.js";

const HANDSHAKE_MS = 10_000;

export interface ConnectOptions extends BusOptions {
  /** The server's address. Without it, the server that owns the home is found. */
  url?: string | URL;
  /** By default it is the owner's, from the home. */
  token?: string;
  /** By default `$MOUNTBUS_HOME`, or else the platform's folder. */
  home?: string;
}

export function connect(options: ConnectOptions = {}): Promise<Bus> {
  const { url, token, home } = options;
  // A server has a new token, and perhaps a new port, each time that it starts.
  async function dialHome() {
    const found = await findServer(home);
    return open(found.url, token ?? found.token).catch((error) => {
      throw !token && error.code === "unauthorized" ? unreachable(error.message) : error;
    });
  }
  return whenConnected(new Bus(url ? () => open(url, token) : dialHome, options));
}

/** What the owner of a home last announced. It may have been killed since. */
export async function findServer(home?: string): Promise<{ url: string; token: string; pid: number }> {
  const folder = home || process.env.MOUNTBUS_HOME || envPaths("mountbus", { suffix: "" }).data;
  try {
    return JSON.parse(await readFile(join(folder, "server.json"), "utf8"));
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code ?? "not JSON";
    throw unreachable(
      `No server is announced in ${folder} (server.json: ${cause}). Start \`mountbus serve\`.`,
    );
  }
}

function open(url: string | URL, token?: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const headers = token ? { authorization: `Bearer ${token.trim()}` } : {};
    const socket = new WebSocket(socketAddress(url), { headers, handshakeTimeout: HANDSHAKE_MS });
    const { origin } = new URL(url);
    socket.on("open", () => resolve(socket));
    socket.on("error", ({ message }) => reject(unreachable(`${origin} cannot be reached: ${message}.`)));
    socket.on("unexpected-response", (_, { statusCode }) => {
      const message = `${origin} refused ${token ? "the token" : "a connection without a token"}.`;
      const isRefused = statusCode === 401;
      reject(
        isRefused
          ? new BusError({ code: "unauthorized", message })
          : unreachable(`${origin} answered ${statusCode}.`),
      );
      socket.terminate();
    });
  });
}
