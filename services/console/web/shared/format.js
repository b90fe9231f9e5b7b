// Times are shown in UTC, as the tools give them.

/** @type {Severity[]} */
export const SEVERITIES = ["info", "warning", "critical"];
export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const PLAIN = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const BRIEF = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const REGIONS = new Intl.DisplayNames("en", { type: "region" });

/** @type {(value: number | null | undefined) => string} */
export const number = (value) => (typeof value === "number" ? PLAIN.format(value) : "–");

/** Two digits, as in 37K. */
export const compact = COMPACT.format;

/** Three digits, as in 36.6K. */
export const brief = BRIEF.format;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(values: (number | null)[]) => number} */
export const sum = (values) => values.reduce((/** @type {number} */ a, b) => a + (b ?? 0), 0);

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(value: unknown) => string} */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @type {(code: string) => string} */
export const regionName = (code) => (/^[A-Z]{2}$/.test(code) && REGIONS.of(code)) || code;

/** @type {(bytes: number) => string} */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const unit = ["bytes", "kB", "MB", "GB", "TB"][power];
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${unit}`;
}

/**
 * The parts of an ISO time as written, whatever its zone.
 * @param {string} iso
 */
export function partsOf(iso) {
  const [year, month, day] = iso.slice(0, 10).split("-");
  return { year, month: MONTHS[Number(month) - 1], day: Number(day), clock: iso.slice(11, 16) };
}

/** @type {(time: string | number) => string} */
export const isoTime = (time) => new Date(time).toISOString();

/** @param {string | number} time */
export function date(time) {
  const { year, month, day } = partsOf(isoTime(time));
  return `${day} ${month} ${year}`;
}

/** @type {(time: string | number) => string} */
export const dateTime = (time) => `${date(time)}, ${partsOf(isoTime(time)).clock} UTC`;

/** @param {string} time */
export function ago(time) {
  const age = Date.now() - Date.parse(time);
  if (age < -60_000 || age >= 7 * DAY) return date(time);
  if (age < 60_000) return "just now";
  if (age < HOUR) return `${Math.floor(age / 60_000)} min ago`;
  return age < DAY ? `${Math.floor(age / HOUR)} h ago` : `${Math.floor(age / DAY)} d ago`;
}

/** @type {(lat: number, lon: number) => string} */
export function place(lat, lon) {
  const degrees = (/** @type {number} */ value) => Number(Math.abs(value).toFixed(4));
  return `${degrees(lat)}° ${lat < 0 ? "S" : "N"}, ${degrees(lon)}° ${lon < 0 ? "W" : "E"}`;
}

/**
 * The name of an aggregate's group.
 * @type {(dimension: string, key: unknown) => string}
 */
export function groupName(dimension, key) {
  if (key === null) return dimension === "region" ? "No country" : "No value";
  if (dimension === "severity") return capitalised(asText(key));
  return dimension === "region" ? regionName(asText(key)) : asText(key);
}
