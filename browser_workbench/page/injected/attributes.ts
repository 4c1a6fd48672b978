// What an element's markup calls it, where a person chose the words: a test id, a field's name, an id, a link's path.

import { attributeOf, type DomElement, hasTag, isEditingHost, treeOf } from "./dom.ts";

const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
const LONGEST = 80;

export const ATTRIBUTES = {
  test_id: (element: DomElement) => TEST_IDS.map((name) => attributeOf(element, name)).find(Boolean) ?? "",
  field: (element: DomElement) => (/^(input|textarea|select|button)$/.test(element.localName) || isEditingHost(element) ? attributeOf(element, "name") : ""),
  id: (element: DomElement) => attributeOf(element, "id"),
  href: (element: DomElement) => {
    const written = attributeOf(element, "href");
    if (!hasTag(element, "a") || !/^https?:$/.test(element.protocol) || /^#?$/.test(written)) return "";
    return written.startsWith("#") ? written : element.pathname + element.search + element.hash;
  },
};

export type Attribute = keyof typeof ATTRIBUTES;
export const ATTRIBUTE_NAMES = Object.keys(ATTRIBUTES) as Attribute[];

/** Frameworks number their ids or draw them by lot, and records have numbers. A page that says `email2` means it. */
export function isGenerated(text: string) {
  const isRandom = (word: string) => (word.length > 5 && !/[aeiouy]/i.test(word)) || (word.match(/[a-z][A-Z]/g)?.length ?? 0) * 3 > word.length || /^[a-f]{8,}$/.test(word);
  const isNumbered = /\d/.test(text.replace(/(?<=[a-z]{6})2$/, ""));
  return text.length > LONGEST || isNumbered || /[:«»]\w+[:«»]|(^|[-_])_r_/.test(text) || text.split(/[^a-z]+/i).some(isRandom);
}

export function lastingAttributes(element: DomElement) {
  return ATTRIBUTE_NAMES.map((name) => [name, ATTRIBUTES[name](element)] as const).filter(([, value]) => value && !isGenerated(value));
}

/** The other elements that may bear one of its attributes. */
export function sharersOf(element: Element): DomElement[] {
  const selectors = [...TEST_IDS, "name", "id", "href"].filter((name) => attributeOf(element, name).length > 1).map((name) => `[${name}="${CSS.escape(attributeOf(element, name))}"]`);
  return selectors.length ? [...treeOf(element).querySelectorAll(selectors.join())] : [];
}
