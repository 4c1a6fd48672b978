// Controls that are set rather than typed into: lists, sliders, pickers and file fields.

import { ancestorsOf, type DomElement, hasTag } from "../dom.ts";
import { isSlider } from "../sliders.ts";
import { actionOn, amend, begin, currentGesture, type Gesture, recast } from "./gestures.ts";
import { isPicked } from "./typing.ts";

const MOST_HANDLES = 4;

/** The gesture whose click asked for a file. */
let choosing: Gesture | null = null;

export const isFileField = (element: Element): element is HTMLInputElement => hasTag(element, "input") && element.type === "file";
/** The browser tells of each change that a person makes to it, and a script cannot. */
export const announcesValue = (element: DomElement) => hasTag(element, "select") || isPicked(element) || isFileField(element);

/** The gesture in hand if it is about this control, or else a new one that counts only if something comes of it. */
function gestureOn(control: DomElement) {
  const gesture = currentGesture();
  return gesture?.element === control && gesture.action.tool !== "press" ? gesture : begin(control, () => ({ ...actionOn(control, "click"), isOpen: true, needsEffect: true }));
}

/** Keys are about to set it. */
export function watchValue(control: DomElement) {
  const gesture = gestureOn(control);
  if (!announcesValue(control)) gesture.conclude ??= followSliders(gesture, control);
}

/** Answers with a function that makes the gesture a `type` step, if it has moved a slider that the page draws. */
export function followSliders(gesture: Gesture, pressed: DomElement) {
  const handlesIn = (part: Element) => [...part.querySelectorAll("[role=slider], input[type=range]")];
  const near = isSlider(pressed) ? [pressed] : ([pressed, ...ancestorsOf(pressed, 2)].map(handlesIn).find((found) => found.length) ?? []);
  const valueOf = (slider: Element) => (hasTag(slider, "input") ? slider.value : slider.ariaValueNow);
  const before = near.length > MOST_HANDLES ? [] : near.map((slider) => ({ slider, value: valueOf(slider), action: actionOn(slider, "type") }));
  return () => {
    const moved = before.find(({ slider, value }) => valueOf(slider) !== value);
    if (moved) amend(gesture, { ...moved.action, arguments: { ...moved.action.arguments, text: valueOf(moved.slider) }, needsEffect: false });
    return !!moved;
  };
}

/** A field that is in no document tells the window nothing, so Python hands it over. */
export function noteChooser(field: Element) {
  choosing = currentGesture();
  if (!field.isConnected) field.addEventListener("input", (event) => event.isTrusted && onValue(field), { once: true });
}

export function upload(gesture: Gesture, files: File[]) {
  gesture.files = files;
  recast(gesture, "upload", { paths: files.map((file) => file.webkitRelativePath || file.name) });
}

export function onValue(control: DomElement) {
  if (isFileField(control)) {
    const isAskedFor = choosing && choosing === currentGesture();
    if (control.files?.length && (isAskedFor || control.isConnected)) upload(isAskedFor ? choosing! : gestureOn(control), [...control.files]);
  } else if (hasTag(control, "select")) {
    recast(gestureOn(control), "select", { values: [...control.selectedOptions].map((option) => option.label) });
  } else if (hasTag(control, "input")) {
    // A slider or a date passes through many values on its way.
    recast(gestureOn(control), "type", { text: control.value }, { isOpen: true });
  }
}
