// A table's columns: where each cell stands, and the heading over it.

import { ancestorsOf, boxOf, closest, type DomElement, drawnChildren, holds, isGone, measured, parentOf, styleOf } from "./dom.ts";
import { drawnText } from "./drawnText.ts";
import { contentText } from "./names.ts";
import { roleOf } from "./roles.ts";
import { cellsOf, isCell, isDataRow, isHeadingRow, isTableRow } from "./rows.ts";
import { isPresent, tidy } from "./util.ts";

export const TABLE_ROWS = "tr, [role=row]";

/** A row's cells by column. A spanning cell is in every place that it covers, and a place may have none. */
type GridLine = (DomElement | undefined)[];

export const tableOf = (row: Element) => closest(row, (each) => /^(table|grid|treegrid)$/.test(roleOf(each)));

const rowsByIndex = measured((table) => {
  const rows = [...table.querySelectorAll("[aria-rowindex]")].filter((each) => isTableRow(each) && tableOf(each) === table && !isGone(each));
  return Map.groupBy(rows, (row) => row.ariaRowIndex);
});

/** A grid with pinned columns draws each row in parts, in different holders, under one index. */
export function partsOfRow(row: Element) {
  const table = row.ariaRowIndex && tableOf(row);
  const parts = (table && rowsByIndex(table).get(row.ariaRowIndex)) || [];
  const level = parts.length > 1 ? parts.filter((part) => Math.abs(boxOf(part).top - boxOf(row).top) < 2) : [];
  return level.includes(row) && new Set(level.map(parentOf)).size === level.length ? level : [row];
}

function gridOf(rows: Element[]) {
  const grid = rows.map((): GridLine => []);
  rows.forEach((row, y) => {
    let x = 0;
    for (const cell of partsOfRow(row).flatMap(cellsOf).filter((each) => styleOf(each).display !== "none")) {
      // A grid whose columns can be moved leaves its cells in their first order, and numbers them.
      const index = Number(cell.ariaColIndex);
      if (index > 0 && index < 10000) x = index - 1;
      while (grid[y][x]) x++;
      for (const line of grid.slice(y, y + (cell.rowSpan || 1))) for (let dx = 0; dx < (cell.colSpan || 1); dx++) line[x + dx] = cell;
    }
  });
  return grid;
}

const ownLineOf = (row: Element) => gridOf([row])[0];

const spannedLines = measured((holder) => {
  const rows = holder.querySelector(":scope > tr > [rowspan]") ? [...holder.children] : [];
  return new Map(gridOf(rows).map((line, index) => [rows[index], line]));
});

/** A row's cells by column, with those that reach down into it from the rows above. */
export const gridLineOf = (row: Element) => spannedLines(parentOf(row)!).get(row) ?? ownLineOf(row);

/** The heading rows at the top of a table. One that comes later, or that is a single cell below them, heads a group of rows. */
export const ownHeadingLines = measured((holder) => {
  const first = [...new Set([...holder.querySelectorAll(TABLE_ROWS)].slice(0, 18).map((row) => partsOfRow(row)[0]))].slice(0, 6);
  const rows = first.filter((row) => isHeadingRow(row) && !isGone(row) && row.ariaHidden !== "true");
  const headsGroup = (row: Element) => !row.closest("thead") && cellsOf(row).length === 1 && !row.ariaRowIndex && ((cellsOf(row)[0].colSpan ?? 1) > 1 || cellsOf(rows[0]).length > 1);
  const isBelowData = (row: Element) => !row.closest("thead") && row !== rows[0] && first.slice(first.indexOf(rows[0]), first.indexOf(row)).some(isDataRow);
  return gridOf(rows.filter((row) => !headsGroup(row) && !isBelowData(row) && !row.closest("tfoot")));
});

const headingCells = (holder: Element) => (ownHeadingLines(holder).at(-1) ?? []).filter(isPresent);

const namesIn = measured((lines: GridLine[]) => {
  const said = (cell?: Element) => (cell && !cell.querySelector("select, input:not([type=checkbox])") ? drawnText(cell).replace(/[▲▼△▽↑↓↕⇅]/g, "").trim() : "");
  return Array.from(lines.at(-1) ?? [], (_, x) => [...new Set(lines.map((line) => said(line[x])))].join(" ").trim());
});

/** Null for a card. */
export function headingsOver(row: Element) {
  const lines = headingLinesOver(row);
  return lines && namesIn(lines);
}

/** The cells of the heading rows over a row. A row of plain boxes is a table's row if headings stand right over them. */
export function headingLinesOver(row: Element): GridLine[] | null {
  const table = isTableRow(row) ? tableOf(row) : null;
  if (isTableRow(row) && (!table || headingCells(table).length)) return table ? ownHeadingLines(table) : [];
  // A table whose body scrolls often keeps its headings in a second table, with a spare cell over the scroll bar.
  const around = ancestorsOf(table ?? row, 7);
  const outer = around.find((each) => headingCells(each).length);
  if (outer) {
    const [above, cells] = [headingCells(outer), table ? ownLineOf(row) : drawnChildren(row)];
    const isUnder = (cell: Element | undefined, x: number) => cell && Math.abs(boxOf(cell).left - boxOf(above[x]).left) < 3 && boxOf(cell).width > 0;
    const headsNothing = ![...(tableOf(above[0])?.querySelectorAll(TABLE_ROWS) ?? [])].some(isDataRow);
    const linesUp = headsNothing && cells.length > 1 && [0, 1].includes(above.length - cells.length) && cells.every(isUnder);
    const isBeside = !!table && around.indexOf(outer) < 3 && above.length === cells.length;
    if (linesUp || isBeside) return ownHeadingLines(outer).map((line) => line.slice(0, cells.length));
  }
  return table ? [] : null;
}

/** The cells in a row's markup, shown or not, each as often as it spans columns. */
const declaredCells = measured((row) => {
  const cells: DomElement[] = [...row.querySelectorAll("td, th, [role]")].filter((each) => isCell(each) && closest(each, isTableRow) === row);
  return cells.flatMap((cell) => Array<DomElement>(cell.colSpan || 1).fill(cell));
});

const headingRowOf = measured((table) => table.querySelector("thead tr:last-child, tr:has(> th + th), [role=row]:has([role=columnheader])"));

/** The heading that a routine's `column:` is compared with. */
export const columnOf = measured((element) => {
  const cell = closest(element, isCell);
  const row = cell && closest(cell, isTableRow);
  const table = row && tableOf(row);
  const header = table && headingRowOf(table);
  if (!table || header === row) return "";
  // Pinned or moved columns, or headings in a table of their own.
  if (!header || cell.ariaColIndex || header.ariaHidden === "true") return headingsOver(row)?.[ownLineOf(row).indexOf(cell)] ?? "";
  const above = declaredCells(header)[declaredCells(row).indexOf(cell)];
  return above ? tidy(contentText(above).replace(/[▲▼↑↓]/g, "")) : "";
});

/** How many columns a grid declares, and draws only when it is scrolled sideways. */
export function undrawnColumns(row: Element) {
  const table = isTableRow(row) && tableOf(row);
  if (!table || !closest(parentOf(row)!, (each) => holds(table, each) && each.scrollWidth > each.clientWidth + 4)) return 0;
  return Math.max(0, Number(table.ariaColCount) - ownLineOf(row).filter(isPresent).length) || 0;
}
