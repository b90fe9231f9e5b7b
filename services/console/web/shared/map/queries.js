// Asks the tools for what a map shows, in pieces that fit any tenant's page size.
import { sum } from "../format.js";
import { clamp, wrapped } from "./camera.js";
import { cellsOf } from "./marks.js";

/** Degrees. Each divides 90, so a cell never straddles a pole or the antimeridian. */
const CELL_SIZES = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 1.5, 2, 3, 5, 6, 10];
const LARGEST_CELL = 15;
const LEAST_CELL_PIXELS = 4.5;
/** A browser sends this many requests at once. */
const MAX_BANDS = 6;
const WORLD = { west: -180, south: -90, east: 180, north: 90 };

/**
 * @typedef {(tool: "search" | "aggregate", args: Arguments) => Promise<any>} Ask A call with its
 *   filter.
 */

/**
 * A box as the filter writes it.
 * @param {Box} box
 */
export function bbox({ west, south, east, north }) {
  const sides = east - west >= 360 ? [-180, 180] : [wrapped(west), -wrapped(-east)];
  if (east === west) sides[1] = sides[0];
  // Outwards, so that rounding loses no event on an edge.
  const [left, bottom] = [sides[0], south].map((value) => Math.floor(value * 1e7 + 1e-4) / 1e7);
  const [right, top] = [sides[1], north].map((value) => Math.ceil(value * 1e7 - 1e-4) / 1e7);
  return [left, clamp(bottom, -90, 90), right, clamp(top, -90, 90)]
    .map((side) => side.toFixed(7))
    .join();
}

/**
 * The whole cells that cover a box.
 * @param {Box} box
 * @param {number} size
 */
const gridOver = ({ west, south, east, north }, size) => ({
  size,
  west: Math.floor(west / size) * size,
  east: Math.ceil(east / size) * size,
  firstRow: Math.floor(south / size),
  endRow: Math.ceil(north / size),
});

/** @param {import("./camera.js").Camera} camera */
export function gridFor({ view, scale, worldScale }) {
  const size = CELL_SIZES.find((degrees) => degrees * scale >= LEAST_CELL_PIXELS) ?? LARGEST_CELL;
  return gridOver(scale > worldScale * 1.01 ? view : WORLD, size);
}

/** @typedef {ReturnType<typeof gridFor>} Grid */

/** @type {(grid: Grid) => Box} */
export const boxOf = ({ size, west, east, firstRow, endRow }) => ({
  west,
  east,
  south: firstRow * size,
  north: endRow * size,
});

/**
 * Every match, or nothing if there are more than `limit`.
 * @type {(ask: Ask, limit: number, area?: string) => Promise<GeoEvent[] | undefined>}
 */
export async function allEvents(ask, limit, area) {
  /** @type {GeoEvent[]} */
  const events = [];
  const args = { fields: "lat,lon,severity", limit: 1000, bbox: area };
  for (let cursor; events.length <= limit;) {
    /** @type {EventPage} */
    const page = await ask("search", { ...args, cursor });
    events.push(...page.results);
    if (!(cursor = page.next_cursor)) return events;
  }
}

/**
 * The fullest cells of a grid that fit one page.
 * @param {Ask} ask
 * @param {Grid} grid
 */
export async function someCells(ask, grid) {
  const { size, endRow } = grid;
  const args = { group_by: `cell:${size}`, then_by: "severity", limit: 10_000 };
  /** @type {Aggregate} */
  const { total, groups } = await ask("aggregate", { ...args, bbox: bbox(boxOf(grid)) });
  // A box includes its edges, so an event on the northern one makes a cell of the next band.
  const cells = cellsOf(groups, size, true).filter(
    ({ south }) => Math.round(south / size) < endRow,
  );
  const missing = total - sum(groups.map(({ value }) => value));
  return { grid, total, cells, missing, pageLength: groups.length };
}

/** @typedef {Awaited<ReturnType<typeof someCells>>} Cells */

/**
 * All the cells of which `first` has some, or larger ones if those would take too many pages.
 * @type {(ask: Ask, first: Cells) => Promise<{cells: Spot[], size: number}>}
 */
export async function allCells(ask, first) {
  const { grid: asked, cells, missing, pageLength } = first;
  if (missing === 0) return { cells, size: asked.size };
  // Every missing event may be a group, and a busy cell has two groups or so.
  const pagesFor = (/** @type {Grid} */ { size, west, east, firstRow, endRow }) =>
    Math.min(pageLength + missing, (2 * (endRow - firstRow) * (east - west)) / size) / pageLength;
  const larger = CELL_SIZES.filter((size) => size > asked.size).map((size) =>
    gridOver(boxOf(asked), size),
  );
  const grid =
    [asked, ...larger].find((one) => pagesFor(one) <= MAX_BANDS) ??
    gridOver(boxOf(asked), LARGEST_CELL);
  return {
    cells: await inBands(ask, grid, Math.min(MAX_BANDS, 2 * pagesFor(grid))),
    size: grid.size,
  };
}

/**
 * Cuts a grid into bands of latitude, and cuts again those that still overflow a page.
 * @type {(ask: Ask, grid: Grid, wanted: number) => Promise<Spot[]>}
 */
async function inBands(ask, grid, wanted) {
  const rows = grid.endRow - grid.firstRow;
  const length = Math.min(rows, Math.ceil(wanted));
  const edge = (/** @type {number} */ index) => grid.firstRow + Math.round((rows * index) / length);
  const bands = Array.from({ length }, async (_, index) => {
    const band = { ...grid, firstRow: edge(index), endRow: edge(index + 1) };
    const { cells, missing } = await someCells(ask, band);
    return missing > 0 && band.endRow - band.firstRow > 1 ? inBands(ask, band, 2) : cells;
  });
  return (await Promise.all(bands)).flat();
}
