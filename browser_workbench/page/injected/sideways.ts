// Grids that draw only the columns in view.

import { boxesIn } from "./boxGrid.ts";
import { boxOf, closest, refresh, styleOf, textsOf } from "./dom.ts";
import { type Line, piecesOf } from "./listMembers.ts";
import { cellsOf, isTableRow } from "./rows.ts";
import { nextFrame } from "./util.ts";

const STEP = 0.8;
const GAP = 40;
const DRAWING_MS = 600;

export const sidewaysScrollerOf = (line: Line) =>
  piecesOf(line)
    .map((piece) => closest(piece, (each) => each !== document.documentElement && /auto|scroll|hidden/.test(styleOf(each).overflowX) && each.scrollWidth > each.clientWidth + GAP && each.contains(line.cells ? line.holder : piece) && each !== piece))
    .find(Boolean) ?? null;

/** The widest stretch between two edges that none of a row's cells covers. A wide cell with nothing over or in it only keeps room. */
function widestGap(line: Line, from: number, to: number) {
  const cells = line.cells ?? piecesOf(line).flatMap((piece) => (isTableRow(piece) ? cellsOf(piece) : boxesIn(piece)));
  const origin = boxOf(line.holder).left;
  const isHeaded = ({ left, right }: DOMRect) => line.headings.some((each) => each.name !== "" && each.left + origin < right - 2 && each.right + origin > left + 2);
  const boxes = cells.filter((cell) => (cell.ariaColIndex ? !line.headings.length || line.headings[+cell.ariaColIndex - 1]?.right : false) || (!cell.ariaColIndex && (textsOf(cell, 1).length || cell.firstElementChild || isHeaded(boxOf(cell))))).map(boxOf).sort((a, b) => a.left - b.left);
  let [edge, widest] = [from, 0];
  for (const { left, right } of boxes) [edge, widest] = [Math.max(edge, right), Math.max(widest, Math.min(left, to) - edge)];
  return Math.max(widest, to - edge);
}

/** Its scroller keeps room where the row has no cells. */
export function mayLackColumns(line: Line) {
  const scroller = sidewaysScrollerOf(line);
  if (!scroller) return false;
  const start = boxOf(scroller).left - (styleOf(scroller).direction === "rtl" ? scroller.scrollWidth - scroller.clientWidth : 0) - scroller.scrollLeft;
  return widestGap(line, start, start + scroller.scrollWidth) > GAP;
}

/** Scrolls sideways, and waits until the cells there are drawn. */
export async function scrollAcross(scroller: Element, left: number, linesNow: () => Line[]) {
  scroller.scrollTo({ left, behavior: "instant" });
  const deadline = performance.now() + DRAWING_MS;
  for (let [frames, before] = [0, ""]; ; frames++) {
    await nextFrame();
    refresh();
    const lines = linesNow();
    const start = boxOf(scroller).left;
    const drawn = lines.flatMap(piecesOf).map((piece) => piece.textContent).join();
    const isCovered = lines.length > 0 && [lines[0], lines.at(-1)!].every((line) => widestGap(line, start, start + scroller.clientWidth) <= GAP);
    if ((frames && isCovered && drawn === before) || performance.now() > deadline) return;
    before = drawn;
  }
}

/** Brings each stretch of the columns into view in turn, and then the first again. */
export async function sweep(scroller: Element, linesNow: () => Line[], read: () => void) {
  const way = styleOf(scroller).direction === "rtl" ? -1 : 1;
  if (scroller.scrollLeft) await scrollAcross(scroller, 0, linesNow);
  for (let before = NaN; before !== scroller.scrollLeft; ) {
    read();
    before = scroller.scrollLeft;
    if (Math.abs(before) + scroller.clientWidth >= scroller.scrollWidth - 1) break;
    // Pinned columns may cover a part of the view, but the cells behind them are drawn.
    await scrollAcross(scroller, before + way * Math.max(GAP, scroller.clientWidth * STEP), linesNow);
  }
  await scrollAcross(scroller, 0, linesNow);
}
