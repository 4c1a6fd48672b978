// Messages that come and go between two snapshots.

import { type Entry, sourcesOf } from "./ariaSnapshot.ts";
import {
  attributeOf, closest, type DomElement, drawnChildren, encloses, focusedElement, isA, isElement, isFixed, isGone, isShown, measured,
  nearest, onShadowRoot, refresh,
} from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { holdsHoverAction } from "./hover.ts";
import { noteChanges, notePassing, noteRefusedField } from "./messages.ts";
import { nameOf } from "./names.ts";
import { wordsOfNode } from "./nodes.ts";
import { noteOpened } from "./opened.ts";
import { hasRef } from "./refs.ts";
import { clip, tidy } from "./util.ts";
import { seenText } from "./visibility.ts";

const MESSAGE_LIMIT = 300;
const MOST_WATCHED = 300;
const MOST_LOOKS = 12;
const MOST_CONTROLS = 3;
/** As in "Loading…", which tells nothing once it is over. */
const IN_PROGRESS = /^\p{L}+( \p{L}+)? ?(…|\.\.\.)$/u;
const LIVE_REGION = "[role=alert], [role=status], [aria-live], output";

/** An element that changed: the words that it was seen to hold, whether it came into sight, and whether it replaced its like. */
type Sighting = { said: string[]; looks: number; appeared: boolean; isRedrawn: boolean };

/** What has happened since the last comparison that the page may no longer show. */
export type Sightings = { touched: Map<DomElement, Sighting>; complaints: string[] };

let touched = new Map<DomElement, Sighting>();
/** The browser's own bubble, which is not in the page, says why a form was not sent. */
const invalidEvents: { field: DomElement; event: Event }[] = [];
let complaints: string[] = [];
const watchedRoots = new WeakSet<Node>();
const watcher = new MutationObserver(noteMutations);

function watchRoot(root: Node) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  root.addEventListener("invalid", (event) => invalidEvents.length < 50 && invalidEvents.push({ field: event.target as Element, event }), true);
  for (const type of ["transitionstart", "animationstart"]) root.addEventListener(type, noteEntrance, true);
  const attributes = { attributeFilter: ["hidden", "style", "class", "open"], attributeOldValue: true };
  watcher.observe(root, { subtree: true, childList: true, characterData: true, ...attributes });
}

onShadowRoot(watchRoot);

export function forgetMessages() {
  touched = new Map();
}

/** Hands over what was seen so far, and starts afresh. */
export function takeSightings(): Sightings {
  watchRoot(document);
  noteMutations(watcher.takeRecords());
  const taken = { touched, complaints: [...complaints, ...formComplaints()] };
  [touched, complaints] = [new Map(), []];
  return taken;
}

/** They have yet to be told. */
export function putBackSightings(earlier: Sightings) {
  complaints = [...earlier.complaints, ...complaints];
  for (const [element, seen] of earlier.touched) {
    const later = touched.get(element) ?? seen;
    touched.set(element, { ...later, said: [...new Set([...seen.said, ...later.said])], appeared: seen.appeared || later.appeared });
  }
}

/** Several panels with controls or headings are a screen that one step drew. A later step that leaves it wipes no message. */
export function withoutScreens(sightings: Sightings): Sightings {
  const holdsControl = (element: Element) => [...element.querySelectorAll("*")].some((each) => hasRef(each) && /\p{L}/u.test(each.textContent));
  const isPanel = (element: Element) =>
    element.isConnected && !nearest(element, LIVE_REGION) && !closest(element, isFixed) && (!!element.querySelector("h1, h2, h3") || holdsControl(element));
  const panels = [...sightings.touched].filter(([element, { said, isRedrawn }]) => said.length && !isRedrawn && isPanel(element));
  const silenced = panels.length > 1 ? panels.map(([element, seen]): [DomElement, Sighting] => [element, { ...seen, said: [] }]) : [];
  return { ...sightings, touched: new Map([...sightings.touched, ...silenced]) };
}

function cameIntoSight(element: Element, attribute: string | null, before: string) {
  if (attribute === "style") return /display:\s*none|visibility:\s*hidden|opacity:\s*0(;|$)/.test(before);
  if (attribute !== "class") return true;
  const [shown, hidden] = [/\b(show|shown|visible|error|invalid)\b/, /\b(hidden|d-none|hide)\b/];
  return (shown.test(attributeOf(element, "class")) && !shown.test(before)) || (hidden.test(before) && !isA(element, ".hidden, .d-none, .hide"));
}

/** Lists, calendars and panels of controls come and go too, and change their classes as the pointer passes. */
function couldBeMessage(element: Element, appeared: boolean) {
  if (element.textContent.length > MESSAGE_LIMIT * 2 || element.querySelector("td, [role=option], [role=menuitem]")) return false;
  if (nearest(element, LIVE_REGION)) return true;
  if (element.querySelectorAll("button, input, select, textarea").length > MOST_CONTROLS || holdsHoverAction(element)) return false;
  return getComputedStyle(element).cursor !== "pointer" && (appeared || element.querySelectorAll("*").length < 6);
}

function noteMutations(records: MutationRecord[]) {
  noteChanges(records);
  const elements = new Map<DomElement, boolean>();
  const removedTexts = new Set<string | null>();
  for (const { type, target, addedNodes, removedNodes, attributeName, oldValue } of records.slice(0, MOST_WATCHED)) {
    for (const node of [...removedNodes].slice(0, MOST_WATCHED)) removedTexts.add(node.textContent);
    const appeared = type !== "attributes" || cameIntoSight(target as Element, attributeName, oldValue ?? "");
    for (const node of type === "childList" ? [...addedNodes].slice(0, 50) : [target]) {
      const element = node.isConnected && (isElement(node) ? node : node.parentElement);
      if (element === node && appeared) noteOpened(element);
      if (element) elements.set(element, elements.get(element) || appeared);
    }
  }
  let isMeasured = false;
  for (const [element, appeared] of elements) {
    if (!touched.has(element) && touched.size >= MOST_WATCHED / (appeared ? 1 : 2)) continue;
    const seen = touched.get(element) ?? { said: [], looks: 0, appeared, isRedrawn: removedTexts.size > 0 && removedTexts.has(element.textContent) };
    touched.set(element, seen);
    seen.appeared ||= appeared;
    if (++seen.looks > MOST_LOOKS || element.isContentEditable) continue;
    if (!couldBeMessage(element, seen.appeared)) seen.looks = Infinity;
    else if (element.checkVisibility({ visibilityProperty: true })) {
      if (!isMeasured) refresh();
      isMeasured = true;
      noteWords(element, seen);
    }
  }
}

function noteWords(element: Element, seen: Sighting) {
  const text = tidy(seenText(element));
  if (!text || seen.said.includes(text)) return;
  seen.said.push(text);
  notePassing(element);
}

/** A message may start to fade or slide in some time after the change that caused it. */
function noteEntrance({ target }: Event) {
  const element = touched.size ? closest(target as Node, (each) => touched.has(each)) : null;
  const seen = element && touched.get(element);
  if (!seen || seen.said.length || ++seen.looks > MOST_LOOKS || element.isContentEditable) return;
  refresh();
  noteWords(element, seen);
}

function* formComplaints() {
  for (const { field, event } of invalidEvents.splice(0)) {
    if (field !== focusedElement() || event.defaultPrevented) continue;
    noteRefusedField(field);
    if (!isConcealed(field)) yield `${nameOf(field)}: ${field.validationMessage}`;
  }
}

/** Nodes divide and join a page's words in their own way. */
const letters = (text: string) => text.replace(/[^\p{L}\d]+/gu, "");
const lettersIn = (entries: Entry[]) => letters(entries.map(({ item }) => ("role" in item ? wordsOfNode(item) : "")).join(""));

/** A panel that is drawn in several passes gains words between those that it had. */
function hasGrownInto(earlier: string, now: string) {
  const words = now.split(" ");
  let from = 0;
  return now.includes(earlier) || earlier.split(" ").every((word) => (from = words.indexOf(word, from) + 1));
}

export function flashedMessages(sightings: Sightings, before: Entry[], now: Entry[]) {
  const messages = [...sightings.complaints];
  const speakers = [...sightings.touched].filter(([, { said }]) => said.length);
  const [earlier, present] = speakers.length ? [before, now].map(lettersIn) : ["", ""];
  const wasThere = (element: Element) => sourcesOf(before).some((source) => encloses(element, source));
  const isOnPage = (text: string) => present.includes(letters(text)) || showsWords(text);
  for (const [element, { said, appeared, isRedrawn }] of speakers) {
    if (!appeared && (wasThere(element) || said.some((text) => earlier.includes(letters(text))))) continue;
    if (said.length > 3 && !nearest(element, LIVE_REGION)) continue; // a ticker
    const says = isShown(element) ? tidy(seenText(element)) : "";
    const news = isRedrawn && !nearest(element, LIVE_REGION) ? said.slice(1) : said;
    messages.push(...news.filter((text) => /\p{L}/u.test(text) && !IN_PROGRESS.test(text) && !hasGrownInto(text, says) && !isOnPage(text)));
  }
  return [...new Set(messages)].slice(-5).map((text) => clip(text, MESSAGE_LIMIT).toWellFormed());
}

const lettersOf = measured((element) => letters(element.textContent));
const pageLetters = measured<string, void>(() => letters(document.body?.innerText ?? ""));

/** Whether the page still shows these words, wherever that is. */
export function showsWords(text: string) {
  if (!pageLetters().includes(letters(text))) return false;
  // `innerText` counts what has faded out or slid away.
  const holds = (element: Element) => lettersOf(element).includes(letters(text));
  const shows = (element: Element): boolean => {
    const inner = drawnChildren(element).filter((each) => !isGone(each) && holds(each));
    return inner.length ? inner.some(shows) : element.textContent.length > MESSAGE_LIMIT * 10 ? !holds(element) : letters(seenText(element)).includes(letters(text));
  };
  return shows(document.body);
}

/** The elements that came into sight with words that are news. */
export function appearedElements({ touched: seen }: Sightings) {
  return [...seen].filter(([element, { said, appeared, isRedrawn }]) => appeared && !isRedrawn && said.length <= 3 && isShown(element)).map(([element]) => element);
}
