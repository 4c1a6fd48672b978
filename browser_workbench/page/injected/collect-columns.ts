// @ts-nocheck
// A table's columns: where each cell stands, and the heading over it.

import { boxOf, closest, drawnChildren, holds, isGone, lineage, measured, parentOf, styleOf } from "./dom.ts";
import { drawnText } from "./nodes.ts";
import { roleOf } from "./roles.ts";

const LIST_CELL_ROLES = /^(cell|gridcell|rowheader|columnheader)$/;

const tableCellsOf = measured((row) =>
  drawnChildren(row).flatMap((each) => (LIST_CELL_ROLES.test(roleOf(each)) ? [each] : isGone(each) ? [] : tableCellsOf(each))),
);
const isHeadingRow = (row) => !!row.closest("thead") || (tableCellsOf(row).length > 0 && tableCellsOf(row).every((cell) => roleOf(cell) === "columnheader"));
const gridOf = (row) => closest(row, (each) => /^(table|grid|treegrid)$/.test(roleOf(each)));

/** Not a heading, a total, or one message across the table. */
export function isDataRow(row) {
  const cells = tableCellsOf(row);
  return cells.length > 0 && !isHeadingRow(row) && !row.closest("tfoot") && !(cells.length === 1 && cells[0].colSpan > 1);
}

const rowsByIndex = measured((grid) => {
  const rows = [...grid.querySelectorAll("[aria-rowindex]")].filter((each) => isTableRow(each) && gridOf(each) === grid && !isGone(each));
  return Map.groupBy(rows, (row) => row.ariaRowIndex);
});

/** A grid with pinned columns draws each row in parts, in different holders, under one index. */
export function partsOfRow(row) {
  const grid = row.ariaRowIndex && gridOf(row);
  const parts = (grid && rowsByIndex(grid).get(row.ariaRowIndex)) || [];
  const level = parts.length > 1 ? parts.filter((part) => Math.abs(boxOf(part).top - boxOf(row).top) < 2) : [];
  return level.includes(row) && new Set(level.map(parentOf)).size === level.length ? level : [row];
}

/** Each row's cells by column, with a spanning cell in every place that it covers. */
export function spannedGrid(rows) {
  const grid = rows.map(() => []);
  rows.forEach((row, y) => {
    let x = 0;
    for (const cell of partsOfRow(row).flatMap(tableCellsOf).filter((each) => styleOf(each).display !== "none")) {
      // A grid whose columns can be moved leaves its cells in their first order, and numbers them.
      if (cell.ariaColIndex > 0 && cell.ariaColIndex < 10000) x = cell.ariaColIndex - 1;
      while (grid[y][x]) x++;
      for (const line of grid.slice(y, y + (cell.rowSpan || 1))) for (let dx = 0; dx < (cell.colSpan || 1); dx++) line[x + dx] = cell;
    }
  });
  return grid;
}

export const spannedRows = measured((holder) => {
  const rows = holder.querySelector(":scope > tr > [rowspan]") ? [...holder.children] : [];
  return new Map(spannedGrid(rows).map((cells, index) => [rows[index], cells]));
});

const headingGrid = measured((holder) => {
  const first = new Set([...holder.querySelectorAll("tr, [role=row]")].slice(0, 18).map((row) => partsOfRow(row)[0]));
  return spannedGrid([...first].slice(0, 6).filter((row) => isHeadingRow(row) && !isGone(row) && row.ariaHidden !== "true"));
});

const headingCells = (holder) => (holder ? (headingGrid(holder).at(-1) ?? []).filter(Boolean) : []);

const headingsInside = measured((holder) => {
  const grid = headingGrid(holder);
  const said = (cell) => (cell && !cell.querySelector("select, input:not([type=checkbox])") ? drawnText(cell).replace(/[▲▼△▽↑↓↕⇅]/g, "").trim() : "");
  return Array.from(grid.at(-1) ?? [], (_, x) => [...new Set(grid.map((line) => said(line[x])))].join(" ").trim());
});

/** How many columns a grid declares, and draws only when it is scrolled sideways. */
export function undrawnColumns(row) {
  const grid = isTableRow(row) && gridOf(row);
  if (!grid || !closest(parentOf(row), (each) => holds(grid, each) && each.scrollWidth > each.clientWidth + 4)) return 0;
  return Math.max(0, Number(grid.ariaColCount) - spannedGrid([row])[0].filter(Boolean).length) || 0;
}

/** Null for a card. A row of plain boxes is a table's row if headings stand right over them. */
export function headingsOver(row) {
  const table = isTableRow(row) && gridOf(row);
  if (isTableRow(row) && (!table || headingsInside(table).length)) return table ? headingsInside(table) : [];
  // A table whose body scrolls often keeps its headings in a second table, with a spare cell over the scroll bar.
  const around = [...lineage(table || row)].slice(1, 8);
  const outer = around.find((each) => headingCells(each).length);
  const [above, cells] = [headingCells(outer), table ? spannedGrid([row])[0] : drawnChildren(row)];
  const isUnder = (cell, x) => Math.abs(boxOf(cell).left - boxOf(above[x]).left) < 3 && boxOf(cell).width > 0;
  const headsNothing = above.length > 0 && ![...(gridOf(above[0])?.querySelectorAll("tr, [role=row]") ?? [])].some(isDataRow);
  const linesUp = headsNothing && cells.length > 1 && [0, 1].includes(above.length - cells.length) && cells.every(isUnder);
  const isBeside = !!table && around.indexOf(outer) < 3 && above.length === cells.length;
  return outer && (linesUp || isBeside) ? headingsInside(outer).slice(0, cells.length) : table ? [] : null;
}

export const isTableRow = (element) => roleOf(element) === "row";
