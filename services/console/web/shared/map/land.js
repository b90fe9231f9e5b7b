// The countries, their names and the graticule.
import { projected } from "./camera.js";
import { OUTLINES, STEP } from "./outlines.js";

/** Below this many pixels to a degree, points closer than a pixel or so are skipped. */
const DETAIL_SCALE = 9;
const COARSE_DEGREES = 0.3;

/** @typedef {(name: string) => string} Colours Resolves a CSS variable. */

/**
 * Reads what services/console/outlines.mjs writes.
 * @param {string} text
 */
function decode(text) {
  const points = [];
  const at = [0, 0];
  let [axis, value, shift] = [0, 0, 0];
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 63;
    value |= (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    at[axis] += value & 1 ? ~(value >> 1) : value >> 1;
    if (axis === 1) points.push([at[0] * STEP, projected(at[1] * STEP)]);
    [axis, value, shift] = [1 - axis, 0, 0];
  }
  return points;
}

/** @type {(rings: number[][][], spacing: number) => Path2D} */
function trace(rings, spacing) {
  const path = new Path2D();
  for (const ring of rings) {
    let [lastX, lastY] = ring[0];
    path.moveTo(lastX, lastY);
    for (const [x, y] of ring) {
      if (Math.abs(x - lastX) + Math.abs(y - lastY) > spacing)
        path.lineTo((lastX = x), (lastY = y));
    }
    path.lineTo(ring[0][0], ring[0][1]);
  }
  return path;
}

/** @param {(typeof OUTLINES)[number]} outline */
function countryOf([name, lon, lat, breadth, ...encoded]) {
  const rings = encoded.map(decode);
  const points = rings.flat();
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return {
    label: { name, lon, lat, breadth },
    extent: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)],
    rings,
    paths: /** @type {Path2D[]} */ ([]),
  };
}

/**
 * Decoded when first drawn, so that a page's requests go out before.
 * @type {ReturnType<typeof countryOf>[]}
 */
let countries;

/**
 * @type {(pen: CanvasRenderingContext2D, camera: import("./camera.js").Camera, colour: Colours) =>
 *   void}
 */
export function drawLand(pen, camera, colour) {
  const { width, height, scale } = camera;
  countries ??= OUTLINES.map(countryOf);
  const detail = Number(scale >= DETAIL_SCALE);
  drawGraticule(pen, camera, colour("graticule"));
  pen.fillStyle = colour("land");
  pen.strokeStyle = colour("coast");
  pen.lineJoin = "bevel";
  for (const turn of [-360, 0, 360]) {
    const left = camera.x - turn - width / 2 / scale;
    const top = camera.y - height / 2 / scale;
    pen.save();
    pen.transform(scale, 0, 0, scale, -left * scale, -top * scale);
    // A line of one device pixel takes a much quicker route through the rasteriser.
    pen.lineWidth = 0.99 / devicePixelRatio / scale;
    for (const { extent, rings, paths } of countries) {
      if (extent[2] < left || extent[0] > left + width / scale) continue;
      if (extent[3] < top || extent[1] > top + height / scale) continue;
      paths[detail] ??= trace(rings, detail ? 0 : COARSE_DEGREES);
      pen.fill(paths[detail], "evenodd");
      pen.stroke(paths[detail]);
    }
    pen.restore();
  }
  pen.fillStyle = colour("place-name");
  for (const { label } of scale > 1.6 * camera.worldScale ? countries : []) {
    if (label.breadth * scale < 20 + 6 * label.name.length) continue;
    pen.fillText(label.name, camera.screenX(label.lon), camera.screenY(label.lat));
  }
}

/**
 * @type {(pen: CanvasRenderingContext2D, camera: import("./camera.js").Camera, colour: string) =>
 *   void}
 */
function drawGraticule(pen, camera, colour) {
  const step = [0.05, 0.2, 1, 5, 10].find((degrees) => degrees * camera.scale > 90) ?? 30;
  const { west, south, east, north } = camera.view;
  pen.fillStyle = colour;
  for (let lon = Math.ceil(west / step) * step; lon < east; lon += step) {
    pen.fillRect(Math.round(camera.screenX(lon)), 0, 1, camera.height);
  }
  for (let lat = Math.ceil(south / step) * step; lat <= north; lat += step) {
    pen.fillRect(0, Math.round(camera.screenY(lat)), camera.width, 1);
  }
}
