import { chart } from "../shared/chart.js";
import { card, facts, h, percent, put } from "../shared/dom.js";
import { DAY, counted, isoTime, number, partsOf, size, sum } from "../shared/format.js";
import { empty, fill, prose } from "../shared/states.js";
import { queryOf } from "./api.js";
import { downloadButton, select, table } from "./controls.js";

const MONTHS_OFFERED = 12;
/**
 * What `--unlimited` sets.
 * @type {Partial<Plan>}
 */
const HIGHEST = {
  requests: 1e9,
  concurrent_calls: 1e6,
  open_streams: 1e6,
  sessions: 1e9,
  stored_events: 1e12,
  log_bytes: 1e15,
  monthly_calls: 1e15,
};

/** @type {(plan: Plan, name: keyof Plan) => boolean} */
const isUnlimited = (plan, name) => plan[name] >= (HIGHEST[name] ?? Infinity);

/** @param {Visit} visit */
export function usagePage({ api, account, actions }) {
  const [meters, history, limits] = [h("div", "columns"), h("div", "stack"), h("div", "plan")];
  fill(meters, async () => {
    /** @type {Account} */
    const { tenant, calls_this_month, stored_events } = await api.manage("account");
    put(limits, card("Plan", planOf(tenant.plan)));
    return [
      meter("Calls this month", calls_this_month, tenant.plan, "monthly_calls"),
      meter("Stored events", stored_events, tenant.plan, "stored_events"),
    ];
  });
  if (!account.scopes.includes("manage")) {
    return [
      meters,
      h("p", "muted", prose("Calls by day, tool and key need the scope `manage`.")),
      limits,
    ];
  }

  const now = new Date();
  const startOf = (/** @type {number} */ back) =>
    isoTime(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back));
  const months = Array.from({ length: MONTHS_OFFERED }, (_, back) => {
    const { month, year } = partsOf(startOf(back));
    return [String(back), `${month} ${year}`];
  });
  const month = select({ "aria-label": "Month", onchange: () => load() }, months);
  const span = () => ({ from: startOf(Number(month.value)), to: startOf(Number(month.value) - 1) });
  const load = () =>
    fill(history, async () => {
      const shown = span();
      /** @type {Usage[]} */
      let rows = [];
      let cursor = "";
      do {
        const page = await api.manage(`usage?${queryOf({ ...shown, cursor })}`);
        [rows, cursor] = [rows.concat(page.rows), page.next_cursor];
      } while (cursor);
      return historyOf(rows, shown);
    });
  const file = async () =>
    URL.createObjectURL(await (await api.fetch(`manage/usage.csv?${queryOf(span())}`)).blob());
  put(actions, month, downloadButton("Download CSV", file, "usage.csv"));
  return [meters, load(), limits];
}

/** @type {(label: string, used: number, plan: Plan, name: keyof Plan) => HTMLElement} */
function meter(label, used, plan, name) {
  const share = Math.min(1, used / plan[name] || 0);
  const colour = share >= 1 ? "critical" : share >= 0.8 ? "warning" : "series-0";
  const isCapped = !isUnlimited(plan, name);
  return h(
    "div",
    "tile",
    h("span", "label", label),
    h("strong", "", number(used), isCapped && h("small", "", ` of ${number(plan[name])}`)),
    isCapped &&
      h(
        "span",
        "track",
        h("i", { style: { width: percent(share), background: `var(--${colour})` } }),
      ),
    h("small", "", isCapped ? `${number(Math.max(0, plan[name] - used))} left` : "No limit"),
  );
}

/** @param {Plan} plan */
function planOf(plan) {
  /** @type {(name: keyof Plan, write?: (value: number) => string) => string} */
  const limit = (name, write = number) =>
    isUnlimited(plan, name) ? "No limit" : write(plan[name]);
  const { window_seconds: seconds, event_retention_days: days } = plan;
  const window = seconds % 60 ? counted(seconds, "second") : counted(seconds / 60, "minute");
  return facts([
    ["Requests", limit("requests", (requests) => `${number(requests)} in ${window}`)],
    ["Calls at once", limit("concurrent_calls")],
    ["Open streams", limit("open_streams")],
    ["Sessions", limit("sessions")],
    ["A page of results", size(plan.result_bytes)],
    ["Event log", limit("log_bytes", size)],
    ["Events are kept", days ? counted(days, "day") : "Until deleted"],
  ]);
}

/** @type {(rows: Usage[], span: {from: string, to: string}) => Child} */
function historyOf(rows, { from, to }) {
  if (rows.length === 0) return h("div", "card", empty("chart", "No calls in this month"));
  /** @type {(some?: Usage[]) => number[]} */
  const tally = (some = []) => [
    sum(some.map(({ calls }) => calls)),
    sum(some.map(({ errors }) => errors)),
  ];
  const days = Map.groupBy(rows, ({ hour }) => hour.slice(0, 10));
  const length = (Date.parse(to) - Date.parse(from)) / DAY;
  const keys = Array.from({ length }, (_, day) =>
    isoTime(Date.parse(from) + day * DAY).slice(0, 10),
  );
  const daily = keys.map((key) => tally(days.get(key)));
  const series = [
    {
      name: "Succeeded",
      colour: "var(--series-0)",
      values: daily.map(([calls, errors]) => calls - errors),
    },
    {
      name: "Failed or cancelled",
      colour: "var(--critical)",
      values: daily.map(([, errors]) => errors),
    },
  ];
  /**
   * @type {(heading: string, part: "tool" | "principal", name: (row: Usage) => string) =>
   *   HTMLElement}
   */
  const by = (heading, part, name) => {
    const groups = [...Map.groupBy(rows, (row) => row[part]).values()];
    const lines = groups.map((some) => ({ label: name(some[0]), counts: tally(some) }));
    lines.sort((a, b) => b.counts[0] - a.counts[0]);
    const cells = lines.map(({ label, counts }) => [label, ...counts.map(number)]);
    return card(`By ${heading.toLowerCase()}`, table([heading, "#Calls", "#Failed"], cells));
  };
  return [
    card(
      ["Calls by day", h("small", "", "UTC")],
      chart({ unit: "day", keys, series }, { label: "Calls" }),
    ),
    h(
      "div",
      "columns",
      by("Tool", "tool", ({ tool }) => tool),
      by("Key", "principal", (row) => row.key_name || row.principal),
    ),
  ];
}
