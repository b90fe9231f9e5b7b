// Configurations to paste into MCP clients.
import { card, facts, h, put } from "../shared/dom.js";
import { prose } from "../shared/states.js";
import { BASE } from "./api.js";
import { snippet } from "./controls.js";

const PLACEHOLDER = "YOUR_KEY";
const URL = `${BASE}/mcp`;

/** @type {(value: object) => string} */
const json = (value) => JSON.stringify(value, null, 2);
/** @type {(word: string) => string} */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Each client, where its text goes, and the text.
 * @param {string} key
 */
function configurations(key) {
  const headers = { Authorization: `Bearer ${key}` };
  const header = quoted(`Authorization: Bearer ${key}`);
  const server = { type: "http", url: URL, headers };
  const bridge = { command: "geomcp", args: ["stdio"], env: { GEOMCP_URL: BASE, GEOMCP_KEY: key } };
  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "search", arguments: { limit: 1 } },
  };
  return [
    [
      "Claude Code",
      "Run this in a terminal.",
      `claude mcp add --transport http geomcp ${quoted(URL)} \\\n  --header ${header}`,
    ],
    [
      "Cursor",
      "Add this to `~/.cursor/mcp.json`. Many other clients take the same form.",
      json({ mcpServers: { geomcp: server } }),
    ],
    ["VS Code", "Add this to `.vscode/mcp.json`.", json({ servers: { geomcp: server } })],
    [
      "stdio",
      "For a client that only starts programs. It needs `geomcp` on its PATH.",
      json({ mcpServers: { geomcp: bridge } }),
    ],
    [
      "curl",
      "A call needs no session.",
      [
        `curl ${quoted(URL)}`,
        `-H ${header}`,
        "-H 'Content-Type: application/json'",
        `-d ${quoted(JSON.stringify(call))}`,
      ].join(" \\\n  "),
    ],
  ];
}

/**
 * @param {string} key
 * @param {number} [first]
 * @param {(index: number) => void} [onChoice]
 */
export function clientSetup(key, first = 0, onChoice) {
  const panel = h("div", "stack");
  const all = configurations(key);
  const show = (/** @type {number} */ index) => {
    put(panel, h("p", "muted", prose(all[index][1])), snippet(all[index][2]));
    onChoice?.(index);
  };
  const tabs = all.map(([name], index) =>
    h(
      "label",
      "",
      h("input", {
        type: "radio",
        name: "client",
        checked: index === first,
        onchange: () => show(index),
      }),
      name,
    ),
  );
  show(first);
  return h(
    "div",
    "stack",
    h("div", { class: "tabs", role: "radiogroup", "aria-label": "Client" }, tabs),
    panel,
  );
}

/** @param {Visit} visit */
export function connectPage({ api, account }) {
  let client = 0;
  const setup = h("div");
  const fillIn = h("input", { type: "checkbox", onchange: () => show() });
  const show = () =>
    put(
      setup,
      clientSetup(fillIn.checked ? api.key : PLACEHOLDER, client, (index) => (client = index)),
    );
  const advice = account.scopes.includes("manage")
    ? [
        "It can manage this tenant, so a client is better off with ",
        h("a", { href: "#/keys" }, "a key of its own"),
        ".",
      ]
    : `Otherwise replace ${PLACEHOLDER} yourself.`;
  const own = h(
    "label",
    "check",
    fillIn,
    h("span", "", "Fill in this session's key", h("small", "", advice)),
  );
  const addresses = facts([
    ["Streamable HTTP", h("code", "", URL)],
    ["HTTP+SSE", h("code", "", `${BASE}/sse`)],
    ["Uploads", h("code", "", `${BASE}/ingest/events`)],
    ["Header", h("code", "", `Authorization: Bearer ${PLACEHOLDER}`)],
    ["Toolsets", account.tenant.toolsets.join(", ")],
  ]);
  return h(
    "div",
    "stack narrow",
    card("Add geomcp to a client", show(), own),
    card("Addresses", addresses),
  );
}
