// An event as a row, and in full.
import { badge, facts, h } from "./dom.js";
import { swatch } from "./figures.js";
import { ago, asText, capitalised, dateTime, number, place, regionName } from "./format.js";

/** @typedef {(url: string) => void} OpenLink For where a link cannot open by itself. */

/** @type {(event: GeoEvent) => string} */
const titleOf = (event) => event.title ?? event.event_type ?? event.id;

/** @type {(event: GeoEvent, onclick: () => void) => HTMLElement} */
export function eventRow(event, onclick) {
  const { severity, region, occurred_at, distance_km, title, payload = {} } = event;
  const remarks = [
    severity && capitalised(severity),
    region && regionName(region),
    distance_km !== undefined && `${number(Math.round(distance_km))} km away`,
    occurred_at && ago(occurred_at),
    // A result with chosen fields has little else to tell its rows apart.
    ...(title ? [] : Object.entries(payload).map(([name, value]) => `${name} ${asText(value)}`)),
  ];
  return h(
    "button",
    { type: "button", class: "event", onclick },
    swatch(`var(--${severity ?? "faint"})`),
    h("span", "name", titleOf(event)),
    h("small", "", remarks.filter(Boolean).join(" · ")),
  );
}

/** @type {(event: GeoEvent, openLink?: OpenLink) => HTMLElement} */
export function eventDetails(event, openLink) {
  const { severity, occurred_at, ends_at, region, lat, lon, url, payload = {} } = event;
  const fields = Object.entries(payload).filter(([, value]) => value !== null && value !== "");
  return h(
    "article",
    "details",
    severity && badge(severity, capitalised(severity)),
    h("h3", "", titleOf(event)),
    facts([
      ["Time", occurred_at && dateTime(occurred_at)],
      ["Until", ends_at && dateTime(ends_at)],
      ["Type", event.event_type],
      ["Country", region && regionName(region)],
      ["Place", lat !== undefined && lon !== undefined && place(lat, lon)],
      ["Source", event.source],
      ["Source's id", event.external_id],
      ["Link", url && !url.startsWith("geo://") && link(url, openLink)],
    ]),
    fields.length > 0 && facts(fields.map(([name, value]) => [name, asText(value)])),
  );
}

/**
 * Feeds are not trusted: only a web address becomes a link.
 * @type {(url: string, open?: OpenLink) => Child}
 */
function link(url, open) {
  if (!/^https?:\/\//i.test(url)) return url;
  const onclick = (/** @type {Event} */ click) => {
    if (!open) return;
    click.preventDefault();
    open(url);
  };
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", onclick }, url);
}
