// @ts-nocheck
// Reading a list that grows, turns its pages or reuses its elements, without reading a row twice.

import { workStatus } from "./bridge.ts";
import { cellsOfRow } from "./collect-cells.ts";
import { partsOfRow, undrawnColumns } from "./collect-columns.ts";
import { pagerOf } from "./collect-pager.ts";
import { holdersFitting, listsInside, patternFor, rowForExample, rowForText, rowsFitting, titleAbove } from "./collect-rows.ts";
import { boxOf, closest, encloses, isShown, lineage, parentOf, rootOf, shownFrames, styleOf, textsOf } from "./dom.ts";
import { refOf, resolve } from "./refs.ts";
import { PAGE_OVERLAP, scrollsTo } from "./viewport.ts";

const LIST_BATCH = 500;
const LIST_SPINNERS = "[aria-busy=true], [role=progressbar], [class*=spinner], [class*=skeleton], [class*=loading]";

let harvest = null;
const newHarvest = (pattern) => ({ pattern, read: new WeakMap(), shown: new Map(), texts: new Set(), waiting: [], rows: [] });

const listScroller = (row) => closest(row, (each) => each !== document.scrollingElement && scrollsTo(each, "down")) ?? document.scrollingElement;
const scrollerTop = (scroller) => (scroller === document.scrollingElement ? 0 : boxOf(scroller).top + scroller.clientTop);

const rowText = (row) => partsOfRow(row).map((part) => part.textContent).join();

function rowsNow() {
  if (!harvest) return [];
  const parts = rowsFitting(harvest.pattern, holdersFitting(harvest.pattern), (each) => harvest.read.has(each));
  const rows = [...Map.groupBy(parts, (each) => partsOfRow(each)[0]).values()].map(([first]) => first);
  // A virtualised list may place its elements in any order.
  const isPlaced = rows.length > 0 && styleOf(rows[0]).position === "absolute";
  return isPlaced ? rows.map((row) => [boxOf(row).top, row]).sort((a, b) => a[0] - b[0]).map(([, row]) => row) : rows;
}

/** A row that stays in its place while a cell or two tick over is still the same row. */
function onlyTicked(before, now) {
  const same = now.cells.filter(([key, , value], index) => before.cells[index]?.[0] === key && before.cells[index][2] === value);
  return before.turn === now.turn && Math.abs(before.offset - now.offset) < 2 && same.length * 2 > now.cells.length;
}

function freshRows() {
  const rows = rowsNow();
  const [fresh, shown] = [[], new Map()];
  const scroller = rows.length ? listScroller(rows[0]) : null;
  const origin = scroller ? scroller.scrollTop - scrollerTop(scroller) : 0;
  for (const row of rows) {
    const [before, text] = [harvest.read.get(row), rowText(row)];
    let now = before;
    if (!before || before.text !== text || rootOf(row)) {
      if (row.ariaBusy === "true") continue;
      const cells = cellsOfRow(row, harvest.pattern);
      if (!cells.length) continue;
      const place = row.ariaRowIndex ?? row.ariaPosInSet;
      const identity = JSON.stringify([place, cells.filter(([, name]) => name !== "image").map(([, , value]) => value)]);
      now = { text, cells, identity, turn: harvest.turn, offset: boxOf(row).top + origin };
      if (before && onlyTicked(before, now)) now.identity = before.identity;
      harvest.read.set(row, now);
    }
    const nth = (shown.get(now.identity) ?? 0) + 1;
    shown.set(now.identity, nth);
    if (nth > (harvest.shown.get(now.identity) ?? 0)) fresh.push({ cells: now.cells, identity: now.identity });
  }
  if (rows.length) Object.assign(harvest, { shown, texts: new Set(rows.map((row) => harvest.read.get(row)?.text)) });
  harvest.rows = rows;
  return fresh;
}

/** Words that find this list again when its rows have changed; "" for the page's main list, null for none. */
function anchorOf(row, pattern) {
  const rows = new Set(rowsFitting(pattern, holdersFitting(pattern)));
  const titles = pattern.grouped ? [] : [titleAbove(parentOf(row))].filter((title) => !/\d/.test(title));
  const candidates = pattern.title === null ? [...(pattern.headings ?? []), ...titles] : [pattern.title];
  const anchor = candidates.find((text) => text && rows.has(rowForText(text).row));
  return anchor ?? (rows.has(listsInside(document.body)[0]) ? "" : null);
}

/** The pattern of the example's list, or of the main list. Null if there is none in this document. */
export function learnList(ref, text) {
  if (!document.body) return null;
  const { row, alone } = ref ? rowForExample(resolve(ref), true) : text ? rowForText(text) : { row: listsInside(document.body)[0] };
  if (!row) return null;
  const pattern = patternFor(row, alone);
  harvest = null;
  return { pattern, anchor: anchorOf(row, pattern), first: textsOf(row, 1)[0] ?? "", undrawn: undrawnColumns(row) };
}

/** The rows that have not been given yet, a batch at a time. `turn` counts the paging clicks. */
export function takeRows(pattern, turn) {
  harvest ??= newHarvest(pattern);
  harvest.turn = turn;
  if (!harvest.waiting.length) harvest.waiting = freshRows();
  const last = harvest.rows.at(-1);
  const total = Number((last && closest(last, (each) => each.ariaRowCount)?.ariaRowCount) ?? last?.ariaSetSize ?? 0);
  return { rows: harvest.waiting.splice(0, LIST_BATCH), more: harvest.waiting.length > 0, present: !!last, total, title: document.title };
}

export const showsList = (pattern) => rowsFitting(pattern, holdersFitting(pattern)).length > 0;

/** A virtualised list holds only the rows near the view, so a list or page that is new is read from its top. */
export function rewindList(pattern) {
  harvest ??= newHarvest(pattern);
  const rows = rowsNow();
  const scroller = rows.length > 0 && listScroller(rows[0]);
  const isRead = (row) => harvest.texts.has(rowText(row));
  if (!scroller?.scrollTop || rows.some(isRead)) return false;
  scroller.scrollTo({ top: 0, behavior: "instant" });
  return true;
}

/** Brings the last row to the top, which can skip none. With `past`, goes a screen further. True if it moved. */
export function scrollList(past) {
  const last = rowsNow().at(-1);
  if (!last) return false;
  const scroller = listScroller(last);
  const before = scroller.scrollTop;
  const distance = boxOf(last).top - scrollerTop(scroller);
  scroller.scrollBy({ top: past ? scroller.clientHeight * PAGE_OVERLAP : distance, behavior: "instant" });
  return Math.abs(scroller.scrollTop - before) >= 1;
}

/** The page shows that rows are on their way: a request, a spinner, or room kept for them. */
export function listIsLoading() {
  const last = rowsNow().at(-1);
  if (!last || workStatus().requests) return true;
  const holder = parentOf(last);
  const [row, room] = [boxOf(last), boxOf(holder)];
  const isPlaced = styleOf(last).position === "absolute" && room.bottom - row.bottom > Math.max(2 * row.height, innerHeight);
  const around = [...lineage(holder)].slice(0, 3).at(-1);
  const spins = (each) => isShown(each) && boxOf(each).height > 0 && boxOf(each).top >= row.top && !encloses(last, each);
  return isPlaced || [...around.querySelectorAll(LIST_SPINNERS)].some(spins);
}

export function listPager(wanted) {
  const rows = rowsNow();
  return rows.length ? pagerOf(rows, wanted) : null;
}

export const pagerSignature = (ref) => pagerSignature(resolve(ref));

export const frameRefs = () => shownFrames(document.documentElement).map(refOf);
