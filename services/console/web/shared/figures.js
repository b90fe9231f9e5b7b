import { h, percent } from "./dom.js";
import { groupName, number } from "./format.js";

/** @type {(label: Child, value: string, remark?: Child) => HTMLElement} */
export const tile = (label, value, remark) =>
  h("div", "tile", h("span", "label", label), h("strong", "", value), h("small", "", remark));

/** @type {(colour: string) => HTMLElement} */
export const swatch = (colour) => h("i", { class: "swatch", style: { background: colour } });

/** @type {(entries: {name: string, colour: string}[]) => HTMLElement} */
export const legend = (entries) =>
  h(
    "div",
    "legend",
    entries.map(({ name, colour }) => h("span", "", swatch(colour), name)),
  );

/** @type {(now: number | null, before: number | null | undefined) => Child} */
export function change(now, before) {
  if (now === null || typeof before !== "number") return null;
  if (now === before) return "No change";
  if (before === 0) return [h("b", "", now > 0 ? "↑" : "↓"), " from 0"];
  const share = Math.abs((100 * (now - before)) / before);
  const amount = share < 1 ? "<1" : number(Math.round(share));
  return [h("b", "", `${now > before ? "↑" : "↓"} ${amount}%`), ` from ${number(before)}`];
}

/**
 * The dashboard's four figures.
 * @type {(now: Totals, before?: Totals) => HTMLElement}
 */
export function totals(now, before) {
  /** @type {[keyof Totals, Child][]} */
  const shown = [
    ["total_events", "Events"],
    ["critical_count", [swatch("var(--critical)"), "Critical"]],
    ["warning_count", [swatch("var(--warning)"), "Warnings"]],
    ["active_regions", "Countries"],
  ];
  const tiles = shown.map(([name, label]) =>
    tile(label, number(now[name]), change(now[name], before?.[name])),
  );
  return h("div", "tiles", tiles);
}

/**
 * Groups as bars.
 * @param {Group[]} groups
 * @param {string[]} dimensions
 * @param {(key: string) => void} [choose] Makes the groups buttons.
 */
export function ranking(groups, [dimension, second], choose) {
  if (groups.length === 0) return h("p", "muted", "Nothing to rank.");
  const largest = Math.max(...groups.map(({ value }) => Math.abs(value ?? 0))) || 1;
  const rows = groups.map(({ key, then_key, value, previous }) => {
    const name = groupName(dimension, key) + (second ? ` · ${groupName(second, then_key)}` : "");
    const severity = dimension === "severity" ? key : second === "severity" && then_key;
    const width = percent(Math.abs(value ?? 0) / largest);
    const style = { width, background: severity ? `var(--${severity})` : "" };
    const content = [
      h("span", { class: "name", title: name }, name),
      h("span", "value", previous !== undefined && h("small", "", `was ${number(previous)}`)),
      h("span", "value", number(value)),
      h("span", "track", h("i", { style })),
    ];
    return choose && typeof key === "string"
      ? h("button", { type: "button", class: "rank", onclick: () => choose(key) }, content)
      : h("div", "rank", content);
  });
  return h("div", "ranking", rows);
}
