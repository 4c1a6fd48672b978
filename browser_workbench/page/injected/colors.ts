// Computed colours, as far as they tell one state from another.

import { closest, styleOf } from "./dom.ts";

type Rgba = { rgb: number[]; alpha: number };

const known = new Map<string, Rgba>();
let pen: OffscreenCanvasRenderingContext2D | undefined;

/** A computed colour keeps the space that it was written in, such as `oklch`. A canvas converts any. */
function rgbaOf(color: string) {
  if (!known.has(color)) {
    const plain = /^rgba?\((.*)\)$/.exec(color)?.[1].split(",").map(Number);
    const [red, green, blue, alpha = 1] = plain ?? painted(color);
    known.set(color, { rgb: [red, green, blue], alpha });
  }
  return known.get(color)!;
}

function painted(color: string) {
  if (!CSS.supports("color", color)) return [0, 0, 0, 0];
  pen ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

export const isClear = (color: string) => rgbaOf(color).alpha < 0.04;

/** A colour, as against a shade of grey. */
export function isVivid(color: string) {
  const { rgb, alpha } = rgbaOf(color);
  return (Math.max(...rgb) - Math.min(...rgb)) * alpha > 60;
}

/** Its place on the colour wheel in degrees, from red, and how far it is from grey. */
export function hueOf(color: string) {
  const { rgb: [red, green, blue], alpha } = rgbaOf(color);
  const degrees = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI;
  return { hue: (degrees + 360) % 360, chroma: (Math.max(red, green, blue) - Math.min(red, green, blue)) * alpha };
}

/** How far a colour stands out from what lies behind the element, from 0 to 255. */
export function contrastIn(element: Element, color: string) {
  const behind = closest(element, (each) => each !== element && rgbaOf(styleOf(each).backgroundColor).alpha > 0.5);
  const ground = behind ? rgbaOf(styleOf(behind).backgroundColor).rgb : [255, 255, 255];
  const { rgb, alpha } = rgbaOf(color);
  return Math.max(...rgb.map((part, index) => Math.abs(part - ground[index]))) * alpha;
}
