// A ref stands for one element with one meaning: the name that it had, in the row where it stood.

import { childrenOf, type DomElement, holds, isElement, isScroller, isText, RUN_LIMIT, textsOf } from "./dom.ts";
import { isActionable } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { ROW_TEXTS, rowOf, rowTexts } from "./rows.ts";
import { clip, quote, Refusal, tidy } from "./util.ts";

const REFS_BEFORE_SWEEP = 20000;

type Meaning = { name: string; row: string[] };
type Registration = Meaning & { ref: string; element: WeakRef<DomElement>; rowElement: WeakRef<Element> | null };

let prefix = "e";
let nextNumber = 1;
let byRef = new Map<string, Registration>();
let byElement = new WeakMap<Element, Registration>();
let sweepAt = REFS_BEFORE_SWEEP;

export function resetRefs(newPrefix: string) {
  [prefix, byRef, byElement] = [newPrefix, new Map(), new WeakMap()];
}

export const nextRefNumber = () => nextNumber;

/** Those numbers have been used by the task's other documents. */
export function skipRefsBelow(number: number) {
  nextNumber = Math.max(nextNumber, number);
}

/** Its accessible name or, for a plain element, its first words. */
export function labelOf(element: Element) {
  const isHolder = isControl(element) || isScroller(element) || REGION_ROLES.has(roleOf(element));
  return nameOf(element) || (isHolder ? "" : (textsOf(element, 1, isActionable)[0] ?? ""));
}

export function meaningOf(element: Element): Meaning {
  const row = isScroller(element) ? null : rowOf(element);
  return { name: labelOf(element), row: row ? rowTexts(row) : [] };
}

function everyText(element: Element, found = new Set<string>()) {
  for (const child of childrenOf(element)) {
    if (found.size > ROW_TEXTS * 8) break;
    if (isText(child)) found.add(clip(tidy(child.data), RUN_LIMIT));
    else if (isElement(child)) everyText(child, found);
  }
  return found;
}

/** A row that gained words, or hid some as the pointer left it, is still the same row. */
function standsInSameRow(element: Element, before: Registration) {
  if (!before.rowElement) return true;
  const known = before.rowElement.deref();
  const row = known && holds(known, element) ? known : rowOf(element);
  if (!row) return false;
  const now = everyText(row);
  return before.row.every((text) => now.has(text)) || String(before.row) === String(rowTexts(row));
}

export const hasRef = (element: Element) => byElement.has(element);

/** The element's ref, which is a new one if its meaning has changed. */
export function refOf(element: Element) {
  const meaning = meaningOf(element);
  const known = byElement.get(element);
  if (known?.name === meaning.name && (String(known.row) === String(meaning.row) || standsInSameRow(element, known))) return known.ref;
  const rowElement = meaning.row.length ? new WeakRef(rowOf(element)!) : null;
  const registration = { ...meaning, ref: prefix + nextNumber++, element: new WeakRef(element), rowElement };
  byElement.set(element, registration);
  byRef.set(registration.ref, registration);
  if (byRef.size > sweepAt) {
    for (const [ref, each] of byRef) if (!each.element.deref()) byRef.delete(ref);
    sweepAt = byRef.size + REFS_BEFORE_SWEEP;
  }
  return registration.ref;
}

const stale = (ref: string, what: string) => new Refusal("stale_ref", `${ref} ${what}. Call \`observe\` and choose again.`);

/** The element, even if it has left the page. */
export const lastElementOf = (ref: string) => byRef.get(ref)?.element.deref();

/** The element, whatever has become of its meaning. */
export function elementOf(ref: string) {
  const element = lastElementOf(ref);
  if (!element?.isConnected) throw stale(ref, byRef.has(ref) ? "has left the page" : "is not a ref of this page");
  return element;
}

/** The element, if it still means what it did. */
export function resolve(ref: string) {
  const element = elementOf(ref);
  const [before, now] = [byRef.get(ref)!, meaningOf(element)];
  if (before.name !== now.name) throw stale(ref, `was ${quote(before.name)} and is now ${quote(now.name)}`);
  if (!standsInSameRow(element, before)) throw stale(ref, `stands in a row that now reads ${quote(now.row.join(" | "))}`);
  return element;
}

/** The element as a refusal names it. */
export function called(element: Element) {
  const name = nameOf(element) || textsOf(element, 3).join(" ");
  return `${roleOf(element)} ${quote(clip(name || hintOf(element) || element.localName, 80))}`;
}
