// @ts-nocheck
// The page as it is drawn: one tree through shadow roots and slots.

import { closedRoots, tellEarlyScript } from "./bridge.ts";
import { clip, tidy } from "./util.ts";

export const UNDRAWN = new Set(["script", "style", "template", "noscript", "head", "link", "meta", "defs", "title", "desc"]);

export const RUN_LIMIT = 120;

let facts = new Map();

/** Forget what was measured: the page may have changed. */
export function refresh() {
  facts = new Map();
  tellEarlyScript("notes");
}

/** Remembers a function of an element until the next `refresh`. */
export function measured(measure) {
  return (element) => {
    let known = facts.get(measure);
    if (!known) facts.set(measure, (known = new Map()));
    if (!known.has(element)) known.set(element, measure(element));
    return known.get(element);
  };
}

export const styleOf = measured((element) => getComputedStyle(element));
export const boxOf = (element) => element.getBoundingClientRect();
export const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);
// A form's fields hide its members of the same name, and real ones are named "children" or "contains".
export const isA = (element, selector) => Element.prototype.matches.call(element, selector);
export const nearest = (element, selector) => Element.prototype.closest.call(element, selector);
export const encloses = (element, node) => Node.prototype.contains.call(element, node);
export const elementsIn = (element) => Reflect.get(Element.prototype, "children", element);
export const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
export const isText = (node) => node.nodeType === Node.TEXT_NODE;
export const isFrame = (element) => /^i?frame$/.test(element.localName) || (element.localName === "object" && !!element.contentWindow);
export const isBlock = measured((element) => element.localName === "br" || !/^(inline|contents|ruby)/.test(styleOf(element).display));

let rootListener = () => {};

export function onShadowRoot(listener) {
  rootListener = listener;
}

export function childrenOf(element) {
  const root = rootOf(element);
  if (root) {
    rootListener(root);
    return root.childNodes;
  }
  if (element.localName === "slot") {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
  return element.childNodes;
}

export function parentOf(node) {
  const parent = node.parentNode;
  const slots = closedRoots.get(parent)?.querySelectorAll("slot") ?? [];
  const slot = node.assignedSlot ?? [...slots].find((each) => each.assignedNodes().includes(node));
  return slot ?? (parent instanceof ShadowRoot ? parent.host : node.parentElement);
}

export function* lineage(node) {
  for (let each = isElement(node) ? node : parentOf(node); each; each = parentOf(each)) yield each;
}

export function closest(node, test) {
  for (const element of lineage(node)) if (test(element)) return element;
  return null;
}

export const holds = (ancestor, node) => closest(node, (element) => element === ancestor) !== null;

/** Nothing in this subtree can be seen. */
export const isGone = measured((element) => {
  if (UNDRAWN.has(element.localName)) return true;
  if (element.localName === "area") return !imageOf(element);
  const style = styleOf(element);
  if (style.display === "contents") return false;
  if (!element.checkVisibility() || element.inert) return true;
  if (element.localName === "input") return element.ariaHidden === "true" && element.tabIndex < 0 && style.opacity === "0";
  if (element.localName === "select") return false;
  if (style.opacity === "0" && style.pointerEvents === "none") return true;
  if (style.overflow === "visible" || element === document.body || element === document.documentElement) return false;
  const box = boxOf(element);
  return (box.width === 0 || box.height === 0) && !element.querySelector("dialog[open], [aria-modal=true]");
});

/** The visible picture on which an area of an image map lies. */
export function imageOf(area) {
  const map = `#${area.closest("map")?.name}`;
  return [...area.getRootNode().querySelectorAll("img[usemap]")].find((image) => image.useMap === map && isShown(image));
}

export const isPainted = measured((element) => styleOf(element).visibility === "visible");

export function isShown(node) {
  const element = isElement(node) ? node : parentOf(node);
  return node.isConnected && !!element && isPainted(element) && !closest(element, isGone);
}

export function* allRoots(root = document) {
  yield root;
  for (const element of root.querySelectorAll("*")) {
    const inner = rootOf(element);
    if (inner) yield* allRoots(inner);
  }
}

export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = rootOf(element)); ) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = rootOf(element)?.activeElement); ) element = inner;
  return element;
}

export const viewport = () => ({ left: 0, top: 0, right: visualViewport.width, bottom: visualViewport.height });

export const overlap = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

export const hasArea = (box) => box.right > box.left && box.bottom > box.top;

export const isScroller = measured((element) => {
  if (element === document.documentElement || !/auto|scroll/.test(styleOf(element).overflow)) return false;
  if (element === document.body && styleOf(document.documentElement).overflow === "visible") return false;
  return element.scrollHeight > element.clientHeight + 4 || element.scrollWidth > element.clientWidth + 4;
});

/** The first few visible runs of text in an element, leaving out what is typed into it. */
export function textsOf(element, limit, skips = holdsValue, found = []) {
  for (const child of childrenOf(element)) {
    if (found.length >= limit) break;
    if (isText(child)) {
      const text = tidy(child.data);
      if (text && isPainted(element)) found.push(clip(text, RUN_LIMIT));
    } else if (isElement(child) && !isGone(child) && !skips(child)) textsOf(child, limit, skips, found);
  }
  return found;
}

export const isEditingHost = (element) => element.isContentEditable && !parentOf(element)?.isContentEditable;

export const holdsValue = (element) => /^(input|textarea|select)$/.test(element.localName) || isEditingHost(element);

export const NAME_LIMIT = 200;

export const isModal = (element) => element.ariaModal === "true" || isA(element, ":modal");

export const isFixed = (element) => styleOf(element).position === "fixed";

export function shownFrames(scope) {
  return [...allRoots(scope)].flatMap((root) => [...root.querySelectorAll("iframe, frame, object")]).filter(isFrame).filter(isShown);
}

export const drawnChildren = (element) => [...childrenOf(element)].filter((each) => isElement(each) && !UNDRAWN.has(each.localName));

/** Visible runs of text, each with the element that holds it. Neighbouring text nodes make one run. */
export function runsIn(element, limit, skips = () => false, found = []) {
  let pending = "";
  const flush = () => {
    const text = tidy(pending);
    if (text && isPainted(element)) found.push({ text: clip(text, NAME_LIMIT), holder: element });
    pending = "";
  };
  for (const child of childrenOf(element)) {
    if (found.length >= limit) break;
    if (isText(child)) pending += child.data;
    else if (isElement(child)) {
      flush();
      if (!isGone(child) && !holdsValue(child) && !skips(child)) runsIn(child, limit, skips, found);
    }
  }
  flush();
  return found;
}
