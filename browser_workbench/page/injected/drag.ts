// Where a drag takes hold and lets go, and whether anything came of it.

import {
  boxOf, closest, type DomElement, drawnChildren, elementAt, holds, isGone, isScroller, isShown, isText, lineage, nearest, parentOf,
  queryAll, styleOf, viewport,
} from "./dom.ts";
import { rawValue } from "./fields.ts";
import { hoverActionsOf, isOutOfSight } from "./hover.ts";
import { elementOf } from "./refs.ts";
import { hasTwin } from "./roles.ts";
import { isMarkedRow } from "./rows.ts";
import { type Box, hasArea, overlap, paint, type Point } from "./util.ts";

const OVERSHOOT = 3;
const CLEARANCE = { x: 80, y: 40 };
const AUTO_SCROLL_SHARE = 0.22;
const MOST_COMPARED = 6000;

const isHandle = (element: DomElement) =>
  /^(grab|move|all-scroll)$/.test(styleOf(element).cursor) || element.getAttribute("draggable") === "true" || /drag|sort/i.test(element.ariaRoleDescription ?? "");

/** Many a card can be picked up only by a grip inside it. */
export function handleOf(element: DomElement) {
  if (isHandle(element) || element.querySelectorAll("*").length > 60) return element;
  const handles = [...element.querySelectorAll("*")].filter((each) => isHandle(each) && !isHandle(parentOf(each)!) && isShown(each));
  return handles.length === 1 ? handles[0] : element;
}

/** The item of a list that the element is, or is the words of. */
function itemAt(element: DomElement) {
  const { height } = boxOf(element);
  const item = closest(element, (each) => each instanceof HTMLElement && (isMarkedRow(each) || hasTwin(each)));
  return item && height >= 14 && boxOf(item).height < Math.min(height * 4, viewport().bottom / 3) ? item : null;
}

const covers = ({ left, top, right, bottom }: Box, { x, y }: Point) => x >= left && x <= right && y >= top && y <= bottom;

const scrollOffset = (element: Element) =>
  [...lineage(element)].slice(1).reduce((sum, each) => ({ x: sum.x + each.scrollLeft, y: sum.y + each.scrollTop }), { x: 0, y: 0 });

/** `share` is the place to let go, in shares of the zone's box. */
let drop: { zone: DomElement; isItem: boolean; share: Point; nudge: Point; aimed?: { box: DOMRect; offset: Point } } | null = null;

function shownPart(element: Element) {
  const scroller = closest(element, (each) => each !== element && isScroller(each));
  return [element, scroller ?? element].map(boxOf).reduce(overlap, viewport());
}

const middleOf = ({ left, top, right, bottom }: Box) => ({ x: (left + right) / 2, y: (top + bottom) / 2 });
const shareOf = (box: DOMRect, { x, y }: Point) => (box.width && box.height ? { x: (x - box.left) / box.width, y: (y - box.top) / box.height } : { x: 0.5, y: 0.5 });

/** On a diagram's sheet, the free place nearest the middle. What lands on a shape or a line may join it. */
function freeSpotOn(zone: Element, spot: Point) {
  const [area, hit] = [shownPart(zone), elementAt(spot.x, spot.y)];
  const sheet = hit && nearest(hit, "svg");
  const [width, height] = [area.right - area.left, area.bottom - area.top];
  if (!sheet || width < 3 * CLEARANCE.x || height < 3 * CLEARANCE.y || boxOf(sheet).width < width / 2) return null;
  const shapes = [...sheet.querySelectorAll("rect, circle, ellipse, path, polygon, image, text, foreignObject")].slice(0, MOST_COMPARED);
  const taken = shapes.map(boxOf).filter((box) => (box.width || box.height) && box.width < width && box.height < height);
  const grid = (size: number, step: number) => Array.from({ length: Math.floor(size / step) - 1 }, (_, index) => (index + 1) * step);
  const spots = grid(width, CLEARANCE.x).flatMap((x) => grid(height, CLEARANCE.y).map((y) => ({ x: area.left + x, y: area.top + y })));
  const distance = ({ x, y }: Point) => Math.hypot(x - spot.x, y - spot.y);
  const isFree = ({ x, y }: Point) =>
    !taken.some((box) => box.left < x + CLEARANCE.x && box.right > x - CLEARANCE.x && box.top < y + CLEARANCE.y && box.bottom > y - CLEARANCE.y) &&
    holds(zone, elementAt(x, y) ?? document.documentElement);
  return [spot, ...spots.sort((a, b) => distance(a) - distance(b))].find(isFree);
}

/** Notes a point that reaches the zone, while nothing is being carried over it. */
export function noteDropZone(zone: DomElement, spot: Point) {
  const share = shareOf(boxOf(zone), freeSpotOn(zone, spot) ?? spot);
  // Lists make room once the middle of an item has been passed. One that comes from elsewhere goes before it.
  drop = { zone, share, isItem: !!itemAt(zone), nudge: { x: 0, y: itemAt(zone) ? -OVERSHOOT : 0 } };
}

/** Fits the place to let go to what is picked up, so that it takes the place of an item like itself. */
export function noteGrip(source: DomElement, grip: Point) {
  if (!drop?.zone.isConnected || !(source instanceof HTMLElement)) return;
  const [zone, item] = [boxOf(drop.zone), itemAt(drop.zone)];
  const own = item && closest(source, (each) => parentOf(each) === parentOf(item));
  if (own) {
    const [from, to] = [boxOf(own), boxOf(item)];
    drop.nudge = { x: Math.sign(Math.round(to.left - from.left)) * OVERSHOOT, y: Math.sign(Math.round(to.top - from.top)) * OVERSHOOT };
    if (drop.nudge.x) return;
  }
  // Some lists go by the card and not by the pointer, so a card that is held by its edge must not end between two columns.
  const card = closest(source, (each) => boxOf(each).width > zone.width * 0.8);
  const box = card && boxOf(card);
  const isBesideGrip = box && box.width > boxOf(handleOf(source)).width * 2 && box.width < zone.width * 1.2 && box.height < viewport().bottom / 3;
  if (isBesideGrip) drop.share.x = Math.min(0.9, Math.max(0.1, (grip.x - box.left) / box.width));
}

/** A list scrolls by itself under a pointer that rests near its end. */
function isNearAnEnd(element: Element, { x, y }: Point) {
  const scroller = closest(element, (each) => each !== element && isScroller(each));
  const area: Box = scroller ? overlap(boxOf(scroller), viewport()) : viewport();
  const margin = element instanceof HTMLElement ? (area.bottom - area.top) * AUTO_SCROLL_SHARE : 0;
  return !covers(area, { x, y }) || (boxOf(element).height < (area.bottom - area.top) / 2 && (y < area.top + margin || y > area.bottom - margin));
}

/**
 * Where to let go now. It asks for no hit test, as a drag puts copies and veils over the page.
 * An item gives way to what is carried, so after the first answer only scrolling moves its point.
 */
export async function dropPoint(ref: string, fromMiddle: boolean) {
  const plan = drop!;
  const zone = plan.zone.isConnected || plan.aimed ? plan.zone : (plan.zone = elementOf(ref));
  const pointIn = (box: DOMRect) => ({ x: box.left + box.width * plan.share.x + plan.nudge.x, y: box.top + box.height * plan.share.y + plan.nudge.y });
  if (!plan.aimed) {
    const middle = middleOf(hasArea(shownPart(zone)) ? shownPart(zone) : boxOf(zone));
    if (fromMiddle) Object.assign(plan, { share: shareOf(boxOf(zone), middle), nudge: { x: 0, y: 0 } });
    const before = JSON.stringify(boxOf(zone));
    if (isNearAnEnd(zone, pointIn(boxOf(zone)))) zone.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    if (JSON.stringify(boxOf(zone)) !== before) await paint(3);
    plan.aimed = { box: boxOf(zone), offset: scrollOffset(zone) };
  }
  const point = pointIn(plan.aimed.box);
  if (!isShown(zone)) return { ...point, approach: 0 };
  const [box, offset] = [boxOf(zone), scrollOffset(zone)];
  if (plan.isItem) return { x: point.x + plan.aimed.offset.x - offset.x, y: point.y + plan.aimed.offset.y - offset.y, approach: plan.nudge.y };
  return { ...(covers(box, point) ? point : pointIn(box)), approach: 0 };
}

// --- What came of it

/** Each drawn element with its words and its place in its parent. A page that is rebuilt as it was gives the same. */
function* layoutOf(element: DomElement, origin: Point, skipped: Set<Element>): Generator<string> {
  const box = boxOf(element);
  for (const action of hoverActionsOf(element)) skipped.add(action);
  const words = [...element.childNodes].filter(isText).map((text) => text.data).join("");
  const place = [box.left - origin.x, box.top - origin.y, box.width, box.height].map(Math.round);
  const hasRoom = box.width > 2 || box.height > 2;
  if (hasRoom && !isOutOfSight(element)) yield `${element.localName} ${styleOf(element).position === "fixed" ? "" : place.join()} ${words} ${rawValue(element) ?? ""}`;
  // A map moves a layer of no size.
  if (!hasRoom && element.style?.transform) yield element.style.transform;
  const inner = { x: box.left - element.scrollLeft, y: box.top - element.scrollTop };
  for (const child of drawnChildren(element)) if (!isGone(child) && !skipped.has(child)) yield* layoutOf(child, hasRoom ? inner : origin, skipped);
}

const layoutWithin = (scope: Element) => [document.title, location.href, ...layoutOf(scope, boxOf(scope), new Set())].join("\n");

/** Not on a very large page, nor where a canvas or a frame may draw what is dragged. */
function canCompareAt(x: number, y: number) {
  if (!document.body || document.getElementsByTagName("*").length > MOST_COMPARED) return false;
  return !queryAll("canvas, iframe, video, embed, object").some((each) => covers(boxOf(each), { x, y }));
}

let before: { scope: Element; layout: string; scrolled: string; at: Point } | null = null;

const scrollAround = ({ x, y }: Point) => JSON.stringify(scrollOffset(elementAt(x, y)?.firstElementChild ?? elementAt(x, y) ?? document.documentElement));

/** Just before the button goes down at this point. Between two parts of a diagram, only the diagram counts. */
export function noteLayout(x: number, y: number) {
  const sheet = drop && nearest(drop.zone, "svg");
  const scope = sheet && holds(sheet, elementAt(x, y) ?? document.body) ? sheet : document.body;
  before = canCompareAt(x, y) ? { scope, layout: layoutWithin(scope), scrolled: scrollAround({ x, y }), at: { x, y } } : null;
}

/** With `mayScroll`, scrolling counts as an effect, as when a board is pulled along. */
export function isLayoutUnchanged(mayScroll: boolean) {
  const noted = before;
  [before, drop] = [null, null];
  return !!noted?.scope.isConnected && !(mayScroll && scrollAround(noted.at) !== noted.scrolled) && layoutWithin(noted.scope) === noted.layout;
}
