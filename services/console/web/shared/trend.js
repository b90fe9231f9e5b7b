// Turns time buckets into series.
import { DAY, HOUR, SEVERITIES, asText, groupName, partsOf, sum } from "./format.js";

/** @type {Record<string, number>} */
export const UNIT_LENGTHS = {
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
  month: 31 * DAY,
  quarter: 92 * DAY,
  year: 366 * DAY,
};
/** With three severities each, this many buckets fit a page of 40,000 bytes. */
const MAX_BUCKETS = 170;
const PALETTE_SIZE = 6;

/**
 * Events by severity over a span of milliseconds, in the finest unit that fits a page.
 * @param {(args: Arguments) => Promise<Aggregate>} aggregate
 * @param {number} span
 */
export async function severityTrend(aggregate, span) {
  const units = ["hour", "day", "week", "month"].filter(
    (unit) => span / UNIT_LENGTHS[unit] <= MAX_BUCKETS,
  );
  for (;;) {
    const unit = units.shift() ?? "year";
    const { total, groups, notes } = await aggregate({ group_by: unit, then_by: "severity" });
    const isWhole = sum(groups.map(({ value }) => value)) === total;
    if (isWhole || unit === "year")
      return { total, notes, trend: trendOf(groups, { unit, split: "severity" }) };
  }
}

/**
 * @param {Group[]} groups Keyed by time, and then by `split` if there is one.
 * @param {{unit: string, split?: string, name?: string, isAdditive?: boolean}} options
 * @returns {Trend}
 */
export function trendOf(groups, { unit, split, name = "Events", isAdditive = true }) {
  const keys = [...new Set(groups.map(({ key }) => String(key)))];
  // An hour's key has an offset, which changes with the clocks.
  keys.sort(unit === "hour" ? (a, b) => Date.parse(a) - Date.parse(b) : undefined);
  /** @type {(members: Group[], part?: "value" | "previous") => (number | null)[]} */
  const valuesOf = (members, part = "value") => {
    const buckets = Map.groupBy(members, ({ key }) => String(key));
    return keys.map((key) => {
      const values = buckets.get(key)?.map((group) => group[part] ?? null) ?? [];
      return isAdditive ? sum(values) : (values[0] ?? null);
    });
  };
  const isCompared = groups.some((group) => "previous" in group) && (isAdditive || !split);
  const previous = isCompared ? valuesOf(groups, "previous") : undefined;
  const series = partition(groups, split, isAdditive).map(([label, colour, members]) => ({
    name: label || name,
    colour,
    values: valuesOf(members),
  }));
  return { unit, keys, series, previous };
}

/**
 * @type {(groups: Group[], split: string | undefined, isAdditive: boolean) => [string, string,
 *   Group[]][]}
 */
function partition(groups, split, isAdditive) {
  if (!split) return [["", "var(--series-0)", groups]];
  if (split === "severity") {
    return SEVERITIES.map((severity) => [
      groupName(split, severity),
      `var(--${severity})`,
      groups.filter((group) => group.then_key === severity),
    ]);
  }
  const weight = (/** @type {Group[]} */ members) => sum(members.map(({ value }) => value));
  const parts = [...Map.groupBy(groups, (group) => asText(group.then_key)).values()];
  parts.sort((a, b) => weight(b) - weight(a));
  // Averages and the like cannot be merged, so all of theirs are drawn.
  const rest = isAdditive ? parts.splice(PALETTE_SIZE) : [];
  /** @type {[string, string, Group[]][]} */
  const named = parts.map((members, index) => [
    groupName(split, members[0].then_key),
    index < PALETTE_SIZE ? `var(--series-${index})` : "var(--faint)",
    members,
  ]);
  return rest.length > 0 ? [...named, [`${rest.length} more`, "var(--faint)", rest.flat()]] : named;
}

/** @type {(unit: string, key: string, isFull?: boolean) => string} */
export function bucketName(unit, key, isFull = false) {
  if (unit === "quarter" || unit === "year") return key.replace("-", " ");
  const { year, month, day, clock } = partsOf(key);
  if (unit === "month") return `${month} ${year}`;
  if (unit === "hour" && !isFull) return clock === "00:00" ? `${day} ${month}` : clock;
  if (unit === "hour")
    return `${day} ${month} ${year}, ${clock} ${key.slice(19).replace("Z", "UTC")}`;
  if (unit === "week") return `${isFull ? "Week of " : ""}${day} ${month} ${year}`;
  return isFull ? `${day} ${month} ${year}` : `${day} ${month}`;
}
