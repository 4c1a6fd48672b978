// What is in front and in view, and what scrolls.

import {
  boxOf, closest, type DomElement, elementAt, focusedElement, holds, isElement, isFixed, isFrame, isModal, isScroller, isShown,
  lineage, parentOf, styleOf, viewport,
} from "./dom.ts";
import { surfaceOf } from "./fields.ts";
import { refOf, resolve } from "./refs.ts";
import { hasArea, overlap } from "./util.ts";

export const PAGE_OVERLAP = 0.9;

type Direction = "up" | "down" | "left" | "right";

const isSideways = (direction: Direction) => direction === "left" || direction === "right";

function hasRange(element: DomElement, direction: Direction) {
  if (element === document.scrollingElement) {
    const locked = [document.documentElement, document.body].some((each) => each && /hidden|clip/.test(styleOf(each).overflowY));
    if (locked && !isSideways(direction)) return false;
  } else if (!isScroller(element)) return false;
  return isSideways(direction) ? element.scrollWidth > element.clientWidth + 4 : element.scrollHeight > element.clientHeight + 4;
}

/** A virtualised list may hide its overflow and draw its own scroll bar. It keeps room for its rows in one tall box. */
function hidesRange(element: DomElement) {
  if (styleOf(element).overflowY !== "hidden" || element === document.body || element === document.documentElement) return false;
  const room: DomElement | null = element.firstElementChild;
  return element.clientHeight > 0 && !!room?.style?.height && (room.offsetHeight ?? 0) > element.clientHeight + 4;
}

export const scrollsTo = (element: DomElement, direction: Direction) =>
  hasRange(element, direction) || (!isSideways(direction) && hidesRange(element));

/** The scroller that fills most of the view; a frame where the document has none of its own. */
export function mainScroller(direction: Direction) {
  const { right, bottom } = viewport();
  const page = document.scrollingElement;
  const votes = new Map<Element, number>();
  for (const [x, y] of [[0.5, 0.5], [0.3, 0.3], [0.7, 0.3], [0.3, 0.7], [0.7, 0.7], [0.1, 0.1], [0.9, 0.5]]) {
    const hit = elementAt(x * right, y * bottom);
    const inner = hit && closest(hit, (each) => isFrame(each) || (each !== page && scrollsTo(each, direction)));
    if (inner) votes.set(inner, (votes.get(inner) ?? 0) + 1);
  }
  const [inner, count] = [...votes].sort((a, b) => b[1] - a[1])[0] ?? [null, 0];
  const pageScrolls = page && hasRange(page, direction);
  const barelyScrolls = pageScrolls && !isSideways(direction) && page.scrollHeight < page.clientHeight * 1.25;
  if (inner && (!pageScrolls || (!isFrame(inner) && (count >= 4 || barelyScrolls || frontElement())))) return inner;
  if (pageScrolls) return page;
  const candidates = [...document.querySelectorAll("body *")].slice(0, 3000).filter((each) => scrollsTo(each, direction));
  return candidates.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0] ?? null;
}

export function positionOf(scroller: Element, direction: Direction) {
  const [offset, size, whole] = isSideways(direction)
    ? [scroller.scrollLeft, scroller.clientWidth, scroller.scrollWidth]
    : [scroller.scrollTop, scroller.clientHeight, scroller.scrollHeight];
  const screens = (pixels: number) => Math.round((10 * pixels) / size) / 10;
  return `${screens(Math.abs(offset))} screens before and ${screens(Math.max(0, whole - size - Math.abs(offset)))} after`;
}

let scrolling: Element | null = null;

/** Chooses what `scroll` moves. Answers with a frame's ref if the choice is that frame's to make. */
export function chooseScroller(ref: string | null, direction: Direction) {
  const around = ref ? closest(resolve(ref), (each) => isFrame(each) || scrollsTo(each, direction)) : null;
  scrolling = around ?? mainScroller(direction);
  return scrolling && isFrame(scrolling) ? { found: false, frame: refOf(scrolling) } : { found: !!scrolling, frame: null };
}

/** Scrolls up to `pages`, and answers with how many of them there was room for. */
export function scroll(direction: Direction, pages: number) {
  const scroller = scrolling!;
  const [side, offset, size] = isSideways(direction)
    ? (["left", "scrollLeft", "clientWidth"] as const)
    : (["top", "scrollTop", "clientHeight"] as const);
  const page = scroller[size] * PAGE_OVERLAP * (direction === "up" || direction === "left" ? -1 : 1);
  const before = scroller[offset];
  scroller.scrollBy({ [side]: page * pages, behavior: "instant" });
  return page && (scroller[offset] - before) / page;
}

export const scrollPosition = (direction: Direction) => positionOf(scrolling!, direction);

// --- What is in front

const SHALLOW_ELEMENTS = 400;

function isVeil(element: DomElement) {
  const [style, box, view] = [styleOf(element), boxOf(element), viewport()];
  if (style.position !== "fixed" || box.width * box.height < 0.9 * view.right * view.bottom) return false;
  return /[,/] 0\.\d+\)$/.test(style.backgroundColor) || style.backdropFilter !== "none" || +style.opacity < 1;
}

/** The modal dialog or the dimming overlay that a person would have to deal with first. */
export function frontElement() {
  const { right, bottom } = viewport();
  const middle = elementAt(right / 2, bottom / 2);
  const declared = (middle && closest(middle, isModal)) ?? [...document.querySelectorAll(":modal, [aria-modal=true]")].findLast(isInFront);
  if (declared) return declared;
  const corner = elementAt(2, bottom - 3);
  return corner && closest(corner, isVeil);
}

const isInFront = (element: DomElement) => isShown(element) && isReachable(element);

export function isReachable(node: Node) {
  const element = isElement(node) ? surfaceOf(node) : parentOf(node)!;
  const box = overlap(boxOf(element), viewport());
  const hit = hasArea(box) && elementAt((box.left + box.right) / 2, (box.top + box.bottom) / 2);
  return !!hit && holds(element, hit);
}

/** Bars and widgets are nearly always close to the body, at either end of their parent. */
function shallowElements() {
  const queue: Element[] = document.body ? [document.body] : [];
  for (let i = 0; i < queue.length && queue.length < SHALLOW_ELEMENTS; i++) {
    const ends = new Set<Element>();
    let [first, last] = [queue[i].firstElementChild, queue[i].lastElementChild];
    for (let n = 0; first && last && n < 12; n++, first = first.nextElementSibling, last = last.previousElementSibling) ends.add(last).add(first);
    queue.push(...ends);
  }
  return queue;
}

/** Fixed and floating things can be in view while their ancestors are not. */
export function floatingElements() {
  const declared = document.querySelectorAll("dialog[open], [role=dialog], [role=alert], [popover], [style*=fixed]");
  const found: (Element | null)[] = [focusedElement(), ...[...declared].slice(0, 100), ...shallowElements().filter(isFixed)];
  const { right, bottom } = viewport();
  for (const [x, y] of [[0.5, 0.5], [0.5, 0.02], [0.5, 0.96], [0.04, 0.96], [0.96, 0.96], [0.96, 0.04]]) {
    found.push(elementAt(x * right, y * bottom));
  }
  return new Set(found.flatMap((element) => (element ? [...lineage(element)] : [])));
}
