// Connects one of the official TypeScript clients, as the variables of the test say.
const { TEST_SDK = "1", TEST_TRANSPORT = "http", TEST_REVISION = "2025-11-25" } = process.env;
const { GEOMCP_URL, GEOMCP_KEY, GEOMCP_BINARY } = process.env;

async function load() {
  const modules =
    TEST_SDK === "1"
      ? ["index", "streamableHttp", "sse", "stdio"].map((name) => `sdk/client/${name}.js`)
      : ["client", "client/stdio"];
  const loaded = await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)));
  return Object.assign({}, ...loaded);
}

function transportOf(sdk) {
  const options = { requestInit: { headers: { Authorization: `Bearer ${GEOMCP_KEY}` } } };
  switch (TEST_TRANSPORT) {
    case "http":
      return new sdk.StreamableHTTPClientTransport(new URL(`${GEOMCP_URL}/mcp`), options);
    case "sse":
      return new sdk.SSEClientTransport(new URL(`${GEOMCP_URL}/sse`), options);
    default:
      return new sdk.StdioClientTransport({
        command: GEOMCP_BINARY,
        args: ["stdio"],
        env: { GEOMCP_URL, GEOMCP_KEY },
      });
  }
}

export async function connect(capabilities = {}) {
  const sdk = await load();
  const transport = transportOf(sdk);
  const options = { capabilities };
  if (TEST_REVISION >= "2026") {
    options.versionNegotiation = { mode: { pin: TEST_REVISION } };
  } else if (TEST_SDK === "2") {
    options.supportedProtocolVersions = [TEST_REVISION];
  } else {
    // Version 1 always offers its newest revision, and accepts whichever comes back.
    const send = transport.send.bind(transport);
    transport.send = (message, ...rest) => {
      if (message.method === "initialize") message.params.protocolVersion = TEST_REVISION;
      return send(message, ...rest);
    };
  }
  const client = new sdk.Client({ name: "geomcp-tests", version: "1" }, options);
  await client.connect(transport);

  async function call(name, args, requestOptions) {
    const params = { name, arguments: args };
    const result = await (TEST_SDK === "1"
      ? client.callTool(params, undefined, requestOptions)
      : client.callTool(params, requestOptions));
    if (result.isError) throw new Error(`${name}: ${result.content[0].text}`);
    return result.structuredContent ?? JSON.parse(result.content[0].text);
  }

  async function onElicit(handler) {
    const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    client.setRequestHandler(TEST_SDK === "1" ? ElicitRequestSchema : "elicitation/create", handler);
  }

  return { client, call, onElicit, revision: TEST_REVISION };
}
