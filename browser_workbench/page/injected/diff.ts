// @ts-nocheck
// What is different since the model last saw the page.

import { headed, isOutside, look, portable, remark, take, Walk } from "./ariaSnapshot.ts";
import { suspectedHosts } from "./bridge.ts";
import { closest, encloses, focusedElement, isA, isElement, isShown, isText, nearest, onShadowRoot, parentOf, viewport } from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { nameOf } from "./names.ts";
import { rowOf } from "./row.ts";
import { clip, quote, tidy } from "./util.ts";

const MESSAGE_LIMIT = 300;
const MOST_WATCHED = 300;
const MOST_LOOKS = 12;
const LIVE_REGION = "[role=alert], [role=status], [aria-live], output";

let baseline = null;
/** Elements that changed, with the words that they were seen to hold. */
let touched = new Map();
const watchedRoots = new WeakSet();
const watcher = new MutationObserver(noteMutations);

/** The browser's own bubble, which is not in the page, says why a form was not sent. */
const invalidEvents = [];

function* formComplaints() {
  for (const { field, event } of invalidEvents.splice(0)) {
    if (field === focusedElement() && !event.defaultPrevented && !isConcealed(field)) yield `${nameOf(field)}: ${field.validationMessage}`;
  }
}

function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  root.addEventListener("invalid", (event) => invalidEvents.length < 50 && invalidEvents.push({ field: event.target, event }), true);
  watchedRoots.add(root);
  const attributes = { attributeFilter: ["hidden", "style", "class", "open"], attributeOldValue: true };
  watcher.observe(root, { subtree: true, childList: true, characterData: true, ...attributes });
}

onShadowRoot(watchRoot);

export function forgetMessages() {
  touched = new Map();
}

function cameIntoSight({ target, attributeName, oldValue }) {
  if (attributeName === "style") return /display:\s*none|visibility:\s*hidden/.test(oldValue ?? "");
  if (attributeName !== "class") return true;
  const gained = (pattern) => pattern.test(target.getAttribute("class")) && !pattern.test(oldValue ?? "");
  const lost = /\b(hidden|d-none|hide)\b/;
  return gained(/\b(show|shown|visible|error|invalid)\b/) || (lost.test(oldValue ?? "") && !isA(target, ".hidden, .d-none, .hide"));
}

/** Lists and calendars come and go too, and change their classes as the pointer passes. */
function couldBeMessage(element, appeared) {
  if (element.textContent.length > MESSAGE_LIMIT * 2 || element.querySelector("td, [role=option], [role=menuitem]")) return false;
  if (nearest(element, LIVE_REGION)) return true;
  return getComputedStyle(element).cursor !== "pointer" && (appeared || element.querySelectorAll("*").length < 6);
}

function noteMutations(records) {
  const elements = new Map();
  for (const record of records.slice(0, MOST_WATCHED)) {
    const appeared = record.type !== "attributes" || cameIntoSight(record);
    const nodes = record.type === "childList" ? [...record.addedNodes].slice(0, 50) : [record.target];
    for (const node of nodes) {
      const element = node.isConnected && (isElement(node) ? node : node.parentElement);
      if (element) elements.set(element, elements.get(element) || appeared);
    }
  }
  for (const [element, appeared] of elements) {
    if (!touched.has(element) && touched.size >= MOST_WATCHED / (appeared ? 1 : 2)) continue;
    const seen = touched.get(element) ?? { said: [], looks: 0 };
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

export function forgetBaseline() {
  baseline = null;
}

function baselineOf({ first, whole, front }) {
  const lines = first.filter((line) => line.node);
  for (const line of lines) line.holder = isText(line.node) ? line.node.parentNode : null;
  return { lines, whole, front };
}

export function setBaseline(seen) {
  watchRoot(document);
  watcher.takeRecords();
  baseline = baselineOf(seen);
  touched = new Map();
}

/** After we scrolled to aim, a large page has other lines in view, which are not the action's doing. */
export function rebaseIfPartial() {
  if (baseline && !baseline.whole) baseline = baselineOf(look());
}

function vanishedMessages(before, after) {
  const messages = [...formComplaints()];
  const [earlier, present] = [before, after].map((lines) => lines.map((line) => line.text).join("\n"));
  const wasThere = (element) => before.some((line) => encloses(element, line.node));
  for (const [element, { said, appeared }] of touched) {
    if (!said.length || (!appeared && (wasThere(element) || said.some((text) => earlier.includes(text))))) continue;
    const isTicker = said.length > 3 && !nearest(element, LIVE_REGION);
    const now = isShown(element) ? tidy(element.innerText ?? "") : "";
    if (!isTicker) messages.push(...said.filter((text) => /\p{L}/u.test(text) && !now.includes(text) && !present.includes(text)));
  }
  return [...new Set(messages)].slice(-5).map((text) => quote(clip(text, MESSAGE_LIMIT)));
}

/** Changed lines with the containers around them; a row is shown whole. */
function withContext(lines, changed) {
  const rowAround = (line) => line && (line.role === "row" ? line : rowAround(line.parent));
  const rows = new Set([...changed].map(rowAround));
  const kept = new Set();
  for (const line of lines) {
    const row = rowAround(line);
    if (changed.has(line) || (row && rows.has(row))) for (let each = line; each; each = each.parent) kept.add(each);
  }
  return lines.filter((line) => kept.has(line));
}

/** A new result is shown whole, though its price or its town stood in an earlier one too. */
function inChangedCards(redrawn, changed) {
  const cards = new Set([...changed].map(({ node }) => rowOf(isText(node) ? parentOf(node) : node)));
  return redrawn.filter(({ node }) => closest(node, (each) => cards.has(each)));
}

function* changedOutOfView(lines) {
  const shown = new WeakSet(lines.map((line) => line.node).filter(Boolean));
  for (const [element, { said, appeared }] of touched) {
    if (appeared && said.length <= 3 && isShown(element) && isOutside(element, viewport())) yield* new Walk({ shown }).lines(element);
  }
}

function compare() {
  noteMutations(watcher.takeRecords());
  const { first, whole, front } = look();
  const before = baseline?.lines ?? [];
  const unmatched = Map.groupBy(before, (line) => line.text);
  const changed = new Set();
  // The same node is the best match; failing that, a page that drew the same words again changed nothing.
  const matched = (line, test) => {
    const candidates = unmatched.get(line.text) ?? [];
    const index = candidates.findIndex(test);
    return index >= 0 && candidates.splice(index, 1);
  };
  const present = new Set(first.map((line) => line.node));
  const unsure = first.filter((line) => line.node && !matched(line, (old) => old.node === line.node));
  for (const line of unsure) if (!matched(line, (old) => !present.has(old.node))) changed.add(line);
  if (changed.size < unsure.length) for (const line of inChangedCards(unsure, changed)) changed.add(line);
  const replaced = new Set([...changed].map((line) => isText(line.node) && line.node.parentNode));
  const isLost = (old) => !present.has(old.node) && !replaced.has(old.holder) && (whole || !isShown(old.node));
  const gone = [...unmatched.values()].flat().filter(isLost);

  const lines = withContext(first, changed);
  if (front && changed.size && !baseline?.front) lines.unshift(first[0]);
  if (!whole && !front) lines.push(...take(headed(remark("(out of view)"), changedOutOfView(first)), 1500).taken);
  if (isReordered(before, first)) lines.splice(0, Infinity, remark("(the order has changed)"), ...first);
  const vanished = vanishedMessages(before, first);
  setBaseline({ first, whole, front });
  return { lines: lines.map(portable), gone: describeGone(gone, changed), vanished };
}

/** Sorting a table or dragging a card moves lines without changing any. */
function isReordered(before, now) {
  const unique = (lines) => new Set([...Map.groupBy(lines, (line) => line.text)].filter(([, same]) => same.length === 1).map(([text]) => text));
  const [old, fresh] = [unique(before), unique(now)];
  const order = (lines) => lines.map((line) => line.text).filter((text) => old.has(text) && fresh.has(text)).join("\n");
  return !!baseline?.whole && before.length > 0 && now[0]?.node && order(before) !== order(now);
}

/** What was only drawn again, under a new ref, has not gone. */
function describeGone(lines, changed) {
  const wordsOf = (line) => line.text.slice(2).replace(/ \[[^\]]*\]/g, "");
  const back = new Set([...changed].map(wordsOf));
  const telling = [...new Set(lines.map(wordsOf))].filter((text) => /[":]/.test(text) && !back.has(text));
  const rest = telling.length > 6 ? ` and ${telling.length - 6} more` : "";
  return telling.slice(0, 6).map((text) => quote(clip(text.replace(/"/g, "'"), 70))).join(", ") + rest;
}

export const changes = () => ({ ...compare(), suspects: suspectedHosts.length, title: document.title, url: location.href });

let beforeLookingAhead = null;

/** Sent along with the end of a wait, since it is nearly always the next question. */
export function changesAhead() {
  beforeLookingAhead = { baseline, touched, invalid: [...invalidEvents] };
  return changes();
}

/** Unless they were used, those changes have yet to be told. */
export function accountForChanges(wereUsed) {
  if (beforeLookingAhead && !wereUsed) {
    baseline = beforeLookingAhead.baseline;
    touched = new Map([...touched, ...beforeLookingAhead.touched]);
    invalidEvents.unshift(...beforeLookingAhead.invalid);
  }
  beforeLookingAhead = null;
}
