import { chart } from "../shared/chart.js";
import { card, h } from "../shared/dom.js";
import { Explorer } from "../shared/explorer.js";
import { change, ranking, tile } from "../shared/figures.js";
import { capitalised, counted, number, place } from "../shared/format.js";
import { cellsOf } from "../shared/map/marks.js";
import { UNIT_LENGTHS, bucketName, trendOf } from "../shared/trend.js";

const FILTER = "query source event_type region min_severity from to active_at near radius_km where";
const LISTED_CELLS = 50;
/** @type {Record<string, string>} */
const METRICS = {
  count: "Count of",
  distinct: "Distinct",
  sum: "Total",
  avg: "Average",
  min: "Least",
  max: "Greatest",
  p50: "Median",
  p95: "95th percentile of",
};

/** @typedef {import("../shared/explorer.js").Means} Means */

/** @type {(dimension?: string) => boolean} */
const isTime = (dimension = "") => Object.hasOwn(UNIT_LENGTHS, dimension);
/** @type {(dimension?: string) => boolean} */
const isCell = (dimension = "") => /^cell(:|$)/.test(dimension);

/** @type {(result: Aggregate, args: Arguments, means: Means) => Child} */
export function aggregateView({ total, previous, groups }, args, means) {
  const metric = String(args.metric ?? "count").toLowerCase();
  const measure = args.field ? `${METRICS[metric]} ${args.field}` : "Events";
  const isAdditive = metric === "count" || metric === "sum";
  const dimensions = [args.group_by, args.then_by].flatMap((one) =>
    one ? String(one).trim() : [],
  );
  if (dimensions.length === 0) {
    const [{ value, previous: before }] = groups;
    const matches = args.field && tile("Events", number(total), change(total, previous?.total));
    return h("div", "tiles", tile(measure, number(value), change(value, before)), matches || null);
  }

  const title = [
    `${measure} by ${dimensions.map((one) => (isCell(one) ? "cell" : one.replace("event_", ""))).join(" and ")}`,
    h("small", "", `${counted(total, "event")} in all`),
  ];
  // Time leads if it is there, and else the cell.
  if (isTime(dimensions[1]) || (isCell(dimensions[1]) && !isTime(dimensions[0]))) {
    dimensions.reverse();
    groups = groups.map((group) => ({ ...group, key: group.then_key, then_key: group.key }));
  }
  const [first, split] = dimensions;
  if (isTime(first) && String(args.sort).toLowerCase() !== "value") {
    const trend = trendOf(groups, { unit: first, split, name: measure, isAdditive });
    return card(title, chart(trend, { label: measure, asLines: !isAdditive }));
  }
  if (isCell(first) && (!split || isAdditive)) {
    const bySeverity = split === "severity" && !args.field;
    const spots = cellsOf(groups, Number(first.slice("cell:".length) || 1), bySeverity);
    const layer = { spots, isGrid: true, measure: bySeverity ? undefined : capitalised(measure) };
    if (spots.length > 0) return hotspots(layer, args, means);
  }
  const named = groups.map((group) =>
    isTime(first) ? { ...group, key: bucketName(first, String(group.key), true) } : group,
  );
  return card(title, ranking(named, dimensions));
}

/** @type {(layer: Layer, args: Arguments, means: Means) => HTMLElement} */
function hotspots(layer, args, means) {
  const explorer = new Explorer(means);
  explorer.filter = Object.fromEntries(FILTER.split(" ").map((name) => [name, args[name]]));
  const listed = layer.spots.slice(0, LISTED_CELLS);
  const named = new Map(listed.map((spot) => [place(spot.south, spot.west), spot]));
  const groups = [...named].map(([key, { value, counts }]) => ({
    key,
    value: value ?? counts[0] + counts[1] + counts[2],
  }));
  const choose = (/** @type {string} */ key) =>
    explorer.pick([/** @type {Spot} */ (named.get(key))]);
  groups.sort((a, b) => b.value - a.value);
  explorer.list(`${layer.measure ?? "Events"} by cell`, ranking(groups, ["cell"], choose));
  explorer.map.show(layer);
  explorer.map.frame(layer.spots);
  return explorer.element;
}
