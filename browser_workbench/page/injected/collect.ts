// Reading a list's rows, without reading one twice, while it grows, turns its pages or reuses its elements.

import { CELL_LIMIT } from "./cellText.ts";
import { attributeOf, boxOf, closest, rootOf } from "./dom.ts";
import { type Line, type ListPattern, membersOf, piecesOf, type Stray } from "./listMembers.ts";
import { type Cell, readCells } from "./rowCells.ts";
import { sidewaysScrollerOf, sweep } from "./sideways.ts";
import { undrawnColumns } from "./table.ts";
import { clip, isPresent } from "./util.ts";
import { scrollsTo } from "./viewport.ts";

export { isPlaced } from "./listMembers.ts";

const BATCH_SIZE = 500;
const MOST_STRAYS = 1000;
const KEYS = ["data-id", "data-key", "data-row-key", "row-id", "id"];

/** Where the page has a row: `new` is surely further on than any that was read, and `old` is where the list was read before. */
type Place = "new" | "old" | "unknown";
/** `key` is the page's own name for the record, if it has one. */
type RowData = { cells: Cell[]; identity: string; key: string; place: Place };
type Reading = { cells: Cell[]; identity: string; text: string; turn: number; offset: number; group?: string };
type Shown = { line: Line; reading: Reading };

class ListReader {
  readonly pattern: ListPattern;
  private readonly readings = new WeakMap<Element, Reading>();
  /** The rows that stood in the list when it was last read. */
  private before: Reading[] = [];
  private texts = new Set<string | undefined>();
  /** What has been read since the rows were last replaced. */
  private covered = { turn: 0, furthest: -Infinity, height: 0, rowsLeft: false };
  private readonly strays = new Set<string>();
  private newStrays: Stray[] = [];
  private lastRow?: Element;
  private waiting: RowData[] = [];
  private told: string;

  constructor(pattern: ListPattern) {
    this.pattern = pattern;
    this.told = JSON.stringify(pattern);
  }

  private members() {
    const isKnown = (row: Element) => this.readings.has(row) && this.readings.get(row)!.text === textOf({ row });
    return membersOf(this.pattern, isKnown);
  }

  rows() {
    return this.members().lines.map(({ row }) => row);
  }

  hasRead(row: Element) {
    const cells = this.pattern.layout === "rows" ? undefined : this.members().lines.find((line) => line.row === row)?.cells;
    return this.texts.has(textOf({ row, cells }));
  }

  async take(turn: number) {
    if (!this.waiting.length) this.waiting = await this.freshRows(turn);
    const last = this.lastRow;
    const rows = this.waiting.splice(0, BATCH_SIZE);
    // What it has learned must outlive this document.
    const learned = rows.length ? JSON.stringify(this.pattern) : this.told;
    const pattern = learned === this.told ? null : this.pattern;
    this.told = learned;
    return {
      rows, pattern, more: this.waiting.length > 0, present: !!last, title: document.title,
      strays: this.newStrays.splice(0),
      undrawn: last && rows.length && !this.pattern.sideways ? undrawnColumns(last) : 0,
      cut: rows.filter(({ cells }) => cells.some(([, , value]) => value.length >= CELL_LIMIT)).length,
    };
  }

  private async freshRows(turn: number): Promise<RowData[]> {
    await this.readSideways(turn);
    const { lines, strays } = this.members();
    this.lastRow = lines.at(-1)?.row;
    if (!lines.length) return [];
    this.note(strays);
    const scroller = scrollerOf(lines[0].row);
    const origin = scroller.scrollTop - topOf(scroller);
    const shown = lines.flatMap((line) => {
      const reading = this.read(line, turn, origin);
      return reading ? { line, reading } : [];
    });
    if (!shown.length) return [];
    const now = shown.map(({ reading }) => reading);
    const identities = new Set(now.map(({ identity }) => identity));
    const gone = this.before.filter(({ identity }) => !identities.has(identity)).length;
    if (!this.before.length || (turn !== this.covered.turn && gone * 2 > this.before.length)) {
      this.before = [];
      this.covered = { turn, furthest: -Infinity, height: scroller.scrollHeight, rowsLeft: false };
    }
    const stayed = stillDrawn(this.before, now, scroller.scrollHeight === this.covered.height && scroller.scrollHeight > scroller.clientHeight);
    const counts = new Map(Map.groupBy(stayed, ({ identity }) => identity).entries().map(([identity, all]) => [identity, all.length]));
    const fresh = shown.filter(({ reading: { identity } }) => counts.set(identity, (counts.get(identity) ?? 0) - 1).get(identity)! < 0);
    const { covered } = this;
    covered.rowsLeft ||= gone > 0 || stayed.length < this.before.length;
    const isSteady = covered.turn === turn && covered.rowsLeft;
    const placeOf = ({ offset }: Reading): Place => (!isSteady ? "unknown" : offset <= covered.furthest + 1 ? "old" : scroller.scrollHeight === covered.height ? "new" : "unknown");
    const keyOf = fresh.length ? keysIn(shown) : () => "";
    this.giveGroups(shown);
    const rows = fresh.map((each) => ({ cells: cellsOf(each), identity: each.reading.identity, key: keyOf(each), place: placeOf(each.reading) }));
    if (fresh.length) Object.assign(covered, { turn, furthest: Math.max(covered.furthest, now.at(-1)!.offset) });
    this.before = now;
    this.texts = new Set(now.map(({ text }) => text));
    return rows;
  }

  private note(strays: Stray[]) {
    for (const { text, isDoubtful } of strays) {
      if (!this.strays.has(text) && this.strays.size < MOST_STRAYS) this.newStrays.push({ text: clip(text, 200).toWellFormed(), isDoubtful });
      if (this.strays.size < MOST_STRAYS) this.strays.add(text);
    }
  }

  /** A group goes on where its line has scrolled out of a virtualised list, or stood on the page before. */
  private giveGroups(shown: Shown[]) {
    let group = this.pattern.group ?? undefined;
    for (const { line, reading } of shown) group = reading.group = line.group ?? reading.group ?? group;
    this.pattern.group = group ?? null;
  }

  /** Null for a row that has nothing to show yet. */
  private read(line: Line, turn: number, origin: number, swept?: Cell[]) {
    const { row } = line;
    const [before, text, offset] = [this.readings.get(row), textOf(line), boxOf(row).top + origin];
    if (before?.text === text && !rootOf(row) && !swept) return before.offset === offset ? before : this.readings.set(row, { ...before, offset }).get(row)!;
    if (this.pattern.sideways && !swept) return null;
    const cells = swept ?? readCells(line, this.pattern);
    if (!cells.length) return null;
    const identity = JSON.stringify([row.ariaRowIndex ?? row.ariaPosInSet, cells.filter(([, name]) => !/^(image|icon)/.test(name)).map(([, , value]) => value)]);
    const now = { text, cells, identity, turn, offset };
    if (before && onlyTicked(before, now)) now.identity = before.identity;
    this.readings.set(row, now);
    return now;
  }

  /** Reads the rows that are new from their first column to their last, if the grid draws only the columns in view. */
  private async readSideways(turn: number) {
    const { pattern } = this;
    if (pattern.sideways === false) return;
    const linesNow = () => this.members().lines;
    const lines = linesNow();
    const scroller = lines.length ? sidewaysScrollerOf(lines[0]) : null;
    if (!scroller) return void (lines.length && (pattern.sideways = false));
    if (lines.every((line) => this.readings.get(line.row)?.text === textOf(line))) return;
    const [isTrial, found] = [pattern.sideways === null, new Map<string, Map<string, Cell>>()];
    const nameOf = ({ row }: Line, index: number) => row.ariaRowIndex ?? `${index}`;
    let [stretches, grew] = [0, false];
    pattern.sideways = true;
    await sweep(scroller, linesNow, () => {
      linesNow().forEach((line, index) => {
        const cells = found.get(nameOf(line, index)) ?? new Map<string, Cell>();
        const had = cells.size;
        for (const cell of readCells(line, pattern)) if (!cells.get(cell[0])?.[2]) cells.set(cell[0], cell);
        grew ||= stretches > 0 && cells.size > had;
        found.set(nameOf(line, index), cells);
      });
      stretches++;
    });
    if (isTrial && !grew) pattern.sideways = false;
    else {
      const top = scrollerOf(scroller);
      linesNow().forEach((line, index) => this.read(line, turn, top.scrollTop - topOf(top), [...(found.get(nameOf(line, index))?.values() ?? [])]));
    }
  }
}

const textOf = (line: Pick<Line, "row" | "cells">) => piecesOf(line).map((piece) => piece.textContent).join();
export const scrollerOf = (row: Element) => closest(row, (each) => each !== document.scrollingElement && scrollsTo(each, "down")) ?? document.scrollingElement ?? document.documentElement;
export const topOf = (scroller: Element) => (scroller === document.scrollingElement ? 0 : boxOf(scroller).top + scroller.clientTop);

function cellsOf({ line, reading: { cells, group } }: Shown): Cell[] {
  const level: Cell | null = line.level ? ["level", "level", `${line.level}`] : null;
  return [...cells, ...[level, group === undefined ? null : (["group line", "group", group] satisfies Cell)].filter(isPresent)];
}

/**
 * The earlier rows that have not scrolled out of a virtualised list, since a row that comes in may be the twin of one
 * that has. Their offsets show that while the room for them `isFixed`. If rows have moved, those without a twin show how far.
 */
function stillDrawn(before: Reading[], now: Reading[], isFixed: boolean) {
  const inView = before.filter(({ offset }) => offset > now[0].offset - 2 && offset < now.at(-1)!.offset + 2);
  const identityAt = new Set(now.map(({ offset, identity }) => `${Math.round(offset)} ${identity}`));
  if (isFixed && inView.every(({ offset, identity }) => identityAt.has(`${Math.round(offset)} ${identity}`))) return inView;
  const [earlier, later] = [before, now].map((all) => Map.groupBy(all.keys(), (index) => all[index].identity));
  const shifts = [...earlier].flatMap(([identity, places]) => (places.length === 1 && later.get(identity)?.length === 1 ? later.get(identity)![0] - places[0] : []));
  const [agreed = []] = [...Map.groupBy(shifts, (shift) => shift).values()].sort((a, b) => b.length - a.length);
  if (agreed.length > 1) return before.filter((_, index) => index + agreed[0] >= 0 && index + agreed[0] < now.length);
  return isFixed ? inView : before;
}

/** An id in the markup, or a link that no other row has. */
function keysIn(shown: Shown[]) {
  const links = Map.groupBy(shown.flatMap(({ reading }) => reading.cells.filter(([, name]) => /(^|_)url$/.test(name))), ([key]) => key);
  const [column] = [...links].find(([, all]) => all.length > 2 && new Set(all.map(([, , url]) => url)).size === shown.length) ?? [];
  return ({ line, reading }: Shown) => reading.cells.find(([key]) => key === column)?.[2] ?? KEYS.map((name) => attributeOf(line.row, name)).find((id) => /\d\d/.test(id)) ?? "";
}

/** A row that stays in its place while a cell or two tick over is still the same row. */
function onlyTicked(before: Reading, now: Reading) {
  const same = now.cells.filter(([key, , value], index) => before.cells[index]?.[0] === key && before.cells[index][2] === value);
  return before.turn === now.turn && Math.abs(before.offset - now.offset) < 2 && same.length * 2 > now.cells.length;
}

let reader: ListReader | null = null;

export const forgetList = () => void (reader = null);
const listReader = (pattern: ListPattern) => (reader ??= new ListReader(pattern));

/** The rows of the list that is being read, as they are drawn now. */
export const currentRows = (pattern: ListPattern) => listReader(pattern).rows();
export const hasRead = (row: Element) => !!reader?.hasRead(row);

/** The rows that have not been given yet, a batch at a time. `turn` counts the presses of the next control. */
export const takeRows = (pattern: ListPattern, turn: number) => listReader(pattern).take(turn);
