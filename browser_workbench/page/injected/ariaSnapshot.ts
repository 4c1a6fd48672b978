// The page as a tree of nodes. The walk is lazy, so that a reader can stop at its budget and go on later.

import { suspectHost } from "./bridge.ts";
import { condense } from "./condense.ts";
import {
  boxOf, childrenOf, elementsIn, hasTag, holdsValue, isBlock, isElement, isFixed, isFrame, isGone, isPainted,
  isScroller, isShown, isText, measured, parentOf, rootOf, styleOf, viewport,
} from "./dom.ts";
import type { Entry } from "./entries.ts";
import { awaitsHover } from "./hover.ts";
import { isActionable, isDecoration, onlyWrapsControl, takesRef } from "./interactive.ts";
import { labelOf, shownNameOf } from "./labels.ts";
import { isTitledSign, NAMED_BY_CONTENT, nameOf } from "./names.ts";
import { type AriaNode, nodeOf, optionNodes, type Remark, sizeOfItem, textNode } from "./nodes.ts";
import { type PaintedLine, paintedLines } from "./painted.ts";
import { drawnLines, isIndent, isPreformatted, restoreSpace, verbatim, withKeptSpace } from "./preformatted.ts";
import { hasOwnLabel, isControl, roleOf } from "./roles.ts";
import { type Box, chain, isPresent, NAME_LIMIT, overlap, tidy, words } from "./util.ts";
import { floatingElements, frontElement, isReachable } from "./viewport.ts";
import { isListeningPanel } from "./wrappers.ts";
import { fadedBy, sightOf, sightOfWords } from "./visibility.ts";

export type { Entry };

/** `first` is what matters now, and the base of the next comparison. */
export interface PageSnapshot {
  first: Entry[];
  rest: Iterable<Entry>;
  /** `first` is the whole page, or what stands in front of it, or what is in view. */
  extent: "whole" | "front" | "view";
}

export const TEXT_LIMIT = 1500;
export const CHUNK_CHARS = 12000;
export const WHOLE_PAGE_CHARS = 10800;
const TEXT_AS_NAME = words("cell gridcell columnheader rowheader");
const LONG_CHILD_LIST = 100;
const LOW_BOX = 200;
const MANY_ELEMENTS = 2000;
const MOST_TEXTS_COUNTED = 20000;
const SAMPLED_EVERY_CHARS = 100;
// Markup nests 512 deep at most. Only a script can go further, and the stack ends near 1,500.
const DEEPEST = 800;

const isNotable = measured((element) => {
  const role = roleOf(element);
  if (role === "img" || role === "separator") return takesRef(element) || (role === "img" && !!nameOf(element));
  if ((role === "listitem" || role === "paragraph") && !takesRef(element) && onlyWrapsControl(element)) return false;
  return role !== "generic" || (takesRef(element) && !isListeningPanel(element)) || hasOwnLabel(element) || isTitledSign(element);
});

const isLeftOut = (element: Element) => isGone(element) || isDecoration(element) || (isNotable(element) && awaitsHover(element));

/** A control is listed though it is out of sight, and so is whatever takes clicks in place while it is transparent. */
const staysUsable = (element: Element) => isControl(element) || (isActionable(element) && !!fadedBy(element));

/** A checkbox, radio or file input that is not drawn, and that its label stands in for. */
function hiddenControlOf(element: Element) {
  const control = hasTag(element, "label") && element.control;
  return control && hasTag(control, "input") && /^(checkbox|radio|file)$/.test(control.type) && !isShown(control) ? control : null;
}

/** Its words are already the name of something else. */
function namesAnother(element: Element) {
  if (element.localName === "legend") return true;
  const control = hasTag(element, "label") && element.control;
  if (!control || hasOwnLabel(control) || element.textContent.length > NAME_LIMIT) return false;
  return isShown(control) || !!hiddenControlOf(element);
}

const isStruck = measured((element): boolean => {
  const outer = !isBlock(element) && parentOf(element);
  return styleOf(element).textDecorationLine.includes("line-through") || (!!outer && isStruck(outer));
});

/** An old price must not read as the present one, nor two lines of a listing as one. */
function wordsOfText(text: Text, parent: Element) {
  const said = text.data.trim() && isStruck(parent) ? text.data.replace(/\S(.*\S)?/s, "~~$&~~") : text.data;
  return withKeptSpace(said, parent);
}

const asOneLine = (text: string) => restoreSpace(text.replaceAll("~~~~", ""));

/** What is out of sight as a whole says so once, and keeps its words. */
const sightIn = (whole: Element, text: Text) => (sightOf(whole) === "seen" ? sightOfWords(text) : "seen");

/** The element's words if it holds nothing else worth a node, otherwise null. Blocks are split by \n. */
function plainText(element: Element, whole = element): string | null {
  let text = "";
  if (paintedLines(element) || drawnLines(element)) return null;
  if (!rootOf(element)) suspectHost(element);
  for (const child of childrenOf(element)) {
    if (isText(child)) {
      const sight = isPainted(element) ? sightIn(whole, child) : "absent";
      if (sight === "hidden") return null;
      if (sight === "seen") text += wordsOfText(child, element);
    } else if (isElement(child) && !isLeftOut(child)) {
      const inner = isNotable(child) || child.localName === "label" ? null : plainText(child, whole);
      if (inner === null) return null;
      text += isBlock(child) ? `\n${inner}\n` : inner;
    }
    if (text.length > TEXT_LIMIT) return null;
  }
  return text;
}

interface WalkOptions {
  /** Limits the walk to what overlaps it. */
  area?: Box;
  /** Scroll containers narrow the area to what they show. */
  clips?: boolean;
  /** Elements to enter regardless of the area. */
  visit?: Set<Element>;
  /** What earlier walks gave. This one adds to it. */
  shown?: WeakSet<Node>;
  /** Can turn single nodes down. */
  admits?: (source: Node) => boolean;
  /** A list whose options are all wanted. */
  inFull?: Element;
}

type Entries = Generator<Entry, void>;

class Walk {
  private readonly options: WalkOptions;
  private readonly shown: WeakSet<Node>;
  /** The containers around the present place. Each gets its entry once something inside it is worth showing. */
  private readonly open: { element: Element; name: string; entry?: Entry }[] = [];
  /** Inline text that is still being gathered. */
  private run: { source: Text; text: string; isSeen: boolean } | null = null;
  private nesting = 0;

  constructor(options: WalkOptions) {
    this.options = options;
    this.shown = options.shown ?? new WeakSet();
  }

  *entries(root: Element | null): Entries {
    if (root) yield* this.element(root, false, this.options.area);
    yield* this.flush();
  }

  private admits(source: Node) {
    return this.options.admits?.(source) ?? true;
  }

  private isWanted(element: Element) {
    return !this.shown.has(element) && this.admits(element);
  }

  private *containers(): Entries {
    for (const [depth, container] of this.open.entries()) {
      if (container.entry) continue;
      const { element, name } = container;
      container.entry = { item: nodeOf(element, { name }), depth, parent: this.open[depth - 1]?.entry, source: element };
      this.shown.add(element);
      yield container.entry;
    }
  }

  /** The item is made after its containers, so that refs count up in reading order. */
  private *emit(source: Element | Text, make: () => AriaNode | Remark): Entries {
    yield* this.containers();
    yield { item: make(), depth: this.open.length, parent: this.open.at(-1)?.entry, source };
  }

  private *leaf(element: Element, parts?: { name?: string; text?: string }): Entries {
    if (!this.isWanted(element)) return;
    this.shown.add(element);
    yield* this.emit(element, () => nodeOf(element, parts));
  }

  private *flush(): Entries {
    const run = this.run;
    if (!run) return;
    this.run = null;
    const text = asOneLine(run.text);
    if (!text || text === this.open.at(-1)?.name || /^[|·•,.;:()]$/.test(text) || !this.admits(run.source)) return;
    for (let start = 0; start < text.length; ) {
      let end = start + TEXT_LIMIT;
      const space = end < text.length ? text.lastIndexOf(" ", end) : end;
      if (space > start) end = space;
      yield* this.emit(run.source, () => textNode(start ? text.slice(start, end).trim() : text.slice(0, end), run.isSeen));
      start = end;
    }
  }

  /** Where `muted`, the text has been given as a name already. */
  private *children(element: Element, muted: boolean, area?: Box): Entries {
    const speaks = !muted && isPainted(element);
    if (!rootOf(element)) suspectHost(element);
    if (this.nesting >= DEEPEST) return yield* this.emit(element, () => ({ remark: "too_deep" }));
    const code = speaks && sightOf(element) === "seen" && drawnLines(element);
    if (code) return yield* this.lines(element, [{ role: "text", text: verbatim(code) }]);
    this.nesting++;
    for (const child of area ? childrenNear(element, area, this.options.visit) : childrenOf(element)) {
      if (isElement(child)) yield* this.element(child, muted, area);
      else if (speaks && isText(child) && !this.shown.has(child) && (this.run || child.data.trim() || isIndent(child, element))) {
        const sight = child.data.trim() ? sightOf(child) : null;
        if (sight === "absent") continue;
        if (sight && this.run?.isSeen !== (sight === "seen")) yield* this.flush();
        this.shown.add(child);
        (this.run ??= { source: child, text: "", isSeen: sight !== "hidden" }).text += wordsOfText(child, element);
      }
    }
    this.nesting--;
  }

  private *lines(source: Element, lines: PaintedLine[]): Entries {
    if (!this.isWanted(source)) return;
    this.shown.add(source);
    for (const { role, text } of lines) yield* this.emit(source, () => ({ ...textNode(text), role }));
  }

  /** A canvas holds the content that stands in for it. A terminal gives the field that takes its keys, and its screen. */
  private *painter(element: Element, lines: PaintedLine[]): Entries {
    yield* this.flush();
    const keys = element.localName === "canvas" ? null : element.querySelector("textarea");
    if (!this.isWanted(element)) return;
    this.open.push({ element: keys ?? element, name: shownNameOf(keys ?? element) });
    yield* this.containers();
    this.shown.delete(element);
    yield* this.lines(element, lines);
    this.open.pop();
  }

  private *element(element: Element, muted: boolean, area?: Box): Entries {
    if (area && !this.options.visit?.has(element) && isOutside(element, area)) return;
    if (isLeftOut(element)) return;
    if (area && isFixed(element)) area = this.options.area;
    if (area && this.options.clips && isScroller(element)) area = overlap(area, boxOf(element));
    const painted = paintedLines(element);
    if (painted && isPainted(element) && sightOf(element) === "seen") return yield* this.painter(element, painted);
    else if (area) area = widenedTo(element, area);
    const control = hiddenControlOf(element);
    const notable = isNotable(element) && isPainted(element) && (sightOf(element) !== "absent" || staysUsable(element));
    const breaks = notable || control || isBlock(element);
    if (breaks) yield* this.flush();
    if (control) yield* this.leaf(control);
    if (notable) yield* this.notable(element, muted, area);
    else yield* this.children(element, muted || namesAnother(element), area);
    if (breaks) yield* this.flush();
  }

  private *notable(element: Element, muted: boolean, area?: Box): Entries {
    const role = roleOf(element);
    if (hasTag(element, "select")) return yield* this.select(element);
    if (hasTag(element, "input") && element.list?.options.length) return yield* this.select(element);
    if (isFrame(element) || holdsValue(element) || /^(img|canvas|video|audio|progressbar|meter)$/.test(role)) return yield* this.leaf(element);
    const named = NAMED_BY_CONTENT.has(role);
    const isTarget = takesRef(element);
    if (muted && !isTarget) return yield* this.children(element, muted, area);
    const blocks = plainText(element)?.split("\n").map(asOneLine).filter(Boolean);
    if (blocks && !(isTarget && !named && blocks.length > 1)) {
      const [text, name] = [blocks.join(blocks.length > 1 && isPreformatted(element) ? "\\n" : " "), shownNameOf(element)];
      if (TEXT_AS_NAME.has(role)) yield* this.leaf(element, { name: text || name });
      else if (text || name || isTarget) yield* this.leaf(element, { text: name.includes(tidy(text)) ? "" : text });
      return;
    }
    // A clickable card goes by its first words.
    const name = role === "generic" && isActionable(element) ? labelOf(element) : shownNameOf(element);
    // The title of a result is usually a link, whose node has the same words.
    const link = role === "heading" && !isTarget && element.querySelector("a[href]");
    this.open.push({ element, name: link && onlyWrapsControl(element) && shownNameOf(link) === name ? "" : name });
    if ((isTarget || named) && this.isWanted(element)) yield* this.containers();
    const saidAll = named && !hasOwnLabel(element) && name.length < NAME_LIMIT;
    yield* this.children(element, saidAll, role === "row" && area ? { ...area, left: -Infinity, right: Infinity } : area);
    yield* this.flush();
    this.open.pop();
  }

  private *select(element: HTMLSelectElement | HTMLInputElement): Entries {
    if (!this.isWanted(element)) return;
    this.open.push({ element, name: shownNameOf(element) });
    yield* this.containers();
    for (const [option, item] of optionNodes(element, element === this.options.inFull)) yield* this.emit(option, () => item);
    this.open.pop();
  }
}

/** With a node for every cell and option. */
export const walkUncondensed = (root: Element | null, options: WalkOptions = {}) => new Walk(options).entries(root);

export const walk = (root: Element | null, options: WalkOptions = {}) => condense(walkUncondensed(root, options));

export function isOutside(element: Element, area: Box) {
  const box = boxOf(element);
  if (box.width === 0 || box.height === 0) return false;
  if (box.bottom > area.top && box.top < area.bottom && box.right > area.left && box.left < area.right) return false;
  // Content may spill out of a box that has scrolled away, such as one of `height: 100%`.
  const spills = box.top + element.scrollHeight > Math.max(area.top, box.bottom + 2) && box.top < area.bottom;
  return !spills || styleOf(element).overflowY !== "visible";
}

/** A row at the edge of the area is given whole. */
function widenedTo(element: Element, area: Box) {
  const { top, bottom, height } = boxOf(element);
  return height && height <= LOW_BOX ? { ...area, top: Math.min(top, area.top), bottom: Math.max(bottom, area.bottom) } : area;
}

/** Of a long list laid out from top to bottom, only the stretch that can overlap the area. */
function childrenNear(element: Element, area: Box, visit: Iterable<Element> = []): Iterable<Node> {
  const nodes = childrenOf(element);
  if (nodes.length < LONG_CHILD_LIST || nodes !== element.childNodes) return nodes;
  const items = elementsIn(element);
  if (!items.length) return nodes;
  const samples = [0.02, 0.2, 0.4, 0.6, 0.8, 0.98].map((share) => boxOf(items[Math.floor((items.length - 1) * share)]));
  if (!samples.every((box, i) => box.height && (i === 0 || box.top > samples[i - 1].top))) return nodes;
  const firstWhere = (test: (box: Box) => boolean) => {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      let probe = middle;
      while (probe < high - 1 && !boxOf(items[probe]).height) probe++;
      if (test(boxOf(items[probe]))) high = middle;
      else low = probe + 1;
    }
    return low;
  };
  const margin = 10;
  const first = items[firstWhere((box) => box.bottom > area.top) - margin] ?? element.firstChild;
  const last = area.bottom === Infinity ? null : items[firstWhere((box) => box.top >= area.bottom) + margin];
  return (function* () {
    const strays = new Set<Node>([...visit].filter((each) => each.parentNode === element));
    for (let node: Node | null = first; node && node !== last; node = node.nextSibling) {
      strays.delete(node);
      yield node;
    }
    yield* strays;
  })();
}

// --- The page as a whole: what is in front, what is in view, and then the rest

export const remark = (kind: Remark["remark"], detail?: string): Entry => ({ item: { remark: kind, detail }, depth: 0 });

export const sizeOfEntry = ({ item, depth }: Entry) => depth * 2 + sizeOfItem(item) + 1;

/** As many as fit, and whether they were all. The rest can still be read. */
export function take<T>(values: Iterator<T>, budget: number, sizeOf: (value: T) => number) {
  const taken: T[] = [];
  for (let size = 0; size <= budget; ) {
    const { value, done } = values.next();
    if (done) return { taken, done: true };
    taken.push(value);
    size += sizeOf(value);
  }
  return { taken, done: false };
}

/** The entries after a heading, or nothing if there are none. */
export function* headed(heading: Entry, entries: Iterable<Entry>): Entries {
  let isFirst = true;
  for (const entry of entries) {
    if (isFirst) yield heading;
    isFirst = false;
    yield entry;
  }
}

export function* inView(options: WalkOptions = {}): Entries {
  yield* walk(document.documentElement, { area: viewport(), clips: true, visit: floatingElements(), ...options });
}

function* outOfView(shown: WeakSet<Node>): Entries {
  const area = { left: -Infinity, right: Infinity, top: 0, bottom: Infinity };
  const below = walk(document.documentElement, { area, shown });
  // A reader whose view has filled its reply stops at the heading, and so pays for no walk.
  const page = document.scrollingElement;
  const goesFarDown = !!page && page.scrollHeight - page.scrollTop > 3 * page.clientHeight;
  yield* goesFarDown ? chain([remark("below_view")], below) : headed(remark("below_view"), below);
  yield* headed(remark("above_view"), walk(document.documentElement, { shown }));
}

/** Counting a long document's text is far cheaper than building nodes until they no longer fit. */
function hasMoreTextThan(chars: number) {
  if (!document.getElementsByTagName("*")[MANY_ELEMENTS]) return false;
  const texts = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  const drawn = { opacityProperty: true, visibilityProperty: true };
  for (let left = chars, stretch = 0, looks = MOST_TEXTS_COUNTED; looks-- && texts.nextNode(); ) {
    const text = texts.currentNode as Text;
    stretch += text.data.trim().length;
    if (stretch < SAMPLED_EVERY_CHARS) continue;
    if (text.parentElement!.checkVisibility(drawn) && (left -= Math.min(stretch, TEXT_LIMIT)) < 0) return true;
    stretch = 0;
  }
  return false;
}

/** The page is whole if it fits `wholeChars`. Otherwise its first part gets `partChars`. */
export function snapshotPage(wholeChars = WHOLE_PAGE_CHARS, partChars = CHUNK_CHARS): PageSnapshot {
  const shown = new WeakSet<Node>();
  const front = frontElement();
  if (front) {
    const entries = chain([remark("in_front")], walk(front, { shown }), inView({ shown, admits: isReachable }));
    return { first: take(entries, partChars, sizeOfEntry).taken, rest: entries, extent: "front" };
  }
  const whole = hasMoreTextThan(2 * wholeChars) ? null : take(walk(document.documentElement), wholeChars, sizeOfEntry);
  if (whole?.done) return { first: whole.taken, rest: [], extent: "whole" };
  const entries = inView({ shown });
  return { first: take(entries, partChars, sizeOfEntry).taken, rest: chain(entries, outOfView(shown)), extent: "view" };
}

export const sourcesOf = (entries: Entry[]) => entries.flatMap(({ source, parts = [] }) => [source, ...parts]).filter(isPresent);
