// The headings over a list's columns, as a person would read them, and the cell of a row under each.

import { areHeadingsOf, boxesIn, boxHeadingsIn, type LooseLayout, looseLines, sharedWidth, shownChildren } from "./boxGrid.ts";
import { cellText, isPressable, isToggle, unseenIn, wordlessValue } from "./cellText.ts";
import { boxOf, type DomElement, holdsValue, measured, parentOf, type Test, textsOf } from "./dom.ts";
import { cellsOf, isCell, isDataRow, isTableRow } from "./rows.ts";
import { gridLineOf, headingLinesOver, ownHeadingLines, TABLE_ROWS, tableOf } from "./table.ts";
import { isPresent, tidy } from "./util.ts";

/** A `name` of "" is no heading, and null is a box that selects all the rows, or a heading that is not drawn. The edges count from the left of the rows' holder. */
export type Heading = { name: string | null; left: number; right: number };

/** Where a list keeps its rows. */
export type Layout = "rows" | LooseLayout;

const SORT_MARKS = /[▲▼△▽▴▾↑↓↕⇅]/g;
const ICON_FONT = /icon|symbols|awesome/i;

const headingText = measured((cell): string | null => {
  const isUnseen = unseenIn(cell);
  const skips: Test = (each) => isUnseen(each) || holdsValue(each) || (ICON_FONT.test(getComputedStyle(each).fontFamily) && !each.firstElementChild);
  const seen = cellText(cell, skips);
  if (!seen && [...cell.querySelectorAll("input")].some((each) => isToggle(each) && each.checkVisibility())) return null;
  // A count may stand beside the link that sorts by the column.
  const caption = [...cell.querySelectorAll("a, button")].filter((each) => !skips(each)).map((each) => cellText(each, skips)).find((text) => /\p{L}/u.test(text));
  const text = caption && seen.startsWith(caption) && /^\s+\d/.test(seen.slice(caption.length)) ? caption : seen;
  const spansSeveral = (cell.colSpan ?? 1) > 1;
  const said = text || (spansSeveral || (!isCell(cell) && !cell.querySelector("[title], [alt], [aria-label]")) || cell.querySelector("input, select") || (cell.querySelector("button") && !textsOf(cell, 1).length) ? "" : wordlessValue(cell, (each) => skips(each) || (isPressable(each) && each.localName !== "a")));
  return tidy(said.replace(SORT_MARKS, "").replace(/ \(\d{1,3}(,\d{3})*\)$/, ""));
});

/** Several lines of headings make one name for each column. */
export function namesIn(lines: (DomElement | undefined)[][]) {
  return Array.from(lines.at(-1) ?? [], (_, x) => {
    const names = [...new Set(lines.map((line) => (line[x] ? headingText(line[x]) : "")))];
    return names.filter(Boolean).join(" ") || (names.includes(null) ? null : "");
  });
}

const hasRows = measured((table) => table.querySelectorAll(TABLE_ROWS).values().some((row) => isDataRow(row) && textsOf(row, 1).length));

/** The cells that hold the headings over a row, line by line. */
function linesOver(row: Element, holder: Element, layout: Layout): (DomElement | undefined)[][] {
  if (layout !== "rows") {
    const [first, ...rest] = looseLines(holder, layout).filter((line) => line.length > 1);
    return first && areHeadingsOf(first, rest) ? [first] : [];
  }
  const declared = headingLinesOver(row);
  const table = declared?.length ? tableOf(declared[0].find(isPresent)!) : null;
  // Headings with rows of their own below them are not those of another table, such as a pager's.
  if (declared?.length && !(table && table !== tableOf(row) && isTableRow(row) && hasRows(table))) return declared;
  if (!isTableRow(row)) return [boxHeadingsIn(holder)].filter(isPresent);
  const [first, ...rest] = shownChildren(holder).slice(0, 14).filter((each) => isTableRow(each) && isDataRow(each));
  return first && areHeadingsOf(cellsOf(first), rest.map(cellsOf)) ? [gridLineOf(first)] : [];
}

export const hasAll = (names: string[], wanted: string[]) => wanted.every((name) => names.some((each) => each.toLowerCase() === name.toLowerCase()));

/** Over a row or two, a first line does not show that it holds headings. It does if it has the words that are expected. */
function lineSaying(expected: string[], holder: Element, layout: Layout) {
  const lines = layout === "rows" ? shownChildren(holder).slice(0, 3).map(boxesIn) : looseLines(holder, layout).slice(0, 3);
  return lines.filter((line) => hasAll(namesIn([line]).filter(isPresent), expected)).slice(0, 1);
}

/** The headings over the rows of a holder, and the cells that hold them. `row` is any of those rows. */
export function headingsAt(row: Element, layout: Layout = "rows", holder: Element = parentOf(row)!, expected: string[] = []) {
  const found = linesOver(row, holder, layout);
  const lines = found.length || !expected.length ? found : lineSaying(expected, holder, layout);
  const origin = boxOf(holder).left;
  const cells = lines.at(-1) ?? [];
  const headings = namesIn(lines).map((name, x): Heading => {
    const { left, right } = cells[x] ? boxOf(cells[x]) : { left: NaN, right: NaN };
    return { name: cells[x] || !cells.some((cell) => cell?.ariaColIndex) ? name : null, left: Math.round(left - origin) || 0, right: Math.round(right - origin) || 0 };
  });
  return { headings, cells: cells.filter(isPresent) };
}

export const namesOf = (headings: Heading[]) => headings.flatMap(({ name }) => name || []);

/** The names in a table's own heading rows, with or without rows below them. */
export const namesInTable = (table: Element) => namesIn(ownHeadingLines(table)).flatMap((name) => name || []);

/** The boxes of a row under each heading, and last those under none. A row may lack a box, so they go by where they stand. */
export function boxesUnder(headings: Heading[], row: Element | DomElement[], holder: Element) {
  const boxes = Array.isArray(row) ? row : boxesIn(row);
  const origin = boxOf(holder).left;
  const columns = [...headings, null].map((): DomElement[] => []);
  const places = boxes.map((box) => {
    const { left, right } = boxOf(box);
    const shares = headings.map((heading) => sharedWidth(heading, { left: left - origin, right: right - origin }) + (heading.name ? 0 : -1));
    const most = Math.max(...shares);
    return most > 0 ? shares.indexOf(most) : headings.length;
  });
  const isOneEach = boxes.length === headings.length && (headings.every(({ name }) => name) || new Set(places).size === boxes.length);
  boxes.forEach((box, x) => columns[isOneEach && new Set(places).size < boxes.length ? x : places[x]].push(box));
  return columns;
}
