// A time chart. The plot stretches to its box, and the labels are ordinary text beside it.
import { h, percent, put, svg } from "./dom.js";
import { legend, swatch } from "./figures.js";
import { brief, number, sum } from "./format.js";
import { bucketName } from "./trend.js";

const MAX_LABELS = 7;
const TOOLTIP_ROWS = 8;

/** @typedef {(value: number) => number} Scale From a value to its share of the way down. */

/**
 * Stacked bars, or lines for values that do not add up.
 * @param {Trend} trend
 * @param {{label: string, asLines?: boolean}} options
 */
export function chart(trend, { label, asLines = false }) {
  const { unit, keys, series, previous } = trend;
  const all = series.flatMap(({ values }) => values);
  const isStacked = !asLines && all.every((value) => (value ?? 0) >= 0);
  const stacks = keys.map((_, index) => sum(series.map(({ values }) => values[index])));
  const shown = [...(isStacked ? [0, ...stacks] : all), ...(previous ?? [])];
  const ticks = ticksFor(shown.filter((value) => value !== null));
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  /** @type {Scale} */
  const scale = (value) => (high - value) / (high - low);

  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${keys.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    isStacked ? bars(series, scale) : series.map((one) => line(one.values, one.colour, scale)),
    previous && line(previous, "var(--muted)", scale, "previous"),
  );
  const tickName = Math.max(-low, high) < 10_000 ? number : brief;
  const rules = ticks.map((tick) =>
    h(
      "div",
      { class: "rule", style: { top: percent(scale(tick)) } },
      h("span", "", tickName(tick)),
    ),
  );
  const labels = labelled(trend).map((index) => {
    const style = { left: percent((index + 0.5) / keys.length) };
    return h("span", { style }, bucketName(unit, keys[index]));
  });
  const description = `${label}. The arrow keys step through the values.`;
  const attributes = { class: "plot", tabindex: 0, role: "group", "aria-label": description };
  const entries = series.slice(0, TOOLTIP_ROWS);
  const before = previous ? [{ name: "Period before", colour: "var(--muted)" }] : [];
  return h(
    "figure",
    "chart",
    inspectable(h("div", attributes, rules, drawing), trend),
    h("div", { class: "axis", "aria-hidden": "true" }, labels),
    entries.length + before.length > 1 && legend([...entries, ...before]),
  );
}

/**
 * Round values that enclose the data.
 * @param {number[]} values
 */
function ticksFor(values) {
  const low = values.length > 0 ? Math.min(...values) : 0;
  const high = Math.max(low, ...values);
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const step = values.every(Number.isInteger) ? Math.max(1, round) : round;
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/**
 * The buckets that get a label. Hours get theirs on round times.
 * @param {Trend} trend
 */
function labelled({ unit, keys }) {
  const least = Math.ceil(keys.length / MAX_LABELS);
  const hours = [1, 2, 3, 6, 12].find((step) => step >= least) ?? 24 * Math.round(least / 24 || 1);
  const step = unit === "hour" ? hours : least;
  const first = unit === "hour" ? (24 - Number(keys[0]?.slice(11, 13))) % Math.min(step, 24) : 0;
  return [...keys.keys()].filter((index) => index % step === first);
}

/** @type {(series: Series[], scale: Scale) => SVGElement[]} */
function bars(series, scale) {
  const stacked = series[0]?.values.map(() => 0) ?? [];
  const width = Math.min(0.76, stacked.length / 14);
  return series.map(({ values, colour }) => {
    const boxes = values.map((value, index) => {
      const [bottom, top] = [scale(stacked[index]), scale((stacked[index] += value ?? 0))];
      return value ? `M${index + (1 - width) / 2} ${bottom}V${top}h${width}V${bottom}z` : "";
    });
    return svg("path", { d: boxes.join(""), style: { fill: colour } });
  });
}

/**
 * @type {(values: (number | null)[], colour: string, scale: Scale, kind?: string) => SVGElement}
 */
function line(values, colour, scale, kind = "") {
  // A stroke of no length still has its round caps, so a value between gaps shows as a dot.
  const steps = values.map((value, index) => {
    const follows = typeof values[index - 1] === "number";
    return value === null ? "" : `${follows ? "L" : "M"}${index + 0.5} ${scale(value)}h0`;
  });
  return svg("path", { class: `line ${kind}`, d: steps.join(""), style: { stroke: colour } });
}

/**
 * Adds a readout that follows the pointer and the arrow keys.
 * @type {(plot: HTMLElement, trend: Trend) => HTMLElement}
 */
function inspectable(plot, { unit, keys, series, previous }) {
  const cursor = h("div", { class: "cursor", hidden: true });
  const tooltip = h("div", { class: "tooltip", role: "status", hidden: true });
  let at = keys.length - 1;
  const show = (/** @type {number} */ index) => {
    at = Math.max(0, Math.min(keys.length - 1, index));
    const [start, end] = [at / keys.length, (at + 1) / keys.length];
    Object.assign(cursor.style, { left: percent(start), width: percent(end - start) });
    tooltip.style.left = start < 0.5 ? percent(end) : "";
    tooltip.style.right = start < 0.5 ? "" : percent(1 - start);
    const rows = series.slice(0, TOOLTIP_ROWS).toReversed();
    put(
      tooltip,
      h("strong", "", bucketName(unit, keys[at], true)),
      rows.map((row) =>
        h("p", "", swatch(row.colour), row.name, h("b", "", number(row.values[at]))),
      ),
      previous && h("p", "", "Period before", h("b", "", number(previous[at]))),
    );
    cursor.hidden = tooltip.hidden = false;
  };
  plot.onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    show(Math.floor(((clientX - left) / width) * keys.length));
  };
  plot.onkeydown = (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: keys.length }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    show(to);
  };
  plot.onfocus = () => show(at);
  plot.onpointerleave = plot.onblur = () => void (cursor.hidden = tooltip.hidden = true);
  plot.append(cursor, tooltip);
  return plot;
}
