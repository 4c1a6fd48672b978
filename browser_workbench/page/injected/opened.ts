// What the latest presses and keys brought onto the page: a menu, a dialog, an editor in place, a new line of a form.

import { ancestorsOf, boxOf, closest, focusedElement, holds, isA, isModal, lineage, measured, styleOf } from "./dom.ts";
import { roleOf } from "./roles.ts";

let inputs = 0;
/** How many inputs there had been when an element was added or unhidden. */
const cameAfter = new WeakMap<Node, number>();

export const noteOpened = (element: Element) => cameAfter.set(element, inputs);

let pressed: WeakRef<Node> | undefined;
addEventListener("pointerdown", (event) => (pressed = new WeakRef(event.composedPath()[0] as Node)), { capture: true, passive: true });

/** The page gave it the focus, and not a press on it, which a routine may leave out. */
export function wasGivenFocus(element: Element) {
  const target = pressed?.deref();
  return holds(element, focusedElement() ?? document.documentElement) && !(target && holds(element, target));
}

for (const type of ["pointerdown", "keydown", "beforeinput"]) addEventListener(type, () => inputs++, { capture: true, passive: true });

function isPopup(element: Element) {
  if (isModal(element) || isA(element, ":popover-open") || roleOf(element).endsWith("dialog")) return true;
  const isPlaced = (each: Element) => /^(absolute|fixed)$/.test(styleOf(each).position);
  if (/^(menu|listbox)$/.test(roleOf(element)) && ancestorsOf(element, 3).concat(element).some(isPlaced) && +styleOf(element).zIndex !== 0) return true;
  // An application may place all its panels, but does not lift them.
  return isPlaced(element) && !!cameAfter.get(element) && +styleOf(element).zIndex > 1 && boxOf(element).width * boxOf(element).height < (innerWidth * innerHeight) / 2;
}

/** The dialog, menu or list around it that floats over the page. */
export const popupOf = measured((element) => closest(element, isPopup));

export const floats = (element: Element) => !!popupOf(element);

/** The greater, the later it came. It is 0 for what has been there all along. */
export const lateness = (element: Element) => Math.max(+floats(element) / 2, ...[...lineage(element)].map((each) => cameAfter.get(each) ?? 0));

/** Those of the elements that came last. */
export function latestOf<T extends Element>(elements: T[]) {
  const times = elements.map(lateness);
  const last = times.reduce((a, b) => Math.max(a, b), 0);
  return last ? elements.filter((_, index) => times[index] === last) : [];
}
