// The cell that an element stands in, whether its grid is a table or plain boxes.

import { isLeftOf, weightOf } from "./boxGrid.ts";
import {
  ancestorsOf, boxOf, closest, type DomElement, drawnChildren, holds, holdsValue, isGone, lineage, measured, parentOf, type Run, runsIn,
  styleOf,
} from "./dom.ts";
import { isConcealed, takesText } from "./fields.ts";
import { cellsOf, isButton, isCell, isTableRow, ROW_RUNS, rowRuns, stableClasses, wordedRowOf } from "./rows.ts";
import { columnOf, partsOfRow } from "./table.ts";
import { clip, NAME_LIMIT, tidy } from "./util.ts";

const MOST_CELLS = 60;
const MOST_WRAPPERS = 5;
const LONGEST_HEADING = 60;

/** The boxes that something is made of, below any wrappers. */
const boxesIn = measured((holder): DomElement[] => {
  if (holder.childElementCount > MOST_CELLS) return [];
  const boxes = drawnChildren(holder).filter((each) => !isGone(each));
  return boxes.length === 1 ? boxesIn(boxes[0]) : boxes;
});

const areSideBySide = (boxes: Element[]) => boxes.length > 1 && boxes.slice(1).every((box, index) => isLeftOf(boxes[index], box) || isLeftOf(box, boxes[index]));

/** In a CSS grid with no element for a row, the boxes that stand level with the element's own. */
const gridLineAround = measured((element) => {
  const cell = [...lineage(element)].slice(0, 4).find((each) => parentOf(each) && styleOf(parentOf(each)!).display === "grid");
  const { row, kind } = wordedRowOf(element);
  if (!cell || runsIn(cell, 3).length > 2 || (row && kind !== "lone" && holds(cell, row))) return null;
  const line = [cell];
  for (let each = cell.previousElementSibling; each && isLeftOf(each, line[0]); each = each.previousElementSibling) line.unshift(each);
  for (let each = cell.nextElementSibling; each && isLeftOf(line.at(-1)!, each); each = each.nextElementSibling) line.push(each);
  return line.length > 1 && parentOf(cell)!.childElementCount >= 2 * line.length ? line : null;
});

export const standsInGridLine = (element: Element) => !!gridLineAround(element);

/** The cells of the element's row. */
export const cellsAround = measured((element): DomElement[] => {
  const { row } = wordedRowOf(element);
  return gridLineAround(element) ?? (!row ? [] : isTableRow(row) ? partsOfRow(row).flatMap(cellsOf) : boxesIn(row));
});

/** Counts from 1, and is 0 outside a row. */
export const cellNumberOf = (element: Element) => cellsAround(element).findIndex((cell) => holds(cell, element)) + 1;

const headingText = (box: Element) => tidy(runsIn(box, 3).map((run) => run.text).join(" ").replace(/[▲▼△▽↑↓↕⇅]/g, ""));
const standsOver = (above: Element, cell: Element) => !isLeftOf(above, cell) && !isLeftOf(cell, above) && boxOf(above).top < boxOf(cell).top;

function areHeadings(above: DomElement[], cells: DomElement[]) {
  const texts = above.map(headingText);
  if (Math.abs(above.length - cells.length) > 1 || !areSideBySide(above) || texts.some((text) => text.length > LONGEST_HEADING)) return false;
  // "All (96)" beside "Drafts (3)" is a line of tabs or filters.
  if (texts.filter((text) => /\(\d[\d,.]*\)/.test(text)).length > 1) return false;
  const [worded, numbers] = [texts.filter((text) => /\p{L}/u.test(text)), texts.filter((text) => /\d/.test(text) && !/\p{L}|^\d{4}$/u.test(text))];
  return worded.length >= Math.min(2, cells.length - 1) && !numbers.length && cells.filter((cell) => above.some((each) => standsOver(each, cell))).length >= cells.length - 1;
}

/** The first of a list's own rows holds its headings only if it is set off from the next. */
function isSetOff(first: DomElement[], next: DomElement[], [firstRow, nextRow]: Element[]) {
  const [own, usual] = [stableClasses(firstRow), stableClasses(nextRow)];
  const isBolder = first.every((box, index) => !headingText(box) || !next[index] || weightOf(box) > weightOf(next[index]));
  return isBolder || firstRow.localName !== nextRow.localName || usual.some((name) => !own.includes(name)) || (!usual.length && own.length > 0) || own.some((name) => /head/i.test(name));
}

const headingsOverRow = measured((row) => {
  const cells = boxesIn(row);
  if (!areSideBySide(cells)) return null;
  const first = parentOf(row)?.firstElementChild;
  const next = first?.nextElementSibling;
  if (first && next && first !== row && areHeadings(boxesIn(first), cells) && isSetOff(boxesIn(first), boxesIn(next), [first, next])) return boxesIn(first);
  const before = ancestorsOf(row, MOST_WRAPPERS).flatMap((each) => (each.previousElementSibling && each.previousElementSibling.className !== each.className ? each.previousElementSibling : []));
  const isRightOver = (each: Element) => boxOf(each).height < 120 && boxOf(first ?? row).top - boxOf(each).bottom < 40;
  return before.filter((each) => isRightOver(each)).map(boxesIn).find((above) => areHeadings(above, cells)) ?? null;
});

function headingsOverLine(line: DomElement[]) {
  const all = parentOf(line[0])!.children;
  const [first, next] = [0, line.length].map((start) => line.map((_, index) => all[start + index]));
  return first[0] !== line[0] && areHeadings(first, line) && isSetOff(first, next, [first[0], next[0]]) ? first : null;
}

/** The heading of its column, in a table or over plain boxes. */
export const columnAt = measured((element) => {
  const declared = columnOf(element);
  if (declared || closest(element, isCell)?.closest("table")) return declared;
  const line = gridLineAround(element);
  const rows = line ? [] : ancestorsOf(element, MOST_WRAPPERS);
  const row = rows.find((each) => each !== document.documentElement && each !== document.body && headingsOverRow(each));
  const [cells, above] = line ? [line, headingsOverLine(line)] : row ? [boxesIn(row), headingsOverRow(row)] : [[], null];
  const at = cells.findIndex((cell) => holds(cell, element));
  const heading = at < 0 ? null : above?.length === cells.length ? above[at] : above?.find((each) => standsOver(each, cells[at]));
  return heading ? headingText(heading) : "";
});

function valuesIn(row: Element, element: Element): Run[] {
  const fields = [...row.querySelectorAll("input")].filter((each) => each !== element && takesText(each) && !isConcealed(each) && each.type !== "password" && !isGone(each));
  return fields.slice(0, ROW_RUNS).flatMap((holder) => (tidy(holder.value) ? { text: clip(tidy(holder.value), NAME_LIMIT), holder } : []));
}

/** The words of its row: in every part of one that is drawn in parts, and in its fields if it has no others. */
export const runsAround = measured((element) => {
  const { row, kind } = wordedRowOf(element);
  const own = rowRuns(element);
  const line = closest(element, isTableRow);
  const parts = line ? partsOfRow(line) : [];
  if (parts.length > 1) return parts.flatMap((part) => (part === row ? own : runsIn(part, ROW_RUNS)));
  if (row && kind !== "lone") return own;
  const isWordless = (each: Element) => !runsIn(each, 1, isButton).length && !holdsValue(each);
  const holder = ancestorsOf(element, 3).find((each) => isWordless(each) && valuesIn(each, element).length && (isTableRow(each) || each.parentElement?.childElementCount !== 1));
  return holder && (isTableRow(holder) || !holdsValue(element) || holder.querySelector("button")) ? [...valuesIn(holder, element), ...own] : own;
});

/** The same, for a target that names a column or a cell. Only for such a one is a CSS grid's line a row. */
export const runsInLine = (element: Element) => gridLineAround(element)?.flatMap((cell) => runsIn(cell, 3)) ?? runsAround(element);
