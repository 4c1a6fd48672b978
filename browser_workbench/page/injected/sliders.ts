// Sliders, native and scripted: where they stand, and where their handles are.

import { boxOf, type DomElement, elementAt, hasTag, holds, refresh } from "./dom.ts";
import { isDrawnSlider, numbersAround } from "./drawnSliders.ts";
import { successorOf } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { focusOn, setTypedField, typedField } from "./typedField.ts";
import { tidy } from "./util.ts";

export const isSlider = (element: DomElement) => roleOf(element) === "slider" || isDrawnSlider(element);

/** The element itself, or the only slider in it. */
export function sliderIn(element: Element): DomElement | undefined {
  const sliders = isSlider(element) ? [element] : [...element.querySelectorAll("[role=slider], [tabindex]")].filter(isSlider);
  return sliders.length === 1 ? sliders[0] : undefined;
}

const numberOf = (text: string | null, otherwise: number) => (text && isFinite(+text) ? +text : otherwise);

/** Null where a press would land on something else, such as the other handle of a range. */
function gripOf(slider: DomElement) {
  const { x, y, width, height } = boxOf(slider);
  const middle = { x: x + width / 2, y: y + height / 2 };
  const hit = elementAt(middle.x, middle.y);
  return hit && holds(slider, hit) ? middle : null;
}

/** Of the slider that is being typed into, which gets the focus. */
export function sliderState() {
  refresh();
  const slider = successorOf(typedField()) ?? typedField();
  setTypedField(slider);
  const native = hasTag(slider, "input") && slider.type === "range" ? slider : null;
  const now = native ? native.value : (slider.ariaValueNow ?? slider.ariaValueText);
  focusOn(slider);
  return {
    now: isFinite(parseFloat(now ?? "")) ? parseFloat(now!) : null,
    label: tidy(slider.ariaValueText ?? ""),
    low: numberOf(native ? native.min : slider.ariaValueMin, 0),
    high: numberOf(native ? native.max : slider.ariaValueMax, 100),
    bounded: !!native || !!slider.ariaValueMax,
    native: !!native,
    vertical: isDrawnSlider(slider) ? !slider.style?.left : slider.ariaOrientation === "vertical",
    numbers: isDrawnSlider(slider) ? numbersAround(slider) : null,
    handle: gripOf(slider),
  };
}

/** Sets a native slider one step short of the value, so that one real key ends the move. Answers with that key. */
export function approachValue(value: number) {
  const slider = typedField() as HTMLInputElement;
  const rises = value > slider.valueAsNumber;
  const probe = slider.cloneNode() as HTMLInputElement;
  probe.valueAsNumber = value;
  if (slider.step !== "any") probe.stepDown(rises ? 1 : -1);
  slider.value = probe.value;
  slider.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  if (slider.step !== "any") return rises ? "ArrowUp" : "ArrowDown";
  // No key lands on a value between steps. The release of one that moves nothing still commits it.
  slider.dispatchEvent(new Event("change", { bubbles: true }));
  return "Shift";
}
