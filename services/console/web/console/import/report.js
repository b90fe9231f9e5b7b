// What a dry run and an import say.
import { badge, card, h } from "../../shared/dom.js";
import { tile } from "../../shared/figures.js";
import { capitalised, dateTime, number, place, regionName } from "../../shared/format.js";
import { notes, prose } from "../../shared/states.js";
import { table } from "../controls.js";
import { inOwnWords } from "./mapping.js";

/** @type {(counts: [string, number, string?][]) => HTMLElement} */
const tiles = (counts) =>
  h(
    "div",
    "tiles",
    counts.map(([label, count, remark]) => tile(label, number(count), remark)),
  );

/** @type {(report: ImportReport) => number} */
export const storable = ({ rows, repeated, rejected }) => rows - repeated - rejected;

/** @param {ImportReport} report */
export function forecast(report) {
  const { rows, format, repeated, rejected, preview } = report;
  const events = preview.map((json) => {
    const { title, event_type, severity, occurred_at, lat, lon, region } = JSON.parse(json);
    const where = [region && regionName(region), lat !== null && place(lat, lon)].filter(Boolean);
    return [
      [title ?? event_type, title && h("small", "", event_type)],
      badge(severity, capitalised(severity)),
      dateTime(occurred_at),
      [where[0] ?? "No location", h("small", "", where[1])],
    ];
  });
  return [
    tiles([
      [`Rows of ${format}`, rows],
      ["To store", storable(report)],
      ["Repeated", repeated],
      ["Rejected", rejected],
    ]),
    events.length > 0 &&
      card("First events", table(["Event", "Severity", "Time", "Place"], events)),
    remarks(report),
  ];
}

/** @param {ImportReport} report */
export function outcome(report) {
  return [
    tiles([
      ["Inserted", report.inserted, "New to this source"],
      ["Updated", report.updated, "Changed since stored"],
      ["Unchanged", report.unchanged, "Already stored"],
      ["Repeated", report.repeated, "Same id as another row"],
      ["Rejected", report.rejected, "Could not be read"],
    ]),
    remarks(report),
  ];
}

/** @param {ImportReport} report */
function remarks({ rejected, rejections, notes: assumed }) {
  const rows = rejections.map(({ row, reason }) => [number(row), prose(inOwnWords(reason))]);
  const shown = rejected > rows.length && h("small", "", `The first ${number(rows.length)}`);
  const list = h("div", { class: "scroll", tabindex: 0 }, table(["Row", "Reason"], rows));
  return [
    rejected > 0 && card(["Rejected rows", shown], list),
    assumed.length > 0 && card("What was assumed", notes(assumed.map(inOwnWords))),
  ];
}
