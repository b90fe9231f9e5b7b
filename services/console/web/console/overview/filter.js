// The filter bar. Its state is the address's query, so a view can be reloaded or shared.
import { button, h, put } from "../../shared/dom.js";
import { DAY, regionName } from "../../shared/format.js";
import { icon } from "../../shared/icons.js";
import { queryOf } from "../api.js";
import { input, optionsOf, select } from "../controls.js";

/** @type {Record<string, {label: string, length: number}>} */
export const PERIODS = {
  "24h": { label: "Last 24 hours", length: DAY },
  "7d": { label: "Last 7 days", length: 7 * DAY },
  "30d": { label: "Last 30 days", length: 30 * DAY },
  "90d": { label: "Last 90 days", length: 90 * DAY },
};
/** @type {Record<string, string>} */
const LABELS = { source: "Source", event_type: "Type", region: "Country" };
/** @type {Record<string, string>} */
const ANY = { source: "All sources", event_type: "All types", region: "All countries" };
const MAX_CHOICES = 300;

export class FilterBar {
  /** @type {Record<string, HTMLInputElement | HTMLSelectElement>} */
  #fields;
  #applied = "";

  /** @param {URLSearchParams} params @param {() => void} onChange */
  constructor(params, onChange) {
    const periods = Object.entries(PERIODS).map(([value, { label }]) => [value, label]);
    const severities = [
      ["", "Any severity"],
      ["warning", "Warning or worse"],
      ["critical", "Critical"],
    ];
    const choice = (/** @type {string} */ name) =>
      select({ "aria-label": LABELS[name] }, [["", ANY[name]]]);
    this.onChange = onChange;
    this.#fields = {
      query: input({ type: "search", "aria-label": "Words", placeholder: "Search words" }),
      period: select({ "aria-label": "Period" }, [
        ...periods,
        ["all", "All time"],
        ["dates", "Dates…"],
      ]),
      from: input({ type: "date", "aria-label": "From" }),
      to: input({ type: "date", "aria-label": "To" }),
      source: choice("source"),
      event_type: choice("event_type"),
      region: choice("region"),
      min_severity: select({ "aria-label": "Severity" }, severities),
      where: input({ type: "search", "aria-label": "Condition", placeholder: "Where mag>=5" }),
    };
    const { query, ...others } = this.#fields;
    this.clear = button("Clear", () => this.reset(), "link");
    this.element = h(
      "form",
      {
        class: "filters",
        role: "search",
        onchange: () => this.#apply(),
        onsearch: () => this.#apply(),
      },
      [h("div", "search", icon("search"), query), Object.values(others), this.clear],
    );
    for (const name of Object.keys(this.#fields)) this.#set(name, params.get(name) ?? "");
    this.#fields.period.value ||= "7d";
    this.#sync();
  }

  get period() {
    return this.#fields.period.value;
  }

  /**
   * The filter of the tools.
   * @returns {Record<string, string>}
   */
  get filter() {
    const { period, ...values } = this.#values();
    // A period has no end, so an event from a clock that runs ahead is not hidden.
    if (period in PERIODS) values.from = `now-${period}`;
    return Object.fromEntries(Object.entries(values).filter(([, value]) => value));
  }

  /** @param {Record<string, string>} values */
  choose(values) {
    for (const [name, value] of Object.entries(values)) this.#set(name, value);
    this.#apply();
  }

  reset(period = this.period) {
    const names = Object.keys(this.#fields).filter((name) => name !== "from" && name !== "to");
    this.choose({ ...Object.fromEntries(names.map((name) => [name, ""])), period });
  }

  /**
   * Fills the lists with the values that the tenant's events have.
   * @param {Call} call
   * @param {AbortSignal} signal
   */
  async loadChoices(call, signal) {
    const lists = Object.keys(LABELS).map(async (name) => {
      const { groups } = await call("aggregate", { group_by: name, limit: MAX_CHOICES }, signal);
      const { value } = this.#fields[name];
      const options = groups.flatMap(({ key }) =>
        typeof key === "string" ? [optionOf(name, key)] : [],
      );
      options.sort((a, b) => a[1].localeCompare(b[1]));
      // New options would close an open list.
      if (this.#fields[name].matches(":focus") && this.#fields[name].childElementCount > 2) return;
      put(this.#fields[name], optionsOf([["", ANY[name]], ...options]));
      this.#set(name, value);
    });
    await Promise.all(lists);
  }

  /** @param {string} name @param {string} value */
  #set(name, value) {
    const field = this.#fields[name];
    field.value = value;
    if (field.value === value || !(name in LABELS)) return;
    field.append(...optionsOf([optionOf(name, value)]));
    field.value = value;
  }

  #values() {
    const shown = Object.entries(this.#fields).filter(([, field]) => !field.hidden);
    return Object.fromEntries(shown.map(([name, field]) => [name, field.value.trim()]));
  }

  /** Says whether the filter changed. */
  #sync() {
    const { from, to, period, ...narrowing } = this.#fields;
    from.hidden = to.hidden = period.value !== "dates";
    this.clear.hidden = Object.values(narrowing).every(({ value }) => !value);
    const [before, query] = [this.#applied, queryOf(this.#values())];
    this.#applied = query;
    return query !== before;
  }

  #apply() {
    if (!this.#sync()) return;
    history.replaceState(null, "", `#/overview?${this.#applied}`);
    this.onChange();
  }
}

/** @type {(name: string, value: string) => string[]} */
const optionOf = (name, value) => [value, name === "region" ? regionName(value) : value];
