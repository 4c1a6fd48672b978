// What lies over a page: a dialog, a menu, a tour's bubble or a bar that is fixed to the window.

import { boxOf, closest, isA, isFixed, isModal, lineage, styleOf, textsOf, viewport } from "./dom.ts";

const TEXTS = 8;
const DECLARED = "dialog, :popover-open, [role=dialog], [role=alertdialog]";
const POPUPS = "[role=menu], [role=listbox], [role=tooltip]";
const LEAST_LAYER = 100;

/** An application's own frame is often fixed too. It fills the window and cannot be seen through. */
function isShell(element: Element) {
  const [box, view, style] = [boxOf(element), viewport(), styleOf(element)];
  const isSeenThrough = /[,/] 0\.\d+\)$/.test(style.backgroundColor) || style.backdropFilter !== "none";
  return box.width * box.height > 0.7 * view.right * view.bottom && !isSeenThrough && !(+style.zIndex >= LEAST_LAYER);
}

function floats(element: Element) {
  const { position, zIndex } = styleOf(element);
  return (isFixed(element) || (position !== "static" && position !== "relative" && +zIndex >= LEAST_LAYER)) && !isShell(element);
}

/** A menu may also stand in the page itself, as a site's navigation does. */
const isPopup = (element: Element) => isA(element, POPUPS) && [...lineage(element)].slice(0, 3).some((each) => /absolute|fixed/.test(styleOf(each).position));

export function overlayAround(element: Element) {
  const declared = closest(element, (each) => isModal(each) || isA(each, DECLARED) || isPopup(each));
  return declared ?? [...lineage(element)].findLast((each) => each !== document.body && each !== document.documentElement && floats(each)) ?? null;
}

/** The first words of the overlay that an element stands in, which may be none. Null if it stands in the page itself. */
export function overlayWords(element: Element) {
  const overlay = overlayAround(element);
  return overlay && textsOf(overlay, TEXTS).join(" ");
}
