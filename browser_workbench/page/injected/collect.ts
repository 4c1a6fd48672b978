// Reading a list's rows as cells, without reading one twice, while it grows, turns its pages or reuses its elements.

import {
  attributeOf, boxOf, childrenOf, closest, drawnChildren, hasTag, holdsValue, isBlock, isGone,
  isText, lineage, parentOf, rootOf, styleOf,
} from "./dom.ts";
import { drawnText } from "./drawnText.ts";
import { checkedState, shownValue } from "./fields.ts";
import { isDecoration } from "./interactive.ts";
import { findList, type ListPattern, partName, rowsMatching, tailOf, titleOver } from "./list.ts";
import { HINT_NOISE, nameOf } from "./names.ts";
import { linkedAddress } from "./nodes.ts";
import { roleOf } from "./roles.ts";
import { isTableRow, stableClasses } from "./rows.ts";
import { gridLineOf, partsOfRow } from "./table.ts";
import { clip, tidy, words } from "./util.ts";
import { scrollsTo } from "./viewport.ts";

const BATCH_SIZE = 500;
const STYLE_WORDS = words(
  "align base block bold border center color css font gray grey grid hidden items justify large leading left medium mb ml " +
    "mr mt muted mx my normal pb pl pr pt px py right rounded row sc semibold small truncate white",
);

/** Its key says which column it belongs to on every page. */
type Cell = [key: string, name: string, value: string];
type RowData = { cells: Cell[]; identity: string };
type RowReading = RowData & { text: string; turn: number; offset: number };

class ListReader {
  readonly pattern: ListPattern;
  private readonly readings = new WeakMap<Element, RowReading>();
  /** How often each identity stood in the list when it was last read, and the texts of those rows. */
  private counts = new Map<string, number>();
  private texts = new Set<string | undefined>();
  private lastRow?: Element;
  private waiting: RowData[] = [];

  constructor(pattern: ListPattern) {
    this.pattern = pattern;
  }

  rows() {
    const parts = rowsMatching(this.pattern, (each) => this.readings.has(each));
    const rows = [...Map.groupBy(parts, (each) => partsOfRow(each)[0]).values()].map(([first]) => first);
    if (!rows.length || !isPlaced(rows[0])) return rows;
    return rows.map((row) => ({ row, top: boxOf(row).top })).sort((a, b) => a.top - b.top).map(({ row }) => row);
  }

  hasRead(row: Element) {
    return this.texts.has(textOfRow(row));
  }

  take(turn: number) {
    if (!this.waiting.length) this.waiting = this.freshRows(turn);
    const last = this.lastRow;
    const declared = Number((last && closest(last, (each) => each.ariaRowCount)?.ariaRowCount) ?? last?.ariaSetSize);
    const total = Number.isSafeInteger(declared) ? declared : 0;
    return { rows: this.waiting.splice(0, BATCH_SIZE), more: this.waiting.length > 0, present: !!last, total, title: document.title };
  }

  private freshRows(turn: number) {
    const rows = this.rows();
    this.lastRow = rows.at(-1);
    if (!rows.length) return [];
    const scroller = scrollerOf(rows[0]);
    const origin = scroller.scrollTop - topOf(scroller);
    const fresh: RowData[] = [];
    const counts = new Map<string, number>();
    for (const row of rows) {
      const reading = this.read(row, turn, origin);
      if (!reading) continue;
      const { cells, identity } = reading;
      const nth = (counts.get(identity) ?? 0) + 1;
      counts.set(identity, nth);
      if (nth > (this.counts.get(identity) ?? 0)) fresh.push({ cells, identity });
    }
    this.counts = counts;
    this.texts = new Set(rows.map((row) => this.readings.get(row)?.text));
    return fresh;
  }

  /** Null for a row that has nothing to show yet. */
  private read(row: Element, turn: number, origin: number) {
    const [before, text] = [this.readings.get(row), textOfRow(row)];
    if (before?.text === text && !rootOf(row)) return before;
    const cells = row.ariaBusy === "true" ? [] : readCells(row, this.pattern);
    if (!cells.length) return null;
    const identity = JSON.stringify([row.ariaRowIndex ?? row.ariaPosInSet, cells.filter(([, name]) => name !== "image").map(([, , value]) => value)]);
    const now = { text, cells, identity, turn, offset: boxOf(row).top + origin };
    if (before && onlyTicked(before, now)) now.identity = before.identity;
    this.readings.set(row, now);
    return now;
  }
}

/** A virtualised list may place its elements in any order. */
export const isPlaced = (row: Element) => styleOf(row).position === "absolute";
const textOfRow = (row: Element) => partsOfRow(row).map((part) => part.textContent).join();
export const scrollerOf = (row: Element) => closest(row, (each) => each !== document.scrollingElement && scrollsTo(each, "down")) ?? document.scrollingElement ?? document.documentElement;
export const topOf = (scroller: Element) => (scroller === document.scrollingElement ? 0 : boxOf(scroller).top + scroller.clientTop);

/** A row that stays in its place while a cell or two tick over is still the same row. */
function onlyTicked(before: RowReading, now: RowReading) {
  const same = now.cells.filter(([key, , value], index) => before.cells[index]?.[0] === key && before.cells[index][2] === value);
  return before.turn === now.turn && Math.abs(before.offset - now.offset) < 2 && same.length * 2 > now.cells.length;
}

let reader: ListReader | null = null;

export const listReader = (pattern: ListPattern) => (reader ??= new ListReader(pattern));

/** The rows of the list that is being read, as they are drawn now. */
export const listRows = () => reader?.rows() ?? [];
export const currentRows = (pattern: ListPattern) => listReader(pattern).rows();
export const hasRead = (row: Element) => !!reader?.hasRead(row);

/** Begins anew, with the list around a ref or a text, or else the main list. Null if this document has none. */
export function learnList(ref: string | null, text: string | null) {
  reader = null;
  return document.body && findList(ref, text);
}

/** The rows that have not been given yet, a batch at a time. `turn` counts the presses of the next control. */
export const takeRows = (pattern: ListPattern, turn: number) => listReader(pattern).take(turn);

// A row as cells.

function readCells(row: Element, { tail, headings, joined, grouped }: ListPattern): Cell[] {
  const cells = [row, ...tailOf(row, tail)].flatMap((part, index) => {
    if (isTableRow(part) || (!index && headings)) return [...tableCells(part, index ? [] : (headings ?? []), `${index}:`)];
    return [...cardCells(part, index ? parentOf(part)! : part, joined, "", `${index}`)];
  });
  if (!cells.some(([, , value]) => value)) return [];
  return grouped ? [["group", "group", titleOver(row)], ...cells] : cells;
}

function* tableCells(row: Element, headings: string[], prefix: string): Generator<Cell> {
  const cells = isTableRow(row) ? gridLineOf(row) : drawnChildren(row);
  for (const [x, cell] of cells.entries()) {
    if (!cell || cell === cells[x - 1]) continue;
    const name = headings[x] || `column_${x + 1}`;
    const value = drawnText(cell) || wordlessValue(cell);
    if (headings[x] || (value && !/^(true|false)$/.test(value))) yield [`${prefix}${x}`, name, value];
    const url = linkedAddress(cell.querySelector("a[href]"));
    if (url) yield [`${prefix}${x} url`, `${name}_url`, url];
  }
}

/** What a cell without words shows. */
function wordlessValue(cell: Element) {
  const part = cell.querySelector("input[type=checkbox], [role=checkbox], img[alt], [aria-label]:not(button, a), [title]:not(button, a)");
  return part ? (checkedState(part) ?? (nameOf(part) || tidy(attributeOf(part, "title")))) : "";
}

/** `path` is the way from the row to the element, and `key` is the same with positions. */
function* cardCells(element: Element, row: Element, joined: string[], path: string, key: string): Generator<Cell> {
  const name = () => fieldName(element, row);
  if (hasTag(element, "img")) {
    const source = URL.parse(element.dataset.src ?? element.getAttribute("src") ?? "data:", document.baseURI);
    if (source?.protocol.startsWith("http")) yield [key, "image", source.href];
    return;
  }
  if (holdsValue(element)) return yield [key, name(), shownValue(element)];
  const children = drawnChildren(element).filter((each) => !isGone(each) && !isDecoration(each) && !/^(button|svg)$/.test(each.localName));
  const hasWords = [...childrenOf(element)].some((each) => isText(each) && /[\p{L}\p{N}\p{Sc}]/u.test(each.data));
  const isHeading = roleOf(element) === "heading";
  const isPhrase = hasWords || isHeading || children.every((each) => /^(b|i|em|mark|br)$/.test(each.localName));
  const standsApart = (each: Element) => !isPhrase || each.localName === "img" || (isBlock(each) && each.localName !== "br" && !isHeading);
  const text = isPhrase ? drawnText(element, (each) => each.localName === "button" || (children.includes(each) && standsApart(each))) : "";
  if (text) yield [key, name(), text];
  const url = linkedAddress(element.localName === "a" ? element : text ? element.querySelector("a[href]") : null);
  if (url) yield [`${key} url`, text && name() !== "text" ? `${name()}_url` : "url", url];
  for (const [part, group] of Map.groupBy(children.filter(standsApart), partName)) {
    const inner = `${path}/${part}`;
    if (part.startsWith("li.") || joined.includes(inner)) {
      yield [`${key}/${part}`, fieldName(group[0], row), group.map((each) => drawnText(each)).filter(Boolean).join("; ")];
    } else for (const [index, each] of group.entries()) yield* cardCells(each, row, joined, inner, `${key}/${part}${index}`);
  }
}

function fieldName(element: Element, row: Element) {
  for (const each of lineage(element)) {
    if (each === row) break;
    const declared = ["itemprop", "data-label", "data-field"].map((name) => each.getAttribute(name)).find(Boolean);
    if (declared) return clip(tidy(declared), 40);
    if (roleOf(each) === "heading") return "title";
    if (each.localName === "time") return "date";
    const own = stableClasses(each)[0]?.split("__").pop()?.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase() ?? "";
    const meaningful = own.split(/[^a-z\d]+/).filter((word) => /^[a-z]{3,20}$/.test(word) && !HINT_NOISE.has(word) && !STYLE_WORDS.has(word));
    if (meaningful.length && !/\d/.test(own)) return meaningful.join("_");
  }
  return "text";
}
