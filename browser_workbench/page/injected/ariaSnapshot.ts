// @ts-nocheck
// Turns a subtree into lines, lazily, so that a reader can stop at its budget and go on later.
// A line is {node, depth, text, parent, role}, and an iframe's line also has `frame`, its ref.

import { suspectHost } from "./bridge.ts";
import {
  boxOf, childrenOf, elementsIn, holdsValue, isBlock, isElement, isFrame, isGone, isPainted, isScroller, isShown, isText,
  measured, NAME_LIMIT, overlap, parentOf, rootOf, styleOf, viewport,
} from "./dom.ts";
import { isActionable, isDecoration, onlyWrapsControl, takesRef } from "./interactive.ts";
import { isTitledSign, NAMED_BY_CONTENT, nameOf } from "./names.ts";
import { lineOf, optionLines } from "./nodes.ts";
import { meaningOf, refOf } from "./refs.ts";
import { hasOwnLabel, roleOf } from "./roles.ts";
import { chain, defused, tidy, words } from "./util.ts";
import { floatingElements, frontElement, isReachable } from "./viewport.ts";

export const TEXT_LINE_LIMIT = 1500;
const TEXT_AS_NAME = words("cell gridcell columnheader rowheader");
const LONG_CHILD_LIST = 100;
// Markup nests 512 deep at most. Only a script can go further, and the stack ends near 1,500.
const DEEPEST = 800;

const isNotable = measured((element) => {
  const role = roleOf(element);
  if (role === "img" || role === "separator") return takesRef(element) || (role === "img" && !!nameOf(element));
  if ((role === "listitem" || role === "paragraph") && !takesRef(element) && onlyWrapsControl(element)) return false;
  return role !== "generic" || takesRef(element) || hasOwnLabel(element) || isTitledSign(element);
});

/** A checkbox, radio or file input that is not drawn, and that its label stands in for. */
function hiddenControlOf(element) {
  const control = element.localName === "label" && element.control;
  return control && /^(checkbox|radio|file)$/.test(control.type) && !isShown(control) ? control : null;
}

/** Its words are already the name of something else. */
function namesAnother(element) {
  if (element.localName === "legend") return true;
  const control = element.localName === "label" && element.control;
  if (!control || hasOwnLabel(control) || element.textContent.length > NAME_LIMIT) return false;
  return isShown(control) || !!hiddenControlOf(element);
}

const isStruck = measured((element) => {
  const outer = !isBlock(element) && parentOf(element);
  return styleOf(element).textDecorationLine.includes("line-through") || (!!outer && isStruck(outer));
});

const KEPT_BREAK = "\0";

/** An old price must not read as the present one, nor two lines of a listing as one. */
function wordsOf(text, parent) {
  const keepsBreaks = text.data.includes("\n") && styleOf(parent).whiteSpaceCollapse !== "collapse";
  const said = text.data.replaceAll("\n", keepsBreaks ? KEPT_BREAK : " ");
  return text.data.trim() && isStruck(parent) ? said.replace(/[^\s\0](.*[^\s\0])?/s, "~~$&~~") : said;
}

const asOneLine = (text) => text.replaceAll("~~~~", "").split(KEPT_BREAK).map(tidy).filter(Boolean).join("\\n");

/** The element's words if it holds nothing else worth a line, otherwise null. Blocks are split by \n. */
function plainText(element) {
  let text = "";
  if (!rootOf(element)) suspectHost(element);
  for (const child of childrenOf(element)) {
    if (isText(child)) text += isPainted(element) ? wordsOf(child, element) : "";
    else if (isElement(child) && !isGone(child) && !isDecoration(child)) {
      const inner = isNotable(child) || child.localName === "label" ? null : plainText(child);
      if (inner === null) return null;
      text += isBlock(child) ? `\n${inner}\n` : inner;
    }
    if (text.length > TEXT_LINE_LIMIT) return null;
  }
  return text;
}

export class Walk {
  /**
   * `area` limits the walk to what overlaps it, `visit` holds elements to enter regardless,
   * `shown` holds nodes that an earlier walk gave, and `admits` can turn single lines down.
   */
  constructor({ area = null, visit = new Set(), shown = new WeakSet(), admits = () => true, whole = null } = {}) {
    Object.assign(this, { area, visit, shown, admits, whole });
    this.open = [];
    this.run = null;
    this.nesting = 0;
  }

  *lines(root) {
    if (root) yield* this.element(root, false, this.area);
    yield* this.flush();
  }

  /** A container's line waits until something inside it is worth showing. */
  *emit(node, text, extra) {
    let parent = null;
    for (const [depth, container] of this.open.entries()) {
      if (!container.line) {
        const { element, name } = container;
        container.line = { node: element, depth, parent, role: roleOf(element), text: lineOf(element, { name }) };
        this.shown.add(element);
        yield container.line;
      }
      parent = container.line;
    }
    if (text) yield { node, depth: this.open.length, parent, text, ...extra };
  }

  *leaf(element, render, extra) {
    if (this.shown.has(element) || !this.admits(element)) return;
    this.shown.add(element);
    yield* this.emit(element, null);
    yield* this.emit(element, render(), extra);
  }

  *flush() {
    const run = this.run;
    this.run = null;
    const text = run && asOneLine(run.text);
    if (!text || text === this.open.at(-1)?.name || /^[|·•,.;:()]$/.test(text) || !this.admits(run.node)) return;
    for (let start = 0; start < text.length; ) {
      let end = start + TEXT_LINE_LIMIT;
      const space = end < text.length ? text.lastIndexOf(" ", end) : end;
      if (space > start) end = space;
      yield* this.emit(run.node, `- text: ${defused(text.slice(start, end).trim())}`);
      start = end;
    }
  }

  *children(element, muted, area) {
    const speaks = !muted && isPainted(element);
    if (!rootOf(element)) suspectHost(element);
    if (this.nesting >= DEEPEST) return yield* this.emit(element, "(nested too deeply to show; `observe` with `query` still finds it)");
    this.nesting++;
    for (const child of childrenNear(element, area, this.visit)) {
      if (isElement(child)) yield* this.element(child, muted, area);
      else if (speaks && isText(child) && !this.shown.has(child) && (this.run || child.data.trim())) {
        this.shown.add(child);
        (this.run ??= { node: child, text: "" }).text += wordsOf(child, element);
      }
    }
    this.nesting--;
  }

  *element(element, muted, area) {
    if (area && !this.visit.has(element) && isOutside(element, area)) return;
    if (isGone(element) || isDecoration(element)) return;
    if (area && styleOf(element).position === "fixed") area = this.area;
    if (area && this.area.clipped && isScroller(element)) area = overlap(area, boxOf(element));
    const control = hiddenControlOf(element);
    const notable = isNotable(element) && isPainted(element);
    const breaks = notable || control || isBlock(element);
    if (breaks) yield* this.flush();
    if (control) yield* this.leaf(control, () => lineOf(control));
    if (notable) yield* this.notable(element, muted, area);
    else yield* this.children(element, muted || namesAnother(element), area);
    if (breaks) yield* this.flush();
  }

  *notable(element, muted, area) {
    const role = roleOf(element);
    if (isFrame(element)) return yield* this.leaf(element, () => lineOf(element), { frame: refOf(element) });
    if (element.localName === "select") return yield* this.select(element);
    if (holdsValue(element) || /^(img|canvas|video|audio|progressbar|meter)$/.test(role)) {
      return yield* this.leaf(element, () => lineOf(element));
    }
    const named = NAMED_BY_CONTENT.has(role);
    const hasRef = takesRef(element);
    if (muted && !hasRef) return yield* this.children(element, muted, area);
    const blocks = plainText(element)?.split("\n").map(asOneLine).filter(Boolean);
    const isCard = hasRef && !named && blocks?.length > 1;
    if (blocks && !isCard) {
      const text = blocks.join(" ");
      const name = nameOf(element);
      if (!text && !name && !hasRef && !TEXT_AS_NAME.has(role)) return;
      const parts = TEXT_AS_NAME.has(role) ? { name: text || name } : { text: name.includes(text) ? "" : text };
      return yield* this.leaf(element, () => lineOf(element, parts));
    }
    // A clickable card goes by its first words.
    const name = role === "generic" && isActionable(element) ? meaningOf(element).name : nameOf(element);
    // The title of a result is usually a link, whose line has the same words.
    const saidBelow = role === "heading" && !hasRef && element.querySelector("a[href]") && onlyWrapsControl(element);
    this.open.push({ element, name: saidBelow && nameOf(element.querySelector("a[href]")) === name ? "" : name });
    if ((hasRef || named) && !this.shown.has(element) && this.admits(element)) yield* this.emit(element, null);
    const saidAll = named && !hasOwnLabel(element) && name.length < NAME_LIMIT;
    yield* this.children(element, saidAll, role === "row" && area ? { ...area, left: -Infinity, right: Infinity } : area);
    yield* this.flush();
    this.open.pop();
  }

  *select(element) {
    if (this.shown.has(element) || !this.admits(element)) return;
    this.open.push({ element, name: nameOf(element) });
    yield* this.emit(element, null);
    for (const [option, text] of optionLines(element, element === this.whole)) yield* this.emit(option, text);
    this.open.pop();
  }
}

export function isOutside(element, area) {
  const box = boxOf(element);
  if (box.width === 0 || box.height === 0) return false;
  if (box.bottom > area.top && box.top < area.bottom && box.right > area.left && box.left < area.right) return false;
  // Content may spill out of a box that has scrolled away, such as one of `height: 100%`.
  const spills = box.top + element.scrollHeight > Math.max(area.top, box.bottom + 2) && box.top < area.bottom;
  return !spills || styleOf(element).overflowY !== "visible";
}

/** Of a long list laid out from top to bottom, only the stretch that can overlap the area. */
function childrenNear(element, area, visit) {
  const nodes = childrenOf(element);
  if (!area || nodes.length < LONG_CHILD_LIST || nodes !== element.childNodes) return nodes;
  const items = elementsIn(element);
  const sample = (share) => items.length && boxOf(items[Math.floor((items.length - 1) * share)]);
  const samples = [0.02, 0.2, 0.4, 0.6, 0.8, 0.98].map(sample);
  if (!samples.every((box, i) => box.height && (i === 0 || box.top > samples[i - 1].top))) return nodes;
  const firstWhere = (test) => {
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
    const strays = new Set([...visit].filter((each) => each.parentNode === element));
    for (let node = first; node && node !== last; node = node.nextSibling) {
      strays.delete(node);
      yield node;
    }
    yield* strays;
  })();
}
const WHOLE_PAGE_CHARS = 10800;
export const CHUNK_CHARS = 12000;

export const remark = (text, extra) => ({ depth: 0, text, ...extra });
const sizeOf = (line) => line.depth * 2 + line.text.length + 1;

/** As many lines as fit, and whether they were all. */
export function take(lines, budget) {
  const taken = [];
  for (let size = 0; size <= budget; ) {
    const { value, done } = lines.next();
    if (done) return { taken, done };
    taken.push(value);
    size += sizeOf(value);
  }
  return { taken, done: false };
}

export function inView(options) {
  const area = { ...viewport(), clipped: true };
  return new Walk({ area, visit: floatingElements(), ...options }).lines(document.documentElement);
}

export function* headed(heading, lines) {
  for (const line of lines) {
    if (heading) yield heading;
    heading = null;
    yield line;
  }
}

function* outOfView(shown) {
  const top = document.documentElement;
  const area = { left: -Infinity, right: Infinity, top: 0, bottom: Infinity };
  yield* headed(remark("(below the view)", { pause: true }), new Walk({ area, shown }).lines(top));
  yield* headed(remark("(above the view)", { pause: true }), new Walk({ shown }).lines(top));
}

/** `first` is what matters now, and the base of the next comparison; `rest` is everything else. */
export function look() {
  const shown = new WeakSet();
  const front = frontElement();
  let first;
  let rest = outOfView(shown);
  if (front) {
    first = (function* () {
      yield remark("(in front; the page behind cannot be used until this is dealt with)");
      yield* new Walk({ shown }).lines(front);
      yield* inView({ shown, admits: isReachable });
    })();
    rest = [].values();
  } else {
    const whole = take(new Walk().lines(document.documentElement), WHOLE_PAGE_CHARS);
    if (whole.done) return { first: whole.taken, rest: [].values(), whole: true };
    first = inView({ shown });
  }
  const { taken } = take(first, CHUNK_CHARS);
  return { first: taken, rest: chain(first, rest), whole: false, front: !!front };
}

export const portable = ({ depth, text, frame, pause }) => ({ depth, text, frame, pause });
