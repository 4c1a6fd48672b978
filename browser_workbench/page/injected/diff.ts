// What is different since the model last saw the page.

import {
  type Entry, headed, isOutside, type PageSnapshot, remark, sizeOfEntry, snapshotPage, sourcesOf, take, walk,
} from "./ariaSnapshot.ts";
import { hasSuspectedHosts } from "./bridge.ts";
import {
  attributeOf, closest, type DomElement, encloses, focusedElement, isA, isElement, isShown, isText, nearest, onShadowRoot,
  parentOf, viewport,
} from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { nameOf } from "./names.ts";
import { type AriaNode, wordsOfNode } from "./nodes.ts";
import { reconcileRefs } from "./refs.ts";
import { rowOf } from "./rows.ts";
import { clip, isPresent, tidy } from "./util.ts";

const MESSAGE_LIMIT = 300;
const MOST_WATCHED = 300;
const MOST_LOOKS = 12;
const MOST_GONE = 6;
const OUT_OF_VIEW_CHARS = 1486;
const LIVE_REGION = "[role=alert], [role=status], [aria-live], output";

// --- Messages that come and go between two snapshots

/** An element that changed: the words that it was seen to hold, and whether it came into sight. */
type Sighting = { said: string[]; looks: number; appeared: boolean };

let touched = new Map<DomElement, Sighting>();
/** The browser's own bubble, which is not in the page, says why a form was not sent. */
const invalidEvents: { field: DomElement; event: Event }[] = [];
const watchedRoots = new WeakSet<Node>();
const watcher = new MutationObserver(noteMutations);

function watchRoot(root: Node) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  root.addEventListener("invalid", (event) => invalidEvents.length < 50 && invalidEvents.push({ field: event.target as Element, event }), true);
  const attributes = { attributeFilter: ["hidden", "style", "class", "open"], attributeOldValue: true };
  watcher.observe(root, { subtree: true, childList: true, characterData: true, ...attributes });
}

onShadowRoot(watchRoot);

export function forgetMessages() {
  touched = new Map();
}

function cameIntoSight(element: Element, attribute: string | null, before: string) {
  if (attribute === "style") return /display:\s*none|visibility:\s*hidden/.test(before);
  if (attribute !== "class") return true;
  const [shown, hidden] = [/\b(show|shown|visible|error|invalid)\b/, /\b(hidden|d-none|hide)\b/];
  return (shown.test(attributeOf(element, "class")) && !shown.test(before)) || (hidden.test(before) && !isA(element, ".hidden, .d-none, .hide"));
}

/** Lists and calendars come and go too, and change their classes as the pointer passes. */
function couldBeMessage(element: Element, appeared: boolean) {
  if (element.textContent.length > MESSAGE_LIMIT * 2 || element.querySelector("td, [role=option], [role=menuitem]")) return false;
  if (nearest(element, LIVE_REGION)) return true;
  return getComputedStyle(element).cursor !== "pointer" && (appeared || element.querySelectorAll("*").length < 6);
}

function noteMutations(records: MutationRecord[]) {
  const elements = new Map<DomElement, boolean>();
  for (const { type, target, addedNodes, attributeName, oldValue } of records.slice(0, MOST_WATCHED)) {
    const appeared = type !== "attributes" || cameIntoSight(target as Element, attributeName, oldValue ?? "");
    for (const node of type === "childList" ? [...addedNodes].slice(0, 50) : [target]) {
      const element = node.isConnected && (isElement(node) ? node : node.parentElement);
      if (element) elements.set(element, elements.get(element) || appeared);
    }
  }
  for (const [element, appeared] of elements) {
    if (!touched.has(element) && touched.size >= MOST_WATCHED / (appeared ? 1 : 2)) continue;
    const seen = touched.get(element) ?? { said: [], looks: 0, appeared };
    touched.set(element, seen);
    seen.appeared ||= appeared;
    if (++seen.looks > MOST_LOOKS || element.isContentEditable) continue;
    if (!couldBeMessage(element, seen.appeared)) seen.looks = Infinity;
    else if (element.checkVisibility({ visibilityProperty: true })) {
      const text = tidy(element.innerText ?? "");
      if (text && !seen.said.includes(text)) seen.said.push(text);
    }
  }
}

function* formComplaints() {
  for (const { field, event } of invalidEvents.splice(0)) {
    if (field === focusedElement() && !event.defaultPrevented && !isConcealed(field)) yield `${nameOf(field)}: ${field.validationMessage}`;
  }
}

function flashedMessages(before: Compared[], now: Compared[]) {
  const messages = [...formComplaints()];
  const [earlier, present] = [before, now].map((entries) => nodesOf(entries).map(wordsOfNode).join("\n"));
  const wasThere = (element: Element) => before.some(({ source }) => encloses(element, source));
  for (const [element, { said, appeared }] of touched) {
    if (!said.length || (!appeared && (wasThere(element) || said.some((text) => earlier.includes(text))))) continue;
    const isTicker = said.length > 3 && !nearest(element, LIVE_REGION);
    const says = isShown(element) ? tidy(element.innerText ?? "") : "";
    if (!isTicker) messages.push(...said.filter((text) => /\p{L}/u.test(text) && !says.includes(text) && !present.includes(text)));
  }
  return [...new Set(messages)].slice(-5).map((text) => clip(text, MESSAGE_LIMIT).toWellFormed());
}

// --- Comparing two snapshots

/** Entries with the same `key` have equal nodes. `holder` is the element in which a text stood. */
type Compared = Entry & { source: DomElement | Text; key: string; holder: Node | null };
type Baseline = { entries: Compared[]; extent: PageSnapshot["extent"] };

let baseline: Baseline | null = null;

function baselineOf({ first, extent }: PageSnapshot): Baseline {
  const entries = first.flatMap((entry) => {
    const { item, source } = entry;
    return source ? Object.assign(entry, { source, key: JSON.stringify(item), holder: isText(source) ? source.parentNode : null }) : [];
  });
  return { entries, extent };
}

function startFrom(seen: Baseline) {
  watchRoot(document);
  watcher.takeRecords();
  reconcileRefs({ retires: seen.extent !== "front" });
  baseline = seen;
  forgetMessages();
}

export const setBaseline = (snapshot: PageSnapshot) => startFrom(baselineOf(snapshot));

export function forgetBaseline() {
  baseline = null;
}

/** After we scrolled to aim, a large page has other nodes in view, which are not the action's doing. */
export function rebaseIfPartial() {
  if (baseline && baseline.extent !== "whole") baseline = baselineOf(snapshotPage());
}

const nodesOf = (entries: Iterable<Entry>) => [...entries].flatMap(({ item }) => ("role" in item ? item : []));

/** What is new or different now, and what has no match any more. */
function compare(before: Compared[], now: Compared[], isWhole: boolean) {
  const unmatched = Map.groupBy(before, (entry) => entry.key);
  const match = (entry: Compared, test: (old: Compared) => boolean) => {
    const candidates = unmatched.get(entry.key) ?? [];
    const index = candidates.findIndex(test);
    return index >= 0 && candidates.splice(index, 1);
  };
  // The same source is the best match; failing that, a page that drew the same words again changed nothing.
  const present = new Set(sourcesOf(now));
  const redrawn = now.filter((entry) => !match(entry, (old) => old.source === entry.source));
  const changed = new Set(redrawn.filter((entry) => !match(entry, (old) => !present.has(old.source))));
  if (changed.size < redrawn.length) {
    // A new result is shown whole, though its price or its town stood in an earlier one too.
    const cards = new Set([...changed].map(({ source }) => rowOf(isText(source) ? parentOf(source)! : source)));
    for (const entry of redrawn) if (closest(entry.source, (each) => cards.has(each))) changed.add(entry);
  }
  const rewritten = new Set([...changed].map(({ holder }) => holder).filter(isPresent));
  const isLost = ({ source, holder }: Compared) => !present.has(source) && !(holder && rewritten.has(holder)) && (isWhole || !isShown(source));
  return { changed, lost: [...unmatched.values()].flat().filter(isLost) };
}

/** Changed entries with the containers around them; a row is shown whole. */
function withContext(entries: Entry[], changed: ReadonlySet<Entry>) {
  const containers = new Set(entries.map((entry) => entry.parent));
  const isRow = (entry: Entry) => "role" in entry.item && entry.item.role === "row" && containers.has(entry);
  const rowAround = (entry?: Entry): Entry | undefined => entry && (isRow(entry) ? entry : rowAround(entry.parent));
  const rows = new Set([...changed].map(rowAround).filter(isPresent));
  const kept = new Set<Entry>();
  for (const entry of entries) {
    const row = rowAround(entry);
    if (changed.has(entry) || (row && rows.has(row))) for (let each: Entry | undefined = entry; each; each = each.parent) kept.add(each);
  }
  return entries.filter((entry) => kept.has(entry));
}

function* changedOutOfView(inSight: Entry[]) {
  const shown = new WeakSet<Node>(sourcesOf(inSight));
  for (const [element, { said, appeared }] of touched) {
    if (appeared && said.length <= 3 && isShown(element) && isOutside(element, viewport())) yield* walk(element, { shown });
  }
}

/** Sorting a table or dragging a card moves nodes without changing any. */
function isReordered(before: Compared[], now: Compared[]) {
  const [old, fresh] = [before, now].map((entries) => Map.groupBy(entries, (entry) => entry.key));
  const isUnique = ({ key }: Compared) => old.get(key)?.length === 1 && fresh.get(key)?.length === 1;
  const order = now.filter(isUnique);
  return before.filter(isUnique).some((entry, index) => entry.key !== order[index].key);
}

/** The nodes with words that are missed. What was only drawn again, under a new ref or with another [count], has not gone. */
function goneNodes(lost: Entry[], changed: Iterable<Entry>) {
  const identity = (node: AriaNode) => `${node.role} ${!node.name} ${wordsOfNode(node).replace(/ \[[^\]]*\]/g, "")}`;
  const back = new Set(nodesOf(changed).map(identity));
  const groups = Map.groupBy(nodesOf(lost).filter(wordsOfNode), identity);
  return [...groups].filter(([key]) => !back.has(key)).map(([, [first]]) => first);
}

/** What comes with every part of a snapshot. `suspects` means that there may be closed shadow roots to look for. */
export const documentFacts = () => ({ title: document.title, suspects: hasSuspectedHosts() });

export const portable = ({ item, depth }: Entry) => ({ ...item, depth });

export function changes() {
  noteMutations(watcher.takeRecords());
  const snapshot = snapshotPage();
  const { first, extent } = snapshot;
  const [before, now] = [baseline?.entries ?? [], baselineOf(snapshot)];
  const { changed, lost } = compare(before, now.entries, extent === "whole");
  let entries = withContext(first, changed);
  if (extent === "front" && changed.size && baseline?.extent !== "front") entries.unshift(remark("in_front"));
  if (extent === "view") entries.push(...headed(remark("out_of_view"), take(changedOutOfView(first), OUT_OF_VIEW_CHARS, sizeOfEntry).taken));
  if (baseline?.extent === "whole" && extent !== "front" && isReordered(before, now.entries)) entries = [remark("reordered"), ...first];
  const [flashes, gone] = [flashedMessages(before, now.entries), goneNodes(lost, changed)];
  startFrom(now);
  return { items: entries.map(portable), flashes, gone: gone.slice(0, MOST_GONE), moreGone: Math.max(0, gone.length - MOST_GONE), ...documentFacts() };
}

let undoChangesAhead: (() => void) | null = null;

/** Sent along with the end of a wait, since it is nearly always the next question. */
export function changesAhead() {
  const earlier = { baseline, touched, invalidEvents: [...invalidEvents] };
  undoChangesAhead = () => {
    baseline = earlier.baseline;
    touched = new Map([...touched, ...earlier.touched]);
    invalidEvents.unshift(...earlier.invalidEvents);
  };
  return changes();
}

/** Unless they were used, those changes have yet to be told. */
export function accountForChanges(wereUsed: boolean) {
  if (!wereUsed) undoChangesAhead?.();
  undoChangesAhead = null;
}
