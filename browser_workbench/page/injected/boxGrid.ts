// Grids that are made of plain boxes: their headings, and their rows where no element stands for one.

import { ancestorsOf, attributeOf, boxOf, type DomElement, drawnChildren, isGone, measured, parentOf, runsIn, styleOf, textsOf } from "./dom.ts";
import { broadKind, kindOf } from "./valueKinds.ts";

const MOST_CELLS = 200;
const MOST_WRAPPERS = 5;
const LONGEST_HEADING = 60;
const SAMPLE_LINES = 12;
/** How far a heading's edge may be from its column's, for padding and borders. */
const SLACK = 20;

export const shownChildren = (holder: Element) => drawnChildren(holder).filter((each) => !isGone(each));

/** The boxes that something is made of, below any wrappers. */
export const boxesIn = measured((holder): DomElement[] => {
  if (holder.childElementCount > MOST_CELLS) return [];
  const boxes = shownChildren(holder).flatMap((each) => (styleOf(each).display === "contents" ? shownChildren(each) : each));
  const inner = boxes.length === 1 ? boxesIn(boxes[0]) : [];
  return inner.length > 1 ? inner : boxes;
});

export const isLeftOf = (a: Element, b: Element) => boxOf(a).right <= boxOf(b).left + 2;
const isLevel = (a: Element, b: Element) => boxOf(a).top < boxOf(b).bottom - 1 && boxOf(b).top < boxOf(a).bottom - 1;
const hasWords = (box: Element) => textsOf(box, 1).length > 0;

export function areSideBySide(boxes: Element[]) {
  const worded = boxes.filter(hasWords);
  return worded.length > 1 && worded.slice(1).every((box, index) => isLeftOf(worded[index], box) || isLeftOf(box, worded[index]));
}

const wordsOf = (box?: Element) => (box ? textsOf(box, 3).join(" ") : "");
export const weightOf = (box: Element) => +styleOf(runsIn(box, 1)[0]?.holder ?? box).fontWeight;

/** How much of their width two boxes have in common. */
export const sharedWidth = (a: { left: number; right: number }, b: { left: number; right: number }) => Math.min(a.right, b.right) - Math.max(a.left, b.left);

/** Short words side by side, each in line with a cell below. */
function standOver(above: DomElement[], cells: DomElement[]) {
  const headings = above.filter(hasWords);
  const texts = headings.map(wordsOf);
  const isValue = (text: string) => kindOf(text) !== "text" && !/^#$|^(19|20)\d\d$/.test(text);
  if (!areSideBySide(headings) || texts.some((text) => text.length > LONGEST_HEADING || isValue(text))) return false;
  const linesUp = (heading: Element, cell: Element) => {
    const [over, under] = [boxOf(heading), boxOf(cell)];
    return sharedWidth(over, under) > 0 && (Math.abs(over.left - under.left) < SLACK || Math.abs(over.right - under.right) < SLACK);
  };
  const lined = headings.filter((heading) => cells.some((cell) => linesUp(heading, cell))).length;
  const inStep = above.length === cells.length && headings.every((each) => isLevel(each, headings[0]));
  return (lined > 1 && lined >= 0.75 * headings.length && lined >= 0.5 * cells.filter(hasWords).length) || (inStep && above.length > 2 && above.every(callsItselfHeading));
}

const callsItselfHeading = (box: Element) => [box, ...ancestorsOf(box, 2)].some((each) => /(^|[^a-z])(head(er|ing)?s?|thead|th|hdr)([^a-z]|$)/i.test(attributeOf(each, "class")) && textsOf(each, MOST_CELLS).length <= 3 * boxesIn(parentOf(box)!).length);

/** Whether the first of a grid's own lines holds its headings. An unread or a striped row is set off too, so looks alone never do. */
export function areHeadingsOf(first: DomElement[], lines: DomElement[][]) {
  const rest = lines.slice(0, SAMPLE_LINES);
  if (!rest.length || !rest.some((line) => standOver(first, line))) return false;
  const worded = [...first.entries()].filter(([, box]) => hasWords(box));
  const below = new Set(rest.flat().map(wordsOf));
  const comesAgain = worded.some(([, box]) => below.has(wordsOf(box))) && !worded.every(([, box]) => below.has(wordsOf(box)));
  const isBolder = worded.every(([x, box]) => rest.every((line) => !line[x] || !hasWords(line[x]) || weightOf(box) > weightOf(line[x])));
  const isMarked = worded.every(([, box]) => callsItselfHeading(box)) && !rest.some((line) => line.length && line.every(callsItselfHeading));
  const overValues = worded.filter(([x, box]) => !/\d/.test(wordsOf(box)) && rest.every((line) => !wordsOf(line[x]) || /\d/.test(wordsOf(line[x]))) && rest.filter((line) => wordsOf(line[x])).length > 1);
  const hasDigits = worded.some(([, box]) => /\d/.test(wordsOf(box).replace(/\b(19|20)\d\d\b|\b\p{L}+\d+\b/gu, "")));
  const looksOf = (box: Element) => [box, parentOf(box)!].map((each) => styleOf(each).backgroundColor + styleOf(each).color + styleOf(each).textTransform).join();
  const standsOut = rest.length > 2 && (rest.every((line) => !line[0] || looksOf(line[0]) !== looksOf(first[0])) || rest.every((line) => line[0]?.localName !== first[0].localName));
  return isMarked || (!hasDigits && !comesAgain && ((isBolder && (rest.length > 2 || overValues.length > 0)) || overValues.length > (standsOut ? 0 : 1)));
}

/** The boxes that hold the headings over a holder's rows: its own first line, or a line that stands right before it. */
export const boxHeadingsIn = measured((holder): DomElement[] | null => {
  const lines = shownChildren(holder).slice(0, SAMPLE_LINES + 3).map(boxesIn);
  const start = lines.findIndex(areSideBySide);
  if (start < 0) return null;
  for (const at of [start, start + 1]) if (lines[at] && areHeadingsOf(lines[at], lines.slice(at + 1).filter(areSideBySide))) return lines[at];
  const top = Math.max(...[holder, ...ancestorsOf(holder, MOST_WRAPPERS)].map((each) => boxOf(each).top));
  for (const each of [holder, ...ancestorsOf(holder, MOST_WRAPPERS)]) {
    const before = parentOf(each) ? shownChildren(parentOf(each)!) : [];
    const neighbour = before.slice(0, before.indexOf(each)).findLast(hasWords);
    if (!neighbour) continue;
    const above = headingLineIn(neighbour);
    const isRightOver = top - boxOf(neighbour).bottom < 40 && top > boxOf(neighbour).top && boxOf(neighbour).height < 120;
    const isOwnKind = neighbour.localName === each.localName && neighbour.className === each.className && textsOf(each, 2 * above.length + 1).length <= 2 * above.length;
    return isRightOver && !isOwnKind && lines.slice(start).some((line) => standOver(above, line)) ? above : null;
  }
  return null;
});

/** Wordless boxes, such as a handle or a scroll bar, may stand beside the one that holds the headings. */
function headingLineIn(holder: DomElement): DomElement[] {
  const worded = boxesIn(holder).filter(hasWords);
  return worded.length === 1 && textsOf(worded[0], 2).length > 1 ? headingLineIn(worded[0]) : boxesIn(holder);
}

// Grids with no element for a row.

/** `cells`: they all stand in one holder. `columns`: each column is an element. */
export type LooseLayout = "cells" | "columns";

const linesOfCells = measured((holder) => {
  const middle = (box: DOMRect) => (box.top + box.bottom) / 2;
  const cells = shownChildren(holder).map((cell) => ({ cell, box: boxOf(cell) })).sort((a, b) => middle(a.box) - middle(b.box));
  const lines: (typeof cells)[] = [];
  for (const each of cells) {
    const line = lines.at(-1);
    if (line && each.box.top <= Math.max(line[0].box.top + 1, ...line.map(({ box }) => box.bottom - 2))) line.push(each);
    else lines.push([each]);
  }
  return lines.map((line) => line.sort((a, b) => a.box.left - b.box.left).map(({ cell }) => cell));
});

/** A column's cells may have a holder of their own, below its heading. */
function cellsOfColumn(column: Element): DomElement[] {
  const children = shownChildren(column);
  return children.length > 2 ? children : children.flatMap((each, index) => (index === children.length - 1 && each.childElementCount > (index ? 1 : 0) ? cellsOfColumn(each) : each));
}

const linesOfColumns = measured((holder) => {
  const columns = shownChildren(holder).filter(hasWords).map(cellsOfColumn);
  return columns.every((column) => column.length === columns[0].length) ? (columns[0] ?? []).map((_, y) => columns.map((column) => column[y])) : [];
});

export const looseLines = (holder: Element, layout: LooseLayout) => (layout === "cells" ? linesOfCells : linesOfColumns)(holder);

/** Cards may stand in lines too. In a grid each column keeps to one kind of value, and not all to the same. */
function readsAsGrid(all: DomElement[][], layout: LooseLayout) {
  const width = Math.max(0, ...all.slice(0, SAMPLE_LINES).map((line) => line.length));
  const [first, ...rest] = all.slice(0, SAMPLE_LINES).filter((line) => line.length === width);
  if (width < 2 || rest.length < 2 || !areSideBySide(rest[0]) || rest.flat().filter((cell) => textsOf(cell, 2).length > 1).length > rest.flat().length / 2) return false;
  const kinds = first.map((_, x) => new Set(rest.map((line) => wordsOf(line[x])).filter(Boolean).map((text) => broadKind(kindOf(text)))));
  const sole = kinds.filter((each) => each.size === 1).map((each) => [...each][0]);
  if (new Set(sole).size > 1 && sole.length > width / 2) return true;
  const isEven = first.every((_, x) => rest.every((line) => line[x].localName === rest[0][x].localName && line[x].className === rest[0][x].className));
  return areHeadingsOf(first, rest) && (layout === "cells" || (isEven && sole.length === width && rest.length > Math.max(3, width)));
}

/** The grid without row elements that an element is, or stands in. */
export function looseGridAround(element: DomElement) {
  for (const holder of [element, ...ancestorsOf(element, MOST_WRAPPERS)]) {
    if (/^(tr|tbody|table|html)$/.test(holder.localName) || holder.role === "row") return null;
    const some = shownChildren(holder).slice(0, 2 * SAMPLE_LINES).filter(hasWords);
    if (!some.some((each, index) => index && (isLevel(some[0], each) || isLevel(some[index - 1], each)))) continue;
    const layout = (["columns", "cells"] as const).find((each) => readsAsGrid(looseLines(holder, each), each));
    if (layout) return { holder, layout };
  }
  return null;
}
