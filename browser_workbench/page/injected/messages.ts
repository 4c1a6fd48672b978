// What the page says of an action: errors, invalid fields, dialogs and other messages, known by role, colour and place.
// Only what has changed since the action began is looked at, so that a step on a large page stays quick.

import { latestRoots, workStatus } from "./bridge.ts";
import { isVivid } from "./colors.ts";
import {
  attributeOf, childrenOf, closest, type DomElement, elementAt, encloses, holds, holdsValue, isA, isBlock, isElement, isFixed, isGone, isShown,
  isText, lineage, nearest, styleOf, treeOf, viewport,
} from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { nameOf } from "./names.ts";
import { paintedLines, PAINTERS } from "./painted.ts";
import { isControl } from "./roles.ts";
import { rowOf } from "./rows.ts";
import { type Tone, toneOfBox, toneOfIcon, toneOfInk } from "./tone.ts";
import { clip, isPresent, tidy } from "./util.ts";
import { seenText } from "./visibility.ts";

type Kind = "error" | "invalid" | "alert" | "dialog" | "success" | "status" | "text";
type Message = { kind: Kind; text: string; isAnnounced: boolean; isFresh: boolean; replaces: boolean };
type Found = Map<DomElement, Message>;
/** `isNew` means that it was added or rewritten, and not just restyled. */
type Change = { isNew: boolean; replaces: boolean };

const TEXT_LIMIT = 300;
const LARGEST_BOX = 600;
const MOST_PARTS = 150;
const MOST_CHANGES = 300;
const MOST_ELEMENTS = { changed: 400, whole: 3000 };
const MOST_OF_A_KIND = 8;
/** Among more new texts than this, one with no marks is data. */
const MOST_PLAIN = 3;
const ANNOUNCERS = "[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output";
/** A style sheet can show a `dialog` that was never opened. */
const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const FIELDS = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button]), textarea, select";
const FURNITURE = "nav, label, h1, h2, th, summary, [role=navigation], [role=tablist], [role=tooltip], [contenteditable=true]";

let changes = new Map<DomElement, Change>();
/** Those that were seen while the action was under way, and may have gone again. */
let passing: Message[] = [];
/** What has been found in this document, and what of it was still there when the action began. */
let known: Found = new Map();
let older: Found = new Map();
let worked: { control: DomElement; words: string } | null = null;
let isBetweenActions = true;
/** How often an element has put other words in place of its own with no action behind it, as a rotating tip does. */
const rotations = new WeakMap<Node, number>();

const isSmall = (element: Element) =>
  !element.getElementsByTagName("*")[MOST_PARTS] && element.textContent.length < LARGEST_BOX * 10 && tidy(element.textContent).length < LARGEST_BOX;
/** With the shadow roots that are known without a walk. */
const marked = (selector: string) => [document, ...latestRoots()].flatMap((root) => [...root.querySelectorAll(selector)]);
const hasLetters = (text: string | null) => /\p{L}/u.test(text ?? "");
const message = (kind: Kind, text: string, marks: Partial<Message> = {}): Message =>
  ({ kind, text: clip(text, TEXT_LIMIT).toWellFormed(), isAnnounced: false, isFresh: false, replaces: false, ...marks });

export function beginMessages() {
  older = known = new Map([...known].filter(([element, { kind }]) => (kind === "invalid" ? isInvalid(element) : isShown(element))));
  [known, changes, passing, worked, isBetweenActions] = [new Map(known), new Map(), [], null, false];
}

function noteWorked(event: Event) {
  const [target] = event.composedPath();
  const control = target instanceof Element && (target.closest("button, a, [role]") ?? target);
  if (control) worked = { control, words: control.textContent };
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, noteWorked, true);

export function noteChanges(records: MutationRecord[]) {
  for (const { type, target, addedNodes, removedNodes } of records.slice(0, MOST_CHANGES)) {
    const replaces = type === "characterData" || (removedNodes.length === 1 && hasLetters(removedNodes[0].textContent));
    const holder = isElement(target) ? target : target.parentElement;
    // The first swap after a message may be its second half: "Saving", then "Saved".
    const isSwap = replaces && (type === "characterData" || addedNodes.length === 1);
    if (holder && isSwap && isBetweenActions && isSmall(holder)) rotations.set(holder, (rotations.get(holder) ?? 0) + (passing.length ? 0.5 : 1));
    for (const node of type === "childList" ? [...addedNodes].slice(0, 50) : [target]) {
      const element = isElement(node) ? node : node.parentElement;
      if (!element || changes.size >= MOST_CHANGES) continue;
      const change = changes.get(element) ?? { isNew: false, replaces };
      changes.set(element, { ...change, isNew: change.isNew || type !== "attributes" });
    }
  }
}

/** For a small element that has just changed, and may be gone by the time that the page has settled. */
export function notePassing(element: Element) {
  if (passing.length > MOST_CHANGES / 5) return;
  const found: Found = new Map();
  search(element, changes.get(element) ?? { isNew: false, replaces: false }, found, { left: 30 });
  passing.push(...[...found.values()].filter(({ kind }) => kind !== "text" && kind !== "dialog"));
}

/** The browser's own bubble is not in the page. */
export function noteRefusedField(field: DomElement) {
  passing.push(message("invalid", complaintOf(field), { isFresh: true }));
}

const isInvalid = (field: DomElement) => field.isConnected && (field.ariaInvalid === "true" || isA(field, ":user-invalid"));

function complaintOf(field: DomElement) {
  const ids = ["aria-errormessage", "aria-describedby"].flatMap((name) => attributeOf(field, name).split(/\s+/));
  const notes = ids.map((id) => treeOf(field).getElementById(id)).filter(isPresent).filter(isShown);
  const native = isConcealed(field) ? "" : field.validationMessage;
  return [nameOf(field), native || tidy(notes.map((each) => seenText(each)).join(" ")) || "invalid"].filter(Boolean).join(": ");
}

const isBesideField = (element: Element) => [...lineage(element)].slice(1, 4).some((each) => isSmall(each) && each.querySelector(FIELDS));
const isSentence = (text: string) => text.split(" ").length > 2 || /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]{4}/u.test(text);

/** A coloured word in a record, such as "Overdue", is its data. So is a badge or a chip. */
function isData(box: DomElement, text: string) {
  if (styleOf(box).cursor === "pointer" && !closest(box, isFixed)) return true;
  if (!isSentence(text) && isVivid(styleOf(box).backgroundColor) && !closest(box, isFixed)) return true;
  const cell = nearest(box, "td, [role=cell], [role=gridcell]");
  const row = cell?.parentElement ?? rowOf(box);
  if (row && isSmall(row) && tidy(row.textContent).length > text.length + 2 && !toneOfBox(row)) return !row.querySelector(FIELDS);
  return !isSentence(text) && !isBesideField(box) && !/[!.。！]$/.test(text) && !closest(box, isFixed);
}

const KINDS: Record<Tone, Kind> = { error: "error", warning: "alert", success: "success", info: "status" };

/** An alert that offers a choice is a question on the side, such as whether to get the news. */
const objects = (announcer: Element) => isA(announcer, "[role=alert]") && announcer.querySelectorAll("button").length < 2;

/** What the words of this element are, and the element that says all of them. */
function judge(holder: DomElement): [Kind, DomElement] {
  const block = closest(holder, isBlock) ?? holder;
  const around = [...lineage(holder)].slice(0, 7).filter((each) => each !== document.body && each !== document.documentElement && isSmall(each));
  const announcer = around.find((each) => isA(each, ANNOUNCERS));
  const near = around.slice(0, announcer ? around.indexOf(announcer) + 3 : 4).filter((each) => !isA(each, DIALOGS) && (announcer || !each.querySelector(FIELDS)));
  const box = near.find(toneOfBox);
  const floating = around.find((each) => isFixed(each) && !each.querySelector(FIELDS));
  const frame = announcer ?? floating;
  const tone = (box && toneOfBox(box)) ?? toneOfInk(holder) ?? (frame && toneOfIcon(frame));
  if (announcer) return [tone ? KINDS[tone] : objects(announcer) ? "alert" : "status", encloses(announcer, block) ? block : announcer];
  const speaker = box && encloses(box, block) ? block : (box ?? holder);
  if (tone && tone !== "info" && !nearest(holder, FURNITURE) && (box || tone !== "warning") && !isData(box ?? holder, tidy(seenText(speaker)))) return [KINDS[tone], speaker];
  return [floating && !nearest(holder, `${DIALOGS}, ${FURNITURE}`) ? "status" : "text", isSmall(block) ? block : holder];
}

function noteWords(holder: DomElement, change: Change, found: Found) {
  const [kind, speaker] = judge(holder);
  const isCalm = kind === "status" || kind === "text";
  if (found.has(speaker) || (isCalm && closest(holder, (each) => (rotations.get(each) ?? 0) >= 1))) return;
  const text = tidy(seenText(speaker));
  const stood = older.get(speaker)?.text === clip(text, TEXT_LIMIT);
  const marks = { isAnnounced: !!nearest(holder, ANNOUNCERS), isFresh: change.isNew, replaces: change.replaces };
  if (hasLetters(text) && (change.isNew || !stood)) found.set(speaker, message(kind, text, marks));
}

function search(element: DomElement, change: Change, found: Found, budget: { left: number }) {
  if (budget.left-- <= 0 || isGone(element) || holdsValue(element) || element.isContentEditable || isA(element, "svg")) return;
  if (isControl(element) && !isA(element, ANNOUNCERS) && !(isA(element, "a") && nearest(element, "[role=alert]"))) return;
  for (const child of childrenOf(element)) {
    if (isText(child) && hasLetters(child.data)) noteWords(element, change, found);
    else if (isElement(child)) search(child, change, found, budget);
  }
}

/** One with no role is known by standing fixed in the middle of the window, with a button. */
function dialogsIn(roots: DomElement[]) {
  const declared = (roots.length ? marked(DIALOGS) : []).filter((each) => roots.some((root) => holds(root, each)));
  const floating = roots.filter((root) => root.parentElement && closest(root, isFixed) && root.querySelector("button, [role=button], [type=button]"));
  const middle = floating.length ? elementAt(viewport().right / 2, viewport().bottom / 2) : null;
  const drawn = floating.filter((root) => middle && isFixed(root) && holds(root, middle) && isSmall(root) && !root.querySelector(DIALOGS));
  return [...declared, ...drawn].filter(isShown);
}

/** `isWhole` takes all that the document shows, and otherwise it is what has come since the action began. */
export function messages(isWhole: boolean) {
  const top = document.body ?? document.documentElement;
  const sources: Map<DomElement, Change> = isWhole ? new Map([[top, { isNew: true, replaces: false }]]) : changes;
  const roots = [...sources.keys()].filter((each) => each.isConnected);
  const found: Found = new Map();
  const budget = { left: isWhole ? MOST_ELEMENTS.whole : MOST_ELEMENTS.changed };
  const [small, large] = [roots.filter((each) => !isWhole && isSmall(each)), roots.filter((each) => isWhole || !isSmall(each))];
  for (const root of small) if (isShown(root) && !closest(root, isControl)) search(root, sources.get(root)!, found, budget);
  const withThePage = { isNew: isWhole, replaces: false };
  for (const root of large) for (const each of root.querySelectorAll(ANNOUNCERS)) if (isShown(each)) search(each, withThePage, found, { left: 30 });
  for (const root of large) if (isWhole || sources.get(root)!.isNew || isA(root, "form, dialog")) search(root, withThePage, found, budget);
  for (const dialog of dialogsIn(isWhole ? [top, ...top.children] : roots)) {
    const text = tidy(seenText(dialog));
    if (text && (isWhole || older.get(dialog)?.kind !== "dialog")) found.set(dialog, message("dialog", text));
  }
  for (const field of marked("[aria-invalid=true], :user-invalid")) {
    if ((isWhole || !older.has(field)) && !isA(field, "form, fieldset") && isShown(field)) found.set(field, message("invalid", complaintOf(field)));
  }
  for (const [element, said] of found) if (said.kind !== "text" && known.size < MOST_CHANGES) known.set(element, said);
  isBetweenActions = true;
  return fewOfEach(isWhole ? [...found.values()].map((said) => ({ ...said, isFresh: false })) : [...passing, ...found.values()], isWhole);
}

function fewOfEach(said: Message[], isWhole: boolean) {
  const distinct = [...Map.groupBy(said, ({ kind, text }) => `${kind} ${text}`).values()].map((same) => same.find((each) => each.isFresh) ?? same[0]);
  const most = isWhole ? MOST_OF_A_KIND * 4 : MOST_OF_A_KIND;
  return [...Map.groupBy(distinct, ({ kind }) => kind)].flatMap(([kind, all]) => (kind === "text" && (isWhole || all.length > MOST_PLAIN) ? [] : all.slice(0, most)));
}

/** What rides on the end of a wait. */
export function reaction() {
  const { hasSent, written, msSinceMessage } = workStatus();
  const isControlKept = !!worked && isShown(worked.control) && worked.control.textContent === worked.words;
  return { messages: messages(false), hasSent, written, hasMessaged: msSinceMessage !== null, isControlKept };
}

/** How often the page says this, outside its fields. */
export function timesSaid(pattern: string) {
  const wordsIn = (node: Node): string =>
    isText(node) ? node.data : isElement(node) && !isGone(node) && !holdsValue(node) ? ` ${[...childrenOf(node)].map(wordsIn).join("")} ` : "";
  const painted = [...document.querySelectorAll(PAINTERS)].filter(isShown).flatMap((each) => paintedLines(each) ?? []);
  return [...tidy([wordsIn(document.body ?? document.documentElement), ...painted.map(({ text }) => text)].join(" ")).matchAll(new RegExp(pattern, "gi"))].length;
}
