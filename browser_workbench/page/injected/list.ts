// From one example to all the rows like it.

import { isGenerated } from "./attributes.ts";
import { looseGridAround, looseLines } from "./boxGrid.ts";
import { learnColumns } from "./columns.ts";
import { attributeOf, boxOf, closest, type DomElement, drawnChildren, isA, isGone, isScroller, isShown, lineage, parentOf, textsOf } from "./dom.ts";
import { headingsAt, type Layout, namesInTable, namesOf } from "./listHeadings.ts";
import { countCells, type Line, type ListPattern, membersOf, NOT_CONTENT, titleOver } from "./listMembers.ts";
import { matches } from "./reader.ts";
import { roleOf } from "./roles.ts";
import { captionsIn, divide, tailOf } from "./rowCells.ts";
import { cellsOf, isDataRow, isMarkedRow, isTableRow, signatureOf } from "./rows.ts";
import { listRowOf, shapeOf, siblingsLike } from "./rowShapes.ts";
import { headingLinesOver, TABLE_ROWS, tableOf } from "./table.ts";
import { patternOf, tidy } from "./util.ts";

const MOST_SEARCHED = 40;
export const SAMPLE_SIZE = 100;
const MOST_TAIL_PARTS = 3;

/** A row of a list. With `alone`, lists like it under other titles are not wanted. */
export type Example = { row: DomElement; holder: Element; layout: Layout; alone?: boolean };

/** A table that has headings, and no rows below them. */
export type EmptyTable = { table: Element };

function exampleAround(element: DomElement, row = listRowOf(element)): Example | null {
  const grid = row && isMarkedRow(row) && (isTableRow(row) || textsOf(row, 2).length > 1) ? null : looseGridAround(element);
  const line = grid && looseLines(grid.holder, grid.layout).findLast((each) => each.length > 1);
  // One card of many may be laid out as a grid.
  if (grid && line && !(row && row !== grid.holder && row.contains(grid.holder) && siblingsLike(row).length > 2)) return { row: line[0], ...grid };
  return row && { row, holder: parentOf(row)!, layout: "rows" };
}

/** Each list inside an element, the one with most to say first. */
function* listsInside(scope: Element) {
  const found: { row: DomElement; weight: number }[] = [];
  const search = (parent: Element) => {
    const children = drawnChildren(parent).filter((each) => !isGone(each) && !isA(each, NOT_CONTENT));
    const rows = children.filter((each) => !isTableRow(each) || isDataRow(each));
    // The middle one may be a line between two groups.
    const middle = rows.slice(rows.length >> 1).slice(0, 2).map((row) => ({ row, count: children.length > 1 ? siblingsLike(row).length : 1 })).sort((a, b) => b.count - a.count).at(0);
    const isInTable = middle && isTableRow(middle.row);
    if (middle && (children.length > 1 || isInTable) && !isTableRow(parent) && middle.row.localName !== "tbody") {
      const weight = middle.count * Math.min(textsOf(middle.row, 6).length, 6) * (isInTable ? 2 : 1);
      if ((middle.count > 2 || isInTable) && weight) found.push({ row: middle.row, weight });
    }
    for (const child of children.slice(0, MOST_SEARCHED)) if (!/^(select|svg)$/.test(child.localName)) search(child);
  };
  search(scope);
  for (const { row } of found.sort((a, b) => b.weight - a.weight)) yield exampleAround(row, listRowOf(innerRecord(row)) ?? row)!;
}

export const mainListIn = (scope: Element) => listsInside(scope).next().value ?? null;

/** A grid's line of cards stands for one of its cards. */
function innerRecord(row: DomElement): DomElement {
  const first = !isTableRow(row) && drawnChildren(row)[0];
  return first && textsOf(first, 2).length > 1 && siblingsLike(first).length === drawnChildren(row).length ? innerRecord(first) : row;
}

/** The rows below a heading, which may be in another table or be plain boxes, but never below other headings. */
function exampleUnder(header: Element): Example | EmptyTable | null {
  const table = tableOf(header);
  const isUnder = (row: Element) => headingLinesOver(row)?.some((line) => line.includes(header));
  for (const around of [...lineage(table ?? header)].slice(0, 8)) {
    const firsts = Map.groupBy([...around.querySelectorAll(TABLE_ROWS)].filter((row) => isDataRow(row) && !isGone(row)), tableOf).values().map(([row]) => row);
    const row = firsts.find((each) => tableOf(each) === table || isUnder(each));
    if (row) return { row, holder: parentOf(row)!, layout: "rows" };
    const boxes = around === table ? undefined : listsInside(around).take(3).find((each) => isUnder(each.row));
    if (boxes) return boxes;
  }
  return table && namesInTable(table).length ? { table } : null;
}

/** The element may be a part of a row, a column's heading, a list's title or, if a ref named it, a whole list. */
export function exampleAt(element: DomElement, byRef: boolean): Example | EmptyTable | null {
  const header = closest(element, (each) => roleOf(each) === "columnheader");
  if (header) return exampleUnder(header);
  if (byRef && (isScroller(element) || /^(table|grid|list|listbox|region|main)$/.test(roleOf(element)))) {
    const inner = mainListIn(element);
    return inner ? { ...inner, alone: true } : /^(table|grid)$/.test(roleOf(element)) && namesInTable(element).length ? { table: element } : null;
  }
  const title = closest(element, (each) => /^(heading|caption)$/.test(roleOf(each)));
  const own = exampleAround(element);
  const row = own?.row;
  if (title && !(row && isMarkedRow(row))) {
    const isBeneath = (each: Element) => titleOver(each) === tidy(title.textContent);
    const beneath = listsInside(parentOf(title)!).find(({ holder }) => isBeneath(holder));
    if (beneath && (!row || row === title || siblingsLike(beneath.row).length >= siblingsLike(row).length)) return { ...beneath, alone: true };
    const table = [...parentOf(title)!.querySelectorAll("table, [role=table], [role=grid]")].find((each) => isBeneath(each) && namesInTable(each).length);
    if (table && !beneath) return { table };
  }
  // A heading over plain boxes looks like one of a short list of its own.
  const near = own?.layout === "rows" && isMarkedRow(own.row) ? [] : [...lineage(element)].slice(1, 6).filter((each) => textsOf(each, 40).length > 1);
  const isOwnHeading = (list: Example) => headingsAt(list.row, list.layout, list.holder).cells.some((cell) => cell.contains(element));
  const mayBeHeading = !own || (own.layout === "rows" && !headingsAt(own.row).cells.length && siblingsLike(own.row).length < 30);
  const headed = mayBeHeading ? near.values().flatMap((each) => listsInside(each).take(2)).find(isOwnHeading) : null;
  return headed ?? own;
}

export function exampleWithText(text: string) {
  const found = [];
  for (const element of matches(document.documentElement, patternOf(text))) {
    if (isShown(element) && found.push(element) >= MOST_SEARCHED) break;
  }
  const isInList = (each: Element) => closest(each, (outer) => isTableRow(outer));
  const rank = (each: Element) => (closest(each, (outer) => isA(outer, NOT_CONTENT)) ? 4 : 0) + (tidy(each.textContent) === tidy(text) ? 0 : 2) + (isInList(each) || roleOf(each) === "heading" ? 0 : 1);
  return found.sort((a, b) => rank(a) - rank(b)).values().map((element) => exampleAt(element, false)).find(Boolean) ?? null;
}

export const lastingId = (element: Element) => (/^[\w-]+$/.test(attributeOf(element, "id")) && !isGenerated(attributeOf(element, "id")) ? attributeOf(element, "id") : "");

/** In a table whose records take several rows each, how many cells the first of them has. Otherwise 0. */
function leadingCellsOf(rows: Element[]) {
  const worded = rows.filter((row) => textsOf(row, 1).length);
  const counts = worded.map(countCells);
  const period = counts.indexOf(counts[0], 1);
  if (period < 2 || period > MOST_TAIL_PARTS + 1 || counts.length < 2 * period) return 0;
  const continues = (row: Element, index: number) => cellsOf(row).some(({ colSpan = 1 }) => colSpan > 1) && counts[index] < counts[0] && (counts[index] * 2 <= counts[0] || !textsOf(cellsOf(row)[0], 1).length);
  const whole = worded.slice(0, worded.length - (worded.length % period));
  return whole.every((row, index) => (index % period ? continues(row, index) : counts[index] === counts[0])) ? counts[0] : 0;
}

/** What is known of a list before its columns are. `known` is what a routine has saved of it. */
export function listPatternOf({ row, holder, layout, alone }: Example, known: Partial<ListPattern> = {}, headings = headingsAt(row, layout, holder).headings): ListPattern {
  const way = [...lineage(holder)].slice(0, -1).reverse();
  const table = isTableRow(row) ? tableOf(row) : null;
  // The body's classes often name the page, and a table's own parts are all one list.
  const path = way.map((each, index) => (!index || (table && each !== table && table.contains(each)) ? { tag: each.localName, classes: [] } : signatureOf(each)));
  const like = layout === "rows" ? [row, ...siblingsLike(row).filter((each) => each !== row)] : [row];
  const pattern: ListPattern = {
    path, only: "", width: boxOf(holder).width, layout, shape: shapeOf(like), headings, guessedHeadings: headings.length > 0 && !headingLinesOver(row)?.length,
    title: alone ? titleOver(holder) : null, grouped: false, group: null, tail: 0, leadingCells: table ? leadingCellsOf(siblingsLike(row)) : 0,
    actions: [], sideways: null, former: null, columns: [], labels: [], reserved: namesOf(headings).flatMap((name) => [name, `${name}_url`]), wanted: [], ...known,
  };
  const holders = [...new Set(membersOf(pattern).lines.map((line) => line.holder))];
  pattern.grouped ||= new Set(holders.map(titleOver)).size > 1;
  // Like lists that no title tells apart are one list, unless the page has a name for each.
  const named = closest(holder, lastingId);
  const areNamed = holders.some((each) => closest(each, lastingId) !== named && tableOf(each) !== (table ?? holder));
  if (named && areNamed && !pattern.grouped) pattern.only ||= `#${CSS.escape(lastingId(named))}`;
  const sample = membersOf(pattern).lines.slice(0, MOST_SEARCHED).filter(({ level }) => !level);
  const tails = layout === "rows" ? sample.map((line) => tailOf(line.row, MOST_TAIL_PARTS + 1, pattern).length) : [];
  const hasTail = tails.length > (row.localName === "dt" ? 0 : 2) && tails[0] <= MOST_TAIL_PARTS && tails.slice(0, -1).every((count) => count === tails[0]) && tails.at(-1)! >= tails[0];
  pattern.tail = known.tail ?? (hasTail || pattern.leadingCells ? Math.min(tails[0], MOST_TAIL_PARTS) : 0);
  return pattern;
}

/** Adds the columns, and the actions that are none, from the rows that the list shows now. */
export function learnCells(pattern: ListPattern, lines: Line[]) {
  const rows = lines.slice(0, SAMPLE_SIZE).map((line) => divide(line, pattern)).filter(({ headed, scopes }) => headed.length || scopes.some(({ parts }) => parts.some(({ kind }) => kind !== "icon")));
  const captions = rows.flatMap(({ headed, skips }) => [...new Set(headed.flatMap(({ boxes }) => captionsIn(boxes, skips)))]);
  pattern.actions = [...Map.groupBy(captions, (caption) => caption)].filter(([caption, all]) => /^\D+$/.test(caption) && all.length === rows.length).map(([caption]) => caption);
  learnColumns(pattern, rows.map(({ scopes }) => scopes));
}

export type { ListPattern };
