// What the latest presses and keys brought onto the page: a menu, a dialog, an editor in place, a new line of a form.

import { closest, isA, isModal, lineage, styleOf } from "./dom.ts";
import { roleOf } from "./roles.ts";

let inputs = 0;
/** How many inputs there had been when an element was added or unhidden. */
const cameAfter = new WeakMap<Node, number>();

export const noteOpened = (element: Element) => cameAfter.set(element, inputs);

for (const type of ["pointerdown", "keydown", "beforeinput"]) addEventListener(type, () => inputs++, { capture: true, passive: true });

/** It stands in a dialog, a menu or a list that floats over the page. */
export function floats(element: Element) {
  const isPlaced = (each: Element) => /^(absolute|fixed)$/.test(styleOf(each).position);
  const isPopup = (each: Element) => isModal(each) || isA(each, ":popover-open") || /^(alert)?dialog$/.test(roleOf(each));
  return !!closest(element, (each) => isPopup(each) || (/^(menu|listbox)$/.test(roleOf(each)) && !!closest(each, isPlaced)));
}

/** The greater, the later it came. It is 0 for what has been there all along. */
export const lateness = (element: Element) => Math.max(+floats(element) / 2, ...[...lineage(element)].map((each) => cameAfter.get(each) ?? 0));

/** Those of the elements that came last. */
export function latestOf<T extends Element>(elements: T[]) {
  const times = elements.map(lateness);
  const last = times.reduce((a, b) => Math.max(a, b), 0);
  return last ? elements.filter((_, index) => times[index] === last) : [];
}
