// A chat's side of MCP Apps, made of the official bridge. It is bundled, and runs in the page.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.openedLinks = [];

window.showView = async ({ address, capabilities, args, result }) => {
  await window.bridge?.teardownResource({});
  await window.bridge?.close();
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "width: 100%; max-width: 760px; border: 0";
  document.body.replaceChildren(frame);

  const bridge = new AppBridge(null, { name: "chat", version: "1" }, capabilities);
  if (capabilities.serverTools) bridge.oncalltool = (params) => window.callTool(params);
  bridge.onopenlink = async ({ url }) => (window.openedLinks.push(url), {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.src = address;
  await initialized;
  window.bridge = bridge;
  await bridge.sendToolInput({ arguments: args });
  await (result ? bridge.sendToolResult(result) : bridge.sendToolCancelled({ reason: "stopped" }));
};
