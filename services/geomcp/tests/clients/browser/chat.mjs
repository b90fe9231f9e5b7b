// Shows real tool results in the MCP App, in a sandboxed frame on another origin.
import assert from "node:assert/strict";
import {
  RESOURCE_MIME_TYPE,
  getToolUiResourceUri,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "esbuild";
import { connect } from "../connect.mjs";
import { newPage } from "./support.mjs";

/** What the specification has a host enforce when a view declares nothing. */
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'";

const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
export const { client } = await connect({ extensions });
export const { tools } = await client.listTools();
export const page = await newPage(["chat.test", "view.test"]);
export const view = page.frameLocator("iframe");

await page.route("http://chat.test/", (route) =>
  route.fulfill({ contentType: "text/html", body: "<!doctype html>" }),
);
await page.route("http://view.test/*", async (route) => {
  const name = new URL(route.request().url()).pathname.slice(1);
  const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name));
  const [{ mimeType, text }] = (await client.readResource({ uri })).contents;
  assert.equal(mimeType, RESOURCE_MIME_TYPE);
  await route.fulfill({
    contentType: "text/html",
    headers: { "content-security-policy": POLICY },
    body: text,
  });
});
await page.exposeFunction("callTool", (params) => client.callTool(params));
await page.goto("http://chat.test/");
const bundle = await build({
  entryPoints: [`${import.meta.dirname}/host.mjs`],
  bundle: true,
  write: false,
});
await page.addScriptTag({ content: bundle.outputFiles[0].text });

export async function show(
  name,
  args,
  { capabilities = { serverTools: {}, openLinks: {} }, isCancelled } = {},
) {
  const result = isCancelled ? undefined : await client.callTool({ name, arguments: args });
  const address = `http://view.test/${name}`;
  await page.evaluate((call) => window.showView(call), { address, capabilities, args, result });
}
