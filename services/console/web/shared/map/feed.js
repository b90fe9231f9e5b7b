// Keeps a map filled as it moves: with events where they are few, and else with counts by cell.
import { button, put } from "../dom.js";
import { counted, dateTime, isoTime, number, sum } from "../format.js";
import { failure } from "../states.js";
import { Turns } from "../tool.js";
import { UNIT_LENGTHS } from "../trend.js";
import { spotsOf } from "./marks.js";
import { allCells, allEvents, bbox, boxOf, gridFor, someCells } from "./queries.js";

const MAX_EVENTS = 1500;
/** Counting by cell reads each event, so unless asked the map covers about this many. */
const MAX_COUNTED = 40_000;
/** So few cells are hard to see, and are drawn as rings. */
const FEW_CELLS = 120;
const SETTLE_MS = 180;
/** A grid is costly, and a few more events do not show in it. It is kept until either is passed. */
const GRID_AGE_MS = 300_000;
const GRID_DRIFT = 0.02;

/** @typedef {{filter: Arguments, total: number, since?: string}} Subject */

/**
 * The time since which there are about `MAX_COUNTED` events, if there are many more in all.
 * @type {(trend: Trend, latest: string) => string | undefined}
 */
export function recentEnough({ unit, keys, series }, latest) {
  const counts = keys.map((_, index) => sum(series.map(({ values }) => values[index])));
  if (sum(counts) < 1.25 * MAX_COUNTED) return;
  let [index, wanted] = [keys.length - 1, MAX_COUNTED];
  while (counts[index] < wanted) wanted -= counts[index--];
  const start = Date.parse(keys[index]);
  const end = Math.min(start + UNIT_LENGTHS[unit], Date.parse(latest));
  const since = end - ((end - start) * wanted) / counts[index];
  return isoTime(since - (since % 60_000));
}

export class MapFeed {
  /** @type {Subject | undefined} */
  #subject;
  /** The filter for which the user asked to count everything. */
  #unlimited = "";
  #loaded = "";
  #timer = 0;
  #shownAt = 0;

  /**
   * @param {import("./map.js").WorldMap} map
   * @param {HTMLElement} caption
   * @param {Call} call
   * @param {AbortSignal} signal
   */
  constructor(map, caption, call, signal) {
    this.map = map;
    this.caption = caption;
    this.call = call;
    this.turns = new Turns(signal);
    map.onMove = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#wanted() !== this.#loaded && this.#load(), SETTLE_MS);
    };
  }

  /**
   * A new filter starts from the whole world, and then closes in on its events.
   * @param {Subject} subject
   */
  show(subject) {
    const isNew = JSON.stringify(subject.filter) !== JSON.stringify(this.#subject?.filter);
    const drift = Math.abs(subject.total / (this.#subject?.total ?? 0) - 1);
    const isFresh = drift < GRID_DRIFT && Date.now() - this.#shownAt < GRID_AGE_MS;
    if (!isNew && isFresh && this.map.layer.isGrid) return;
    this.#subject = subject;
    this.#shownAt = Date.now();
    this.map.measure();
    if (isNew) {
      this.map.show({ spots: [] });
      this.map.frame([]);
      put(this.caption, "Loading…");
    }
    return this.#load(isNew);
  }

  #wanted() {
    const isAllLoaded = !this.#subject || this.#subject.total <= MAX_EVENTS;
    return isAllLoaded ? "" : JSON.stringify(gridFor(this.map.camera));
  }

  async #load(shouldFrame = false) {
    const signal = this.turns.next();
    this.#loaded = this.#wanted();
    this.caption.ariaBusy = "true";
    try {
      const caption = await this.#draw(/** @type {Subject} */ (this.#subject), signal);
      put(this.caption, caption);
      if (shouldFrame) this.map.frame(this.map.layer.spots);
    } catch (error) {
      if (signal.aborted) return;
      this.#unlimited = "";
      this.map.show({ spots: [] });
      put(
        this.caption,
        failure(error, () => this.#load(shouldFrame)),
      );
    }
    this.caption.ariaBusy = "false";
  }

  /** @param {Subject} subject @param {AbortSignal} signal @returns {Promise<Child>} */
  async #draw({ filter, total, since: recent }, signal) {
    const since = this.#unlimited === JSON.stringify(filter) ? undefined : recent;
    /** @type {(limits?: Arguments) => import("./queries.js").Ask} */
    const asking = (limits) => async (tool, args) => {
      const result = await this.call(tool, { ...filter, ...limits, ...args }, signal);
      signal.throwIfAborted();
      return result;
    };
    const everything = total <= MAX_EVENTS && (await allEvents(asking(), 2 * MAX_EVENTS));
    if (everything) {
      const spots = spotsOf(everything);
      const unplaced = everything.length - spots.length;
      this.map.show({ spots });
      return `${counted(spots.length, "event")} on the map${unplaced ? `, ${number(unplaced)} with no location` : ""}`;
    }
    const grid = gridFor(this.map.camera);
    const ask = asking(since ? { from: since } : {});
    const found = await someCells(ask, grid);
    const expected = found.total * (since ? total / MAX_COUNTED : 1);
    const events =
      expected <= MAX_EVENTS && (await allEvents(asking(), MAX_EVENTS, bbox(boxOf(grid))));
    if (events) {
      this.map.show({ spots: spotsOf(events) });
      return `${counted(events.length, "event")} in this area`;
    }
    const isGrid = found.missing > 0 || found.cells.length > FEW_CELLS;
    // The fullest cells are worth showing at once, unless they would replace a whole picture.
    if (this.map.layer.spots.length === 0) this.map.show({ spots: found.cells, isGrid });
    const { cells: spots, size } = await allCells(ask, found);
    this.map.show({ spots, isGrid });
    const drawn = sum(spots.flatMap(({ counts }) => counts));
    const caption = `${counted(drawn, "event")} in this area${isGrid ? `, in ${size}° cells` : ""}`;
    const countAll = () => {
      this.#unlimited = JSON.stringify(filter);
      put(this.caption, `Counting ${counted(total, "event")}…`);
      this.#load();
    };
    return since
      ? [
          `${caption}: only those since ${dateTime(since)}`,
          button("Map the whole period", countAll, "link"),
        ]
      : caption;
  }
}
