// Sliders that a page draws with no role, known by their shape.

import { ancestorsOf, boxOf, type DomElement, isShown, measured, parentOf, queryAll, styleOf, textsOf } from "./dom.ts";
import { roleOf } from "./roles.ts";

const THICKEST = 48;
const MOST_TEXTS = 60;

/** A handle that takes the keys, set at a share of a long, thin track. */
export const isDrawnSlider = measured((element): boolean => {
  if (!element.hasAttribute("tabindex") || !(element.style?.left || element.style?.bottom)?.endsWith("%") || roleOf(element) !== "generic") return false;
  const [own, track] = [boxOf(element), boxOf(parentOf(element)!)];
  const [short, long] = [track.width, track.height].sort((a, b) => a - b);
  return styleOf(element).position === "absolute" && Math.max(own.width, own.height, short) <= THICKEST && long > short * 4;
});

/** It does not state its value, which is one of the numbers that the page shows around it. */
export function numbersAround(slider: DomElement) {
  const around = ancestorsOf(slider, 4).findLast((each) => textsOf(each, MOST_TEXTS).length < MOST_TEXTS) ?? slider;
  const texts = [...textsOf(around, MOST_TEXTS), ...queryAll("input:not([type=password])", around).filter(isShown).map((each) => (each as HTMLInputElement).value)];
  return texts.flatMap((text) => text.replace(/,(?=\d{3}\b)/g, "").match(/(?:(?<![\p{L}\d])-)?\d+(?:\.\d+)?/gu) ?? []).map(Number);
}
