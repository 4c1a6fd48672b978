// Finding a point at which a real click reaches the element, and proving that it did.

import { workStatus } from "./bridge.ts";
import { rebaseIfPartial } from "./diff.ts";
import {
  boxOf, childrenOf, closest, type DomElement, elementAt, focusedElement, hasTag, holds, holdsValue, isElement, isFixed, isFrame,
  isModal, isScroller, isShown, lineage, refresh, rootOf, styleOf, textsOf, viewport,
} from "./dom.ts";
import { handleOf, noteDropZone, noteGrip } from "./drag.ts";
import { checkedState, fieldIn, standInFor, surfaceOf } from "./fields.ts";
import { focusField, prepareInput, requireEditable, requireEnabled } from "./input.ts";
import { isActionable } from "./interactive.ts";
import { toggleOf } from "./labels.ts";
import { nameOf } from "./names.ts";
import { arm, forgetPress, resolveApproached } from "./pressGuard.ts";
import { called, elementOf, lastElementOf, refOf } from "./refs.ts";
import { hoverHostOf } from "./reveal.ts";
import { isControl, roleOf } from "./roles.ts";
import { targetOf } from "./selectorGenerator.ts";
import { beginAction, isWorthAwaiting, msSinceScroll } from "./settle.ts";
import { type Box, hasArea, nextFrame, overlap, paint, type Point, Refusal, sleep, until } from "./util.ts";
import { frontElement } from "./viewport.ts";

type Purpose = "click" | "type" | "append" | "choose" | "hover" | "drag" | "drop";

const MOTION_TIMEOUT_MS = 2000;
const COVER_TIMEOUT_MS = 500;
const ALIGNMENTS = ["center", "end", "start"] as const;
export const SPOTS = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8], [0.04, 0.5], [0.96, 0.5], [0.1, 0.1], [0.9, 0.9]];

/** In a wide row of a list or tree, often only the words listen. */
function wordedPart(element: DomElement) {
  const said = /^(option|treeitem)$/.test(roleOf(element)) && textsOf(element, 5).join();
  const isWorded = (each: Element) => isActionable(each) && !isControl(each) && textsOf(each, 5).join() === said;
  return (said && [...element.querySelectorAll("*")].slice(0, 30).find(isWorded)) || element;
}

function* boxesOf(element: DomElement): Generator<Box> {
  const own = [...element.getClientRects()].filter(hasArea);
  if (own.length) return yield* own;
  const range = new Range();
  range.selectNodeContents(element);
  yield* [...range.getClientRects()].filter(hasArea).slice(0, 8);
  for (const child of childrenOf(element)) if (isElement(child)) yield* boxesOf(child);
}

function* spotsOn(element: DomElement) {
  let area = viewport();
  const scroller = closest(element, (each) => each !== element && isScroller(each));
  if (scroller && hasArea(overlap(boxOf(scroller), boxOf(element)))) area = overlap(area, boxOf(scroller));
  const boxes = [...boxesOf(element)].map((box) => overlap(box, area)).filter(hasArea).slice(0, 4);
  for (const [across, down] of SPOTS) {
    for (const { left, top, right, bottom } of boxes) yield { x: left + (right - left) * across, y: top + (bottom - top) * down };
  }
}

/** A part of an image map, a ring or a curve may be nowhere near the middle of its box. */
function* spotsOnShape(element: DomElement) {
  if (hasTag(element, "area")) {
    const { left, top } = boxOf(surfaceOf(element));
    const numbers = element.coords.split(/[\s,]+/).map(Number).slice(0, /^circ/i.test(element.shape) ? 2 : 200);
    const corners = numbers.flatMap((x, i) => (i % 2 ? [] : { x: left + x, y: top + numbers[i + 1] })).filter(({ y }) => !isNaN(y));
    const middle = (points: Point[]) => ({ x: mean(points.map(({ x }) => x)), y: mean(points.map(({ y }) => y)) });
    if (corners.length) yield* [corners, ...corners.map((_, i) => corners.slice(i, i + 3))].map(middle);
  } else if (element instanceof SVGGeometryElement) {
    const along = (share: number) => element.getPointAtLength(element.getTotalLength() * share).matrixTransform(element.getScreenCTM()!);
    for (const { x, y } of element.getTotalLength() ? [0.5, 0.25, 0.75, 0.1, 0.9].map(along) : []) yield { x, y };
  }
}

const mean = (numbers: number[]) => numbers.reduce((sum, each) => sum + each) / numbers.length;

/** Whether a press on `hit` works `element`. */
function reaches(element: DomElement, hit: DomElement, purpose: Purpose) {
  if (holds(element, hit)) return true;
  const label = closest(hit, (each) => each.localName === "label");
  if (label?.control === element) return !closest(hit, (each) => each !== label && holds(label, each) && isControl(each));
  const standIn = standInFor(element);
  if (standIn && holds(standIn, hit)) return !closest(hit, (each) => each !== standIn && holds(standIn, each) && isControl(each));
  // Text slotted straight into a component's control is hit as the component itself.
  if (rootOf(hit) && holds(hit, element) && element.querySelector("slot")) return true;
  // A drawn placeholder or box lies over many a field, inside the same small wrapper.
  const wrapper = holdsValue(element) && closest(element, (each) => holds(each, hit));
  if (!wrapper || wrapper === document.body || boxOf(wrapper).height >= Math.max(boxOf(element).height * 2, 64)) return false;
  const mayBeOverlaid = purpose !== "click" || roleOf(element) === "combobox" || styleOf(element).opacity === "0";
  return mayBeOverlaid && !isFixed(hit) && !closest(hit, (each) => holds(wrapper, each) && isControl(each));
}

/** In a drawing, the shape that fills a group listens for the whole of it. */
function isBodyOf(group: Element, shape: Element) {
  const [outer, inner] = [boxOf(group), boxOf(shape)];
  return group instanceof SVGGElement && shape instanceof SVGGeometryElement && inner.width * inner.height > (outer.width * outer.height) / 2;
}

/** The best spot, which is one where no control inside the element would take the click; or what is in the way. */
export function findSpot(element: DomElement, purpose: Purpose) {
  let fallback: Point | null = null;
  let cover: Element | null = null;
  const [surface, worded] = [surfaceOf(element), purpose === "drag" ? handleOf(element) : wordedPart(element)];
  for (const spot of [...(worded === element ? [] : spotsOn(worded)), ...spotsOn(surface), ...spotsOnShape(element)]) {
    const hit = elementAt(spot.x, spot.y);
    if (!hit) continue;
    if (purpose === "drop" && holds(element, hit)) return { spot, cover: null };
    if (!reaches(element, hit, purpose)) cover ??= hit;
    else if (closest(hit, (each) => each !== element && each !== worded && holds(element, each) && isActionable(each) && !isBodyOf(element, each))) fallback ??= spot;
    else return { spot, cover: null };
  }
  return { spot: fallback, cover };
}

async function untilStill(element: DomElement) {
  const deadline = performance.now() + MOTION_TIMEOUT_MS;
  const moves = (animation: Animation) => {
    const target = (animation.effect as KeyframeEffect | null)?.target;
    return isWorthAwaiting(animation) && target && holds(target, element);
  };
  await until(() => !document.getAnimations().some(moves), deadline);
  if (!workStatus().ticking && msSinceScroll() > 60) return;
  // A script may be moving it. Two equal readings can straddle a slow timer, so ask for three.
  for (let last = "", same = 0; same < 2 && performance.now() < deadline; await nextFrame()) {
    const now = JSON.stringify(boxOf(element));
    same = now === last ? same + 1 : 0;
    last = now;
  }
}

export function obstacle(element: DomElement, cover: Element | null) {
  const name = called(element);
  if (!isShown(surfaceOf(element))) {
    return new Refusal("not_visible", `${name} is hidden. Open whatever holds it first, or call \`observe\`.`);
  }
  if (!cover) return new Refusal("not_visible", `${name} cannot be scrolled into view. Open whatever holds it first.`);
  if (styleOf(element).pointerEvents === "none") return new Refusal("disabled", `${name} takes no clicks at present.`);
  const layer = closest(cover, (each) => isModal(each) || isFixed(each)) ?? cover;
  return new Refusal("covered", `${name} is behind ${called(layer)}. Deal with that first; \`observe\` shows it.`);
}

/** A named button of a pixel or two, which is there for screen readers. Flutter's switches its controls on. */
function isUndrawnButton(element: DomElement) {
  const { width, height } = boxOf(element);
  const front = frontElement();
  const isNamedButton = /^(button|link)$/.test(roleOf(element)) && !!nameOf(element) && !closest(element, (each) => each.ariaHidden === "true");
  return isNamedButton && width > 0 && Math.max(width, height) <= 2 && isShown(element) && (!front || holds(front, element));
}

async function findAim(ref: string, purpose: Purpose, mayHover: boolean) {
  const askForHover = () => {
    if (mayHover && hoverHostOf(ref)) throw new Refusal("needs_hover", `${ref} may show once the pointer is on its row.`);
  };
  const find = () => {
    try {
      return resolveApproached(ref);
    } catch (error) {
      askForHover();
      throw error;
    }
  };
  await untilStill(find());
  const deadline = performance.now() + COVER_TIMEOUT_MS;
  for (let scrolled = false, round = 0; ; round++) {
    refresh();
    const element = find();
    if (!/^(hover|drag|drop)$/.test(purpose)) requireEnabled(element);
    if (purpose === "type" || purpose === "append") requireEditable(element);
    // A native list that a widget has tucked away is still what the widget listens to.
    if (purpose === "choose" && boxOf(element).width < 3 && isShown(element) && !frontElement()) {
      return { x: boxOf(element).x, y: boxOf(element).y, scrolled, target: targetOf(element), checked: null, isUndrawn: false };
    }
    let { spot, cover } = findSpot(element, purpose);
    const wasInReach = !!spot;
    const surface = surfaceOf(element);
    const [left, top] = [scrollX, scrollY];
    for (const block of !spot && round < 3 && isShown(surface) ? ALIGNMENTS : []) {
      surface.scrollIntoView({ block, inline: block === "center" ? "nearest" : "center", behavior: "instant" });
      const found = findSpot(element, purpose);
      [spot, cover] = [found.spot, found.cover ?? cover];
      if (spot) break;
    }
    if (spot && !wasInReach) {
      // Scrolling can load, move or recycle things, so look again once the page has seen it.
      scrolled = true;
      await paint(2);
      await untilStill(element);
      continue;
    }
    if (spot) {
      if (scrolled) rebaseIfPartial();
      return { ...spot, scrolled, target: targetOf(element), checked: checkedState(element), isUndrawn: false };
    }
    scrollTo({ left, top, behavior: "instant" });
    askForHover();
    if (purpose === "click" && isUndrawnButton(element)) return { x: 0, y: 0, scrolled, target: targetOf(element), checked: null, isUndrawn: true };
    if (performance.now() > deadline) throw obstacle(element, cover);
    await sleep(50);
  }
}

/** Scrolls to the element and arms the guard. With `begins`, the action starts here. */
export async function aim(ref: string, purpose: Purpose, begins: boolean, mayHover: boolean) {
  if (begins) forgetPress();
  const aimed = await findAim(ref, purpose, mayHover);
  const element = elementOf(ref);
  let field = prepareInput(purpose === "type" || purpose === "append" ? (fieldIn(element) ?? element) : null);
  // A field that has the focus needs no click, and neither does one that a picker sets.
  const needsPress = field ? !field.picked && focusedElement() !== element : purpose === "click" || purpose === "drag";
  if (needsPress && !aimed.isUndrawn) {
    const isInReach = purpose === "click" ? (each: DomElement) => !!findSpot(each, purpose).spot : undefined;
    arm({ ref, isReachedBy: (each, hit) => reaches(each, hit, purpose), isInReach });
  }
  if (purpose === "drop") noteDropZone(element, aimed);
  if (purpose === "drag") noteGrip(element, aimed);
  if (begins) beginAction();
  if (field && !field.picked && !needsPress) field = focusField(ref, purpose === "type");
  return { ...aimed, field, needsPress };
}

export function checked(ref: string) {
  const element = lastElementOf(ref);
  if (!element?.isConnected || !isShown(surfaceOf(element))) return null;
  return checkedState(element) ?? toggleOf(element)?.checked.toString() ?? null;
}
// --- Carrying a point from a frame's viewport into this document's

/** The linear part of everything that transforms the element. */
function linearTransform(element: DomElement) {
  let matrix = new DOMMatrix();
  for (const each of lineage(element)) {
    const { transform, scale, rotate } = styleOf(each);
    const [x, y = x] = scale === "none" ? [1] : scale.split(" ").map(Number);
    const own = new DOMMatrix().rotate(parseFloat(rotate) || 0).scale(x, y).multiply(new DOMMatrix(transform));
    matrix = own.multiply(matrix);
  }
  return new DOMMatrix([matrix.a, matrix.b, matrix.c, matrix.d, 0, 0]).scale(element.currentCSSZoom ?? 1);
}

function pointOutOfFrame(frame: DomElement, { x, y }: Point) {
  const [matrix, box, style] = [linearTransform(frame), boxOf(frame), styleOf(frame)];
  const { offsetWidth: width = 0, offsetHeight: height = 0 } = frame;
  const corners = [[0, 0], [width, 0], [0, height], [width, height]].map(([x, y]) => matrix.transformPoint({ x, y }));
  const point = matrix.transformPoint({
    x: x + frame.clientLeft + parseFloat(style.paddingLeft),
    y: y + frame.clientTop + parseFloat(style.paddingTop),
  });
  return {
    x: box.left + point.x - Math.min(...corners.map((corner) => corner.x)),
    y: box.top + point.y - Math.min(...corners.map((corner) => corner.y)),
  };
}

export const outOfFrame = (ref: string, points: Point[]) => points.map((point) => pointOutOfFrame(elementOf(ref), point));

/** The point here, scrolled to where the frame is what a click would meet. */
export async function aimThroughFrame(ref: string, inner: Point) {
  const frame = elementOf(ref);
  await untilStill(frame);
  let cover: Element | null = null;
  for (const share of [null, "frame", 0.5, 0.9, 0.1] as const) {
    if (share === "frame") frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    else if (share) {
      const scroller = closest(frame, isScroller) ?? document.scrollingElement;
      scroller?.scrollBy({ top: pointOutOfFrame(frame, inner).y - viewport().bottom * share, behavior: "instant" });
    }
    const point = pointOutOfFrame(frame, inner);
    const hit = elementAt(point.x, point.y);
    if (hit === frame) {
      if (share) rebaseIfPartial();
      return { ...point, scrolled: share !== null, name: nameOf(frame) };
    }
    cover = hit ?? cover;
  }
  throw obstacle(frame, cover);
}

export function focusedFrame() {
  const focused = focusedElement();
  return focused && isFrame(focused) ? refOf(focused) : null;
}
