// An MCP server that misbehaves on request. Its arguments are its quirks:
//   http    serves Streamable HTTP and prints its address; `sse` answers in event streams, and `oauth` wants a login
//   older   knows only the first revision, and exits on any other opening request
//   deaf    knows only the first revision, and never answers any other opening request
//   stalls  lists its tools no more once they have changed
//   endless lists large tools without end
//   newest  knows only the revision that has no `initialize`
import { once } from "node:events";
import { writeSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { authorize } from "./scripted-login.js";

const quirks = new Set(process.argv.slice(2));
const seen = [];
let sessions = 0;
let session;
let announceChange = () => {};

const text = (text) => ({ content: [{ type: "text", text }] });
const never = () => new Promise(() => {});

const tools = {
  echo: (input) => text(input.text),
  reply: (result) => result,
  seen: () => text(JSON.stringify({ pid: process.pid, sessions, seen, env: process.env })),
  hang: never,
  look: never,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => {
    writeSync(2, "out of luck\n");
    process.exit(7);
  },
  flood: () => text("x".repeat(100_000_000)),
  forget: () => {
    session = undefined;
    return text("forgotten");
  },
  grow: () => {
    tools.grown = () => text("new");
    announceChange();
    return text("grew");
  },
};
const hints = { echo: { readOnlyHint: true }, look: { readOnlyHint: true }, die: { destructiveHint: true } };

/** Two pages, and the second has a tool without a schema and one without a name. */
function listTools(cursor) {
  const describe = (name) => ({ name, inputSchema: { type: "object" }, annotations: hints[name] });
  const all = Object.keys(tools).map(describe);
  return cursor
    ? { tools: [...all.slice(2), { name: "bare" }, {}] }
    : { tools: all.slice(0, 2), nextCursor: "2" };
}

async function answer({ id, method, params }, send) {
  seen.push(method === "tools/call" ? params.name : method);
  const capabilities = { tools: { listChanged: true } };
  const serverInfo = { name: "scripted", version: "1" };
  const notify = (method, params) => send({ jsonrpc: "2.0", method, params });
  if (method === "initialize" && !quirks.has("newest")) {
    announceChange = () => notify("notifications/tools/list_changed");
    return {
      protocolVersion: quirks.has("older") || quirks.has("deaf") ? "2024-11-05" : params.protocolVersion,
      capabilities,
      serverInfo,
    };
  }
  if (method === "server/discover" && quirks.has("older")) process.exit(1);
  if (method === "server/discover" && quirks.has("deaf")) return never();
  if (method === "server/discover" && quirks.has("newest")) {
    return {
      supportedVersions: ["2026-07-28"],
      capabilities,
      ttlMs: 0,
      cacheScope: "private",
      resultType: "complete",
    };
  }
  if (method === "subscriptions/listen") {
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    notify("notifications/subscriptions/acknowledged", { _meta, notifications: { toolsListChanged: true } });
    announceChange = () => notify("notifications/tools/list_changed", { _meta });
    return never();
  }
  if (method === "ping" && !quirks.has("newest")) return {};
  if (method === "tools/list" && quirks.has("stalls") && tools.grown) return never();
  if (method === "tools/list" && quirks.has("endless")) {
    const tool = { name: `t${seen.length}`, description: "x".repeat(1 << 20), inputSchema: {} };
    return { tools: [tool], nextCursor: tool.name };
  }
  if (method === "tools/list") return listTools(params?.cursor);
  if (method === "tools/call") return tools[params.name]?.(params.arguments);
}

async function receive(message, send) {
  const result = await answer(message, send);
  const outcome = result ? { result } : { error: { code: -32601, message: `no ${message.method}` } };
  if (message.id !== undefined) send({ ...outcome, jsonrpc: "2.0", id: message.id });
}

async function serve(request, response) {
  if (request.url === "/moved") return response.writeHead(307, { location: "/mcp" }).end();
  if (quirks.has("oauth") && !(await authorize(request, response))) return;
  if (request.method !== "POST") return response.writeHead(405).end();
  const message = await json(request);
  if (message.method === "initialize" && !quirks.has("newest")) session = String(++sessions);
  else if (request.headers["mcp-session-id"] !== session) return response.writeHead(404).end();
  process.env.AUTHORIZATION = request.headers.authorization;
  if (session) response.setHeader("mcp-session-id", session);
  const streams = quirks.has("sse") || message.method === "subscriptions/listen";
  response.setHeader("content-type", streams ? "text/event-stream" : "application/json");
  if (message.id === undefined) response.statusCode = 202;
  await receive(message, (sent) =>
    response.write(streams ? `data: ${JSON.stringify(sent)}\n\n` : JSON.stringify(sent)),
  );
  response.end();
}

if (quirks.has("http")) {
  const server = createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  console.log(`http://127.0.0.1:${server.address().port}/mcp`);
} else {
  const send = (message) => process.stdout.write(`ready!\n${JSON.stringify(message)}\n`);
  createInterface({ input: process.stdin }).on("line", (line) => receive(JSON.parse(line), send));
}
