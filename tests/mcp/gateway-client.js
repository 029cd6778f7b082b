// A client on the official MCP SDK, which drives the gateway over `http` or `stdio`.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { allowInPage, ask, modelWill, mountbus, refunded, token, url } from "../programs/shop-director.js";

async function connect(capabilities) {
  const client = new Client({ name: "test-client", version: "1" }, { capabilities });
  const env = { ...process.env, MOUNTBUS_TOKEN: token };
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    process.argv[2] === "stdio"
      ? new StdioClientTransport({ command: mountbus, args: ["mcp", "serve"], env })
      : new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }),
  );
  return client;
}

const client = await connect({});
const call = (name, args, options, caller = client) =>
  caller.callTool({ name, arguments: args }, undefined, options);
const text = (result) => result.content.map((block) => block.text).join("\n");
async function refusal(...request) {
  const result = await call(...request);
  assert.equal(result.isError, true, text(result));
  return text(result);
}

// Tools.
const { tools } = await client.listTools();
const counting = tools.find((tool) => tool.title === "shop.orders count.up").name;
assert.deepEqual(
  tools.map((tool) => tool.name),
  [
    "chat_list",
    "chat_read",
    "chat_open",
    "chat_write",
    "shop_orders__refunded",
    "shop_orders__refund",
    counting,
  ],
);
assert.deepEqual(
  tools.slice(4, 6).map((tool) => tool.annotations.readOnlyHint),
  [true, false],
);
assert.equal(text(await call("shop_orders__refund", { order: 1 })), "refunded 1");
assert.deepEqual((await call("shop_orders__refunded")).structuredContent, { orders: [1] });
assert.match(await refusal("shop_orders__refund", { order: 1 }), /refunded already/);
assert.match(await refusal("shop_orders__refund", { order: "one" }), /bad_payload.*order/);
assert.match(await refusal("shop_orders__burn", {}), /no_such_op/);
assert.deepEqual((await call(counting, { value: 3 })).structuredContent.items, [1, 2, 3]);
await assert.rejects(call("nonsense", {}), /no tool/);

// Resources.
assert.deepEqual(
  (await client.listResources()).resources.map((resource) => resource.uri),
  ["mountbus://shop.orders"],
);
const { contents } = await client.readResource({ uri: "mountbus://shop.orders" });
assert.deepEqual(JSON.parse(contents[0].text).state, { orders: [1] });
await assert.rejects(client.readResource({ uri: "mountbus://payroll" }), { code: -32002 });

// Chats.
assert.match(await refusal("chat_open", { mount: "payroll" }), /no_such_mount/);
const { sessionId } = (await call("chat_open", { mount: "shop.orders", title: "Refunds" })).structuredContent;
await modelWill("Order 1 was refunded.");
assert.equal(text(await call("chat_write", { sessionId, text: "Any refunds?" })), "Order 1 was refunded.");
const { sessions } = (await call("chat_list", {})).structuredContent;
assert.deepEqual(
  sessions.map((session) => [session.title, session.user]),
  [["Refunds", "clerk"]],
);
assert.deepEqual(
  (await call("chat_read", { sessionId })).structuredContent.messages.map((message) => message.text),
  ["Any refunds?", "Order 1 was refunded."],
);
await modelWill({ fails: "out of tea" });
assert.match(await refusal("chat_write", { sessionId, text: "And now?" }), /out of tea/);

// A card that waits in the page: allowed there, and then left to lapse.
await modelWill({ order: 2 }, "Done.");
const onprogress = ({ message }) => message.includes("waits up to 50 s") && allowInPage();
assert.equal(text(await call("chat_write", { sessionId, text: "Refund 2" }, { onprogress })), "Done.");
await ask("system.config", "set", { key: "server.card_wait_secs", value: 0 });
await modelWill({ order: 3 });
assert.match(
  await refusal("chat_write", { sessionId, text: "Refund 3" }),
  /Nobody allowed `refund`.*not run/,
);

// A client that can ask its user.
const asking = await connect({ elicitation: {} });
for (const [order, answer] of [
  [4, { action: "decline" }],
  [5, { action: "accept", content: { allow: false } }],
  [6, { action: "accept", content: { allow: true } }],
]) {
  let question;
  asking.setRequestHandler(ElicitRequestSchema, ({ params }) => ((question = params.message), answer));
  await modelWill({ order }, "As you say.");
  assert.equal(text(await call("chat_write", { sessionId, text: "Refund" }, {}, asking)), "As you say.");
  assert.ok(question.includes(`{"order":${order}}`), question);
}
assert.deepEqual(await refunded(), [1, 2, 6]);

// A new mount, whose name cannot be read back from its tools' names.
const changed = new Promise((resolve) =>
  client.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
);
await ask("test.model", "mount", "shop.back_room");
await changed;
const added = (await client.listTools()).tools.find((tool) => tool.title === "shop.back_room refund");
assert.equal(text(await call(added.name, { order: 1 })), "refunded 1");

await Promise.all([client.close(), asking.close()]);
