// Reading a document a chunk at a time: as a tree, as the matches of a query, as an article, or as data for code.

import { CHUNK_CHARS, type Entry, remark, sizeOfEntry, snapshotPage, take, TEXT_LIMIT, walk, walkUncondensed } from "./ariaSnapshot.ts";
import { article, type Html } from "./article.ts";
import { hasSuspectedHosts } from "./bridge.ts";
import { documentFacts, portable, setBaseline } from "./diff.ts";
import {
  allRoots, closest, type DomElement, holdsValue, isBlock, isElement, isFrame, isGone, isShown, isText, measured, nearest, parentOf,
  rootOf, runsIn, shownFrames, UNDRAWN,
} from "./dom.ts";
import { shownValue } from "./fields.ts";
import { isActionable, takesRef } from "./interactive.ts";
import { shownNameOf } from "./labels.ts";
import { isRecord } from "./lines.ts";
import { destination, linkedAddress, nodeOf, textNode, wordsOfNode } from "./nodes.ts";
import { allPaintedLines, paintedLines, PAINTERS } from "./painted.ts";
import { resolve } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { cellsOf, isHeadingRow, isMarkedRow, isTableRow, rowOf } from "./rows.ts";
import { chain, patternOf, Refusal } from "./util.ts";
import { mainScroller, positionOf } from "./viewport.ts";
import { seenText, type Sight, sightOf } from "./visibility.ts";
import { isListeningPanel } from "./wrappers.ts";

// --- Finding words anywhere on the page without measuring all of it

const WORDY_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt", "data-tooltip", "data-title"];
const FEW_COLUMNS = 3;

/** The innermost elements whose text matches, even where the match spans several of their children. */
function* textMatches(parent: ParentNode, pattern: RegExp): Generator<DomElement> {
  let deeper = false;
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
    if (!pattern.test(child.textContent)) continue;
    deeper = true;
    if (child.localName === "select") yield child;
    else if (paintedLines(child)) continue;
    else if (!UNDRAWN.has(child.localName) && !isGone(child)) yield* textMatches(child, pattern);
  }
  const own = () => [...parent.childNodes].some((node) => isText(node) && pattern.test(node.data));
  const element = parent instanceof ShadowRoot ? parent.host : parent;
  if (isElement(element) && (deeper ? own() : pattern.test(parent.textContent ?? ""))) yield element;
}

export function* matches(scope: Element, pattern: RegExp): Generator<DomElement> {
  const inner = rootOf(scope);
  for (const root of chain(allRoots(scope), inner ? allRoots(inner) : [])) {
    yield* textMatches(root, pattern);
    for (const painter of root.querySelectorAll(PAINTERS)) if (allPaintedLines(painter)?.some(({ text }) => pattern.test(text))) yield painter;
    for (const element of root.querySelectorAll(`input, textarea, ${WORDY_ATTRIBUTES.map((name) => `[${name}]`)}`)) {
      const texts = WORDY_ATTRIBUTES.map((name) => element.getAttribute(name) ?? "");
      if ([...texts, holdsValue(element) ? shownValue(element) : ""].some((text) => pattern.test(text))) yield element;
    }
  }
}

/** Whether a person can see the words by which an element matched. */
function sightOfMatch(element: Element, pattern: RegExp): Sight {
  if (holdsValue(element)) return sightOf(element) === "seen" ? "seen" : sightOf(parentOf(element)!);
  if (pattern.test(seenText(element))) return "seen";
  if (pattern.test(seenText(element, "hidden"))) return "hidden";
  const isOwn = allPaintedLines(element) ?? (pattern.test(shownNameOf(element)) && !pattern.test(element.textContent));
  return isOwn ? sightOf(element) : "absent";
}

const isSmall = (element: Element | null): element is Element => !!element && element.textContent.length < TEXT_LIMIT;

/** What a click on the element would work, and so has the ref in a snapshot. */
function targetAround(element: Element) {
  const target = closest(element, isActionable);
  return closest(element, isControl) ?? (isSmall(target) && !isListeningPanel(target) ? target : null);
}

/** The row that names the columns, where there are too many to guess. */
function headingRowOver(row: Element) {
  const first = isTableRow(row) && cellsOf(row).length > FEW_COLUMNS && nearest(row, "table, [role=table], [role$=grid]")?.querySelector("tr, [role=row]");
  return first && first !== row && isHeadingRow(first) && isSmall(first) ? [first] : [];
}

/** The elements that make a match understandable: its row or block, and what it labels. */
function surroundings(element: Element): Element[] {
  const label = closest(element, (each) => each.localName === "label");
  const target = label?.control ?? targetAround(element);
  const anchor = target ?? element;
  const isRow = isMarkedRow(anchor) || (!isControl(anchor) && isRecord(anchor) && isActionable(anchor));
  const row = isRow ? anchor : rowOf(anchor);
  // The lines of a card are rows too.
  const card = row && !isMarkedRow(row) && !isActionable(row) ? targetAround(row) : null;
  if (isSmall(row)) return [...headingRowOver(row), card ?? row, ...(label?.control ? [label] : [])];
  if (label?.control) return [label, label.control];
  if (target) return [target];
  const block = closest(anchor, isBlock) ?? anchor;
  const next = block.nextElementSibling;
  return next && block.textContent.length < 60 && next.textContent.length < TEXT_LIMIT ? [block, next] : [block];
}

/** A link that was asked for comes with its whole address. */
function* withAddresses(entries: Iterable<Entry>, isAskedFor: (link: Element) => boolean) {
  for (const entry of entries) {
    const { item, source } = entry;
    const url = "ref" in item && source && isElement(source) && roleOf(source) === "link" && isAskedFor(source) && destination(source);
    yield url ? { ...entry, item: { ...item, url: url.toWellFormed() } } : entry;
  }
}

/** Ends with the frames, for Python to search in turn. */
function* search(scope: Element, query: string): Generator<Entry> {
  const pattern = patternOf(query);
  const shown = new WeakSet<Node>();
  for (const element of matches(scope, pattern)) {
    if (!isShown(element)) continue;
    const painted = allPaintedLines(element)?.filter(({ text }) => pattern.test(text));
    for (const { role, text } of painted ?? []) yield { item: { ...textNode(text), role }, depth: 0 };
    if (painted?.length || (!closest(element, isControl) && !isActionable(element) && sightOfMatch(element, pattern) === "absent")) continue;
    for (const part of surroundings(element)) {
      if (part.textContent.length <= TEXT_LIMIT) {
        yield* withAddresses(walk(part, { shown, inFull: part }), (link) => pattern.test(shownNameOf(link)));
        continue;
      }
      for (const { item, source } of walk(part, { inFull: part })) {
        const says = "role" in item && pattern.test(`${wordsOfNode(item)}\n${item.url ?? ""}`);
        if (says || (source === part && takesRef(part))) yield { item, depth: 0 };
      }
    }
  }
  for (const frame of shownFrames(scope)) if (!shown.has(frame)) yield { item: nodeOf(frame), depth: 0 };
}

/** Null if it is not there, but may be in something that CDP has yet to look into. */
export function hasText(query: string) {
  const pattern = patternOf(query);
  const top = document.documentElement;
  for (const element of top ? matches(top, pattern) : []) if (isShown(element) && sightOfMatch(element, pattern) === "seen") return true;
  return hasSuspectedHosts() ? null : false;
}

// --- Readings

const KEPT_READINGS = 20;
/** `page/snapshot.py` has it too. */
const VIEW_TOPPED_UP_TO = 4000;

const readings = new Map<number, Iterator<Entry | Html>>();
let nextReading = 1;

function* wholePage() {
  const snapshot = snapshotPage();
  const foremost = setBaseline(snapshot);
  if (snapshot.extent === "view") {
    const scroller = mainScroller("down") ?? mainScroller("up");
    yield remark("too_large", scroller && !isFrame(scroller) ? positionOf(scroller, "down") : "the top");
  }
  yield* chain(foremost, snapshot.first, snapshot.rest);
}

const partOfPage = (root: Element) => withAddresses(walk(root, { inFull: root }), (link) => link === root);

const MOST_RUNS = 200;
const wordsOfRow = measured((row) => runsIn(row, MOST_RUNS).map(({ text }) => text).join(" | ").toWellFormed());

/** Code pays nothing for length, so each link has its whole address, and each control the words of its row. */
function* asData(root: Element): Generator<Entry> {
  for (const entry of walkUncondensed(root, { inFull: root })) {
    const { item, source } = entry;
    if ("ref" in item && item.ref && source && isElement(source)) {
      const row = rowOf(source);
      Object.assign(item, { url: item.url && linkedAddress(source).toWellFormed(), row: row ? wordsOfRow(row) : undefined });
    }
    yield entry;
  }
}

/** Little of what is out of view goes into a first reply, so a chunk ends soon after the view. */
function weightOf(each: Entry | Html) {
  if ("html" in each) return each.html.length;
  return "remark" in each.item && /^(below|above)_view$/.test(each.item.remark) ? CHUNK_CHARS - VIEW_TOPPED_UP_TO : sizeOfEntry(each);
}

/** The first chunk. Its `rest` is for `readMore`, and null if there is no more. */
export function read(scope: string | null, query: string | null, form: "tree" | "article" | "data") {
  const root = scope ? resolve(scope) : document.documentElement;
  readings.delete(nextReading - KEPT_READINGS);
  const read = { tree: scope ? partOfPage : wholePage, article, data: asData }[form];
  readings.set(nextReading, query ? search(root, query) : read(root));
  return readMore(nextReading++);
}

export function readMore(rest: number) {
  const reading = readings.get(rest);
  if (!reading) throw new Refusal("stale_cursor", "that cursor has expired. Call `observe` again.");
  const { taken, done } = take(reading, CHUNK_CHARS, weightOf);
  if (done) readings.delete(rest);
  return { items: taken.map((each) => ("html" in each ? each : portable(each))), rest: done ? null : rest, ...documentFacts() };
}
