// Which of the elements in a list's holder are its rows, and what the others are.

import { boxesIn, looseLines, sharedWidth, weightOf } from "./boxGrid.ts";
import { holdsOnlyControls } from "./cellText.ts";
import type { ColumnSet } from "./columns.ts";
import {
  ancestorsOf, boxOf, type DomElement, drawnChildren, hasTag, isA, isGone, isShown, measured, nearest, queryAll, runsIn, styleOf,
  type Test, textsOf,
} from "./dom.ts";
import { type Heading, headingsAt, type Layout, namesOf } from "./listHeadings.ts";
import { roleOf } from "./roles.ts";
import { cellsOf, hasSignature, isHeadingRow, isTableRow, type Signature, stableClasses } from "./rows.ts";
import { hasExactShape, hasShape, type RowShape, rowsNestedIn } from "./rowShapes.ts";
import { gridLineOf, partsOfRow } from "./table.ts";
import { tidy } from "./util.ts";
import { isNumeric, numberIn } from "./valueKinds.ts";

export const NOT_CONTENT = "nav, aside, dialog, [role=navigation], [role=menu], [role=tablist], body > header, body > footer";
const TOTAL = /^((grand|sub|page|overall|running)[- ]?)?(totals?|sum|totale?s?|totaal|totalt|summe|gesamt\p{L}*|zwischensumme|sous-total|summa|suma|razem|celkem|итого|всего|合计|总计|小计|合計|小計|합계)(?![\p{L}])/iu;
const PLACEHOLDER = /^(\p{L}+( \p{L}+){0,2} ?)?(…|\.\.\.)$|^loading$/iu;
const MOST_SUMMED = 1000;

/** A list as plain data, so that it outlives its document. */
export interface ListPattern extends ColumnSet {
  /** The way from the root to the element that holds the rows. */
  path: Signature[];
  /** A selector that the holder matches, or lies in. Empty if any holder on that way will do. */
  only: string;
  /** That of the holder. A side bar may be built as the list is. */
  width: number;
  layout: Layout;
  shape: RowShape;
  /** Empty for cards. */
  headings: Heading[];
  /** Its headings are known by their looks and place, not by their role. */
  guessedHeadings: boolean;
  /** Null if every such list in the page is wanted, whatever its title. */
  title: string | null;
  /** Its rows stand under different titles. */
  grouped: boolean;
  /** Lines among its rows name the group of rows below them. This is the latest, or null for a list without any. */
  group: string | null;
  /** How many siblings after each row belong to it. */
  tail: number;
  /** For a table whose records take several rows: how many cells the first has. */
  leadingCells: number;
  /** The captions of buttons that every row has. */
  actions: string[];
  /** It draws only the columns in view. Null until that has been tried. */
  sideways: boolean | null;
  /** Set if the cells are read as `formerCells` does. */
  former: string[] | null;
}

export interface Line {
  /** The row's element or, where there is none, its first cell. */
  row: DomElement;
  holder: Element;
  headings: Heading[];
  /** Only where no element stands for the row. */
  cells?: DomElement[];
  group?: string;
  /** Above 1 for a row that stands inside another. */
  level?: number;
}

/** Something with words that stands among the rows and is none. If it is `doubtful`, nothing says what else it is. */
export type Stray = { text: string; isDoubtful: boolean };

/** A virtualised list may place its elements in any order. */
export const isPlaced = (row: Element) => styleOf(row).position === "absolute";

export const titleBefore = measured((holder) => {
  for (const element of [holder, ...ancestorsOf(holder, 4)]) {
    if (hasTag(element, "table") && element.caption) return element.caption;
    let before = element.previousElementSibling;
    for (let steps = 0; before && steps < 4; before = before.previousElementSibling, steps++) {
      if (roleOf(before) === "heading" && !isGone(before)) return before;
    }
  }
  return null;
});

/** The caption of a list, or the nearest heading before it. */
export const titleOver = (holder: Element) => tidy(titleBefore(holder)?.textContent ?? "");

export const numberless = (text: string) => tidy(text.replace(/[\d,.()]+/g, "")).toLowerCase();

function holdersOnPath({ path, title, only }: ListPattern) {
  let level: DomElement[] = [document.documentElement];
  for (const step of path) level = level.flatMap((each) => drawnChildren(each).filter((child) => hasSignature(child, step)));
  const last = path.at(-1);
  if (!level.length && last) {
    // Another page may wrap the same list differently.
    const hasClasses = (each: Element) => last.tag === "tbody" || stableClasses(each).join() === last.classes.join();
    level = queryAll(CSS.escape(last.tag)).filter((each) => hasClasses(each) && !nearest(each, NOT_CONTENT));
  }
  return level.filter((each) => isShown(each) && (!only || nearest(each, only)) && (title === null || numberless(titleOver(each)) === numberless(title)));
}

/** The holders that have rows of the list now, each with the headings over it. */
function holdersOf(pattern: ListPattern, isKnown: Test) {
  const { shape, layout } = pattern;
  const onPath = holdersOnPath(pattern);
  const firstRows = (test: Test) =>
    onPath.flatMap((holder) => {
      const row = layout === "rows" ? drawnChildren(holder).find(test) : looseLines(holder, layout).find((line) => line.length > 1)?.[0];
      return row ? { holder, row } : [];
    });
  const exact = firstRows((each) => isKnown(each) || hasExactShape(each, shape));
  // A later page's rows may all be in another state.
  const alike = exact.length || onPath.length > 1 ? exact : firstRows((each) => hasShape(each, shape));
  const isAsWide = ({ holder, row }: (typeof alike)[0]) => isTableRow(row) || Math.abs(boxOf(holder).width - pattern.width) <= pattern.width / 4;
  const found = alike.length > 1 && alike.some(isAsWide) ? alike.filter(isAsWide) : alike;
  const wanted = namesOf(pattern.headings).map(numberless).sort().join();
  return found.flatMap(({ holder, row }) => {
    if (!wanted && !isTableRow(row)) return { holder, headings: [], cells: [] };
    const { headings, cells } = headingsAt(row, layout, holder);
    const names = namesOf(headings).map(numberless).sort().join();
    if (names === wanted || (pattern.sideways !== false && wanted && names && found.length === 1 && isWide(holder))) return { holder, headings: wanted ? headings : pattern.headings, cells };
    // A first line of headings may have scrolled out of a virtualised list, and too few rows do not show that it is one.
    const mayBeMissed = pattern.guessedHeadings || (!wanted && !holder.closest("table")?.querySelector("th"));
    return mayBeMissed && (!names || found.length === 1) ? { holder, headings: pattern.headings, cells: [] } : [];
  });
}

export const isWide = (holder: Element) => [holder, ...ancestorsOf(holder, 4)].some((each) => /auto|scroll|hidden/.test(styleOf(each).overflowX) && each.scrollWidth > each.clientWidth + 4);

export const piecesOf = ({ row, cells }: Pick<Line, "row" | "cells">) => cells ?? partsOfRow(row);
const wordsIn = (line: Line, most: number) => piecesOf(line).flatMap((piece) => textsOf(piece, most));
export const countCells = (row: Element) => new Set(gridLineOf(row)).size;

function repeatsHeadings(line: Line) {
  const names = namesOf(line.headings);
  const bare = (texts: string[]) => texts.join("").replace(/[^\p{L}\p{N}]/gu, "");
  return names.length > 1 && bare(names).startsWith(bare(wordsIn(line, 1).slice(0, 1))) && bare(wordsIn(line, 3 * names.length)) === bare(names);
}

const runsOf = (line: Line) => piecesOf(line).flatMap((piece) => runsIn(piece, 40));

function addsUp(line: Line, above: Line[]) {
  const isSum = ({ text, holder }: { text: string; holder: Element }) => {
    const terms = above.slice(-MOST_SUMMED).flatMap((each) => runsOf(each).find((run) => isNumeric(run.text) && sharedWidth(boxOf(run.holder), boxOf(holder)) > 0) ?? []).map((run) => numberIn(run.text));
    return terms.filter(Boolean).length > 1 && Math.abs(terms.reduce((sum, each) => sum + each) - numberIn(text)) < 0.006;
  };
  return runsOf(line).filter(({ text }) => isNumeric(text)).some(isSum);
}

/** A firm may be called Total, and a last row may be bold, so no one sign is enough. The rows from `since` on follow the last total or group. */
function isTotal(line: Line, since: number, all: Line[], later: Line | undefined, isLast: boolean, shape: RowShape) {
  const usual = all.at(-1) ?? later;
  const saysTotal = TOTAL.test(wordsIn(line, 1)[0] ?? "");
  if (!usual || (!saysTotal && !isLast)) return false;
  const [[label, ...values], above] = [runsOf(line), all.slice(since)];
  const isFigures = [label, ...values].every((run) => run && isNumeric(run.text)) && (values.length + 1) * 2 <= shape.texts;
  if (!label || !(isFigures || (saysTotal ? /\d/.test(label.text) || values.length : values.length)) || !values.every(({ text }) => /\d|^\W*$|^[A-Z]{3}$/.test(text))) return false;
  const isBolder = above.slice(-5).concat(usual).every((each) => weightOf(label.holder) > weightOf(runsOf(each)[0]?.holder ?? each.row));
  const spans = isTableRow(line.row) && countCells(line.row) < countCells(usual.row);
  const isShort = values.length + 1 < shape.texts;
  if ((saysTotal && (isBolder || spans || (isShort && isLast))) || (isFigures && isBolder)) return true;
  return (saysTotal || isFigures || isBolder || (isShort && spans)) && (addsUp(line, above) || addsUp(line, all));
}

function hasRowShape({ row, cells, headings }: Line, { shape, leadingCells }: ListPattern) {
  if (cells) return cells.length > 1;
  if (!isTableRow(row)) return hasShape(row, shape) || (headings.length > 1 && row.localName === shape.tag && !isGone(row) && boxesIn(row).length === headings.length && textsOf(row, 2).length > 1);
  if (!hasShape(row, shape)) return false;
  if (leadingCells) return countCells(row) === leadingCells;
  // One cell for a whole line, or one that spans others beside empty ones, is a message or the name of a group.
  const own = partsOfRow(row).flatMap(cellsOf);
  if (own.length > 2 && !own.some(({ colSpan = 1 }) => colSpan > 1)) return true;
  const worded = own.filter((cell) => textsOf(cell, 1).length);
  return worded.length !== 1 || shape.texts < 2 || gridLineOf(row).some((cell) => cell && !own.includes(cell)) || !((own.length === 1 && headings.length > 1 && boxOf(own[0]).width > 1.5 * (headings[0].right - headings[0].left)) || (worded[0].colSpan ?? 1) > 1);
}

function candidatesIn(holder: Element, headings: Heading[], layout: Layout): Line[] {
  if (layout !== "rows") return looseLines(holder, layout).map((cells) => ({ row: cells[0], cells, holder, headings }));
  const children = drawnChildren(holder).filter((each) => each.checkVisibility() || styleOf(each).display === "contents");
  const ordered = children.slice(0, 3).some(isPlaced) ? inDrawnOrder(children, (each) => each) : children;
  return ordered.map((row) => ({ row, holder, headings }));
}

const inDrawnOrder = <T>(items: T[], elementOf: (item: T) => Element) =>
  items.map((item) => ({ item, box: boxOf(elementOf(item)) })).sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left).map(({ item }) => item);

/** The list's rows as they are drawn now, and what else stands among them. `isKnown` spares the tests for rows that passed them. */
export function membersOf(pattern: ListPattern, isKnown: Test = () => false) {
  const lines: Line[] = [];
  const strays: Stray[] = [];
  const drawn = new Set<Element>();
  const { shape } = pattern;
  const holders = holdersOf(pattern, isKnown);
  let group: string | undefined;
  for (const { holder, headings, cells } of holders) {
    const all = candidatesIn(holder, headings, pattern.layout).filter(({ row }) => !drawn.has(partsOfRow(row)[0]) && drawn.add(partsOfRow(row)[0]));
    const isPlaceholder = (line: Line) => line.row.ariaBusy === "true" || (PLACEHOLDER.test(wordsIn(line, 1)[0] ?? "") && (shape.texts > 1 || /^(loading|…|\.)/i.test(wordsIn(line, 1)[0])) && new Set(wordsIn(line, 8)).size === 1);
  const kinds = all.map((line) => (isKnown(line.row) ? "known" : line.row.contains(cells[0] ?? null) || repeatsHeadings(line) || isPlaceholder(line) ? "nothing" : hasRowShape(line, pattern) ? "row" : "other"));
    const isRow = (index: number) => kinds[index] === "row" || kinds[index] === "known";
    const [first, last] = [all.findIndex((_, index) => isRow(index)), all.findLastIndex((_, index) => isRow(index))];
    const isLabel = (index: number) => kinds[index] === "other" && isRow(index + 1) && !(isHeadingRow(all[index].row) && cellsOf(all[index].row).filter((cell) => textsOf(cell, 1).length).length > 1) && wordsIn(all[index], 4).length > 0 && (isTableRow(all[index].row) || wordsIn(all[index], 4).length < Math.max(2, shape.texts)) && !holdsOnlyControls(all[index].row);
    const isHeading = ({ row }: Line) => isA(row, "h1, h2, h3, h4, h5, h6, [role=heading], :has(> th, > h2, > h3, > h4, > h5)");
    const labels = pattern.tail ? all.filter((line, index) => isLabel(index) && isHeading(line)) : all.filter((_, index) => isLabel(index));
    const opens = labels.includes(all[first - 1]);
    const hasGroups = pattern.group !== null || (!pattern.grouped && ( (opens && (labels.length > 1 || holders.length > 1 || isTableRow(all[first].row))) || labels.some((line) => isHeading(line) && line !== all[first - 1])));
    let [since, tail] = [lines.length, 0];
    all.forEach((line, index) => {
      const said = () => tidy(wordsIn(line, 12).join(" "));
      if (kinds[index] === "row" && isTotal(line, since, lines, all[last] === line ? undefined : all[last], !isRow(index + 1) && !pattern.tail, shape)) {
        strays.push({ text: said(), isDoubtful: false });
        since = lines.length;
      } else if (isRow(index)) {
        lines.push({ ...line, group });
        tail = pattern.tail;
        if (!line.cells) lines.push(...rowsNestedIn(line.row, shape).map((row, _, nested) => ({ ...line, row, group, level: 1 + nested.filter((each) => each.contains(row)).length })));
      } else if (kinds[index] === "other" && said() && tail-- <= 0) {
        if (hasGroups && labels.includes(line)) [group, since] = [said(), lines.length];
        else if (isStray(line, index > first && index < last, index === first - 1 || index === last + 1, shape)) strays.push({ text: said(), isDoubtful: wordsIn(line, 2).length > 1 && !TOTAL.test(said()) && !line.row.closest("thead") });
      }
    });
  }
  const isScattered = lines.length > 1 && lines[0].holder !== lines[1].holder && isPlaced(lines[0].holder);
  return { lines: isScattered ? inDrawnOrder(lines, ({ row }) => row) : lines, strays };
}

/** A holder may have the page's title and its pager in it too. */
function isStray({ row }: Line, isAmong: boolean, isBeside: boolean, shape: RowShape) {
  if (isTableRow(row)) return isAmong || !cellsOf(row).every((cell) => roleOf(cell) === "columnheader");
  return isAmong || (isBeside && row.localName === shape.tag && textsOf(row, 3).length >= Math.max(2, Math.min(3, shape.texts)) && !row.querySelector("a, button, input, select"));
}

export const showsList = (pattern: ListPattern) => membersOf(pattern).lines.length > 0;
