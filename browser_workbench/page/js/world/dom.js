// The page as it is drawn: one tree through shadow roots and slots.

const UNDRAWN = new Set(["script", "style", "template", "noscript", "head", "link", "meta", "defs", "title", "desc"]);

const RUN_LIMIT = 120;

let facts = new Map();

/** Forget what was measured: the page may have changed. */
function refresh() {
  facts = new Map();
  tellEarlyScript("notes");
}

/** Remembers a function of an element until the next `refresh`. */
function measured(measure) {
  return (element) => {
    let known = facts.get(measure);
    if (!known) facts.set(measure, (known = new Map()));
    if (!known.has(element)) known.set(element, measure(element));
    return known.get(element);
  };
}

const styleOf = measured((element) => getComputedStyle(element));
const boxOf = (element) => element.getBoundingClientRect();
const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);
// A form's fields hide its members of the same name, and real ones are named "children" or "contains".
const isA = (element, selector) => Element.prototype.matches.call(element, selector);
const nearest = (element, selector) => Element.prototype.closest.call(element, selector);
const encloses = (element, node) => Node.prototype.contains.call(element, node);
const elementsIn = (element) => Reflect.get(Element.prototype, "children", element);
const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const isText = (node) => node.nodeType === Node.TEXT_NODE;
const isFrame = (element) => /^i?frame$/.test(element.localName) || (element.localName === "object" && !!element.contentWindow);
const isBlock = measured((element) => element.localName === "br" || !/^(inline|contents|ruby)/.test(styleOf(element).display));

function childrenOf(element) {
  const root = rootOf(element);
  if (root) {
    watchRoot(root);
    return root.childNodes;
  }
  if (element.localName === "slot") {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
  return element.childNodes;
}

function parentOf(node) {
  const parent = node.parentNode;
  const slots = closedRoots.get(parent)?.querySelectorAll("slot") ?? [];
  const slot = node.assignedSlot ?? [...slots].find((each) => each.assignedNodes().includes(node));
  return slot ?? (parent instanceof ShadowRoot ? parent.host : node.parentElement);
}

function* lineage(node) {
  for (let each = isElement(node) ? node : parentOf(node); each; each = parentOf(each)) yield each;
}

function closest(node, test) {
  for (const element of lineage(node)) if (test(element)) return element;
  return null;
}

const holds = (ancestor, node) => closest(node, (element) => element === ancestor) !== null;

/** Nothing in this subtree can be seen. */
const isGone = measured((element) => {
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
function imageOf(area) {
  const map = `#${area.closest("map")?.name}`;
  return [...area.getRootNode().querySelectorAll("img[usemap]")].find((image) => image.useMap === map && isShown(image));
}

const isPainted = measured((element) => styleOf(element).visibility === "visible");

function isShown(node) {
  const element = isElement(node) ? node : parentOf(node);
  return node.isConnected && !!element && isPainted(element) && !closest(element, isGone);
}

function* allRoots(root = document) {
  yield root;
  for (const element of root.querySelectorAll("*")) {
    const inner = rootOf(element);
    if (inner) yield* allRoots(inner);
  }
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = rootOf(element)); ) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = rootOf(element)?.activeElement); ) element = inner;
  return element;
}

const viewport = () => ({ left: 0, top: 0, right: visualViewport.width, bottom: visualViewport.height });

const overlap = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

const hasArea = (box) => box.right > box.left && box.bottom > box.top;

const isScroller = measured((element) => {
  if (element === document.documentElement || !/auto|scroll/.test(styleOf(element).overflow)) return false;
  if (element === document.body && styleOf(document.documentElement).overflow === "visible") return false;
  return element.scrollHeight > element.clientHeight + 4 || element.scrollWidth > element.clientWidth + 4;
});

// Icon fonts draw private-use characters, which mean nothing as text.
const tidy = (text) => text.replace(/[\u00ad\u200b\ue000-\uf8ff]/g, "").replace(/[\s\x00-\x1f\x7f-\x9f]+/g, " ").trim();
const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** The first few visible runs of text in an element, leaving out what is typed into it. */
function textsOf(element, limit, skips = holdsValue, found = []) {
  for (const child of childrenOf(element)) {
    if (found.length >= limit) break;
    if (isText(child)) {
      const text = tidy(child.data);
      if (text && isPainted(element)) found.push(clip(text, RUN_LIMIT));
    } else if (isElement(child) && !isGone(child) && !skips(child)) textsOf(child, limit, skips, found);
  }
  return found;
}
