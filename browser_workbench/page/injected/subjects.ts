// What a control is about, where its name and its row's words do not say: the record of its dialog or its pane.

import {
  ancestorsOf, boxOf, type DomElement, focusedElement, holdsValue, isFixed, isScroller, measured, parentOf, runsIn, styleOf, textsOf,
} from "./dom.ts";
import { rawValue } from "./fields.ts";
import { AGE, COUNT, headingAbove, TEXT_FIELD, valueKey } from "./identity.ts";
import { isActionable } from "./interactive.ts";
import { hasWords } from "./labels.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { isCard, isMarkedRow, rowOf } from "./rows.ts";

const MOST_QUESTION_TEXTS = 8;
const MOST_WRAPPERS = 4;
/** Elements. A table of contents holds thousands, and no words but its links'. */
const MOST_BEFORE_TITLE = 100;
const LARGEST_ICON = 26;
const LAST_NUMBER = /\d+$/;
/** Sums, shares and times, which change within one record. */
const AMOUNT = /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?(\p{Sc}|%|s\b|sec|min)|\d+:\d\d|\d+[.,]\d\d\b/gu;

/** A part that is empty, before or now, tells nothing. */
export interface Subject {
  /** All the words of a small dialog that only asks. */
  question: string[];
  /** Of its dialog, pane or list. */
  title: string;
  /** Words that are only set off like a heading may as well be a status. */
  isHeading: boolean;
  /** Its row's first link and first picture, which may be all that differs from one page of a list to the next. */
  marks: string[];
  /** The first text field of its row or form, and what that held. */
  field: HTMLInputElement | null;
  value: string;
  isInRow: boolean;
  address: string;
}

export const popupAround = measured((element): DomElement | null => {
  const parent = parentOf(element);
  if (!parent) return null;
  const outer = popupAround(parent);
  return /^(dialog|alertdialog|menu)$/.test(roleOf(element)) || (!outer && isFixed(element)) ? element : outer;
});

const lasting = (text: string) => (AGE.test(text) ? "" : text.replace(AMOUNT, "").replace(COUNT, "").trim());

const questionIn = measured((popup) => {
  const asks = roleOf(popup).endsWith("dialog") || (boxOf(popup).height > innerHeight * 0.9 && boxOf(popup).width > innerWidth * 0.9);
  if (!asks || textsOf(popup, MOST_QUESTION_TEXTS * 2).length >= MOST_QUESTION_TEXTS * 2 || popup.querySelector("input, textarea, select, [contenteditable], li, tr")) return [];
  const texts = textsOf(popup, MOST_QUESTION_TEXTS + 1, (each) => isControl(each) || /^(alert|status|timer)$/.test(roleOf(each)));
  return texts.length > MOST_QUESTION_TEXTS ? [] : texts.filter((text) => !AGE.test(text)).map((text) => text.replace(AMOUNT, ""));
});

/** The words that a box begins with, if they are set off as a heading would be. Null for a box of controls only. */
const drawnTitleIn = measured((box) => {
  let looks = MOST_BEFORE_TITLE;
  const [first, second] = runsIn(box, 2, (each) => --looks < 0 || isControl(each));
  if (!first) return null;
  if (!second || !/^\p{L}/u.test(first.text) || isActionable(first.holder) || rowOf(first.holder)) return "";
  const [own, rest] = [styleOf(first.holder), styleOf(second.holder)];
  return +own.fontWeight > +rest.fontWeight || parseFloat(own.fontSize) > parseFloat(rest.fontSize) ? lasting(first.text) : "";
});

const boxesAround = (element: Element) => ancestorsOf(element, MOST_WRAPPERS).filter((each) => each !== document.body && each !== document.documentElement);
const titleOver = (element: DomElement) => headingAbove(element).replace(AMOUNT, "").trim() || (boxesAround(element).values().map(drawnTitleIn).find((title) => title !== null) ?? "");

const firstFieldIn = measured((box) => box.querySelector<HTMLInputElement>(TEXT_FIELD));

/** A search box stands before a list, and a form has its buttons after its fields. */
function firstFieldOfForm(button: Element) {
  const box = boxesAround(button).find(firstFieldIn);
  const field = box && !box.querySelector("table, ul, [role=row], [role=list]") ? firstFieldIn(box) : null;
  return field && field.compareDocumentPosition(button) & Node.DOCUMENT_POSITION_FOLLOWING ? field : null;
}

const marksIn = measured((row) => {
  const picture = row.querySelector("img");
  return [row.querySelector<HTMLAnchorElement>("a[href]:not([href^='#'], [href^='javascript:'])")?.pathname ?? "", picture && picture.width > LARGEST_ICON ? picture.alt : ""];
});

/** Null for a link or a tab, which says itself where it leads, and for what only holds controls. */
export const subjectOf = measured((element): Subject | null => {
  if (/^(link|tab|iframe)$/.test(roleOf(element)) || REGION_ROLES.has(roleOf(element)) || isScroller(element) || !isActionable(element)) return null;
  const [row, popup] = [rowOf(element) ?? (isMarkedRow(element) || (!isControl(element) && isCard(element)) ? element : null), popupAround(element)];
  const field = row ? firstFieldIn(row) : roleOf(element) === "button" ? firstFieldOfForm(element) : null;
  return {
    question: popup ? questionIn(popup) : [],
    title: row ? headingAbove(parentOf(row)!) : titleOver(element),
    isHeading: !row && !!headingAbove(element),
    marks: row ? marksIn(row) : [],
    field,
    value: field && !field.readOnly ? valueKey(field.value) : "",
    isInRow: !!row,
    address: location.pathname + location.hash,
  };
});

const edited = new WeakSet<Element>();
/** What the fields of rows have held. */
const rowValues = new Set<string>();

export const noteEdited = (field: Element) => edited.add(field);

export function noteSubject(before: Subject | null, now: Subject | null) {
  if (before?.field && now?.field && edited.has(before.field)) edited.add(now.field);
  if (now?.isInRow && now.value) rowValues.add(now.value);
}

const differ = (a: string, b: string) => !!a && !!b && a !== b;
const isReplaced = (before: string[], now: string[]) => before.some((text) => !now.includes(text)) && now.some((text) => !before.includes(text));

/** A pane's heading names its record. Any other title needs a further sign: another number or address, or that it was just picked. */
function hasOtherTitle(before: Subject, now: Subject, lastUsed: DomElement | undefined) {
  if (!differ(before.title, now.title) || before.isInRow !== now.isInRow) return false;
  const wasPicked = !now.isInRow && !!lastUsed && (rowOf(lastUsed) ?? lastUsed).textContent.includes(now.title);
  return now.isHeading || wasPicked || before.address !== now.address || before.title.replace(LAST_NUMBER, "") === now.title.replace(LAST_NUMBER, "");
}

/** A number that another of the dialog's controls stepped, or a sign such as `+`, is a quantity. */
function hasOtherQuestion(element: DomElement, before: Subject, now: Subject, lastUsed: DomElement | undefined) {
  if (!isReplaced(before.question, now.question)) return false;
  const wasStepped = !!lastUsed && popupAround(lastUsed) === popupAround(element) && (lastUsed !== element || !hasWords(element.textContent));
  return !wasStepped || String(before.question).replace(/\d+/g, "") !== String(now.question).replace(/\d+/g, "");
}

/** The page put it there. In a field that was typed into, only another row's value shows that. */
function hasOtherValue(before: Subject, now: Subject) {
  if (!differ(before.value, now.value) || focusedElement() === now.field) return false;
  return !(edited.has(before.field!) || edited.has(now.field!)) || (now.isInRow && rowValues.has(now.value));
}

/** `lastUsed` is what the last action aimed at. Its own press may step through titles, and a field may rename its own record. */
export function hasOtherSubject(element: DomElement, before: Subject | null, lastUsed: DomElement | undefined) {
  const now = before && subjectOf(element);
  if (!before || !now) return false;
  if (hasOtherQuestion(element, before, now, lastUsed)) return true;
  if (now.marks.some((mark, index) => differ(mark, before.marks[index] ?? ""))) return true;
  if (hasOtherValue(before, now) && (now.isInRow || lastUsed !== element)) return true;
  if (!hasOtherTitle(before, now, lastUsed) || (lastUsed === element && !now.isInRow)) return false;
  const typed = lastUsed?.isConnected && holdsValue(lastUsed) && String(rawValue(lastUsed) ?? "").trim();
  return !(typed && now.title.includes(typed) && titleOver(lastUsed) === now.title);
}
