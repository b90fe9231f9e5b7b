import { button, h } from "../../shared/dom.js";
import { DAY, isoTime } from "../../shared/format.js";
import { storedKey } from "../api.js";
import { clientSetup } from "../connect.js";
import { dialog, field, form, input, select, snippet, submit } from "../controls.js";

/** @type {Record<Scope, string>} */
const SCOPES = {
  query: "Call tools, and read prompts and resources",
  ingest: "Import and delete events",
  manage: "Manage keys, and read usage and the audit trail",
};
const LIFETIMES = [
  ["", "Never"],
  ["7", "In 7 days"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
];
const OVERLAPS = [
  ["0", "At once"],
  ["3600", "In an hour"],
  ["86400", "In a day"],
  ["604800", "In a week"],
];

/** @type {(key: Key) => string} */
const nameOf = (key) => (key.name ? `“${key.name}”` : "this key");

/** @param {Visit} visit @param {() => void} onDone */
export function createKey({ api, account }, onDone) {
  // A key cannot give a scope that it lacks.
  const scopes = account.scopes.map((scope) =>
    h(
      "label",
      "check",
      h("input", { type: "checkbox", name: "scopes", value: scope, checked: scope === "query" }),
      h("span", "", h("strong", "", scope), h("small", "", SCOPES[scope])),
    ),
  );
  const fields = [
    field("Name", input({ name: "name", required: true, placeholder: "Who or what will use it" })),
    h("fieldset", "field", h("legend", "", "Scopes"), scopes),
    field(
      "Tools",
      input({ name: "tools", placeholder: "All" }),
      "To allow only some, list them: search, fetch",
    ),
    field("Expires", select({ name: "days" }, LIFETIMES)),
  ];
  dialog("New key", (close) => {
    const act = async (/** @type {FormData} */ values) => {
      const days = Number(values.get("days"));
      // The server reads no scopes as its default ones.
      if (!values.has("scopes")) throw new Error("Choose at least one scope.");
      const issued = await api.manage("keys", "POST", {
        name: String(values.get("name")).trim(),
        scopes: values.getAll("scopes"),
        tools: String(values.get("tools"))
          .split(/[\s,]+/)
          .filter(Boolean),
        expires_at: days ? isoTime(Date.now() + days * DAY) : undefined,
      });
      close();
      reveal(issued);
      onDone();
    };
    return form(act, fields, [button("Cancel", close), submit("Create key")]);
  });
}

/**
 * @param {Visit} visit
 * @param {Key} key
 * @param {() => void} onDone
 */
export function rotateKey({ api, account }, key, onDone) {
  dialog(`Rotate ${nameOf(key)}?`, (close) => {
    const act = async (/** @type {FormData} */ values) => {
      const issued = await api.manage(`keys/${key.id}/rotate`, "POST", {
        overlap_seconds: Number(values.get("overlap")),
      });
      if (key.id === account.principal) {
        storedKey.set((api.key = issued.secret));
        account.principal = issued.key.id;
      }
      close();
      reveal(issued);
      onDone();
    };
    const fields = [
      h("p", "muted", "You get a new key with the same name, scopes and expiry."),
      field("The old key stops working", select({ name: "overlap" }, OVERLAPS)),
    ];
    return form(act, fields, [button("Cancel", close), submit("Rotate key")]);
  });
}

/**
 * @param {Visit} visit
 * @param {Key} key
 * @param {() => void} onDone
 */
export function revokeKey({ api, account }, key, onDone) {
  const isOwn = key.id === account.principal;
  dialog(`Revoke ${nameOf(key)}?`, (close) => {
    const act = async () => {
      await api.manage(`keys/${key.id}`, "DELETE");
      close();
      if (isOwn) api.onSignedOut("you revoked this session's key");
      else onDone();
    };
    const warning = h(
      "p",
      "muted",
      "Its clients lose access at once, and this cannot be undone.",
      isOwn && h("strong", "", " You are signed in with it, and will be signed out."),
    );
    return form(act, warning, [button("Cancel", close), submit("Revoke key", "primary danger")]);
  });
}

/** @param {{key: Key, secret: string}} issued */
function reveal({ key, secret }) {
  dialog("Copy your key", (close) =>
    h(
      "div",
      "stack",
      h("p", "muted", "It is shown only this once."),
      snippet(secret),
      key.scopes.includes("query") &&
        h("details", "", h("summary", "", "Set up a client with it"), clientSetup(secret)),
      h("div", "buttons", button("Done", close, "primary")),
    ),
  );
}
