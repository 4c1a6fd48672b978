// From one example to all the rows like it.

import {
  ancestorsOf, closest, type DomElement, drawnChildren, hasTag, isA, isGone, isScroller, isShown, lineage, measured, nearest,
  parentOf, queryAll, type Test, textsOf,
} from "./dom.ts";
import { matches } from "./reader.ts";
import { resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import {
  hasShape, hasSignature, isDataRow, isMarkedRow, isTableRow, listRowOf, type RowShape, shapeOf, siblingsLike, type Signature,
  signatureOf, stableClasses,
} from "./rows.ts";
import { headingsOver, TABLE_ROWS, undrawnColumns } from "./table.ts";
import { patternOf, tidy } from "./util.ts";

const NOT_CONTENT = "nav, aside, dialog, [role=navigation], [role=menu], [role=tablist], body > header, body > footer";
const SAMPLE_SIZE = 40;
const MOST_TAIL_PARTS = 3;

/** A list as plain data, so that it outlives its document. */
export interface ListPattern {
  /** The way from the root to the element that holds the rows. */
  path: Signature[];
  shape: RowShape;
  /** Null for cards. */
  headings: string[] | null;
  /** Null if every such list in the page is wanted, whatever its title. */
  title: string | null;
  /** Its rows stand under different titles. */
  grouped: boolean;
  /** How many siblings after each row belong to it. */
  tail: number;
  /** The parts of a card of which some rows have more than others, such as tags. They share one cell. */
  joined: string[];
}

/** A row of a list. With `alone`, lists like it under other titles are not wanted. */
type Example = { row?: DomElement | null; alone?: boolean };

/** The list around a ref or a text, or else the main list. Null if there is none in this document. */
export function findList(ref: string | null, text: string | null) {
  const { row, alone } = ref ? exampleAt(resolve(ref), true) : text ? exampleWithText(text) : ({ row: mainRowIn(document.body) } as Example);
  if (!row) return null;
  const pattern = listPatternOf(row, alone);
  return { pattern, anchor: anchorOf(row, pattern), first: textsOf(row, 1)[0] ?? "", undrawn: undrawnColumns(row) };
}

/** Words that find this list again when its rows have changed; "" for the page's main list, null for none. */
function anchorOf(row: Element, pattern: ListPattern) {
  const rows = new Set<Example["row"]>(rowsMatching(pattern));
  const titles = pattern.grouped ? [] : [titleOver(row)].filter((title) => !/\d/.test(title));
  const candidates = pattern.title === null ? [...(pattern.headings ?? []), ...titles] : [pattern.title];
  const anchor = candidates.find((text) => text && rows.has(exampleWithText(text).row));
  return anchor ?? (rows.has(mainRowIn(document.body)) ? "" : null);
}

/** A row of each list inside an element, the list with most to say first. */
function listsInside(scope: Element) {
  const found: { row: DomElement; weight: number }[] = [];
  const search = (parent: Element) => {
    const children = drawnChildren(parent).filter((each) => !isGone(each) && !isA(each, NOT_CONTENT));
    const middle = children.filter((each) => !isTableRow(each) || isDataRow(each)).at(children.length >> 1) ?? children.at(-1);
    const isInTable = middle && isTableRow(middle) && isDataRow(middle);
    if (middle && (children.length > 1 || isInTable) && !isTableRow(parent) && middle.localName !== "tbody") {
      const count = siblingsLike(middle).length;
      const weight = count * Math.min(textsOf(middle, 6).length, 6) * (isInTable ? 2 : 1);
      if ((count > 2 || isInTable) && weight) found.push({ row: middle, weight });
    }
    for (const child of children.slice(0, SAMPLE_SIZE)) if (child.localName !== "select") search(child);
  };
  search(scope);
  return found.sort((a, b) => b.weight - a.weight).map(({ row }) => listRowOf(innerRecord(row)) ?? row);
}

const mainRowIn = (scope: Element) => listsInside(scope).at(0);

/** A grid's line of cards stands for one of its cards. */
function innerRecord(row: DomElement): DomElement {
  const first = !isTableRow(row) && drawnChildren(row)[0];
  return first && textsOf(first, 2).length > 1 && siblingsLike(first).length === drawnChildren(row).length ? innerRecord(first) : row;
}

const titleBefore = measured((holder) => {
  for (const element of [holder, ...ancestorsOf(holder, 4)]) {
    if (hasTag(element, "table") && element.caption) return tidy(element.caption.textContent);
    let before = element.previousElementSibling;
    for (let steps = 0; before && steps < 4; before = before.previousElementSibling, steps++) {
      if (roleOf(before) === "heading" && !isGone(before)) return tidy(before.textContent);
    }
  }
  return "";
});

/** The caption of a row's list, or the nearest heading before it. */
export const titleOver = (row: Element) => titleBefore(parentOf(row)!);

/** The element may be a part of a row, a column's heading, a list's title or, if a ref named it, a whole list. */
function exampleAt(element: DomElement, byRef: boolean): Example {
  const header = closest(element, (each) => roleOf(each) === "columnheader");
  if (header) {
    const dataRowIn = (around: Element) => [...around.querySelectorAll(TABLE_ROWS)].find(isDataRow);
    const around = closest(header, dataRowIn);
    return { row: around && dataRowIn(around) };
  }
  if (byRef && (isScroller(element) || /^(table|grid|list|listbox|region|main)$/.test(roleOf(element)))) {
    return { row: mainRowIn(element), alone: true };
  }
  const title = closest(element, (each) => /^(heading|caption)$/.test(roleOf(each)));
  const row = listRowOf(element);
  if (title && !(row && isMarkedRow(row))) {
    const beneath = listsInside(parentOf(title)!).find((each) => titleOver(each) === tidy(title.textContent));
    if (beneath && (!row || row === title || siblingsLike(beneath).length >= siblingsLike(row).length)) return { row: beneath, alone: true };
  }
  return { row };
}

function exampleWithText(text: string): Example {
  const found = [];
  for (const element of matches(document.documentElement, patternOf(text))) {
    if (isShown(element) && found.push(element) >= SAMPLE_SIZE) break;
  }
  const rank = (each: Element) => (closest(each, (outer) => isA(outer, NOT_CONTENT)) ? 2 : 0) + (tidy(each.textContent) === tidy(text) ? 0 : 1);
  for (const element of found.sort((a, b) => rank(a) - rank(b))) {
    const example = exampleAt(element, false);
    if (example.row) return example;
  }
  return {};
}

function listPatternOf(row: Element, alone = false): ListPattern {
  const path = [...lineage(row)].slice(1, -1).reverse().map(signatureOf);
  if (path.length) path[0].classes = []; // the body's classes often name the page
  const pattern = { path, shape: shapeOf(row), headings: headingsOver(row), title: alone ? titleOver(row) : null };
  const rows = rowsMatching(pattern);
  const sample = rows.slice(0, SAMPLE_SIZE);
  const tails = sample.slice(0, -1).map((each, index) => tailOf(each, MOST_TAIL_PARTS + 1, sample[index + 1]).length);
  const hasTail = tails.length > 1 && tails[0] <= MOST_TAIL_PARTS && tails.every((count) => count === tails[0]);
  return { ...pattern, tail: hasTail ? tails[0] : 0, joined: varyingParts(sample), grouped: new Set(rows.map(titleOver)).size > 1 };
}

/** Unlike siblings that belong to a row, as a `dd` does to its `dt`. */
export function tailOf(row: Element, most: number, nextRow?: Element) {
  const tail = [];
  for (let each = row.nextElementSibling; each && each !== nextRow && tail.length < most; each = each.nextElementSibling) {
    if (!isGone(each) && textsOf(each, 1).length) tail.push(each);
  }
  return tail;
}

/** What a part of a card has in common with the same part of the other cards. */
export const partName = (element: Element) => `${element.localName}.${element.getAttribute("itemprop") ?? stableClasses(element)[0] ?? ""}`;

function varyingParts(rows: Element[]) {
  const counts = new Map<string, Set<number>>();
  const count = (element: Element, path: string) => {
    for (const [name, group] of Map.groupBy(drawnChildren(element), partName)) {
      const inner = `${path}/${name}`;
      const sizes = (counts.get(inner) ?? new Set()).add(group.length);
      counts.set(inner, sizes);
      // Plain boxes are more often different fields, of which one is optional.
      if (/^(div|p)\.$/.test(name) || group.some((each) => textsOf(each, 2).length > 1)) sizes.add(0);
      for (const each of group) count(each, inner);
    }
  };
  for (const row of rows) if (!isTableRow(row)) count(row, "");
  return [...counts].filter(([, sizes]) => sizes.size > 1 && !sizes.has(0)).map(([path]) => path);
}

function holdersMatching(path: Signature[], title: string | null) {
  let level: DomElement[] = [document.documentElement];
  for (const step of path) level = level.flatMap((each) => drawnChildren(each).filter((child) => hasSignature(child, step)));
  const last = path.at(-1);
  if (!level.length && last) {
    // Another page may wrap the same list differently.
    level = queryAll(CSS.escape(last.tag)).filter((each) => stableClasses(each).join() === last.classes.join() && !nearest(each, NOT_CONTENT));
  }
  const numberless = (text: string) => text.replace(/[\d,.]+/g, "");
  return level.filter((each) => isShown(each) && (title === null || numberless(titleBefore(each)) === numberless(title)));
}

/** `isKnown` spares the comparison for rows that have passed it before. */
export function rowsMatching({ path, shape, headings, title }: Pick<ListPattern, "path" | "shape" | "headings" | "title">, isKnown: Test = () => false) {
  return holdersMatching(path, title).flatMap((holder) => {
    const rows = drawnChildren(holder).filter((each) => (isKnown(each) ? each.checkVisibility() : hasShape(each, shape)));
    return rows.length && headings && headingsOver(rows[0])?.join() !== headings.join() ? [] : rows;
  });
}

export const showsList = (pattern: ListPattern) => rowsMatching(pattern).length > 0;
