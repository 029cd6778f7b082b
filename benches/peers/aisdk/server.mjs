// The AI SDK as a chat server: `node server.mjs PORT BASE_URL`.
import { createServer } from "node:http";
import { argv } from "node:process";
import * as consume from "node:stream/consumers";

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as ai from "ai";

const provider = createOpenAICompatible({ name: "bench", baseURL: argv[3], includeUsage: true });
const model = provider.chatModel("scripted");

async function chat(request, response) {
  const body = await consume.json(request);
  const result = ai.streamText({ model, prompt: body.text, telemetry: { isEnabled: false } });
  await ai.pipeUIMessageStreamToResponse({ stream: ai.toUIMessageStream({ stream: result.stream }), response });
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
  request.url === "/chat" ? chat(request, response) : response.writeHead(404).end(),
);
server.listen(Number(argv[2]), "127.0.0.1", 4096);
