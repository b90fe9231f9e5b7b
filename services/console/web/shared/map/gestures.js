// Mouse, touch and keyboard on the map.

const KEY_PAN = 60;
/** A press that moves less than this many pixels is a click. */
const CLICK_SLOP = 5;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {HTMLElement} surface
 * @param {import("./map.js").WorldMap} map
 */
export function steer(surface, map) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let travelled = 0;

  surface.onpointerdown = ({ pointerId, offsetX: x, offsetY: y, button }) => {
    if (button !== 0) return;
    surface.setPointerCapture(pointerId);
    pointers.set(pointerId, { x, y });
    travelled = pointers.size > 1 ? Infinity : 0;
  };
  surface.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const from = pointers.get(pointerId);
    if (!from) return map.hover(map.markAt(x, y));
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(pointerId, { x, y });
    travelled += Math.hypot(x - from.x, y - from.y);
    if (travelled < CLICK_SLOP) return;
    map.move((camera) => {
      camera.pan((from.x - x) / pointers.size, (from.y - y) / pointers.size);
      if (!other) return;
      const before = Math.hypot(from.x - other.x, from.y - other.y) || 1;
      const after = Math.hypot(x - other.x, y - other.y) || 1;
      camera.zoom(after / before, (x + other.x) / 2, (y + other.y) / 2);
    });
  };
  surface.onpointerup = ({ pointerId, offsetX, offsetY }) => {
    if (pointers.delete(pointerId) && travelled < CLICK_SLOP)
      map.pick(map.markAt(offsetX, offsetY));
  };
  surface.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  surface.onpointerleave = () => map.hover();
  surface.ondblclick = ({ offsetX, offsetY }) =>
    map.move((camera) => camera.zoom(2, offsetX, offsetY));
  surface.onwheel = (event) => {
    // Until the map is clicked, the wheel scrolls the page. A pinch on a trackpad sets `ctrlKey`.
    if (!event.ctrlKey && !surface.matches(":focus")) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1);
    const factor = Math.min(2, Math.max(0.5, 2 ** (-pixels / 240)));
    map.move((camera) => camera.zoom(factor, event.offsetX, event.offsetY));
  };
  surface.onkeydown = (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS)
      map.move((camera) => camera.pan(KEY_PAN * ARROWS[key][0], KEY_PAN * ARROWS[key][1]));
    else if (key === "+" || key === "=") map.move((camera) => camera.zoom(2));
    else if (key === "-") map.move((camera) => camera.zoom(0.5));
    else if (key === "0") map.reset();
    else if (key === "Enter")
      map.pick(map.markAt(map.camera.width / 2, map.camera.height / 2, Infinity));
    else return;
    event.preventDefault();
  };
}
