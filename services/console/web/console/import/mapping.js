// The form in which a file's mapping is checked and corrected.
import { h, put } from "../../shared/dom.js";
import { field, input, optionsOf, select } from "../controls.js";

/** Each field, its label, and an example of a fixed value if it can sensibly have one. */
const FIELDS = [
  ["occurred_at", "Time"],
  ["lat", "Latitude"],
  ["lon", "Longitude"],
  ["title", "Title"],
  ["event_type", "Type", "flood"],
  ["severity", "Severity", "warning"],
  ["external_id", "Id"],
  ["region", "Country", "JP"],
  ["location", "Point or shape"],
  ["time_of_day", "Time of day"],
  ["timezone", "Time zone", "Europe/Rome"],
  ["ends_at", "End"],
  ["revised_at", "Revised"],
  ["url", "Link"],
];
/**
 * What a file may leave open.
 * @type {[name: string, label: string, choices: string[][]][]}
 */
const CONVENTIONS = [
  [
    "date_order",
    "Date order",
    [
      ["dmy", "Day first"],
      ["mdy", "Month first"],
    ],
  ],
  [
    "decimal",
    "Decimal mark",
    [
      ["point", "Point"],
      ["comma", "Comma"],
    ],
  ],
  [
    "epoch",
    "Epoch times",
    [
      ["seconds", "Seconds"],
      ["milliseconds", "Milliseconds"],
    ],
  ],
];
/**
 * The server's advice names the command's options.
 * @type {[RegExp, string][]}
 */
const CONTROLS = [
  [/--map lat=COLUMN --map lon=COLUMN/g, "“Latitude” and “Longitude”"],
  ...FIELDS.map(
    ([name, label]) =>
      /** @type {[RegExp, string]} */ ([new RegExp(`--map ${name}=COLUMN`, "g"), `“${label}”`]),
  ),
  ...[...CONVENTIONS, ["source", "Source"], ["timezone", "Time zone"]].map(
    ([name, label]) =>
      /** @type {[RegExp, string]} */ ([
        new RegExp(`--${name.replace("_", "-")}`, "g"),
        `“${label}”`,
      ]),
  ),
];
/** No column can have this name. */
const UNMAPPED = "\0";

/** @type {(advice: string) => string} */
export const inOwnWords = (advice) =>
  CONTROLS.reduce((text, [option, label]) => text.replace(option, label), advice);

export class MappingForm {
  #source = input({ name: "source" });
  #rows = FIELDS.map(([name, label, example]) => ({
    name,
    label,
    column: select({ "aria-label": label }, []),
    fixed:
      example &&
      input({
        "aria-label": `Default ${label.toLowerCase()}`,
        placeholder: "Default",
        title: `For rows with none, such as ${example}`,
      }),
  }));
  #conventions = CONVENTIONS.map(([name, , choices]) =>
    select({ name }, [["", "Detect"], ...choices]),
  );
  #toml = h("textarea", { name: "mapping", class: "code", rows: 4, spellcheck: "false" });

  /** @param {() => void} onchange */
  constructor(onchange) {
    const hint =
      "For templates, severity scales and renamed columns. The choices above override it.";
    const conventions = this.#conventions.map((control, index) =>
      field(CONVENTIONS[index][1], control),
    );
    this.element = h(
      "div",
      { class: "stack", onchange },
      field("Source", this.#source, "Events with the same source and id replace each other."),
      h(
        "div",
        "mapping",
        this.#rows.map(({ label, column, fixed }) => [
          h("span", "", label),
          h("div", "", column, fixed),
        ]),
      ),
      h("div", "row", conventions),
      h("details", "", h("summary", "", "Mapping in TOML"), field("Mapping", this.#toml, hint)),
    );
    this.describe({ source: "", columns: [], mapping: [] });
  }

  /** The query of /ingest/events. */
  get options() {
    const named = [this.#source, this.#toml, ...this.#conventions].map(({ name, value }) => [
      name,
      value.trim(),
    ]);
    const assigned = this.#rows.flatMap(({ name, column, fixed }) => [
      ["map", column.value && `${name}=${column.value.replace(UNMAPPED, "")}`],
      ["set", fixed && fixed.value.trim() ? `${name}=${fixed.value}` : ""],
    ]);
    return [...named, ...assigned].filter(([, value]) => value);
  }

  /**
   * Shows what the server chose wherever the user has not.
   * @param {Pick<ImportReport, "source" | "columns" | "mapping">} report
   */
  describe({ source, columns, mapping }) {
    this.#source.placeholder = source;
    for (const { name, column } of this.#rows) {
      const chosen = column.value;
      const found = mapping.find((mapped) => mapped.field === name)?.from.replaceAll("`", "");
      const automatic = chosen ? "Detect" : (found ?? "None found");
      const options = [
        ["", automatic],
        [UNMAPPED, "Leave out"],
      ];
      put(
        column,
        optionsOf(options),
        h("optgroup", { label: "Columns" }, optionsOf(columns.map((one) => [one]))),
      );
      column.value = chosen;
      column.className = chosen ? "chosen" : found ? "" : "unset";
    }
  }
}
