// When two elements are rows of one list. They are compared by how they are built, since classes come and go with the data.

import { holdsOnlyControls } from "./cellText.ts";
import { isLeftOf } from "./boxGrid.ts";
import { childrenOf, type DomElement, drawnChildren, isElement, isGone, isText, lineage, measured, parentOf, textsOf, UNDRAWN } from "./dom.ts";
import { roleOf } from "./roles.ts";
import { isCell, isDataRow, isMarkedRow, isTableRow, stableClasses } from "./rows.ts";
import { kindOf } from "./valueKinds.ts";

const MOST_SIBLINGS = 200;
const MOST_PARTS = 60;
const DEEPEST_PART = 6;
const MOST_TEXTS = 12;
const EMPHASIS = /^(b|i|em|strong|mark|br|s|del|u|sup|sub|wbr)$/;

/** How a row is built, as plain data by which the rest of its list is known on any page. */
export interface RowShape {
  tag: string;
  /** Those of any row that was seen. */
  classes: string[];
  /** The outlines of a few rows. */
  outlines: string[][];
  /** How many texts a usual row has. */
  texts: number;
  /** A usual row has words outside its links and buttons. */
  hasPlainText: boolean;
}

const sharesClass = (element: Element, classes: string[]) => stableClasses(element).some((name) => classes.includes(name));
export const classesAgree = (element: Element, classes: string[]) => (classes.length ? sharesClass(element, classes) : !stableClasses(element).length);

/** The way by tags to each element and each text in a row. Rows that are nested in it are left out. */
const outlineOf = measured((row) => {
  const found: string[] = [];
  const search = (element: Element, path: string, depth: number) => {
    let hasText = false;
    for (const child of childrenOf(element)) {
      if (found.length >= MOST_PARTS) return;
      if (isText(child) && !hasText && child.data.trim()) hasText = !!found.push(`${path}#`);
      if (!isElement(child) || UNDRAWN.has(child.localName) || /^(svg|br)$/.test(child.localName) || holdsOwnKind(child, row)) continue;
      // A value is a link, or bold, in one row and not in the next.
      const isPlain = EMPHASIS.test(child.localName) && element.childElementCount === 1;
      const inner = isPlain ? path : `${path}${/^(a|b|strong|em|i)$/.test(child.localName) ? "span" : child.localName} `;
      if (!isPlain) found.push(inner);
      if (depth < DEEPEST_PART) search(child, inner, depth + 1);
    }
  };
  search(row, "", 0);
  return found;
});

const mayBeOwnKind = (element: Element, row: Element) =>
  element.localName === row.localName && (row.classList.length ? element.classList[0] === row.classList[0] : isMarkedRow(row) && !element.classList.length);
const holdsOwnKind = (element: Element, row: Element) => mayBeOwnKind(element, row) || (!!element.firstElementChild && /^[uo]l$/.test(element.localName) && mayBeOwnKind(element.firstElementChild, row));

/** How much two outlines have in common, as a share of both and of the smaller. */
function likeness(own: string[], other: string[]) {
  const left = new Map<string, number>();
  for (const part of other) left.set(part, (left.get(part) ?? 0) + 1);
  const shared = own.filter((part) => left.set(part, (left.get(part) ?? 0) - 1).get(part)! >= 0).length;
  return own.length && other.length ? [(2 * shared) / (own.length + other.length), shared / Math.min(own.length, other.length)] : Array<number>(2).fill(+(own.length === other.length));
}

const countTexts = measured((row) => textsOf(row, MOST_TEXTS, (each) => holdsOwnKind(each, row)).length);

/** The first of the rows is the example. */
export function shapeOf(rows: Element[]): RowShape {
  const usual = rows.toSorted((a, b) => outlineOf(a).length - outlineOf(b).length)[rows.length >> 1];
  return {
    tag: rows[0].localName,
    classes: [...new Set(rows.flatMap(stableClasses))].slice(0, MOST_PARTS),
    outlines: isTableRow(usual) ? [] : [...new Set([usual, rows[0]])].map(outlineOf),
    texts: countTexts(usual),
    hasPlainText: !holdsOnlyControls(usual),
  };
}

/** Whether one of the elements in a list's holder is a row of it. */
export function hasShape(element: Element, shape: RowShape) {
  if (isGone(element)) return false;
  if (isTableRow(element) || !shape.outlines.length) return !shape.outlines.length && isTableRow(element) && isDataRow(element);
  const scores = shape.outlines.map((outline) => likeness(outlineOf(element), outline));
  const [both, smaller] = [0, 1].map((at) => Math.max(...scores.map((each) => each[at])));
  const texts = countTexts(element);
  const isLone = texts < 2 && shape.texts > 1;
  if (element.localName !== shape.tag) return both >= 0.8 && texts > 1 && [element.localName, shape.tag].includes("a");
  if (texts === 1 && shape.texts === 1 && isMarkedRow(element)) return true;
  if (sharesClass(element, shape.classes)) return both >= 0.2 || (texts > 1 && shape.texts > 1);
  if (shape.hasPlainText && holdsOnlyControls(element) && roleOf(element) !== "link" && !(isMarkedRow(element) && classesAgree(element, shape.classes))) return false;
  if (isLone) return classesAgree(element, shape.classes) ? both >= 0.5 || (smaller === 1 && shape.outlines[0].includes("#")) : shape.outlines[0].includes("#") && smaller === 1 && isMarkedRow(element);
  const isClose = classesAgree(element, shape.classes) || isMarkedRow(element);
  return both >= (isClose ? 0.45 : 0.6) || (smaller >= 0.8 && (texts > 1 || isClose) && both >= 0.3);
}

/** Surely a row of the list, wherever it stands. */
export const hasExactShape = (element: Element, shape: RowShape) =>
  element.localName === shape.tag && classesAgree(element, shape.classes) && hasShape(element, shape) &&
  (isTableRow(element) || shape.outlines.some((outline) => likeness(outlineOf(element), outline)[0] >= (shape.classes.length ? 0.4 : 0.8)));

/** A row with the others of its list. */
export const siblingsLike = measured((row): DomElement[] => {
  const shape = shapeOf([row]);
  const siblings = drawnChildren(parentOf(row)!).filter((each) => each.localName === shape.tag || [each.localName, shape.tag].includes("a"));
  const from = Math.max(0, siblings.indexOf(row) - MOST_SIBLINGS / 2);
  return siblings.slice(from, from + MOST_SIBLINGS).filter((each) => each === row || hasShape(each, shape));
});

/** The fields of one record may be built alike too. They differ in class or in kind of value, where records agree in one or are many. */
function areRecords(list: Element[], outer: Element[]) {
  const [first] = list;
  if (isMarkedRow(first)) return true;
  const isLine = isLeftOf(first, list[1]) || isLeftOf(list[1], first);
  if (list.filter((each) => countTexts(each) > 1).length <= list.length / 2) return !isLine && list.length > Math.max(5, 2 * outer.length);
  const kinds = (each: Element) => textsOf(each, 2).map(kindOf).join();
  const agree = list.every((each) => classesAgree(each, stableClasses(first))) && list.filter((each) => kinds(each) === kinds(first)).length > list.length / 2;
  // Cards in a line have more to them than a cell's two lines of words, and the last line often has fewer.
  const areCards = () => !!first.querySelector("h2, h3, h4, h5, img, a, button") || countTexts(first) > 2 || outer.some((line) => line.childElementCount !== outer[0].childElementCount);
  return isLine ? agree && areCards() : agree || list.length > outer.length;
}

const isNestedIn = (inner: Element, outer: Element) => mayBeOwnKind(inner, outer) && hasExactShape(inner, shapeOf([outer])) && countTexts(outer) > 0 && countTexts(inner) >= Math.min(2, countTexts(outer)) && countTexts(outer) >= Math.min(2, countTexts(inner));

/** A row that is alone in its group has its like in the groups beside it. */
function cousinOf(element: Element) {
  const group = parentOf(element);
  if (!group || !parentOf(group) || group === document.body || isTableRow(element) || !stableClasses(element).length) return null;
  const shape = shapeOf([element]);
  const others = drawnChildren(parentOf(group)!).filter((each) => each !== group && each.localName === group.localName).slice(0, 20);
  return others.values().map((each) => drawnChildren(each).filter((row) => hasExactShape(row, shape))).find((rows) => rows.length > 1)?.[0] ?? null;
}

/** The row of the list that an element is, or stands in: not a tag inside a record, nor a mere wrapper of several. */
export function listRowOf(start: DomElement) {
  const textLength = (element: Element) => textsOf(element, 200).join("").length;
  let best: DomElement | null = null;
  let bestList: DomElement[] = [];
  for (const element of lineage(start)) {
    if (element === document.body || element === document.documentElement) break;
    if (best && isTableRow(best) && (bestList.length > 1 || best.closest("table")?.querySelector("th"))) break;
    if (isCell(element) || element.localName === "tbody" || element.role === "rowgroup") continue;
    const list = siblingsLike(element);
    const cousin = list.length < 2 && countTexts(element) > 1 && bestList.every((each) => countTexts(each) < 2) ? cousinOf(element) : null;
    if (cousin && listRowOf(cousin) === cousin) return element;
    const isThread = !!best && isNestedIn(best, element);
    if (list.length < 2 && !isThread && (best || !isMarkedRow(element))) continue;
    if (best && bestList.length > 1 && !isThread && !isTableRow(element) && areRecords(bestList, list)) {
      const share = bestList.reduce((sum, each) => sum + textLength(each), 0) / textLength(element);
      const isGroup = bestList.every((each) => parentOf(each) === element) && textsOf(element, 2, (each) => bestList.includes(each)).length < 2 && countTexts(best) > 1;
      if (share >= 0.6 || isGroup || list.length < bestList.length) continue;
    }
    // A table may only lay out the page, and hold a list in a cell.
    if (best && isTableRow(element) && bestList.length > Math.max(5, 2 * list.length) && areRecords(bestList, list) && !element.closest("table")?.querySelector("th")) continue;
    [best, bestList] = [element, list];
  }
  return best;
}

/** The rows of the same list that stand inside a row, as replies do in a comment. */
export function rowsNestedIn(row: Element, shape: RowShape) {
  if (isTableRow(row) || !(row.classList.length || isMarkedRow(row))) return [];
  return [...row.getElementsByTagName(row.localName)].filter((each) => isNestedIn(each, row) && hasExactShape(each, shape));
}
