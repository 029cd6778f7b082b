// The conformance suite runs this for each client scenario. It uses the mountbus command as a person would: adds the
// server, calls each of its tools, and signs in whenever it is told to. It stands in for the browser too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const MAX_LOGINS = 3;
const [program, url] = process.argv.slice(2);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "mountbus-conformance-"));
process.on("exit", () => rmSync(home, { recursive: true }));

const settings = {
  url,
  accept_defaults: true,
  "oauth.client_metadata_url": "https://conformance-test.local/client-metadata.json",
  "oauth.client_id": context.client_id,
  "oauth.client_secret": context.client_secret,
  "oauth.private_key": context.private_key_pem,
  "oauth.signing_algorithm": context.signing_algorithm,
  ...(scenario.includes("client-credentials") && { "oauth.grant": "client_credentials" }),
  ...(context.idp_issuer && {
    "oauth.grant": "identity_assertion",
    "oauth.identity.issuer": context.idp_issuer,
    "oauth.identity.token_endpoint": context.idp_token_endpoint,
    "oauth.identity.client_id": context.idp_client_id,
    "oauth.identity.id_token": context.idp_id_token,
  }),
};
const lines = Object.entries(settings).flatMap(([key, value]) =>
  value ? `${key} = ${JSON.stringify(value)}` : [],
);
writeFileSync(join(home, "config.toml"), ["[mcp.suite]", ...lines].join("\n"));

async function mountbus(...args) {
  const child = spawn(program, ["--home", home, ...args], { stdio: ["ignore", "pipe", "pipe"] });
  let stdout = "";
  child.stdout.on("data", (chunk) => (stdout += chunk));
  if (args.includes("login")) child.stdout.once("data", (page) => fetch(String(page).trim()));
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  process.stderr.write(stderr);
  return { code, stdout, stderr };
}

let logins = 0;
async function signedIn(...args) {
  const result = await mountbus(...args);
  if (!(result.stdout + result.stderr).includes("mountbus mcp login") || logins++ === MAX_LOGINS)
    return result;
  await mountbus("mcp", "login", "suite", "--no-browser");
  return signedIn(...args);
}

const { tools, problem } = JSON.parse((await signedIn("mcp", "list", "--json")).stdout)["mcp.suite"];
if (problem) throw new Error(problem);
for (const tool of tools) {
  const { code } = await signedIn("call", "mcp.suite", tool, tool === "add_numbers" ? '{"a":2,"b":3}' : "{}");
  process.exitCode ||= code;
}
