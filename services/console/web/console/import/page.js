// Choose a file, check its mapping with a dry run, import it, and read the report.
import { button, card, h, put } from "../../shared/dom.js";
import { capitalised, counted, size } from "../../shared/format.js";
import { icon } from "../../shared/icons.js";
import { failure, messageOf } from "../../shared/states.js";
import { Turns } from "../../shared/tool.js";
import { ApiError, queryOf } from "../api.js";
import { MappingForm, inOwnWords } from "./mapping.js";
import { forecast, outcome, storable } from "./report.js";
import { upload } from "./upload.js";

const STOPPED =
  "The import stopped, and some of its rows may be stored. Importing the file again finishes it.";
const DRY_RUN = ["dry_run", "true"];
/** A mapping that suits any readable file. It gets the columns of one whose own was refused. */
const ANY_FILE = [
  DRY_RUN,
  ["source", "any"],
  ["set", "occurred_at=2000-01-01"],
  ["date_order", "dmy"],
  ["decimal", "point"],
  ...["occurred_at", "lat", "lon"].map((field) => ["map", `${field}=`]),
];

/**
 * @typedef {{api: import("../api.js").Api, turns: Turns, page: HTMLElement, again: (warning?: string) => void}}
 *   Desk
 */

/**
 * The page outlasts a visit, so that looking at the map does not stop an import.
 * @type {WeakMap<AbortSignal, HTMLElement>}
 */
const pages = new WeakMap();

/** @param {Visit} visit */
export function importPage({ api, session }) {
  if (pages.has(session)) return pages.get(session);
  const page = h("div", "stack");
  pages.set(session, page);
  const turns = new Turns(session);
  const again = (warning = "") => {
    turns.next();
    put(
      page,
      warning && failure(warning),
      dropZone((file) => review(file, { api, turns, page, again })),
    );
  };
  again();
  return page;
}

/** @param {(file: File) => void} take */
function dropZone(take) {
  const picker = h("input", {
    type: "file",
    onchange: () => picker.files?.[0] && take(picker.files[0]),
  });
  const zone = h(
    "label",
    "drop",
    [picker, icon("upload"), h("strong", "", "Drop a file of events here")],
    h(
      "p",
      "",
      "CSV, JSON, GeoJSON or JSON Lines, gzipped or not. USGS, FDSN, NWS, FIRMS and NOAA feeds are recognised. Nothing is stored until you have checked the mapping.",
    ),
    h("span", "button primary", "Choose a file"),
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => dataTransfer?.files[0] && take(dataTransfer.files[0]);
  return zone;
}

/**
 * @type {(symbol: "file" | "check" | "alert", title: string, remark: Child, ...buttons: Child[]) =>
 *   HTMLElement}
 */
const banner = (symbol, title, remark, ...buttons) =>
  h(
    "div",
    `card banner ${symbol}`,
    icon(symbol),
    h("p", "", h("strong", "", title), h("small", "", remark)),
    h("div", "buttons", buttons),
  );

/** @param {File} file @param {Desk} desk */
function review(file, { api, turns, page, again }) {
  const mapping = new MappingForm(check);
  const [status, findings] = [h("span", { role: "status" }), h("div", "stack")];
  const bar = h("progress", { max: 100, "aria-label": "Progress" });
  const go = button("Import", run, "primary");
  const editor = h("fieldset", "", card("Mapping", mapping.element));
  let [hasColumns, hasBegun] = [false, false];

  /** @param {string[][]} options */
  async function send(options) {
    const signal = turns.next();
    /** @type {import("./upload.js").OnProgress} */
    const onProgress = (stage, percent) => {
      bar.value = percent;
      put(status, ` · ${capitalised(stage)}…`);
    };
    onProgress("sending", 0);
    [go.disabled, bar.hidden, findings.ariaBusy] = [true, false, "true"];
    try {
      return await upload(api, { file, options, signal, onProgress });
    } finally {
      if (!signal.aborted)
        [bar.hidden, findings.ariaBusy, status.textContent] = [true, "false", ""];
    }
  }

  /**
   * Says whether the file or the mapping is at fault.
   * @param {unknown} error
   * @param {() => void} retry
   */
  function complain(error, retry) {
    if (error instanceof DOMException && error.name === "AbortError") return false;
    // An outage in the middle of an answer comes with no status of its own, so any may be retried.
    put(findings, failure(inOwnWords(messageOf(error)), retry));
    return error instanceof ApiError && error.status === 400;
  }

  async function check() {
    try {
      const report = await send([...mapping.options, DRY_RUN]);
      mapping.describe(report);
      hasColumns = true;
      put(findings, forecast(report));
      put(go, `Import ${counted(storable(report), "event")}`).disabled = storable(report) === 0;
    } catch (error) {
      if (error instanceof ApiError) put(go, "Import");
      if (!complain(error, check) || hasColumns) return;
      // If this fails too, the first reason stands.
      const { columns = [] } = await send(ANY_FILE).catch(() => ({ columns: [] }));
      hasColumns = columns.length > 0;
      if (hasColumns) mapping.describe({ source: "", columns, mapping: [] });
    }
  }

  async function run() {
    const life = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: life.signal });
    editor.disabled = hasBegun = true;
    try {
      const report = await send(mapping.options);
      const href = `#/overview?${queryOf({ period: "all", source: report.source })}`;
      const view = h("a", { class: "button primary", href }, "Show on the map");
      const summary = `${counted(report.rows, "row")} of ${file.name}`;
      const title = `Imported into ${report.source}`;
      put(
        page,
        banner(
          "check",
          title,
          summary,
          button("Import another", () => again()),
          view,
        ),
        outcome(report),
      );
      view.focus();
    } catch (error) {
      complain(error, run);
    }
    editor.disabled = false;
    life.abort();
  }

  const heading = banner(
    "file",
    file.name,
    [size(file.size), status],
    button("Cancel", () => again(hasBegun ? STOPPED : "")),
    go,
  );
  heading.append(bar);
  put(page, heading, h("div", "review", editor, findings));
  check();
}
