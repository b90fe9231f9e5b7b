import { button, h, put } from "../shared/dom.js";
import { Explorer } from "../shared/explorer.js";
import { counted, number } from "../shared/format.js";
import { spotsOf } from "../shared/map/marks.js";
import { fill } from "../shared/states.js";

/**
 * @type {(first: EventPage, args: Arguments, means: import("../shared/explorer.js").Means) =>
 *   Child}
 */
export function searchView(first, args, means) {
  const explorer = new Explorer(means);
  /** @type {GeoEvent[]} */
  const events = [];

  /** @param {EventPage} page */
  function add({ results, next_cursor: cursor }) {
    events.push(...results);
    const spots = spotsOf(events);
    const { call } = means;
    const footer = h("div", "more");
    const more = () =>
      fill(footer, async () => call && add(await call("search", { ...args, cursor })));
    put(footer, cursor && call && button("Load more", more));
    const title = `${cursor ? "The first " : ""}${counted(events.length, "event")}`;
    explorer.list(title, [explorer.rows(events), footer]);
    explorer.element.classList.toggle("no-map", spots.length === 0);
    explorer.map.show({ spots });
    explorer.map.frame(spots);
    const unplaced = events.length - spots.length;
    put(explorer.caption, unplaced > 0 && `${number(unplaced)} with no location`);
    return null;
  }

  add(first);
  return explorer.element;
}
