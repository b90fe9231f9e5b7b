// A map beside a panel, which lists events and shows whatever is picked.
import { h, put, renew } from "./dom.js";
import { eventDetails, eventRow } from "./events.js";
import { place } from "./format.js";
import { iconButton } from "./icons.js";
import { enclosing } from "./map/camera.js";
import { WorldMap } from "./map/map.js";
import { spotsOf } from "./map/marks.js";
import { bbox } from "./map/queries.js";
import { fill, loading } from "./states.js";

const LISTED = 30;
const MAX_ZOOM_STEP = 16;

/** @typedef {{title: string, body: HTMLElement, spot?: Spot, opener?: Element | null}} Sheet */
/**
 * @typedef {{signal: AbortSignal, call?: Call, openLink?: import("./events.js").OpenLink}} Means
 */

export class Explorer {
  /**
   * Finds a picked area's events. With none, those on the map are listed.
   * @type {Arguments | undefined}
   */
  filter;
  caption = h("div", { class: "caption", role: "status" });
  #heading = h("header");
  #panel = h("div", "panel");
  /**
   * The list, and what was opened on top of it.
   * @type {Sheet[]}
   */
  #sheets = [{ title: "Events", body: h("div", "sheet", loading(8)) }];

  /** @param {Means} means */
  constructor(means) {
    this.means = means;
    this.map = new WorldMap(means.signal);
    this.map.onPick = (mark) => this.pick(mark.spots);
    this.element = h(
      "section",
      "explorer",
      h("div", "stage", this.map.element, this.caption),
      this.#panel,
    );
    this.element.onkeydown = ({ key }) => void (key === "Escape" && this.#back());
    put(this.#panel, this.#heading, this.#sheets[0].body);
    this.#present();
  }

  /**
   * Replaces the list, without disturbing what is open or focused.
   * @param {string} title
   * @param {Child} content
   */
  list(title, content) {
    const [root] = this.#sheets;
    root.title = title;
    renew(root.body, content);
    if (this.#sheets.length === 1) this.#present();
  }

  /** @param {GeoEvent[]} events */
  rows(events) {
    return events.map((event) => eventRow(event, () => this.#open(this.#detailsOf(event))));
  }

  /** Goes back to the list. */
  close() {
    this.#sheets.splice(1).forEach(({ body }) => body.remove());
    this.#present();
  }

  /** @param {GeoEvent} event @returns {Sheet} */
  #detailsOf(event) {
    const { call, openLink } = this.means;
    const isWhole = event.source && event.title;
    const make = async () =>
      eventDetails(isWhole || !call ? event : await call("fetch", { id: event.id }), openLink);
    return { title: "Event", body: fill(h("div", "sheet"), make), spot: spotsOf([event])[0] };
  }

  /** @param {Spot[]} spots */
  pick(spots) {
    const events = spots.flatMap(({ event }) => event ?? []);
    this.close();
    if (events.length === 1) return this.#open(this.#detailsOf(events[0]));
    const { isGrid } = this.map.layer;
    const box = enclosing(spots);
    if (!isGrid) this.map.move((camera) => camera.fit(box, camera.scale * MAX_ZOOM_STEP));
    const { call } = this.means;
    const make = async () => {
      if (!this.filter || !call) return this.rows(events);
      const page = await call("search", { ...this.filter, bbox: bbox(box), limit: LISTED });
      const more =
        page.next_cursor && h("p", "muted", `These are the newest ${page.results.length}.`);
      return [this.rows(page.results), more];
    };
    if (events.length === 0 && !call) return this.map.select(spots[0]);
    const title = isGrid ? `Cell at ${place(box.south, box.west)}` : "Events here";
    this.#open({ title, body: fill(h("div", "sheet"), make), spot: isGrid ? spots[0] : undefined });
  }

  /** @param {Sheet} sheet */
  #open(sheet) {
    const opener = document.activeElement;
    this.#sheets.push({ ...sheet, opener });
    this.#panel.append(sheet.body);
    this.#present();
    // The row that had the focus is now hidden. The map keeps it.
    if (this.#panel.contains(opener)) this.#heading.querySelector("button")?.focus();
  }

  #back() {
    if (this.#sheets.length === 1) return;
    const { body, opener } = /** @type {Sheet} */ (this.#sheets.pop());
    body.remove();
    this.#present();
    if (opener instanceof HTMLElement) opener.focus();
  }

  #present() {
    const top = this.#sheets[this.#sheets.length - 1];
    for (const { body } of this.#sheets) body.hidden = body !== top.body;
    const back = this.#sheets.length > 1 && iconButton("back", "Back", () => this.#back());
    put(this.#heading, back, h("h2", "", top.title));
    this.map.select(top.spot);
  }
}
