// Scrolling a panel through the view, so that pictures of its parts can be joined into one.

import { obstacle } from "./actionability.ts";
import { boxOf, type DomElement, holds, holdsValue, isFrame, isScroller, isShown, lineage, queryAll, styleOf, viewport } from "./dom.ts";
import { refOf, resolve } from "./refs.ts";
import { rememberScrolling, restyle, type Rule } from "./restyling.ts";
import { type Box, hasArea, overlap, paint, sleep } from "./util.ts";
import { isReachable, mainScroller, scrollsTo } from "./viewport.ts";

const LEAST_SHARE_OF_VIEW = 0.15;
const IMAGE_TIMEOUT_MS = 1000;
const FAR = 1e9;

let panel: DomElement = document.documentElement;
/** Where its scroll offsets begin. They count down from zero in a reversed or a right-to-left panel. */
let least = { left: 0, top: 0 };
let putBack = () => {};

const isPage = (element: Element) => element === document.scrollingElement;
const areaOf = (box: Box) => (hasArea(box) ? (box.right - box.left) * (box.bottom - box.top) : 0);
const canScroll = (element: DomElement) => isPage(element) || isScroller(element) || scrollsTo(element, "down");

export const shareOfView = (element: Element) => areaOf(overlap(boxOf(element), viewport())) / areaOf(viewport());

/** A frame of another site cannot be looked into, and may. */
function hidesMuch(element: Element) {
  const scroller = isFrame(element) ? (element as HTMLIFrameElement).contentDocument?.scrollingElement : element;
  return !scroller || scroller.scrollHeight > scroller.clientHeight * 1.1;
}

/** What mainly scrolls in place of the page: a panel or a frame. An empty preview gives way to the list beside it. */
export function mainPanel() {
  const main = mainScroller("down");
  if (!main || isPage(main)) return null;
  const isLarge = (element: Element) => shareOfView(element) >= LEAST_SHARE_OF_VIEW && !holdsValue(element);
  if (isLarge(main) && hidesMuch(main)) return main;
  const others = queryAll("*").filter((each) => !isPage(each) && scrollsTo(each, "down") && isLarge(each) && hidesMuch(each) && isReachable(each));
  const largest = others.sort((a, b) => shareOfView(b) - shareOfView(a)).at(0);
  // The frame's own document may have a panel in turn.
  return largest && shareOfView(largest) > shareOfView(main) / 3 ? largest : isLarge(main) ? main : null;
}

/** Inside its borders and scroll bars. */
function innerBox(element: Element): Box {
  if (isPage(element)) return viewport();
  const box = boxOf(element);
  if (!canScroll(element)) return box;
  const zoom = box.width / ((element as DomElement).offsetWidth ?? box.width);
  const [left, top] = [box.left + element.clientLeft * zoom, box.top + element.clientTop * zoom];
  return { left, top, right: left + element.clientWidth * zoom, bottom: top + element.clientHeight * zoom };
}

/** The panel, and what clips it or scrolls it along. */
function surroundings() {
  const around = [...lineage(panel)];
  const fixed = around.findIndex((each) => styleOf(each).position === "fixed");
  const clipping = around.slice(0, fixed < 0 ? undefined : fixed + 1).filter((each) => each === panel || canScroll(each));
  return new Set(clipping);
}

const visibleBox = () => [...surroundings()].map(innerBox).reduce(overlap, viewport());

/** Where all that the panel holds would lie, if nothing clipped it. */
function contentBox(): Box {
  const box = innerBox(panel);
  if (!canScroll(panel)) return box;
  const zoom = (box.bottom - box.top) / panel.clientHeight;
  const [left, top] = [box.left - (panel.scrollLeft - least.left) * zoom, box.top - (panel.scrollTop - least.top) * zoom];
  const width = /auto|scroll/.test(styleOf(panel).overflowX) || isPage(panel) ? panel.scrollWidth : panel.clientWidth;
  return { left, top, right: left + width * zoom, bottom: top + panel.scrollHeight * zoom };
}

const cornersOf = (box: Box) => [{ x: box.left, y: box.top }, { x: box.right, y: box.bottom }];

/** Chooses the element of the ref, or else the main panel. A frame is given by its ref, and chooses for itself. */
export function choosePanel(ref: string | null, isTop: boolean) {
  const page = !isTop && document.scrollingElement;
  if (ref && !isShown(resolve(ref))) throw obstacle(resolve(ref), null);
  const chosen = ref ? resolve(ref) : (mainPanel() ?? (page && page.scrollHeight > page.clientHeight + 4 ? page : null));
  putBack = rememberScrolling(chosen ? lineage(chosen) : []);
  if (!chosen) return { corners: null, frame: null };
  panel = chosen;
  const corners = cornersOf(innerBox(panel));
  const { scrollLeft: left, scrollTop: top } = panel;
  panel.scrollTo({ left: -FAR, top: -FAR, behavior: "instant" });
  least = { left: panel.scrollLeft, top: panel.scrollTop };
  panel.scrollTo({ left, top, behavior: "instant" });
  return { corners, frame: isFrame(chosen) ? refOf(chosen) : null };
}

const snapless = () => [...surroundings()].map((each): Rule => [each, "scroll-snap-type: none"]);

/** Brings this point of the content as near to the corner of what can be seen as it will go. */
export function scrollPanel(x: number, y: number) {
  restyle(snapless());
  for (const scroller of [...surroundings()].filter(canScroll)) {
    const [content, seen, own] = [contentBox(), visibleBox(), innerBox(scroller)];
    const [left, top] = [content.left + x, content.top + y];
    const isSeen = left >= seen.left - 1 && left < seen.right - 1 && top >= seen.top - 1 && top < seen.bottom - 1;
    if (scroller !== panel && isSeen) break;
    const zoom = (own.bottom - own.top) / scroller.clientHeight;
    const by = (distance: number) => Math.floor(distance / zoom);
    scroller.scrollBy({ left: by(left - Math.max(own.left, 0)), top: by(top - Math.max(own.top, 0)), behavior: "instant" });
  }
}

/** It lies over the panel, and does not scroll with what the panel holds. */
function floatsOver(element: DomElement, seen: Box) {
  const { position } = styleOf(element);
  if (!/fixed|absolute|sticky/.test(position) || holds(element, panel) || !hasArea(overlap(boxOf(element), seen))) return false;
  const anchor = position === "sticky" ? element : (element as HTMLElement).offsetParent;
  const scrollsAlong = isPage(panel) ? position !== "fixed" : !!anchor && holds(panel, anchor);
  return !scrollsAlong && isReachable(element);
}

/**
 * Readies what is in view for its picture, and tells where that and the whole content lie.
 * What would repeat in each part shows once: what sticks, in its own place, and what floats, at the nearer end.
 */
export async function tile(keepsFloating: boolean) {
  const [seen, content] = [visibleBox(), contentBox()];
  const rules = snapless();
  const loading: Promise<unknown>[] = [];
  for (const element of queryAll("*")) {
    if (floatsOver(element, seen)) {
      const { top, bottom } = boxOf(element);
      const isAtItsEnd = top + bottom <= seen.top + seen.bottom ? content.top >= seen.top - 1 : content.bottom <= seen.bottom + 1;
      if (!(keepsFloating && isAtItsEnd)) rules.push([element, "opacity: 0; transition: none"]);
    } else if (styleOf(element).position === "sticky" && element !== panel && holds(panel, element)) {
      rules.push([element, "position: relative; inset: auto; transition: none"]);
    }
    if (element instanceof HTMLImageElement && !element.complete && hasArea(overlap(boxOf(element), seen))) loading.push(element.decode());
  }
  restyle(rules);
  await Promise.race([Promise.allSettled(loading), sleep(IMAGE_TIMEOUT_MS)]);
  await paint(2);
  return [...cornersOf(visibleBox()), ...cornersOf(contentBox())];
}

export function releasePanel() {
  putBack();
  restyle([]);
}
