// Finding the list that `collect` was asked for, and learning its columns.

import { forgetList } from "./collect.ts";
import { textsOf } from "./dom.ts";
import { varyingParts } from "./formerCells.ts";
import { exampleAt, exampleWithText, learnCells, listPatternOf, mainListIn, SAMPLE_SIZE } from "./list.ts";
import { headingsAt, namesOf } from "./listHeadings.ts";
import { type Line, type ListPattern, membersOf } from "./listMembers.ts";
import { resolve } from "./refs.ts";
import { readCells } from "./rowCells.ts";
import { describeEmptyTable, describeList, findSavedList, type SavedList, showsNoRows } from "./savedList.ts";
import { mayLackColumns, scrollAcross, sidewaysScrollerOf } from "./sideways.ts";

/**
 * Begins anew, with a routine's saved list, the list around a ref or a text, or else the main list. Null if this
 * document has none, and without a pattern if the list has no rows. `picked` are the columns that the caller named.
 */
export async function learnList(ref: string | null, text: string | null, saved: SavedList | null, picked: string[]) {
  forgetList();
  if (!document.body) return null;
  const example = saved ? null : ref ? exampleAt(resolve(ref), true) : text ? exampleWithText(text) : mainListIn(document.body);
  if (example && "table" in example) {
    const described = describeEmptyTable(example);
    return showsNoRows(example.table, described.headings) ? { pattern: {}, saved: described, name: described.headings[0] } : null;
  }
  const pattern = saved ? findSavedList(saved) : example && listPatternOf(example);
  if (!pattern || pattern === "empty") return pattern && saved && { pattern: {}, saved, name: saved.title || (saved.headings[0] ?? "") };
  const lines = await linesFromFirstColumn(pattern);
  if (!lines.length) return null;
  learnCells(pattern, lines);
  if (!saved && !hasColumns(pattern, lines, picked)) {
    const former = varyingParts(lines.slice(0, 40).map(({ row }) => row));
    if (hasColumns({ ...pattern, former }, lines, picked)) pattern.former = former;
  }
  const described = describeList(pattern, lines);
  return { pattern, saved: pattern.former ? null : described, name: pattern.title || (namesOf(pattern.headings)[0] ?? textsOf(lines[0].row, 1)[0] ?? "") };
}

async function linesFromFirstColumn(pattern: ListPattern) {
  const linesNow = () => membersOf(pattern).lines;
  const [first] = linesNow();
  const scroller = first && mayLackColumns(first) ? sidewaysScrollerOf(first) : null;
  if (!scroller) pattern.sideways = false;
  if (!scroller?.scrollLeft) return linesNow();
  await scrollAcross(scroller, 0, linesNow);
  const [line] = linesNow();
  if (line) pattern.headings = headingsAt(line.row, pattern.layout, line.holder).headings;
  return linesNow();
}

function hasColumns(pattern: ListPattern, lines: Line[], names: string[]) {
  if (!names.length) return true;
  const cells = new Map(lines.slice(0, SAMPLE_SIZE).flatMap((line) => readCells(line, pattern)).map(([key, name]) => [key, name]));
  const found = Map.groupBy(cells.values(), (name) => name);
  return names.every((name) => found.has(name) || (found.get(name.replace(/_\d+$/, ""))?.length ?? 0) >= Number(name.split("_").pop()));
}
