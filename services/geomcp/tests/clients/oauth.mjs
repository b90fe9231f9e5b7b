// Runs oidc-provider, and lets the official client find it, register, sign in and refresh.
import { setTimeout as sleep } from "node:timers/promises";

import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import Provider from "oidc-provider";

const { GEOMCP_URL, TEST_ISSUER } = process.env;
const TOKEN_SECONDS = 2;
const SERVER_LEEWAY_SECONDS = 5;
const REDIRECT = `${TEST_ISSUER}/signed-in`;

const server = new Provider(TEST_ISSUER, {
  scopes: ["openid", "query"],
  issueRefreshToken: () => true,
  extraTokenClaims: () => ({ tenant: "acme" }),
  ttl: { AccessToken: TOKEN_SECONDS },
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_, resource) => ({
        audience: resource,
        scope: "query",
        accessTokenFormat: "jwt",
      }),
    },
  },
}).listen(new URL(TEST_ISSUER).port, "127.0.0.1");

// Does in the provider's own pages what a person would do in a browser.
async function signIn(url) {
  const cookies = new Map();
  let body;
  while (!url.href.startsWith(REDIRECT)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    const location = response.headers.get("location");
    const page = await response.text();
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    if (!location && !prompt) throw new Error(page);
    body = location ? undefined : new URLSearchParams({ prompt, login: "analyst", password: "any" });
    url = new URL(location ?? url, url);
  }
  if (!url.searchParams.has("code")) throw new Error(url.href);
  return url.searchParams.get("code");
}

const saved = { logins: 0 };
const authProvider = {
  redirectUrl: REDIRECT,
  clientMetadata: {
    redirect_uris: [REDIRECT],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => (saved.verifier = verifier),
  async redirectToAuthorization(url) {
    saved.logins += 1;
    saved.code = await signIn(url);
  },
};

const open = () => new StreamableHTTPClientTransport(new URL(`${GEOMCP_URL}/mcp`), { authProvider });
const client = new Client({ name: "geomcp-tests", version: "1" });
const anonymous = open();
const refusal = await client.connect(anonymous).catch((error) => error);
if (!(refusal instanceof UnauthorizedError)) throw refusal ?? new Error("no sign-in was needed");
await anonymous.finishAuth(saved.code);

const transport = open();
await client.connect(transport);
const total = async () => (await client.callTool({ name: "aggregate" })).structuredContent.total;
const totals = [await total()];
const first = { token: saved.tokens.access_token, session: transport.sessionId };
// Long enough too for the client to have reopened the stream that ended with the token.
await sleep((TOKEN_SECONDS + SERVER_LEEWAY_SECONDS + 3) * 1000);
totals.push(await total());

console.log(
  JSON.stringify({
    totals,
    logins: saved.logins,
    isRefreshed: saved.tokens.access_token !== first.token,
    isSameSession: Boolean(first.session) && transport.sessionId === first.session,
  }),
);
await client.close();
server.close();
server.closeAllConnections();
