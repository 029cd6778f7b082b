// An authorization server that consents at once. It gives each client a secret, and wants it for every token.
import { text } from "node:stream/consumers";

const SECRET = "registered-secret";
let issued = 0;
let valid;

/** Returns whether the request may go on to the MCP server. If not, it has been answered. */
export async function authorize(request, response) {
  const issuer = `http://${request.headers.host}`;
  const { pathname, searchParams } = new URL(request.url, issuer);
  const reply = (status, body, headers) => {
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  };
  const routes = {
    "/.well-known/oauth-protected-resource/mcp": () =>
      reply(200, { resource: `${issuer}/mcp`, authorization_servers: [issuer] }),
    "/.well-known/oauth-authorization-server": () =>
      reply(200, {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: `${issuer}/register`,
        response_types_supported: ["code"],
        token_endpoint_auth_methods_supported: ["client_secret_basic"],
        code_challenge_methods_supported: ["S256"],
      }),
    "/register": async () =>
      reply(201, { ...JSON.parse(await text(request)), client_id: "c", client_secret: SECRET }),
    "/authorize": () =>
      reply(
        302,
        {},
        { location: `${searchParams.get("redirect_uri")}?code=1&state=${searchParams.get("state")}` },
      ),
    "/token": () => {
      if (request.headers.authorization !== `Basic ${btoa(`c:${SECRET}`)}`)
        return reply(401, { error: "invalid_client" });
      valid = `granted-${++issued}`;
      reply(200, { access_token: valid, token_type: "Bearer", refresh_token: `renewal-${issued}` });
    },
    "/expire": () => reply(200, { valid: (valid = "") }),
  };
  if (pathname === "/mcp" && valid && request.headers.authorization === `Bearer ${valid}`) return true;
  await (
    routes[pathname] ?? (() => reply(pathname === "/mcp" ? 401 : 404, {}, { "www-authenticate": "Bearer" }))
  )();
  return false;
}
