// @ts-nocheck
// A ref stands for one element with one meaning: the name that it had, in the row where it stood.

import { childrenOf, holds, isElement, isScroller, isText, RUN_LIMIT, textsOf } from "./dom.ts";
import { isActionable } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { ROW_TEXTS, rowOf, rowTexts } from "./row.ts";
import { clip, quote, Refusal, tidy } from "./util.ts";

const REFS_BEFORE_SWEEP = 20000;

let refPrefix = "e";
export let nextRef = 1;
export let byRef = new Map();
export let byElement = new WeakMap();
let sweepAt = REFS_BEFORE_SWEEP;

export function resetRefs(prefix) {
  [refPrefix, byRef, byElement] = [prefix, new Map(), new WeakMap()];
}

export function skipRefsBelow(number) {
  nextRef = Math.max(nextRef, number);
}

export function meaningOf(element) {
  const name = nameOf(element);
  const isHolder = name || isControl(element) || isScroller(element) || REGION_ROLES.has(roleOf(element));
  const row = isScroller(element) ? null : rowOf(element);
  return { name: name || (isHolder ? "" : (textsOf(element, 1, isActionable)[0] ?? "")), row: row ? rowTexts(row) : [] };
}

function everyText(element, found = new Set()) {
  for (const child of childrenOf(element)) {
    if (found.size > ROW_TEXTS * 8) break;
    if (isText(child)) found.add(clip(tidy(child.data), RUN_LIMIT));
    else if (isElement(child)) everyText(child, found);
  }
  return found;
}

/** A row that gained words, or hid some as the pointer left it, is still the same row. */
function standsInSameRow(element, entry) {
  if (!entry.row.length) return true;
  const known = entry.rowElement.deref();
  const row = known && holds(known, element) ? known : rowOf(element);
  const now = row && everyText(row);
  return !!now && (entry.row.every((text) => now.has(text)) || String(entry.row) === String(rowTexts(row)));
}

export function refOf(element) {
  const meaning = meaningOf(element);
  const known = byElement.get(element);
  const isSame = known?.name === meaning.name && (String(known.row) === String(meaning.row) || standsInSameRow(element, known));
  if (isSame) return known.ref;
  const rowElement = meaning.row.length ? new WeakRef(rowOf(element)) : null;
  const entry = { ...meaning, ref: refPrefix + nextRef++, element: new WeakRef(element), rowElement };
  byElement.set(element, entry);
  byRef.set(entry.ref, entry);
  if (byRef.size > sweepAt) {
    for (const [ref, each] of byRef) if (!each.element.deref()) byRef.delete(ref);
    sweepAt = byRef.size + REFS_BEFORE_SWEEP;
  }
  return entry.ref;
}

function stale(ref, what) {
  return new Refusal("stale_ref", `${ref} ${what}. Call \`observe\` and choose again.`);
}

/** The element, whatever has become of its meaning. */
export function elementOf(ref) {
  const element = byRef.get(ref)?.element.deref();
  if (!element?.isConnected) throw stale(ref, byRef.has(ref) ? "has left the page" : "is not a ref of this page");
  return element;
}

export function resolve(ref) {
  const element = elementOf(ref);
  const [before, now] = [byRef.get(ref), meaningOf(element)];
  if (before.name !== now.name) throw stale(ref, `was ${quote(before.name)} and is now ${quote(now.name)}`);
  if (!standsInSameRow(element, before)) throw stale(ref, `stands in a row that now reads ${quote(now.row.join(" | "))}`);
  return element;
}

export function called(element) {
  const name = nameOf(element) || textsOf(element, 3).join(" ");
  return `${roleOf(element)} ${quote(clip(name || hintOf(element) || element.localName, 80))}`;
}
