// Whether a person could act on an element, and so whether it gets a ref.

import { listenersOf } from "./bridge.ts";
import {
  boxOf, closest, type DomElement, hasTag, isA, isBlock, isGone, isScroller, isText, measured, nearest,
  parentOf, rootOf, styleOf, textsOf,
} from "./dom.ts";
import { revealsOnHover } from "./hover.ts";
import { hintOf, nameOf } from "./names.ts";
import { hasTwin, isControl, listens, REGION_ROLES, roleOf } from "./roles.ts";
import { tidy } from "./util.ts";

const ACTIVE_CURSOR = /^(pointer|grab|grabbing|move|all-scroll|zoom-in|\w+-resize)$/;

function hasOwnCursor(element: DomElement) {
  const cursor = styleOf(element).cursor;
  const parent = parentOf(element);
  return ACTIVE_CURSOR.test(cursor) && (!parent || styleOf(parent).cursor !== cursor);
}

/** One of several like items whose list listens, or shows the cursor, for all of them. */
function isDelegatedItem(element: DomElement) {
  const parent = parentOf(element);
  const list = parent && listAround(element, parent);
  if (!list || !respondsItself(list) || isControl(list)) return false;
  return element.querySelector("a[href], button, input, [role=option], [role=menuitem]") === null;
}

function listAround(element: DomElement, parent: DomElement) {
  const role = roleOf(element);
  if (role === "gridcell" || (role === "cell" && /^\s*\d\d?\s*$/.test(element.textContent) && isCalendarRow(parent))) {
    return nearest(element, "table, [role=grid], [role=treegrid]");
  }
  if (isFieldOfRecord(element, parent)) return null;
  if (element.localName === "tr") return parent.localName === "tbody" && !respondsItself(parent) ? parentOf(parent) : parent;
  if (isBlock(element)) return element.localName === "li" || (hasTwin(element) && !isIconAndWords(parent)) ? parent : null;
  // Under a pointer cursor, words side by side are more often the parts of one button.
  const isChip = listens(parent) && !hasOwnCursor(parent) && hasTwin(element) && !!tidy(element.textContent);
  return isChip && ![...parent.childNodes].some((node) => isText(node) && node.data.trim()) ? parent : null;
}

/** One item whose icon or number comes first, in a box like that of its words. */
function isIconAndWords(item: DomElement) {
  if (item.childElementCount > 3 || !hasOwnCursor(item)) return false;
  const [icon, words] = [...item.children].map((part) => tidy(part.textContent));
  return /^(\P{L}{0,4}|\p{Lu}{1,2})$/u.test(icon) && /\p{L}{3}/u.test(words);
}

const RECORD_HEIGHT = 80;

/** A record that can be clicked is one thing, whichever of its cells or lines is hit. A row of seats or days is not. */
function isFieldOfRecord(element: DomElement, record: DomElement) {
  const isCell = /^(cell|rowheader)$/.test(roleOf(element));
  if (!isCell && (element.localName === "li" || !hasOwnCursor(record) || !hasTwin(record) || boxOf(record).height > RECORD_HEIGHT)) return false;
  return /\p{L}{3}/u.test(record.textContent);
}

const isCalendarRow = (row: DomElement) => row.textContent.trim().length < 120 && /^[\s\d]*$/.test(row.textContent);

export const respondsItself = measured((element) => {
  if (element === document.body || element === document.documentElement) return false;
  if (element.localName === "label" && element.control) return false;
  return listens(element) || hasOwnCursor(element) || element.getAttribute("draggable") === "true";
});

/** A wordless picture inside something clickable, which may well have a meaning of its own. */
function isInnerIcon(element: DomElement) {
  if (styleOf(element).cursor !== "pointer" || (element instanceof SVGElement && element.ownerSVGElement)) return false;
  if (element.localName !== "svg" && (element.firstElementChild || tidy(element.textContent))) return false;
  const box = boxOf(element);
  if (box.width < 8 || box.height < 8 || box.width > 48 || box.height > 48) return false;
  const owner = closest(parentOf(element)!, (each) => isControl(each) || each.localName === "label" || respondsItself(each));
  return !!owner && !isControl(owner) && owner.localName !== "label" && !!tidy(owner.textContent) && !!hintOf(element);
}

/** It holds one control and no other words, so a line of its own would say nothing new. */
export const onlyWrapsControl = measured((element): boolean => {
  const child = element.firstElementChild;
  if (!child || element.childElementCount > 1 || element.getAttribute("draggable") === "true" || rootOf(element)) return false;
  const holdsControl = isControl(child) || (hasTag(child, "label") && !!child.control) || onlyWrapsControl(child);
  return holdsControl && !isGone(child) && element.textContent.trim().length === child.textContent.trim().length;
});

/** The frame that a component draws around its input, which listens only to pass the focus on. */
function onlyDressesField(element: DomElement) {
  if (element.childElementCount > 6 || hasOwnCursor(element) || element.draggable || listenersOf(element)?.has("drop")) return false;
  const field = (rootOf(element) ?? element).querySelector("input:not([type=checkbox], [type=radio], [type=file], [type=hidden])");
  if (!field || roleOf(element) !== "generic" || isGone(field) || boxOf(element).height > 80) return false;
  return textsOf(element, 3, isControl).every((text) => nameOf(field).includes(text));
}

/** A rule between a menu's items, or one of the slots in a component's button, which all listen alike. */
function isFiller(element: DomElement) {
  const parent = parentOf(element)!;
  if (parent.localName === "button") return parent.childElementCount > 1 && [...parent.children].every(listens) && [...parent.children].some((each) => !boxOf(each).width || !boxOf(each).height);
  return !respondsItself(element) && isA(element, "[role=separator], [role=presentation], [role=none]") && boxOf(element).height < 12;
}

/** Clicking it does something. */
export const isActionable = measured((element) => {
  if (isControl(element)) return true;
  if (element.isContentEditable) return false;
  if (respondsItself(element) || isDelegatedItem(element)) return !isFiller(element) && !onlyWrapsControl(element) && !onlyDressesField(element);
  if (isInnerIcon(element)) return true;
  if (roleOf(element) === "gridcell" && element.hasAttribute("tabindex")) return !onlyWrapsControl(element);
  return element.getAttribute("tabindex") === "0" || element.hasAttribute("aria-haspopup") || element.hasAttribute("aria-sort");
});

export const takesRef = (element: DomElement) =>
  isActionable(element) || isScroller(element) || revealsOnHover(element) || (REGION_ROLES.has(roleOf(element)) && !!nameOf(element));

export function isDisabled(element: DomElement) {
  return isA(element, ":disabled") || closest(element, (each) => each.getAttribute("aria-disabled") === "true") !== null;
}

/** Hidden from screen readers because the element beside it has the same words. */
export function isDecoration(element: DomElement) {
  if (element.ariaHidden !== "true" || element.childElementCount > 3 || takesRef(element)) return false;
  const text = tidy(element.textContent);
  const repeats = (sibling: Element | null) => !!sibling && sibling.ariaHidden !== "true" && sibling.textContent.includes(text);
  return !!text && (repeats(element.previousElementSibling) || repeats(element.nextElementSibling));
}
