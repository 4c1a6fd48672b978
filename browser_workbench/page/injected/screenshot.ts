// Where things are, for cropping, marking and blanking a screenshot.

import { obstacle } from "./actionability.ts";
import { CHUNK_CHARS, inView, sizeOfEntry, take, walk } from "./ariaSnapshot.ts";
import { boxOf, type DomElement, isElement, isShown, queryAll } from "./dom.ts";
import { rawValue, surfaceOf, wasConcealed } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { elementOf, refOf, resolve } from "./refs.ts";
import { paint, type Point } from "./util.ts";
import { isReachable } from "./viewport.ts";

function cornersOf(element: DomElement) {
  const { left, top, right, bottom } = boxOf(element);
  return [{ x: left, y: top }, { x: right, y: bottom }];
}

export function view() {
  const fullHeight = Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0);
  return { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, fullHeight };
}

export async function bringIntoView(x: number, y: number) {
  if (x < scrollX || y < scrollY || x >= scrollX + innerWidth || y >= scrollY + innerHeight) {
    scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
    await paint(2);
  }
  return view();
}

export function reveal(ref: string) {
  const surface = surfaceOf(resolve(ref));
  if (!isShown(surface)) throw obstacle(surface, null);
  surface.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

export const corners = (ref: string) => cornersOf(surfaceOf(elementOf(ref)));

/** The corners of each control, by its ref. */
export function marks(wholePage: boolean): [string, Point[]][] {
  const { taken } = take(wholePage ? walk(document.documentElement) : inView(), 4 * CHUNK_CHARS, sizeOfEntry);
  const controls = taken.flatMap(({ item, source }) => ("ref" in item && item.ref && source) || []).filter(isElement).filter(isActionable);
  return controls.filter((each) => wholePage || isReachable(each)).map((each) => [refOf(each), cornersOf(surfaceOf(each))]);
}

/** The corners of each field that shows a secret in plain text. */
export function secretBoxes() {
  const fields = queryAll("input, textarea, [contenteditable]");
  return fields.filter((field) => wasConcealed(field) && field.type !== "password" && rawValue(field)).map(cornersOf);
}
