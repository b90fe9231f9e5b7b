// Miller's cylindrical projection: it reaches the poles, wraps around, and keeps a box a box.
// A world point is a longitude and `projected` of a latitude.

const RADIANS = Math.PI / 180;
/** Pixels to a degree. At this scale a pixel is about 30 m. */
const MAX_SCALE = 4000;
/** Fitting stops here, where a coast or a border is usually still in sight. */
const MAX_FIT_SCALE = 48;
const FIT_MARGIN = 44;
/** Cuts the world at the Bering Strait, and leaves out more of the south than of the north. */
const HOME = { x: 11, y: -17 };

/** @type {(lat: number) => number} */
export const projected = (lat) => (-1.25 * Math.asinh(Math.tan(0.8 * lat * RADIANS))) / RADIANS;

/** @type {(y: number) => number} */
const latitude = (y) => (1.25 * Math.atan(Math.sinh(-0.8 * y * RADIANS))) / RADIANS;

/**
 * The same longitude, from -180 up to 180.
 * @type {(lon: number) => number}
 */
export const wrapped = (lon) => lon - 360 * Math.floor((lon + 180) / 360);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * The least box around some others, across the antimeridian if that is shorter.
 * @type {(boxes: Box[]) => Box}
 */
export function enclosing(boxes) {
  const sorted = boxes.toSorted((a, b) => a.west - b.west);
  let [west, east] = [sorted[0].west, Math.max(...boxes.map((box) => box.east))];
  let reach = sorted[0].east;
  for (const box of sorted) {
    if (reach + 360 - box.west < east - west) [west, east] = [box.west, reach + 360];
    reach = Math.max(reach, box.east);
  }
  const south = Math.min(...boxes.map((box) => box.south));
  return { west, east, south, north: Math.max(...boxes.map((box) => box.north)) };
}

export class Camera {
  x = HOME.x;
  y = HOME.y;
  scale = 0;
  width = 1;
  height = 1;

  /** At this scale the world is as wide as the map, so no place shows twice. */
  get worldScale() {
    return this.width / 360;
  }

  /** @type {(lon: number) => number} */
  screenX = (lon) => this.width / 2 + wrapped(lon - this.x) * this.scale;

  /** @type {(lat: number) => number} */
  screenY = (lat) => this.height / 2 + (projected(lat) - this.y) * this.scale;

  /** @returns {Box} */
  get view() {
    const [across, down] = [this.width / 2 / this.scale, this.height / 2 / this.scale];
    const [south, north] = [down, -down].map((offset) => clamp(latitude(this.y + offset), -90, 90));
    return { west: this.x - across, east: this.x + across, south, north };
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.#settle(this.x + right / this.scale, this.y + down / this.scale, this.scale);
  }

  /**
   * Keeps the place under a pixel where it is.
   * @param {number} factor
   */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const scale = clamp(this.scale * factor, this.worldScale, MAX_SCALE);
    const shift = 1 / this.scale - 1 / scale;
    const [right, down] = [(x - this.width / 2) * shift, (y - this.height / 2) * shift];
    this.#settle(this.x + right, this.y + down, scale);
  }

  /**
   * With no box it shows the world.
   * @param {Box} [box]
   */
  fit(box, maxScale = MAX_FIT_SCALE) {
    if (!box || box.east - box.west > 240) return this.#settle(HOME.x, HOME.y, 0);
    const [top, bottom] = [projected(box.north), projected(box.south)];
    const scale = Math.min(
      (this.width - 2 * FIT_MARGIN) / (box.east - box.west),
      (this.height - 2 * FIT_MARGIN) / (bottom - top),
      maxScale,
    );
    this.#settle((box.west + box.east) / 2, (top + bottom) / 2, scale);
  }

  /**
   * Keeps the same longitudes in view.
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    const scale = (this.scale * width) / this.width;
    Object.assign(this, { width, height });
    this.#settle(this.x, this.y, scale);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  #settle(x, y, scale) {
    this.scale = clamp(scale, this.worldScale, MAX_SCALE);
    const slack = Math.abs(projected(-90) - this.height / 2 / this.scale);
    this.x = wrapped(x);
    this.y = clamp(y, -slack, slack);
  }
}
