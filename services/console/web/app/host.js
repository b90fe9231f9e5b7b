// The view's side of MCP Apps: JSON-RPC with the frame's parent.
import { unwrap } from "../shared/tool.js";

const PROTOCOL_VERSION = "2026-01-26";
const METHOD_NOT_FOUND = -32601;
/** The host's variables that the page uses. */
const STYLES = ["--font-sans", "--font-mono"];

/** @typedef {{theme?: string, styles?: {variables?: Record<string, string>}}} HostContext */

/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const pending = new Map();
let lastId = 0;

/** @param {object} message */
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @type {(method: string, params: object) => Promise<any>} */
const request = (method, params) =>
  new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });

/** @param {HostContext} context */
function adopt({ theme, styles }) {
  const root = document.documentElement;
  if (theme) root.dataset.theme = theme;
  for (const name of STYLES) {
    if (styles?.variables?.[name]) root.style.setProperty(name, styles.variables[name]);
  }
}

/**
 * Opens the connection. Notifications begin once it has returned.
 * @param {Record<string, (params: any) => void>} handlers By the method's last part.
 * @returns {Promise<import("../shared/explorer.js").Means>}
 */
export async function connect(handlers) {
  const life = new AbortController();
  const listeners = new Map(Object.entries({ ...handlers, "host-context-changed": adopt }));
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) pending.get(id)?.reject(new Error(error.message));
      else pending.get(id)?.resolve(result);
      pending.delete(id);
    } else if (id === undefined) {
      listeners.get(method.replace("ui/notifications/", ""))?.(params ?? {});
    } else if (method === "ping" || method === "ui/resource-teardown") {
      if (method !== "ping") life.abort();
      send({ id, result: {} });
    } else {
      send({ id, error: { code: METHOD_NOT_FOUND, message: `the view has no method ${method}` } });
    }
  });
  const { hostCapabilities, hostContext } = await request("ui/initialize", {
    appInfo: { name: "geomcp", version: document.documentElement.dataset.version },
    appCapabilities: { availableDisplayModes: ["inline"] },
    protocolVersion: PROTOCOL_VERSION,
  });
  adopt(hostContext ?? {});
  send({ method: "ui/notifications/initialized", params: {} });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    send({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);

  /** @type {Call} */
  const call = async (name, args) =>
    // Unlike JSON, a posted message would keep the arguments that are undefined.
    unwrap(await request("tools/call", { name, arguments: JSON.parse(JSON.stringify(args)) }));
  const openLink = (/** @type {string} */ url) => void request("ui/open-link", { url });
  return {
    signal: life.signal,
    call: hostCapabilities?.serverTools && call,
    openLink: hostCapabilities?.openLinks && openLink,
  };
}
