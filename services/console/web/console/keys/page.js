import { badge, button, h, put } from "../../shared/dom.js";
import { date, dateTime } from "../../shared/format.js";
import { icon } from "../../shared/icons.js";
import { empty, fill } from "../../shared/states.js";
import { table } from "../controls.js";
import { createKey, revokeKey, rotateKey } from "./dialogs.js";

/** @param {Visit} visit */
export function keysPage(visit) {
  const list = h("div", "card");
  const reload = () => void fill(list, content);

  async function content() {
    /** @type {{keys: Key[]}} */
    const { keys } = await visit.api.manage("keys");
    if (keys.length === 0) return empty("key", "No keys yet");
    return table(["Key", "Scopes", "Tools", "Created", "Status", ""], keys.map(cells));
  }

  /** @param {Key} key */
  function cells(key) {
    const hasExpired = key.expires_at && Date.parse(key.expires_at) <= Date.now();
    const ending = key.revoked_at ? "Revoked" : hasExpired && "Expired";
    const end = key.revoked_at ?? key.expires_at;
    const own = key.id === visit.account.principal && badge("info", "This session");
    return [
      [
        h("strong", "", key.name || "Unnamed", own),
        h("small", "code", key.hint ? `gmk_…${key.hint}` : key.id),
      ],
      h(
        "div",
        "badges",
        key.scopes.map((scope) => badge("", scope)),
      ),
      key.tools.join(", ") || "All",
      date(key.created_at),
      [
        badge(ending ? "" : "good", ending || "Active"),
        end && h("small", "", `${ending ? "" : "Until "}${dateTime(end)}`),
      ],
      !ending &&
        h(
          "div",
          "buttons",
          button("Rotate", () => rotateKey(visit, key, reload)),
          button("Revoke", () => revokeKey(visit, key, reload), "danger"),
        ),
    ];
  }

  put(
    visit.actions,
    button([icon("plus"), "New key"], () => createKey(visit, reload), "primary"),
  );
  reload();
  return list;
}
