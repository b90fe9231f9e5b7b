// Writes the map's country outlines from Natural Earth's 1:50m countries, as TopoJSON:
//
//     npm pack world-atlas@2.0.2 && tar -xf world-atlas-2.0.2.tgz
//     node services/console/outlines.mjs package/countries-50m.json > services/console/web/shared/map/outlines.js
import { readFileSync } from "node:fs";

/** Degrees: the grid that points are rounded to, and how far a simplified line may stray. */
const STEP = 0.02;
const TOLERANCE = 0.03;

/** @typedef {number[][]} Line */

const { transform, arcs, objects } = JSON.parse(readFileSync(process.argv[2], "utf8"));

/**
 * Douglas and Peucker's algorithm.
 * @type {(line: Line) => Line}
 */
function simplify(line) {
  const [[ax, ay], [bx, by]] = [line[0], line[line.length - 1]];
  const length = Math.hypot(bx - ax, by - ay);
  const distances = line.map(([x, y]) =>
    length
      ? Math.abs((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / length
      : Math.hypot(x - ax, y - ay),
  );
  const farthest = distances.indexOf(Math.max(...distances));
  if (distances[farthest] <= TOLERANCE) return [line[0], line[line.length - 1]];
  return [...simplify(line.slice(0, farthest + 1)), ...simplify(line.slice(farthest)).slice(1)];
}

/**
 * Lets a line run past 180 rather than jump across the map.
 * @type {(line: Line) => Line}
 */
function unwrap(line) {
  let last = line[0][0];
  return line.map(([x, y]) => [(last = x - 360 * Math.round((x - last) / 360)), y]);
}

// Neighbours share an arc, so simplifying arcs leaves no gap between them.
const lines = arcs.map((/** @type {Line} */ deltas) => {
  const at = [0, 0];
  /** @type {(delta: number, axis: number) => number} */
  const advance = (delta, axis) =>
    (at[axis] += delta) * transform.scale[axis] + transform.translate[axis];
  return simplify(unwrap(deltas.map((delta) => delta.map(advance))));
});

/** @type {(indexes: number[]) => Line} */
function ringOf(indexes) {
  const ring = unwrap(
    indexes.flatMap((index) => (index < 0 ? lines[~index].toReversed() : lines[index])),
  );
  const [first, last] = [ring[0], ring[ring.length - 1]];
  // Antarctica goes round the pole.
  return Math.abs(first[0] - last[0]) > 180 ? [...ring, [last[0], -90], [first[0], -90]] : ring;
}

/**
 * The area and the centroid.
 * @param {Line} ring
 */
function measure(ring) {
  let [area, x, y] = [0, 0, 0];
  ring.forEach(([ax, ay], index) => {
    const [bx, by] = ring[(index + 1) % ring.length];
    const cross = ax * by - bx * ay;
    [area, x, y] = [area + cross / 2, x + (ax + bx) * cross, y + (ay + by) * cross];
  });
  return { area: Math.abs(area), x: x / 6 / area, y: y / 6 / area };
}

/**
 * Differences in steps, zigzagged, five bits to a character from `?`.
 * @param {Line} ring
 */
function encode(ring) {
  let [text, at] = ["", [0, 0]];
  for (const point of ring) {
    const next = point.map((degrees) => Math.round(degrees / STEP));
    if (text && String(next) === String(at)) continue;
    for (const delta of [next[0] - at[0], next[1] - at[1]]) {
      let rest = delta < 0 ? ~(delta << 1) : delta << 1;
      for (; rest >= 32; rest >>= 5) text += String.fromCharCode(63 + 32 + (rest & 31));
      text += String.fromCharCode(63 + rest);
    }
    at = next;
  }
  return text;
}

console.log(`// Written by services/console/outlines.mjs from Natural Earth, which is in the public domain.
export const STEP = ${STEP};
/** @type {[name: string, lon: number, lat: number, breadth: number, ...rings: string[]][]} */
export const OUTLINES = [`);
for (const { type, arcs, properties } of objects.countries.geometries) {
  /** @type {Line[]} */
  const all = (type === "Polygon" ? arcs : arcs.flat()).map(ringOf);
  const rings = all.filter((ring) => measure(ring).area > 0.002);
  if (rings.length === 0) continue;
  const [{ area, x, y }] = rings.map(measure).sort((a, b) => b.area - a.area);
  const name = properties.name.replace(" of America", "");
  const label = [x, y, Math.sqrt(area)].map((value) => Number(value.toFixed(2)));
  console.log(`${JSON.stringify([name, ...label, ...rings.map(encode)])},`);
}
console.log("];");
