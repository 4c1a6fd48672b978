// @ts-nocheck
// Where things are, for cropping, marking and blanking a screenshot.

import { obstacle } from "./actionability.ts";
import { CHUNK_CHARS, inView, take, Walk } from "./ariaSnapshot.ts";
import { allRoots, boxOf, isShown } from "./dom.ts";
import { concealed, rawValue, surfaceOf } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { byElement, elementOf, refOf, resolve } from "./refs.ts";
import { nextFrame } from "./util.ts";
import { isReachable } from "./viewport.ts";

function cornersOf(element) {
  const { left, top, right, bottom } = boxOf(element);
  return [{ x: left, y: top }, { x: right, y: bottom }];
}

export function view() {
  const fullHeight = Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0);
  return { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, fullHeight };
}

export async function bringIntoView(x, y) {
  if (x < scrollX || y < scrollY || x >= scrollX + innerWidth || y >= scrollY + innerHeight) {
    scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
    await nextFrame();
    await nextFrame();
  }
  return view();
}

export function reveal(ref) {
  const surface = surfaceOf(resolve(ref));
  if (!isShown(surface)) throw obstacle(surface);
  surface.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
}

export const corners = (ref) => cornersOf(surfaceOf(elementOf(ref)));

export function marks(wholePage) {
  const lines = take(wholePage ? new Walk().lines(document.documentElement) : inView(), 4 * CHUNK_CHARS).taken;
  const elements = lines.map((line) => line.node).filter((node) => byElement.has(node) && isActionable(node));
  return elements.filter((each) => wholePage || isReachable(each)).map((each) => [refOf(each), cornersOf(surfaceOf(each))]);
}

export function secretBoxes() {
  const fields = [...allRoots()].flatMap((root) => [...root.querySelectorAll("input, textarea, [contenteditable]")]);
  return fields.filter((field) => concealed.has(field) && field.type !== "password" && rawValue(field)).map((field) => ["", cornersOf(field)]);
}
