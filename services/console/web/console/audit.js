import { badge, button, h, put } from "../shared/dom.js";
import { date, isoTime, number } from "../shared/format.js";
import { empty, fill } from "../shared/states.js";
import { queryOf } from "./api.js";
import { optionsOf, row, select, table } from "./controls.js";

const PAGE = "50";
const HEADINGS = ["Time (UTC)", "Who", "Action", "Target", "Outcome", "#Took"];
const ACTIONS = [
  ["", "All actions"],
  ...[
    "tools/call",
    "resources/read",
    "prompts/get",
    "events/import",
    "events/delete",
    "keys/create",
    "keys/rotate",
    "keys/revoke",
  ].map((one) => [one]),
];
const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g;

/** @param {Visit} visit */
export function auditPage({ api, actions }) {
  const list = h("div", "card");
  const who = select({ "aria-label": "Who", onchange: load }, [["", "Anyone"], ["operator"]]);
  const action = select({ "aria-label": "Action", onchange: load }, ACTIONS);
  /** @type {Map<string, string> | undefined} */
  let names;

  async function loadNames() {
    /** @type {{keys: Key[]}} */
    const { keys } = await api.manage("keys");
    const named = new Map(
      keys.map(({ id, name, hint }) => [id, `${name || "Unnamed"} (…${hint || id.slice(-4)})`]),
    );
    who.append(...optionsOf([...named]));
    return named;
  }

  /** @param {AuditRecord} record */
  function cells({ at, principal, action, target, outcome, duration_ms }) {
    const named = (/** @type {string} */ text) => text.replace(UUID, (id) => names?.get(id) ?? id);
    return [
      h("time", { datetime: at }, `${date(at)}, ${isoTime(at).slice(11, 19)}`),
      named(principal),
      h("code", "", action),
      named(target),
      badge(
        outcome === "ok" ? "good" : ["cancelled", "abandoned"].includes(outcome) ? "" : "critical",
        outcome,
      ),
      `${number(duration_ms)} ms`,
    ];
  }

  function load() {
    const filter = { limit: PAGE, principal: who.value, action: action.value };
    const [records, footer] = [table(HEADINGS, []), h("div", "more")];
    /**
     * Adds a page, and returns the way to the next.
     * @param {string} [cursor]
     * @returns {Promise<Child>}
     */
    const add = async (cursor) => {
      /** @type {{records: AuditRecord[], next_cursor?: string}} */
      const page = await api.manage(`audit?${queryOf({ ...filter, cursor })}`);
      records.tBodies[0].append(...page.records.map((record) => row(HEADINGS, cells(record))));
      return (
        page.next_cursor && button("Load older", () => fill(footer, () => add(page.next_cursor)))
      );
    };
    fill(list, async () => {
      names ??= await loadNames();
      put(footer, await add());
      return records.tBodies[0].rows.length > 0
        ? [records, footer]
        : empty("list", "Nothing is recorded here");
    });
  }

  put(actions, who, action, button("Refresh", load));
  load();
  return list;
}
