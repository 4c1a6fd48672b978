// Which lines tell a change, and in what order.

import { type Entry, remark, sizeOfEntry, take } from "./ariaSnapshot.ts";
import { contentOf, elementOfLine, type Group, hasName, isSmall, type Line } from "./baseline.ts";
import type { Comparison } from "./comparison.ts";
import { boxOf, closest, focusedElement, holds, isElement, isFixed, isScroller, lineage, viewport } from "./dom.ts";
import { hasWords } from "./labels.ts";
import { hasTwins } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { isMarkedRow } from "./rows.ts";
import { clip, hasArea, overlap } from "./util.ts";

export const MOST_GONE = 4;
const MOST_RENUMBERED = 4;
const FEW_RECORDS = 3;
const MESSAGE_LINES = 4;
const CONTEXT_LIMIT = 80;
/** Beyond this, what is out of view waits behind a cursor. */
const BRIEF_CHARS = 4000;
const ITEM_ROLES = /^(generic|option|menuitem|tab|treeitem)$/;
/** Of these, the nearest is enough, and a control with a name of its own needs none. */
const PLACE_ROLES = /^(application|banner|complementary|contentinfo|form|grid|group|list|main|navigation|region|table|tablist|tabpanel|toolbar|tree)$/;
const TELLING_ROLES = /^(row|dialog|alertdialog|alert|status|menu|listbox|tooltip)$/;

/** The present lines of a page, and those among them that are to be told. */
export class News {
  readonly lines: Line[];
  readonly told = new Set<Line>();
  readonly remarks: Entry[] = [];
  private readonly comparison: Comparison;
  private readonly byRecord: Map<Group | null, Line[]>;
  private readonly byLayer: Map<Group | null, Line[]>;
  private readonly byWords: Map<string, Line[]>;
  private readonly opened = new Set<Group | null>();

  constructor(lines: Line[], comparison: Comparison) {
    this.lines = lines;
    this.comparison = comparison;
    this.byRecord = Map.groupBy(lines, (line) => line.record);
    this.byLayer = Map.groupBy(lines, (line) => line.layer);
    this.byWords = Map.groupBy(lines, (line) => line.words);
    for (const line of lines) {
      const old = comparison.earlier.get(line);
      line.isTold = old?.isTold ?? false;
      if (old?.content !== line.content && !this.isPointerLeaving(line, old)) this.told.add(line);
    }
    this.addOpened();
    this.addRepeatedMessages();
    this.addRenumbered();
    this.addEnclosed();
    this.addMoved();
  }

  add(lines: Iterable<Line | undefined>) {
    for (const line of lines) if (line) this.told.add(line);
  }

  /** A row gets back the words that its actions stood in place of. */
  private isPointerLeaving({ record, node }: Line, old?: Line) {
    if (!record?.hover || record.hover.isOn) return false;
    const before = this.byRecord.get(record)!.map((line) => this.comparison.earlier.get(line)?.record?.hover).find(Boolean);
    const onlyText = old ? contentOf({ ...old.node, text: "" }) === contentOf({ ...node, text: "" }) : !node.ref;
    return !!before?.isOn && before.text === record.hover.text && onlyText;
  }

  /** A popup that has just opened is told whole, though its words stand elsewhere too. */
  private addOpened() {
    for (const [layer, lines] of this.byLayer) {
      if (!layer || lines.some((line) => this.comparison.earlier.get(line)?.layer)) continue;
      if (!lines.some((line) => this.told.has(line))) continue;
      this.opened.add(layer);
      this.add(lines);
    }
  }

  /** A second "Saved" in place of the first is news, unless the whole page was drawn anew with it. */
  private addRepeatedMessages() {
    const { earlier } = this.comparison;
    const rebuilt = this.lines.filter((line) => earlier.has(line) && !earlier.get(line)!.source.isConnected);
    const isMessage = ({ layer, source }: Line) =>
      closest(source, (each) => /^(alert|status)$/.test(roleOf(each))) || (layer && this.byLayer.get(layer)!.length <= MESSAGE_LINES);
    const isAlone = rebuilt.length <= MESSAGE_LINES && rebuilt.length < earlier.size;
    const hasOwnHolder = (line: Line) => {
      const holder = line.layer?.holder;
      return !!holder && holder === earlier.get(line)!.layer?.holder && rebuilt.every((each) => each.layer || !holds(holder, each.source));
    };
    this.add(rebuilt.filter((line) => line.words && !line.node.ref && isMessage(line) && (isAlone || hasOwnHolder(line))));
  }

  /** Twins get new refs at every redraw. Many of them are only counted. */
  private addRenumbered() {
    const changedRecords = new Set([...this.told].map((line) => line.record).filter(Boolean));
    const renumbered = this.lines.filter((line) => !this.told.has(line) && line.node.ref !== this.comparison.earlier.get(line)?.node.ref);
    const isIdle = (line: Line) => !changedRecords.has(line.record) && (!line.isTold || hasTwins(line.node.ref!));
    this.add(renumbered.filter((line) => !isIdle(line)));
    const twins = renumbered.filter((line) => isIdle(line) && line.isTold);
    if (twins.length <= MOST_RENUMBERED) this.add(twins);
    else this.remarks.push(remark("renumbered", String(twins.length)));
  }

  /** Amid a new screen, a label or a heading that the last one had too is part of the new one. */
  private addEnclosed() {
    const { lines, told } = this;
    const isNew = (index: number) => !!lines[index] && !this.comparison.earlier.has(lines[index]);
    for (let start = 2; start < lines.length; start++) {
      if (told.has(lines[start]) || !isNew(start - 1) || !isNew(start - 2)) continue;
      const end = [start + 1, start + 2].find((index) => isNew(index) && isNew(index + 1));
      const run = lines.slice(start, end ?? start);
      if (run.every((line) => !line.record || [lines[start - 1].record, lines[end!].record].includes(line.record))) this.add(run);
    }
  }

  /** The lines that say which record this is. */
  private titlesOf(record: Group) {
    const worded = this.byRecord.get(record)!.filter(({ words, node }) => hasWords(words) && !node.states?.rowspan && (node.ref || node.role !== "option"));
    const isRepeated = (line: Line) => this.byWords.get(line.words)!.length > 1;
    const telling = worded.filter((line) => !isControl(elementOfLine(line)) || (line.node.role === "link" && !isRepeated(line)));
    // A number, or words that another record has too, take the next words along.
    const enough = telling.findIndex((line) => hasName(line) && (line.node.role === "row" || !isRepeated(line)));
    return telling.length ? telling.slice(0, Math.min(enough + 1 || 2, 2)) : worded.slice(0, 1);
  }

  private addOutline(lines: Line[]) {
    for (const record of new Set(lines.map((line) => line.record))) {
      this.add(record ? this.titlesOf(record) : lines.filter((line) => !line.record && line.words));
    }
  }

  private linesOfLists(members: Line[]) {
    const lists = new Set(members.map(({ record }) => record?.list));
    return this.lines.filter(({ record }) => record && lists.has(record.list));
  }

  /** A sorted list is told by its records' titles, and a record that was moved by its new neighbours'. */
  private addMoved() {
    const moved = [...this.comparison.moved];
    if (!moved.length) return;
    this.remarks.push(remark("reordered"));
    if (new Set(moved.map((line) => line.record ?? line)).size > 1) this.addOutline(this.linesOfLists(moved));
    for (const line of moved) {
      const index = this.lines.indexOf(line);
      const isOther = (other: Line) => !!other.words && (!line.record || other.record !== line.record);
      const [before, after] = [this.lines.slice(0, index), this.lines.slice(index + 1)];
      this.addOutline([line, before.findLast(isOther), after.find(isOther)].filter((each) => !!each));
      this.add([before.findLast(({ node }) => node.role === "heading")]);
    }
  }

  /** When a list has lost more records than can be named, those that are left say more. */
  addRemainder(gone: Line[]) {
    const lostRecords = gone.filter(({ record }) => record && this.comparison.emptied.has(record));
    if (lostRecords.length <= MOST_GONE) return;
    const left = this.linesOfLists(lostRecords).filter((line) => !this.told.has(line));
    const count = new Set(left.map((line) => line.record)).size;
    if (count <= FEW_RECORDS) this.add(left);
    else if (count <= 4 * lostRecords.length) this.addOutline(left);
  }

  addUntoldInView(scrollers: Node[]) {
    const isWithin = ({ source }: Line) => scrollers.some((each) => !isElement(each) || holds(each, source));
    this.add(this.lines.filter((line) => !line.isTold && isWithin(line) && isInView(line)));
  }

  addUntoldFocus() {
    this.add(this.focusedLines().filter((line) => !line.isTold));
  }

  private focusedLines() {
    const focused = focusedElement();
    return focused ? this.lines.filter(({ source }) => source === focused) : [];
  }

  /** As an entry of a menu does. */
  private namesItself(line: Line) {
    const { node, parent, words } = line;
    return !!node.ref && ITEM_ROLES.test(node.role) && !(parent && isMarkedRow(elementOfLine(parent))) && hasName(line) && this.byWords.get(words)!.length === 1;
  }

  /** The lines under what they belong to: their record's title, and the containers that have something to say. */
  private withContext(chosen: Line[]): Entry[] {
    const wanted = new Set(chosen);
    const shown = new Set(chosen);
    const records = new Set(chosen.filter((line) => !this.namesItself(line)).map((line) => line.record).filter((record) => record !== null));
    for (const record of records) for (const title of this.titlesOf(record)) shown.add(title);
    for (const line of [...shown]) {
      let needsPlace = !line.node.ref || !line.words || this.byWords.get(line.words)!.length > 1;
      for (let each = line.parent; each; each = each.parent) {
        if (PLACE_ROLES.test(each.node.role) ? needsPlace && each.words : givesContext(each) && !(each.node.role === "row" && this.namesItself(line))) shown.add(each);
        needsPlace &&= !shown.has(each) || !each.words;
      }
    }
    return this.lines.filter((line) => shown.has(line)).map((line) => {
      const { node, item } = line;
      const briefly = () => ({ ...node, url: undefined, text: node.text && clip(node.text, CONTEXT_LIMIT).toWellFormed() });
      return { item: wanted.has(line) ? item : briefly(), depth: depthAmong(shown, line) };
    });
  }

  /** What has opened comes first. Of a large change, the focus and the view follow, and the rest is for `later`. */
  arranged({ inFull }: { inFull: boolean }) {
    const left = new Set(this.lines.filter((line) => this.told.has(line)));
    const takeOut = (lines: Line[]) => lines.filter((line) => left.delete(line));
    const parts = [takeOut([...left].filter((line) => this.isInOpened(line)))];
    if (sizeOf([...left]) > BRIEF_CHARS) {
      const [focus] = this.focusedLines();
      const isCrowded = sizeOf([...left].filter(isInView)) > BRIEF_CHARS;
      if (focus && isCrowded) parts.push(takeOut(focus.record ? this.byRecord.get(focus.record)! : [focus]));
    }
    parts.push(takeOut(inFull ? [...left] : foremost([...left])));
    for (const line of this.told) line.isTold = !left.has(line);
    return { first: parts.flatMap((part) => this.withContext(part)), later: this.withContext([...left]) };
  }

  private isInOpened({ layer, parent }: Line): boolean {
    return this.opened.has(layer) || (!!parent && this.isInOpened(parent));
  }
}

/** A plain container goes by its first words, which name it only if it is small. */
function givesContext(line: Line) {
  const { node, words } = line;
  return TELLING_ROLES.test(node.role) || (!!words && (node.role !== "generic" || isSmall(elementOfLine(line))));
}

const sizeOf = (lines: Line[]) => lines.reduce((sum, line) => sum + sizeOfEntry(line), 0);

/** Those that a reply gives at once: all that are in view, and as many more as keep it brief. */
function foremost(lines: Line[]) {
  if (sizeOf(lines) <= BRIEF_CHARS) return lines;
  // A container with nothing to say comes with whatever is given of its content.
  const holders = new Set(lines.map((line) => line.parent));
  const telling = lines.filter((line) => line.words || line.node.ref || !holders.has(line));
  const chosen = new Set(telling.filter(isInView));
  let room = BRIEF_CHARS - sizeOf([...chosen]);
  // What is not one of many records, such as a form's button or a list's pager, is what a next step needs.
  const loose = telling.filter((line) => !chosen.has(line) && !line.record);
  if (sizeOf(loose) <= Math.max(room, BRIEF_CHARS / 4)) {
    for (const line of loose) chosen.add(line);
    room -= sizeOf(loose);
  }
  const begun = new Set([...chosen].map((line) => line.record));
  for (const line of telling.filter((each) => !chosen.has(each))) {
    if (room < 0 && !(line.record && begun.has(line.record))) continue;
    room -= sizeOfEntry(line);
    chosen.add(line);
    begun.add(line.record);
  }
  for (const line of chosen) if (line.parent) chosen.add(line.parent);
  const rest = lines.filter((line) => !chosen.has(line));
  return sizeOf(rest) < BRIEF_CHARS / 8 ? lines : lines.filter((line) => chosen.has(line));
}

/** Of the lines in view that were not given, those of a popup and the one with the focus. */
export function crowdedOut(lines: Line[]): Entry[] {
  const [focused, begun] = [focusedElement(), new Set(lines.filter((line) => line.isTold).map((line) => line.layer))];
  const wanted = lines.filter((line) => !line.isTold && (line.source === focused || (line.layer && !begun.has(line.layer))) && isInView(line));
  const given = new Set(take(wanted.values(), BRIEF_CHARS, sizeOfEntry).taken);
  for (const line of given) line.isTold = true;
  return [...given].map((line) => ({ item: line.item, depth: depthAmong(given, line) }));
}

const depthAmong = (shown: Set<Line>, { parent }: Line): number => (parent ? depthAmong(shown, parent) + +shown.has(parent) : 0);

function isInView(line: Line) {
  const element = closest(line.source, (each) => hasArea(boxOf(each)));
  if (!element) return false;
  let area = overlap(boxOf(element), viewport());
  for (const each of lineage(element)) {
    if (isScroller(each)) area = overlap(area, boxOf(each));
    if (isFixed(each)) break;
  }
  return hasArea(area);
}
