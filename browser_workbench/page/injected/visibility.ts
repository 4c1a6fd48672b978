// Whether a person can see what the page has laid out. `isGone` knows only what is not laid out at all.

import {
  ancestorsOf, boxOf, childrenOf, closest, type DomElement, drawnChildren, holdsValue, isA, isBlock, isElement, isGone,
  isPainted, isText, lineage, measured, parentOf, queryAll, styleOf, textsOf, viewport,
} from "./dom.ts";
import { type Box, hasArea, overlap } from "./util.ts";

/** `hidden` is content that the page will bring into sight, such as the next slide. `absent` may never be meant for the eye. */
export type Sight = "seen" | "hidden" | "absent";

const FAINTEST = 0.02;
/** Text for screen readers is kept in a box of one pixel. */
const SPECK = 2;
const LARGEST_ICON = 64;
const EVERYWHERE: Box = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const NOWHERE: Box = { left: 0, top: 0, right: 0, bottom: 0 };

const isRoot = (element: Element) => element === document.documentElement || element === document.body;
const isSpeck = (box: Box) => box.right - box.left < SPECK || box.bottom - box.top < SPECK;

const LONGEST_ENTRANCE_MS = 1500;
const FIRST_FRAMES_MS = 100;
const FADES = /^(opacity|filter)$/;
const MOVES = /transform|translate|scale|left|right|top|bottom|width|height|clip|margin|inset|size|rows/i;

/** It is on its way in or out, so how it looks at this instant says little. */
const isAnimated = (element: Element, properties: RegExp) =>
  element.getAnimations().some(({ playState, effect }) => {
    const { localTime, delay = 0, activeDuration } = effect!.getComputedTiming();
    const elapsed = Number(localTime) - delay;
    const isBrief = Number(activeDuration) <= LONGEST_ENTRANCE_MS || elapsed < FIRST_FRAMES_MS;
    return playState === "running" && elapsed >= 0 && isBrief && (effect as KeyframeEffect).getKeyframes().flatMap(Object.keys).some((key) => properties.test(key));
  });

const isInMotion = (element: Element) => isAnimated(element, MOVES);

// --- Transparency

/** A PDF viewer or Flutter paints its words on a canvas, and lays the same words over it unseen. */
const liesOverCanvas = (element: Element) =>
  ancestorsOf(element, 3).some((each) => !isRoot(each) && canvasesIn(each).some((canvas) => hasArea(overlap(boxOf(canvas), boxOf(element)))));

const canvasesIn = measured((element) => queryAll("canvas", element));

/** The element, itself or around it, that makes it transparent. */
export const fadedBy = measured((element): DomElement | null => {
  const style = styleOf(element);
  const isFaded = parseFloat(style.opacity) < FAINTEST || (isBlock(element) && style.filter.includes("opacity(0)") && !liesOverCanvas(element));
  const parent = parentOf(element);
  return isFaded && !isAnimated(element, FADES) ? element : parent && fadedBy(parent);
});

/** Many a page fades its sections in as they are scrolled to, or fades in as a whole. */
function awaitsItsTurn(faded: Element) {
  const [box, view] = [boxOf(faded), viewport()];
  if (!/static|relative/.test(styleOf(faded).position)) return false;
  return box.height > view.bottom / 2 || (box.top > view.bottom * 0.8 && box.width > view.right / 6);
}

/** The far side of a card that can be turned over. */
const facesAway = measured((element): boolean => {
  const parent = parentOf(element);
  if (isPhrase(element) || styleOf(element).backfaceVisibility !== "hidden") return !!parent && facesAway(parent);
  const around = [...lineage(element)];
  const turning = around.slice(0, around.findIndex((each, index) => index && styleOf(each).transformStyle !== "preserve-3d"));
  return turning.reduce((all, each) => new DOMMatrix(styleOf(each).transform).multiply(all), new DOMMatrix()).m33 < 0 && !turning.some(isInMotion);
});

const hasNoInk = measured((element) => {
  const style = styleOf(element);
  if (element instanceof SVGElement) return (style.fill === "none" || style.fillOpacity === "0") && style.stroke === "none";
  if (!style.webkitTextFillColor.startsWith("rgba") || !style.webkitTextFillColor.endsWith(", 0)")) return false;
  const isOutlined = style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth) > 0;
  return !isOutlined && !closest(element, (each) => styleOf(each).backgroundClip === "text") && !liesOverCanvas(element);
});

// --- Clipping

/** Where a box can come into sight: `page` by scrolling, and `frame` through the boxes that cut off their overflow. */
type Bounds = { page: Box; frame: Box };

// Most elements are phrases, which neither clip nor leave their parent's bounds, and so need few of their styles read.
const isPhrase = measured((element) => !isBlock(element) && styleOf(element).display === "inline");
const isPositioned = measured((element) => isBlock(element) && /^(absolute|fixed)$/.test(styleOf(element).position));

/** Scrolling reaches nothing before the start of what scrolls. */
function scrollRange(scroller: Element, { left, top }: { left: number; top: number }): Box {
  const { direction, writingMode, flexDirection } = styleOf(scroller);
  const [roomAcross, roomDown] = [scroller.scrollWidth - scroller.clientWidth, scroller.scrollHeight - scroller.clientHeight];
  const isReversed = flexDirection.endsWith("reverse") || direction === "rtl" || writingMode !== "horizontal-tb";
  const [before, above] = isReversed ? [roomAcross, roomDown] : [scroller.scrollLeft, scroller.scrollTop];
  // These lengths know nothing of zoom and transforms, so a scrolled box gets the benefit of the doubt.
  return { ...EVERYWHERE, left: before ? -Infinity : left, top: above ? -Infinity : top };
}

/** A script scrolls it: it has been moved, keeps room for rows that it has yet to build, or draws a bar of its own. */
function isScrolledByScript(element: DomElement) {
  if (element.scrollTop > 0) return true;
  if (element.scrollHeight <= element.clientHeight + 4 || element.clientHeight < LARGEST_ICON) return false;
  const isBar = (each: Element) => styleOf(each).position === "absolute" && boxOf(each).width <= 20 && boxOf(each).height > element.clientHeight * 0.8;
  const parts = [element, parentOf(element)!].flatMap((each) => drawnChildren(each).slice(-4));
  return !!(element.firstElementChild as DomElement | null)?.style?.height || parts.some(isBar);
}

/** What `clip` and `clip-path` leave of an element, as far as they are used to put things away. */
const isCutToNothing = measured((element) => {
  if (isPhrase(element)) return false;
  if (isPositioned(element)) {
    const [top, right, bottom, left] = styleOf(element).clip.slice("rect(".length).split(",").map(parseFloat);
    if (right - left < SPECK || bottom - top < SPECK) return true;
  }
  const { clipPath } = styleOf(element);
  if (clipPath === "none") return false;
  const [up = 0, after = up, down = up, before = after] = /^inset\(([^)r]*)/.exec(clipPath)?.[1].trim().split(" ").map((each) => (each.endsWith("%") ? parseFloat(each) : 0)) ?? [];
  return up + down >= 100 || before + after >= 100 || /^circle\(0(px|%)/.test(clipPath) || /^polygon\((0(px|%)[ ,]*)+\)/.test(clipPath);
});

const holdsFixedBoxes = (element: Element) => {
  const { transform, translate, filter, contain, willChange } = styleOf(element);
  return transform !== "none" || translate !== "none" || filter !== "none" || /paint|layout|strict|content/.test(contain) || willChange.includes("transform");
};

/** The bounds of an element's own box. A positioned box escapes those that do not contain it. */
const boundsAround = measured((element): Bounds => {
  let parent = parentOf(element);
  if (isPositioned(element)) {
    const { position } = styleOf(element);
    const contains = (each: Element) => (position === "absolute" && styleOf(each).position !== "static") || holdsFixedBoxes(each);
    parent = parent && !isA(element, ":modal, :popover-open") ? closest(parent, contains) : null;
    // A frame may be given its size only after it has loaded.
    if (!parent && position === "fixed") return { page: hasArea(viewport()) ? { ...viewport(), right: innerWidth, bottom: innerHeight } : EVERYWHERE, frame: EVERYWHERE };
  }
  return boundsWithin(parent ?? document.documentElement);
});

const boundsWithin = measured((element): Bounds => {
  if (element === document.documentElement) {
    const { direction, writingMode } = styleOf(document.body ?? element);
    const startsLeft = direction === "ltr" && writingMode === "horizontal-tb";
    const limits = { left: -scrollX - (startsLeft ? 0 : element.scrollWidth - element.clientWidth), top: -scrollY };
    const isLocked = [element, document.body].some((each) => each && /hidden|clip/.test(styleOf(each).overflowX));
    return { page: { ...EVERYWHERE, ...limits }, frame: isLocked && !scrollX ? { ...EVERYWHERE, right: innerWidth } : EVERYWHERE };
  }
  const style = styleOf(element);
  const around = boundsAround(element);
  if (isCutToNothing(element)) return { page: NOWHERE, frame: NOWHERE };
  if (isPhrase(element) || style.overflow === "visible" || /^(contents|table-row.*)$/.test(style.display)) return around;
  // The body's overflow is the window's, unless the root has its own.
  if (element === document.body && styleOf(document.documentElement).overflow === "visible") return around;
  const box = boxOf(element);
  if (isSpeck(box) || !hasArea(overlap(box, around.page))) return { page: NOWHERE, frame: NOWHERE };
  if (!hasArea(overlap(box, around.frame))) return { page: EVERYWHERE, frame: NOWHERE };
  const scrolls = (overflow: string) => /auto|scroll/.test(overflow);
  if (scrolls(style.overflowX) || scrolls(style.overflowY) || isRoot(element) || isScrolledByScript(element)) return { page: scrollRange(element, box), frame: EVERYWHERE };
  // An ellipsis shows that the words go on.
  if (style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none") return { page: scrollRange(element, box), frame: EVERYWHERE };
  const across = style.overflowX === "visible" ? {} : { left: box.left, right: box.right };
  const down = style.overflowY === "visible" ? {} : { top: box.top, bottom: box.bottom };
  return { page: around.page, frame: overlap(around.frame, { ...EVERYWHERE, ...across, ...down }) };
});

function sightWithin(box: Box, { page, frame }: Bounds, element: Element): Sight {
  const { left, top, right, bottom } = box;
  const meets = (bounds: Box) => right > bounds.left && left < bounds.right && bottom > bounds.top && top < bounds.bottom && hasArea(bounds);
  const sight = !meets(page) ? "absent" : meets(frame) ? "seen" : "hidden";
  return sight !== "seen" && [...lineage(element)].some(isInMotion) ? "seen" : sight;
}

// --- Text and elements

const range = new Range();

function sightOfText(text: Text, holder: DomElement): Sight {
  range.selectNodeContents(text);
  const box = range.getBoundingClientRect();
  if (hasNoInk(holder) || facesAway(holder) || (!isPhrase(holder) && styleOf(holder).contentVisibility === "hidden")) return "absent";
  // A narrow letter is no speck, and in a drawing that is zoomed far out all letters are.
  const isTiny = holder instanceof SVGElement ? !box.height : box.height < SPECK * 2 || !box.width;
  return isTiny && ![...lineage(holder)].some(isInMotion) ? "absent" : isTiny ? "seen" : sightWithin(box, boundsWithin(holder), holder);
}

function sightOfElement(element: DomElement): Sight {
  if (isRoot(element)) return "seen";
  const [box, bounds] = [boxOf(element), boundsAround(element)];
  if (isCutToNothing(element) || !hasArea(bounds.page)) return isInMotion(element) ? "seen" : "absent";
  // A box with no area may still have content that spills out of it.
  const { width, height } = box;
  if (!width || !height) return "seen";
  return Math.min(width, height) < SPECK && styleOf(element).overflow !== "visible" ? "absent" : sightWithin(box, bounds, element);
}

export function drawsPicture(element: Element) {
  const isGenerated = (pseudo: string) => getComputedStyle(element, pseudo).content !== "none";
  return /^(img|svg)$/.test(element.localName) || styleOf(element).backgroundImage !== "none" || isGenerated("::before") || isGenerated("::after");
}

/** Words that are put away beside an icon say what the icon shows. */
function describesIcon(holder: Element) {
  const isSmall = (box: DOMRect) => !isSpeck(box) && box.height <= LARGEST_ICON && box.width <= LARGEST_ICON * 4;
  const frame = [holder, ...ancestorsOf(holder, 2)].find((each) => isSmall(boxOf(each)) && sightOfElement(each) === "seen");
  return !!frame && textsOf(frame, 2).length === 1 && [frame, ...drawnChildren(frame)].some(drawsPicture);
}

/** For a node that is laid out. */
export const sightOf = measured((node: Node): Sight => {
  const element = isElement(node) ? node : parentOf(node)!;
  const faded = fadedBy(element);
  if (faded && !awaitsItsTurn(faded)) return "absent";
  const sight = isElement(node) ? sightOfElement(node) : sightOfText(node as Text, element);
  if (faded) return sight === "absent" ? sight : "hidden";
  return sight !== "seen" && !isElement(node) && describesIcon(element) ? "seen" : sight;
});

/** White space has no box to go by. */
export const sightOfWords = (text: Text) => (text.data.trim() ? sightOf(text) : "seen");

/** The words that a person sees in an element, without what is typed into it. Blocks are set apart by a space. */
export function seenText(element: Element, also: Sight = "seen"): string {
  let text = "";
  for (const child of childrenOf(element)) {
    if (isText(child)) text += isPainted(element) && ["seen", also].includes(sightOfWords(child)) ? child.data : "";
    else if (isElement(child) && !isGone(child) && !holdsValue(child)) text += isBlock(child) ? ` ${seenText(child, also)} ` : seenText(child, also);
  }
  return text;
}
