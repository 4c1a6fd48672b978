// The entry point of the bundle that goes with an exported test: a Playwright selector engine for a routine's targets.

import { isElement, refresh } from "./dom.ts";
import { locate, type Locator } from "./locator.ts";
import { noteOpened } from "./opened.ts";
import { elementOf } from "./refs.ts";
import { rowWords } from "./rows.ts";
import { patternOf } from "./util.ts";

type Written = Record<string, unknown>;

new MutationObserver((records) => {
  for (const { type, addedNodes, target } of records) (type === "childList" ? [...addedNodes] : [target]).filter(isElement).forEach(noteOpened);
}).observe(document, { subtree: true, childList: true, attributeFilter: ["hidden", "open", "style", "class"] });

/** A test spells the parts as a routine's file does, and gives each text as it is. */
function locatorOf({ row_column: rowColumn, any_of: anyOf, under, beside, ...rest }: Written) {
  const patterns = (texts: unknown) => (texts as unknown[] | undefined)?.map((text) => (typeof text === "string" ? { pattern: patternOf(text).source } : text));
  return { ...rest, rowColumn, anyOf, under: patterns(under), beside: patterns(beside) } as Locator;
}

const elementsFitting = (locator: Locator) => locate(locator, Infinity).found.map(({ ref }) => elementOf(ref));

export function queryAll(_: Node, written: string) {
  refresh();
  const locator = locatorOf(JSON.parse(written));
  const found = elementsFitting(locator);
  // Only our early script knows which plain elements listen for clicks, so here their words must do.
  return found.length || locator.role !== "generic" || !locator.name ? found : elementsFitting({ ...locator, name: null, text: locator.name });
}

export const query = (root: Node, written: string) => queryAll(root, written)[0];

export function textsOf(elements: Element[]) {
  refresh();
  return elements.map(rowWords);
}
