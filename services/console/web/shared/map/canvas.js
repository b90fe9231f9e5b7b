/**
 * A canvas needs the colour that a variable has in the present theme.
 * @type {(probe: HTMLElement) => import("./land.js").Colours}
 */
export function colours(probe) {
  /** @type {Record<string, string>} */
  const known = {};
  return (name) => {
    if (!known[name]) probe.style.color = `var(--${name})`;
    return (known[name] ??= getComputedStyle(probe).color);
  };
}

/**
 * @type {(canvas: HTMLCanvasElement, camera: import("./camera.js").Camera, font: string) =>
 *   CanvasRenderingContext2D}
 */
export function clear(canvas, { width, height }, font) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${font} ${getComputedStyle(canvas).fontFamily}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  return pen;
}
