// Whether a page's words are dressed as an error, a warning or a success. Colours say that in any language.

import { hueOf } from "./colors.ts";
import { attributeOf, type DomElement, measured, styleOf } from "./dom.ts";

export type Tone = "error" | "warning" | "success" | "info";

/** Ink must be plainly coloured. A ground is often only tinted. */
const LEAST_CHROMA = { ink: 60, tint: 11 };
const CLASS_TONES: [Tone, RegExp][] = [["error", /error|danger|(^|[\s_-])invalid/i], ["warning", /warning/i], ["success", /success/i]];

function toneOfColor(color: string, leastChroma: number): Tone | null {
  const { hue, chroma } = hueOf(color);
  if (chroma < leastChroma) return null;
  if (hue < 20 || hue > 335) return "error";
  return hue < 62 ? "warning" : hue < 175 ? "success" : hue < 265 && chroma > 2 * LEAST_CHROMA.tint ? "info" : null;
}

const bodyInk = measured<string, void>(() => styleOf(document.body ?? document.documentElement).color);

/** Code has colours of its own. */
export function toneOfInk(element: DomElement) {
  const { color } = styleOf(element);
  const tone = color === bodyInk() ? null : toneOfColor(color, LEAST_CHROMA.ink);
  return tone && tone !== "info" && !/mono|courier/i.test(styleOf(element).fontFamily) ? tone : null;
}

/** By its ground, its edge or, failing those, its class. */
export const toneOfBox = measured((element): Tone | null => {
  const style = styleOf(element);
  const edge = () => (style.borderLeftWidth === "0px" ? null : toneOfColor(style.borderLeftColor, LEAST_CHROMA.ink));
  return toneOfColor(style.backgroundColor, LEAST_CHROMA.tint) ?? edge() ?? CLASS_TONES.find(([, words]) => words.test(attributeOf(element, "class")))?.[0] ?? null;
});

/** Many a toast is white, with only its icon in colour. */
export function toneOfIcon(box: Element) {
  const icon = box.querySelector("svg, i");
  return icon && !icon.closest("button, a") ? toneOfColor(styleOf(icon).color, LEAST_CHROMA.ink) : null;
}
