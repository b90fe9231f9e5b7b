import { h, put } from "../dom.js";
import { legend, swatch } from "../figures.js";
import { SEVERITIES, capitalised, counted, number, sum } from "../format.js";
import { iconButton } from "../icons.js";
import { Camera, enclosing } from "./camera.js";
import { clear, colours } from "./canvas.js";
import { steer } from "./gestures.js";
import { drawLand } from "./land.js";
import { drawCells, drawOutline, drawRings, layOut, markOf } from "./marks.js";

const HELP =
  "Map. Arrow keys pan, plus and minus zoom, and Enter opens what is nearest the centre.";
const KEY = SEVERITIES.map((name) => ({ name: capitalised(name), colour: `var(--${name})` }));

/** A world map that pans and zooms. The land has its own canvas, which only a move redraws. */
export class WorldMap {
  camera = new Camera();
  /** @type {Layer} */
  layer = { spots: [] };
  /** @type {(mark: Mark) => void} */
  onPick = () => {};
  onMove = () => {};
  /** @type {Mark[]} */
  #marks = [];
  /** @type {Spot | undefined} */
  #selected;
  /**
   * What to fit, until the user moves. It outlasts a change of size.
   * @type {{box?: Box} | undefined}
   */
  #framed = {};
  /** @type {Box | undefined} */
  #home;
  /** The camera and theme of the land as drawn. */
  #landState = "";
  #frame = 0;
  #land = h("canvas");
  #surface = h("canvas", { tabindex: 0, role: "application", "aria-label": HELP });
  #tooltip = h("div", { class: "tooltip", hidden: true });
  #pings = h("div");
  #key = h("div", "key");
  element = h(
    "div",
    "map",
    [this.#land, this.#surface, h("i", "crosshair"), this.#pings, this.#key, this.#tooltip],
    h(
      "div",
      "controls",
      iconButton("plus", "Zoom in", () => this.move((camera) => camera.zoom(2))),
      iconButton("minus", "Zoom out", () => this.move((camera) => camera.zoom(0.5))),
      iconButton("fit", "Show all", () => this.reset()),
    ),
    h("small", "credit", "Natural Earth"),
  );

  /** @param {AbortSignal} signal Ends the map. */
  constructor(signal) {
    steer(this.#surface, this);
    const sizes = new ResizeObserver(() => this.measure() && this.onMove());
    sizes.observe(this.element);
    const themes = new MutationObserver(() => this.#redraw());
    themes.observe(document.documentElement, { attributes: true });
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.addEventListener("change", () => this.#redraw(), { signal });
    signal.addEventListener("abort", () => [sizes, themes].forEach((one) => one.disconnect()));
  }

  /** Takes on the element's size, and says whether that was new. */
  measure() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || (width === this.camera.width && height === this.camera.height)) return false;
    this.camera.resize(width, height);
    if (this.#framed) this.camera.fit(this.#framed.box);
    this.#redraw();
    return true;
  }

  /** @param {Layer} layer */
  show(layer) {
    this.layer = layer;
    const values = layer.spots.map(({ value }) => value ?? 0);
    const ramp = [number(Math.min(...values)), h("i", "ramp"), number(Math.max(...values))];
    put(
      this.#key,
      layer.measure ? h("div", "legend", h("b", "", layer.measure), ramp) : legend(KEY),
    );
    this.#redraw();
  }

  /**
   * Makes these spots what "Show all" shows, and shows them.
   * @param {Box[]} spots
   */
  frame(spots) {
    this.#home = spots.length > 0 ? enclosing(spots) : undefined;
    this.reset();
  }

  reset() {
    this.move((camera) => camera.fit(this.#home));
    this.#framed = { box: this.#home };
  }

  /** @param {(camera: Camera) => void} change */
  move(change) {
    change(this.camera);
    this.#framed = undefined;
    this.hover();
    put(this.#pings);
    this.#redraw();
    this.onMove();
  }

  /**
   * Outlines a spot, and brings it into view.
   * @param {Spot} [spot]
   */
  select(spot) {
    this.#selected = spot;
    if (spot && layOut({ spots: [spot] }, this.camera).length === 0) {
      this.move((camera) => camera.fit(spot, camera.scale));
    }
    this.#redraw();
  }

  /**
   * Draws the eye to new arrivals.
   * @param {Spot[]} spots
   */
  ping(spots) {
    const pings = layOut({ spots }, this.camera).map(({ x, y }) =>
      h("i", { class: "ping", style: { left: `${x}px`, top: `${y}px` } }),
    );
    put(this.#pings, pings);
  }

  /**
   * The nearest mark within `reach` pixels.
   * @param {number} x
   * @param {number} y
   */
  markAt(x, y, reach = 6) {
    let nearest;
    for (const mark of this.#marks) {
      const gap = Math.max(
        Math.abs(mark.x - x) - mark.halfWidth,
        Math.abs(mark.y - y) - mark.halfHeight,
      );
      if (gap <= reach) [nearest, reach] = [mark, gap];
    }
    return nearest;
  }

  /** @param {Mark} [mark] */
  pick(mark) {
    if (mark) this.onPick(mark);
  }

  /** @param {Mark} [mark] */
  hover(mark) {
    this.#tooltip.hidden = !mark;
    this.#surface.classList.toggle("pointing", Boolean(mark));
    if (!mark) return;
    const [isLeft, isHigh] = [mark.x < this.camera.width / 2, mark.y < this.camera.height / 2];
    const style = { left: `${mark.x}px`, top: `${mark.y}px` };
    const translate = [isLeft, isHigh].map((isNear) => (isNear ? "10px" : "calc(-100% - 10px)"));
    Object.assign(this.#tooltip.style, style, { translate: translate.join(" ") });
    put(this.#tooltip, describe(mark, this.layer));
  }

  #redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.camera.width > 1 && this.#draw());
  }

  #draw() {
    const { camera, layer } = this;
    const colour = colours(this.#land);
    const state = JSON.stringify([camera, colour("land"), devicePixelRatio]);
    if (state !== this.#landState) drawLand(clear(this.#land, camera, "500 11px"), camera, colour);
    this.#landState = state;
    const pen = clear(this.#surface, camera, "600 10px");
    this.#marks = layOut(layer, camera);
    if (layer.isGrid) drawCells(pen, this.#marks, layer, colour);
    else drawRings(pen, this.#marks, colour);
    if (!this.#selected) return;
    const { event } = this.#selected;
    const holder =
      event && this.#marks.find(({ spots }) => spots.some((one) => one.event?.id === event.id));
    drawOutline(pen, holder ?? markOf(this.#selected, camera), Boolean(event), colour("text"));
  }
}

/** @type {(mark: Mark, layer: Layer) => Child} */
function describe({ counts, spots: [first] }, { measure }) {
  if (measure) return h("p", "", measure, h("b", "", number(first.value)));
  const title = sum(counts) === 1 && first.event?.title;
  const rows = KEY.map(
    ({ name, colour }, index) =>
      counts[index] > 0 && h("p", "", swatch(colour), name, h("b", "", number(counts[index]))),
  );
  return [h("strong", "", title || counted(sum(counts), "event")), !title && rows.reverse()];
}
