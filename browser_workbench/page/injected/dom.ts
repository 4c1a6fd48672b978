// The page as it is drawn: one tree through shadow roots and slots.

import { closedRootOf, tellEarlyScript } from "./bridge.ts";
import { type Box, clip, NAME_LIMIT, tidy, words } from "./util.ts";

/** Any element. The members that only some kinds have may be read, and are undefined on the others. */
export type DomElement = Element &
  Partial<
    Pick<HTMLElement, "dataset" | "draggable" | "inert" | "innerText" | "isContentEditable" | "style" | "tabIndex"> &
      Pick<HTMLElement, "offsetHeight" | "offsetWidth"> &
      Pick<HTMLInputElement, "checked" | "form" | "list" | "maxLength" | "multiple" | "name" | "placeholder" | "readOnly"> &
      Pick<HTMLInputElement, "popoverTargetElement" | "required" | "type" | "validationMessage"> &
      Pick<HTMLTableCellElement, "colSpan" | "rowSpan"> &
      Pick<HTMLLabelElement, "control"> &
      Pick<HTMLAnchorElement, "relList">
  >;
export type Test = (element: DomElement) => unknown;

export const UNDRAWN = words("script style template noscript head link meta defs title desc");
const FIELDS = words("input textarea select");
export const RUN_LIMIT = 120;
const NEAR_DESCENDANTS = 12;

const filledCaches: Map<unknown, unknown>[] = [];

/** Forget what was measured: the page may have changed. */
export function refresh() {
  for (const cache of filledCaches.splice(0)) cache.clear();
  tellEarlyScript("notes");
}

/** Remembers a function of an element until the next `refresh`. */
export function measured<Value, Key = DomElement>(measure: (key: Key) => Value) {
  const cache = new Map<Key, Value>();
  return (key: Key) => {
    let value = cache.get(key);
    if (value !== undefined || cache.has(key)) return value as Value;
    value = measure(key);
    if (!cache.size) filledCaches.push(cache);
    cache.set(key, value);
    return value;
  };
}

export const styleOf = measured((element) => getComputedStyle(element));
export const boxOf = (element: Element) => element.getBoundingClientRect();
export const rootOf = (element: Element) => element.shadowRoot ?? closedRootOf(element);

// A form's fields hide its members of the same name, and real ones are named "children", "contains" or "action".
export const isA = (element: Element, selector: string): boolean => Element.prototype.matches.call(element, selector);
export const nearest = (element: Element, selector: string): DomElement | null => Element.prototype.closest.call(element, selector);
export const encloses = (element: Node, node: Node | null) => Node.prototype.contains.call(element, node);
export const elementsIn = (element: Element) => Reflect.get(Element.prototype, "children", element);
export const attributeOf = (element: Element, name: string) => Element.prototype.getAttribute.call(element, name) ?? "";

export const isElement = (node: Node): node is DomElement => node.nodeType === Node.ELEMENT_NODE;
export const isText = (node: Node): node is Text => node.nodeType === Node.TEXT_NODE;

export function hasTag<Tag extends keyof HTMLElementTagNameMap>(element: Element, tag: Tag): element is HTMLElementTagNameMap[Tag] {
  return element.localName === tag;
}

export const isFrame = (element: Element) => /^(i?frame|embed)$/.test(element.localName) || (hasTag(element, "object") && !!element.contentWindow);
export const isBlock = measured((element) => element.localName === "br" || !/^(inline|contents|ruby)/.test(styleOf(element).display));
export const isFixed = (element: Element) => styleOf(element).position === "fixed";
export const isModal = (element: Element) => element.ariaModal === "true" || isA(element, ":modal");
export const isEditingHost = (element: DomElement) => !!element.isContentEditable && !parentOf(element)?.isContentEditable;
export const holdsValue = (element: Element) => FIELDS.has(element.localName) || isEditingHost(element);

let rootListener: ((root: ShadowRoot) => void) | undefined;

/** Calls the listener with each shadow root that is entered. */
export function onShadowRoot(listener: (root: ShadowRoot) => void) {
  rootListener = listener;
}

export function childrenOf(element: Element): Iterable<Node> & ArrayLike<Node> {
  const root = rootOf(element);
  if (root) {
    rootListener?.(root);
    return root.childNodes;
  }
  if (hasTag(element, "slot")) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (hasTag(element, "details") && !element.open) return element.querySelectorAll(":scope > summary");
  return element.childNodes;
}

export const drawnChildren = (element: Element) => [...childrenOf(element)].filter(isElement).filter((each) => !UNDRAWN.has(each.localName));

export function parentOf(node: Node & Partial<Slottable>): DomElement | null {
  const parent = node.parentNode;
  const slots = parent && closedRootOf(parent)?.querySelectorAll("slot");
  const slot = node.assignedSlot ?? (slots && [...slots].find((each) => each.assignedNodes().includes(node)));
  return slot ?? (parent instanceof ShadowRoot ? parent.host : node.parentElement);
}

/** The element of a node, and all those around it. */
export function* lineage(node: Node) {
  for (let each = isElement(node) ? node : parentOf(node); each; each = parentOf(each)) yield each;
}

export const ancestorsOf = (element: Element, most: number) => [...lineage(element)].slice(1, most + 1);

export function closest(node: Node, test: Test) {
  // Not by `lineage`: this is the walk's hottest loop, and a generator is slow until it has been optimised.
  for (let each = isElement(node) ? node : parentOf(node); each; each = parentOf(each)) if (test(each)) return each;
  return null;
}

/** Like `encloses`, in the drawn tree. */
export const holds = (ancestor: Element, node: Node) => closest(node, (element) => element === ancestor) !== null;

/** Nothing in this subtree can be seen. */
export const isGone = measured((element): boolean => {
  if (UNDRAWN.has(element.localName)) return true;
  if (element.localName === "area") return !imageOf(element);
  const style = styleOf(element);
  if (style.display === "contents") return false;
  // A group in a drawing keeps its box when it is not displayed.
  if (style.display === "none" || !element.checkVisibility() || element.inert) return true;
  if (hasTag(element, "input")) return element.ariaHidden === "true" && element.tabIndex < 0 && style.opacity === "0";
  if (element.localName === "select") return false;
  if (style.opacity === "0" && style.pointerEvents === "none") return true;
  if (style.overflow === "visible" || element === document.body || element === document.documentElement) return false;
  const box = boxOf(element);
  return (box.width === 0 || box.height === 0) && !element.querySelector("dialog[open], [aria-modal=true]") && !holdsEscapingBox(element);
});

/** A fixed box is not cut off by its parent's overflow, nor is one that is placed against something further out. */
function holdsEscapingBox(element: Element) {
  const escapes = (part: Element) => {
    const { position } = styleOf(part);
    const anchor = /fixed|absolute/.test(position) && part instanceof HTMLElement ? part.offsetParent : element;
    return !encloses(element, anchor) && boxOf(part).width > 16 && boxOf(part).height > 16;
  };
  const parts = element.getElementsByTagName("*");
  for (let index = 0; index < NEAR_DESCENDANTS && parts[index]; index++) if (escapes(parts[index])) return true;
  return false;
}

export const treeOf = (node: Node) => node.getRootNode() as Document | ShadowRoot;

/** The visible picture on which an area of an image map lies. */
export function imageOf(area: Element) {
  const map = `#${area.closest("map")?.name}`;
  return [...treeOf(area).querySelectorAll<HTMLImageElement>("img[usemap]")].find((image) => image.useMap === map && isShown(image));
}

export const isPainted = measured((element) => styleOf(element).visibility === "visible");

export function isShown(node: Node): boolean {
  const element = isElement(node) ? node : parentOf(node);
  return node.isConnected && !!element && isPainted(element) && !closest(element, isGone);
}

export const isScroller = measured((element) => {
  if (element === document.documentElement || !/auto|scroll/.test(styleOf(element).overflow)) return false;
  if (element === document.body && styleOf(document.documentElement).overflow === "visible") return false;
  return element.scrollHeight > element.clientHeight + 4 || element.scrollWidth > element.clientWidth + 4;
});

export function* allRoots(root: ParentNode = document): Generator<ParentNode> {
  yield root;
  for (const element of root.querySelectorAll("*")) {
    const inner = rootOf(element);
    if (inner) yield* allRoots(inner);
  }
}

/** `querySelectorAll`, through shadow roots. */
export const queryAll = (selector: string, scope: ParentNode = document): DomElement[] =>
  [...allRoots(scope)].flatMap((root) => [...root.querySelectorAll(selector)]);

export const shownFrames = (scope: ParentNode) => queryAll("iframe, frame, object, embed", scope).filter(isFrame).filter(isShown);

export function elementAt(x: number, y: number): DomElement | null {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = rootOf(element)); ) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

export function focusedElement(): DomElement | null {
  let element = document.activeElement;
  for (let inner; element && (inner = rootOf(element)?.activeElement); ) element = inner;
  return element;
}

export const viewport = (): Box => ({ left: 0, top: 0, right: visualViewport!.width, bottom: visualViewport!.height });

/** The first few visible runs of text in an element, leaving out what is typed into it. */
export function textsOf(element: Element, limit: number, skips: Test = holdsValue, found: string[] = []) {
  for (const child of childrenOf(element)) {
    if (found.length >= limit) break;
    if (isText(child)) {
      const text = tidy(child.data);
      if (text && isPainted(element)) found.push(clip(text, RUN_LIMIT));
    } else if (isElement(child) && !isGone(child) && !skips(child)) textsOf(child, limit, skips, found);
  }
  return found;
}

export type Run = { text: string; holder: DomElement };

/** Visible runs of text, each with the element that holds it. Neighbouring text nodes make one run. */
export function runsIn(element: Element, limit: number, skips: Test = () => false, found: Run[] = []) {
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
