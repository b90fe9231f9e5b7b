// Places a layer's spots on the screen, and draws them.
import { SEVERITIES, compact, sum } from "../format.js";

/** Spots closer than this many pixels merge. */
const MERGE_DISTANCE = 28;
const LEAST_CELL = 4;
const RING_WIDTH = 3.5;

/** @typedef {import("./camera.js").Camera} Camera */
/** @typedef {import("./land.js").Colours} Colours */

/** @type {(events: GeoEvent[]) => Spot[]} */
export const spotsOf = (events) =>
  events.flatMap((event) => {
    const { lat, lon, severity = "info" } = event;
    if (lat === undefined || lon === undefined) return [];
    const counts = SEVERITIES.map((one) => Number(one === severity));
    return { west: lon, east: lon, south: lat, north: lat, counts, event };
  });

/**
 * An aggregate's cells. With `then_key`s that are severities they get counts, and else a value.
 * @type {(groups: Group[], size: number, bySeverity: boolean) => Spot[]}
 */
export function cellsOf(groups, size, bySeverity) {
  const located = groups.filter(({ key, value }) => key !== null && value !== null);
  return [...Map.groupBy(located, ({ key }) => String(key))].map(([key, parts]) => {
    const [south, west] = key.split(",").map(Number);
    const counts = SEVERITIES.map((one) => parts.find((part) => part.then_key === one)?.value ?? 0);
    const value = bySeverity ? undefined : sum(parts.map((part) => part.value));
    const [east, north] = [Math.min(180, west + size), Math.min(90, south + size)];
    return { west, south: Math.max(-90, south), east, north, counts, value };
  });
}

/** @type {(spot: Spot, camera: Camera) => Mark} */
export function markOf(spot, camera) {
  const [top, bottom] = [camera.screenY(spot.north), camera.screenY(spot.south)];
  return {
    x: camera.screenX((spot.west + spot.east) / 2),
    y: (top + bottom) / 2,
    halfWidth: Math.max(LEAST_CELL, (spot.east - spot.west) * camera.scale) / 2,
    halfHeight: Math.max(LEAST_CELL, bottom - top) / 2,
    counts: [...spot.counts],
    spots: [spot],
  };
}

/** @type {(layer: Layer, camera: Camera) => Mark[]} */
export function layOut({ spots, isGrid }, camera) {
  const marks = spots.map((spot) => markOf(spot, camera));
  /** @type {(mark: Mark) => boolean} */
  const isVisible = ({ x, y, halfWidth, halfHeight }) =>
    Math.abs(x - camera.width / 2) < camera.width / 2 + halfWidth &&
    Math.abs(y - camera.height / 2) < camera.height / 2 + halfHeight;
  return (isGrid ? marks : merge(marks)).filter(isVisible);
}

/**
 * Each mark joins an earlier one nearby, so panning does not regroup them.
 * @param {Mark[]} marks
 */
function merge(marks) {
  /** @type {Map<number, Mark[]>} */
  const columns = new Map();
  for (const mark of marks) {
    const column = Math.floor(mark.x / MERGE_DISTANCE);
    const isNear = (/** @type {Mark} */ { x, y }) =>
      Math.hypot(x - mark.x, y - mark.y) < MERGE_DISTANCE;
    const near = [-1, 0, 1].flatMap((step) => columns.get(column + step) ?? []).find(isNear);
    if (near) {
      near.spots.push(mark.spots[0]);
      mark.counts.forEach((count, index) => (near.counts[index] += count));
    } else {
      columns.set(column, [...(columns.get(column) ?? []), mark]);
    }
  }
  const merged = [...columns.values()].flat();
  for (const mark of merged) {
    const total = sum(mark.counts);
    const radius =
      total > 1 ? Math.min(19, 8.5 + 3.6 * Math.log10(total)) : 4.5 + mark.counts.indexOf(1);
    mark.halfWidth = mark.halfHeight = radius;
  }
  return merged.sort((a, b) => sum(a.counts) - sum(b.counts));
}

/**
 * A dot for one event, and a ring divided by severity for several.
 * @type {(pen: CanvasRenderingContext2D, marks: Mark[], colour: Colours) => void}
 */
export function drawRings(pen, marks, colour) {
  for (const { x, y, halfWidth: radius, counts } of marks) {
    const total = sum(counts);
    /** @type {(name: string, radius: number, from?: number, share?: number) => void} */
    const wedge = (name, radius, from = 0, share = 1) => {
      pen.fillStyle = colour(name);
      pen.beginPath();
      pen.moveTo(x, y);
      pen.arc(x, y, radius, (from - 0.25) * 2 * Math.PI, (from + share - 0.25) * 2 * Math.PI);
      pen.fill();
    };
    wedge("surface", radius + 1.25);
    // One critical event among thousands still gets a sliver.
    const shares = counts.map((count) => count && Math.max(0.05, count / total));
    const whole = sum(shares);
    SEVERITIES.forEach((severity, index) =>
      wedge(severity, radius, sum(shares.slice(index + 1)) / whole, shares[index] / whole),
    );
    if (total === 1) continue;
    wedge("surface", radius - RING_WIDTH);
    pen.fillStyle = colour("text");
    pen.fillText(compact(total), x, y + 0.5);
  }
}

/**
 * Cells take the colour of their worst event, and are stronger the more they hold.
 * @type {(pen: CanvasRenderingContext2D, marks: Mark[], layer: Layer, colour: Colours) => void}
 */
export function drawCells(pen, marks, layer, colour) {
  const weight = (/** @type {Spot} */ spot) => spot.value ?? sum(spot.counts);
  const weights = layer.spots.map(weight);
  const [low, high] = [Math.min(...weights), Math.max(...weights)];
  // The more of the map they cover, the more the land must show through.
  const area = sum(marks.map((mark) => 4 * mark.halfWidth * mark.halfHeight));
  const faintest =
    0.45 - 0.33 * Math.min(1, area / pen.canvas.clientWidth / pen.canvas.clientHeight);
  for (const { x, y, halfWidth, halfHeight, counts, spots } of marks) {
    const strength = high > low ? Math.sqrt((weight(spots[0]) - low) / (high - low)) : 1;
    const gap = halfWidth > 2.5 ? 0.5 : 0;
    const [left, top] = [Math.round(x - halfWidth), Math.round(y - halfHeight)];
    const [right, bottom] = [Math.round(x + halfWidth), Math.round(y + halfHeight)];
    pen.globalAlpha = faintest + (1 - faintest) * strength;
    pen.fillStyle = colour(SEVERITIES[counts.findLastIndex(Boolean)] ?? "series-0");
    pen.fillRect(left, top, right - left - 2 * gap, bottom - top - 2 * gap);
  }
  pen.globalAlpha = 1;
}

/** @type {(pen: CanvasRenderingContext2D, mark: Mark, isRound: boolean, colour: string) => void} */
export function drawOutline(pen, { x, y, halfWidth, halfHeight }, isRound, colour) {
  const [across, down] = [halfWidth, halfHeight].map((half) => half + (isRound ? 3.5 : 1));
  pen.strokeStyle = colour;
  pen.lineWidth = 2;
  pen.beginPath();
  pen.roundRect(x - across, y - down, 2 * across, 2 * down, isRound ? across : 2);
  pen.stroke();
}
