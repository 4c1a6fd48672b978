// What makes an element the same control as one that was seen before: its role, its name and its record.

import {
  ancestorsOf, boxOf, childrenOf, closest, type DomElement, elementsIn, holds, holdsValue, isA, isElement, isFixed, isScroller, isShown, isText, measured,
  parentOf, queryAll, RUN_LIMIT, styleOf, textsOf, treeOf, viewport,
} from "./dom.ts";
import { drawnToggleOf } from "./drawnToggles.ts";
import { isActionable, respondsItself, takesRef } from "./interactive.ts";
import { hasWords, isHolder, labelOf, usedCaptionOf } from "./labels.ts";
import { hintOf } from "./names.ts";
import { hasTwin, isControl, roleOf } from "./roles.ts";
import { isMarkedRow, ROW_RUNS, ROW_TEXTS, rowOf, rowTexts } from "./rows.ts";
import { clip, isPresent, tidy, words } from "./util.ts";

const MOST_TEXTS = ROW_TEXTS * 8;
/** Among more elements of one tag, only those with the same raw text are measured. */
const MOST_MEASURED = 400;
const MOST_PANELS = 5;
/** The share of the window's height above which a box that is built like no other is a panel. */
const PANEL_HEIGHT = 0.7;
const HEADING = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";
export const TEXT_FIELD = "input:not([type]), input[type=text], input[type=email]";
const STATE_WORDS = words("on off is checked unchecked selected open opened closed expanded collapsed enabled disabled focus focused hover");
export const AGE = /\d ?\w+ ago\b|\bjust now\b|\b(an?|few) \w+ ago\b/i;
export const COUNT = /\(\d[^)]*\)|^\d[\d.,]*\s/g;

const rowAround = (element: Element) => (isScroller(element) ? null : rowOf(element));

const selectorOf = (element: Element) => CSS.escape(element.localName) + (element.classList[0] ? `.${CSS.escape(element.classList[0])}` : "");
const buildOf = (card: Element) => `${selectorOf(parentOf(card) ?? card)} ${selectorOf(card)}`;
/** How the cards that stood in lists were built. */
const cardBuilds = new Set<string>();

/** Its row. A card that stands alone has no sibling to show that it is one, but it may have had, or be clickable. */
const recordAround = measured((element) => {
  const row = rowAround(element);
  if (row?.classList.length && !isMarkedRow(row)) cardBuilds.add(buildOf(row));
  if (isScroller(element) || (holdsValue(element) && roleOf(element) !== "checkbox")) return row;
  const isCard = (each: DomElement) => {
    const isKnown = cardBuilds.has(buildOf(each));
    const isClickable = () => !row && styleOf(each).cursor === "pointer" && respondsItself(each) && !isControl(each);
    return (isKnown || isClickable()) && rowTexts(each).length > rowTexts(element).length + +!isKnown;
  };
  return ancestorsOf(element, 4).find((each) => each === row || isCard(each)) ?? row;
});

export function meaningOf(element: Element) {
  const row = rowAround(element);
  return { name: labelOf(element), row: row ? rowTexts(row) : [] };
}

// --- The words of a row

function gatherTexts(element: Element, found: string[]) {
  for (const child of childrenOf(element)) {
    if (found.length >= MOST_TEXTS) break;
    if (isText(child) && child.data.trim()) found.push(clip(tidy(child.data), RUN_LIMIT));
    else if (isElement(child)) gatherTexts(child, found);
  }
  return found;
}

/** A star or an arrow tells a row's state, and not which row it is. */
function withoutSigns(texts: string[]) {
  const worded = texts.filter(hasWords);
  return worded.length > 1 ? worded : texts;
}

/** Hidden ones too, since a row swaps some of its words as the pointer comes and goes. */
const everyText = measured((row) => gatherTexts(row, []));
const neighboursOf = (row: Element) => [row.previousElementSibling, row.nextElementSibling].filter(isPresent);

/** "3 minutes ago" changes by itself, and counts only where nothing else tells the row from the next. */
const lastingTexts = measured((row) => {
  const ageless = (each: Element) => withoutSigns(textsOf(each, ROW_RUNS)).filter((text) => !AGE.test(text));
  const texts = withoutSigns(textsOf(row, ROW_RUNS));
  if (!texts.some((text) => AGE.test(text))) return texts;
  const rest = ageless(row);
  const neighbours = neighboursOf(row);
  return rest.length < (neighbours.length ? 1 : 2) || neighbours.some((other) => String(ageless(other)) === String(rest)) ? texts : rest;
});

const outlineOf = (row: Element) => [...row.querySelectorAll("*")].slice(0, 30).map((each) => each.localName).join();

/**
 * The records of a list repeat their controls. Where the neighbours lack this one, its row is rather a panel or an
 * entry of a menu, which only its first words identify. Null for a record, of which every word counts.
 */
const panelTitle = measured((element): string[] | null => {
  const row = rowAround(element);
  const isMenuEntry = !!row && roleOf(row) === "listitem" && roleOf(element) === "link";
  if (!row || (isMarkedRow(row) && !isMenuEntry)) return null;
  const [label, neighbours, texts] = [labelOf(element), neighboursOf(row), withoutSigns(rowTexts(row))];
  const labelsIn = (holder: Element) => [...holder.querySelectorAll(CSS.escape(element.localName))].slice(0, 50).map(labelOf);
  const theirs = new Set(neighbours.flatMap(labelsIn));
  const isAlike = neighbours.some((other) => outlineOf(other) === outlineOf(row));
  const isSidePanel = !isAlike && boxOf(row).height > viewport().bottom * PANEL_HEIGHT && elementsIn(row.parentElement ?? row).length <= MOST_PANELS * 2;
  if (!texts.length || !neighbours.length || (hasWords(label) ? theirs.has(label) : !isSidePanel)) return null;
  if (isMenuEntry) return texts[0] === label ? [label] : null;
  // An item that spans a group of items is a record itself.
  if (!isHolder(element) && hasTwin(element) && boxOf(element).width > 0.75 * boxOf(row).width) return texts.slice(0, 1);
  const isInList = elementsIn(row.parentElement ?? row).length > MOST_PANELS && neighbours.every((other) => selectorOf(other) === selectorOf(row));
  const heading = row.querySelector(HEADING);
  const sharesControls = labelsIn(row).some((each) => hasWords(each) && theirs.has(each));
  // Any two of these signs make a record.
  if (!isSidePanel && (isActionable(row) || [isAlike, isInList, sharesControls].filter(Boolean).length > 1)) return null;
  const last = heading && texts.includes(textsOf(heading, 1)[0]) ? texts.indexOf(textsOf(heading, ROW_TEXTS).at(-1)!) : isAlike ? texts.indexOf(rowTexts(element)[0]) : 0;
  return last < 0 ? null : texts.slice(0, Math.max(last + 1, texts[0] === label ? 2 : 1));
});

const beginsWith = (texts: string[], title: string[] | null) => !!title && title.every((text, index) => text === withoutSigns(texts)[index]);

/** For an element that stayed. A row that gained words, or hid some as the pointer left it, is still the same row. */
export function standsInSameRow(element: Element, earlierTexts: string[], earlierRow: Element | undefined) {
  const row = earlierRow && holds(earlierRow, element) ? earlierRow : rowOf(element);
  if (!row) return false;
  if (String(earlierTexts) === String(rowTexts(row))) return true;
  const now = new Set(everyText(row));
  const lost = withoutSigns(earlierTexts).filter((text) => !now.has(text));
  const onlyAged = () => lost.every((text) => AGE.test(text)) && !lastingTexts(row).some((text) => AGE.test(text));
  return !lost.length || onlyAged() || beginsWith(earlierTexts, panelTitle(element));
}

// --- What is kept of an element, to know it again once it has been rebuilt

/** An element's words as they are shown and, unless they are too many, as they stand in the document. */
type Wording = { shown: string; all: string | null };

export interface Identity {
  /** Its role and name. */
  kind: string;
  tag: string;
  /** Only where it has no name. */
  hint: string[];
  /** The words in it, where they are neither its name nor its state. */
  content: Wording | null;
  row: Wording | null;
  rowTexts: string[];
  /** The text fields of its row. They keep their values after they have left the page. */
  fields: HTMLInputElement[];
  /** The heading above it, where it has no row. */
  heading: string;
  /** Its row, or itself, as a large page is searched for it. */
  anchor: { selector: string; text: string };
  inShadow: boolean;
  inPopup: boolean;
}

const wordingOf = measured((element): Wording => {
  const all = everyText(element);
  return { shown: lastingTexts(element).join("\n"), all: all.length < MOST_TEXTS ? withoutSigns(all).join("\n") : null };
});

const fieldsIn = measured((row) => [...row.querySelectorAll<HTMLInputElement>(TEXT_FIELD)]);
const textContentOf = measured((element) => element.textContent);

/** A heading, or the one in a small header. */
const headingAt = measured((element) => {
  const heading = isA(element, HEADING) ? element : element.querySelector(HEADING);
  const counts = heading && (heading === element || textContentOf(element).trim().length < 400) && isShown(heading);
  return counts ? tidy(textContentOf(heading)).replace(COUNT, "").trim() : "";
});

function headingBefore(element: Element) {
  for (let other = element.previousElementSibling, steps = 0; other && steps < 20; other = other.previousElementSibling, steps++) {
    if (headingAt(other)) return headingAt(other);
  }
  return "";
}

/** The nearest one before it, within its part of the page. */
export const headingAbove = measured((element): string => {
  const parent = parentOf(element);
  if (!parent || /^(navigation|banner|complementary|contentinfo|main|dialog|alertdialog)$/.test(roleOf(element))) return "";
  return headingBefore(element) || headingAbove(parent);
});

const isInPopup = measured((element): boolean => {
  const parent = parentOf(element);
  return /^(dialog|alertdialog|menu)$/.test(roleOf(element)) || isFixed(element) || (!!parent && isInPopup(parent));
});

export const kindOf = measured((element) => `${roleOf(element)} ${labelOf(element)}`);

export const identityOf = measured((element): Identity => {
  const row = recordAround(element);
  const [anchor, record] = [row ?? element, row ?? closest(element, isMarkedRow)];
  const showsValue = !isHolder(element) && !!(usedCaptionOf(element) || drawnToggleOf(element));
  return {
    kind: kindOf(element),
    tag: element.localName,
    hint: labelOf(element) ? [] : hintOf(element).split("-").filter((word) => word && !STATE_WORDS.has(word)),
    content: isHolder(element) || showsValue ? null : wordingOf(element),
    row: row && (showsValue ? { shown: withoutSigns(textsOf(row, ROW_RUNS, (each) => each === element)).join("\n"), all: null } : wordingOf(row)),
    rowTexts: row ? rowTexts(row) : [],
    fields: record ? fieldsIn(record) : [],
    heading: row ? "" : headingAbove(element),
    anchor: { selector: selectorOf(anchor), text: textContentOf(anchor) },
    inShadow: treeOf(element) !== document,
    inPopup: isInPopup(element),
  };
});

const readAlike = (a: Wording | null, b: Wording | null) => (a && b ? a.shown === b.shown || (a.all !== null && a.all === b.all) : a === b);

/** A class for a state comes and goes, as from `star` to `star starred`. */
function hintsAgree(a: string[], b: string[]) {
  const [fewer, more] = a.length < b.length ? [a, b] : [b, a];
  return fewer.length ? fewer.every((word) => more.includes(word)) : !more.length;
}

/** Amounts and blanks are edited too often to name a record. The digits of a code such as `SKU-7` count. */
export const valueKey = (value: string) => value.replace(/^\p{L}/u.test(value) ? /[^\p{L}\d]/gu : /\P{L}/gu, "").toLowerCase();

/** Rows of fields may differ in nothing else. */
function valuesAgree(before: HTMLInputElement[], now: HTMLInputElement[]) {
  return before.length !== now.length || before.every((field, index) => {
    const [a, b] = [field, now[index]].map(({ value }) => valueKey(value));
    return !a || !b || a === b || field.readOnly;
  });
}

/** Tests whether the element could be one that is known. `ignoresHeading` is for a field whose text may have changed the heading. */
export const matcherOf = measured((element) => {
  const now = identityOf(element);
  let title: string[] | null | undefined;
  const isInSamePanel = (known: Identity) => !!known.row && beginsWith(known.rowTexts, title === undefined ? (title = panelTitle(element)) : title);
  return (known: Identity, ignoresHeading = false) =>
    known.kind === now.kind &&
    known.inPopup === now.inPopup &&
    (readAlike(known.row, now.row) || isInSamePanel(known)) &&
    (known.heading === now.heading || (ignoresHeading && holdsValue(element))) &&
    readAlike(known.content, now.content) &&
    hintsAgree(known.hint, now.hint) &&
    valuesAgree(known.fields, now.fields);
});

// --- Finding the elements that fit

const inDocument = measured((selector: string): DomElement[] => [...document.querySelectorAll(selector)]);
const inAllRoots = measured((selector: string) => queryAll(selector));
const byKind = measured((elements: DomElement[]) => Map.groupBy(elements.filter(takesRef), kindOf));
const byText = measured((elements: DomElement[]) => Map.groupBy(elements, (each) => each.textContent));
const selectFor = ({ inShadow }: Identity) => (inShadow ? inAllRoots : inDocument);

/** The rows, or the elements in no row, that have the same raw text. Finding them measures nothing. */
const anchorsLike = (known: Identity) => byText(selectFor(known)(known.anchor.selector)).get(known.anchor.text) ?? [];

function* fittingIn(anchors: DomElement[], known: Identity, ignoresHeading = false) {
  for (const anchor of anchors) {
    for (const each of known.row ? queryAll(CSS.escape(known.tag), anchor) : [anchor]) {
      if (takesRef(each) && kindOf(each) === known.kind && matcherOf(each)(known, ignoresHeading)) yield each;
    }
  }
}

/** What a row shows only under the pointer counts. */
const isOffered = (element: DomElement) => isShown(recordAround(element) ?? element);

/** The elements in copies of this one's row, wherever on the page they are. */
export function copiesOf(element: DomElement) {
  const [known, own] = [identityOf(element), recordAround(element) ?? element];
  // A long document repeats its links, and most are told apart more cheaply by their headings than by their names.
  const copies = anchorsLike(known).filter((each) => each !== own && (known.row ? isShown(each) : headingAbove(each) === known.heading));
  return fittingIn(copies, known).filter((each) => each !== element && isOffered(each));
}

/** All the elements on the page that could be taken for the known one. */
export function lookalikesOf(known: Identity, ignoresHeading: boolean) {
  const sameTag = selectFor(known)(CSS.escape(known.tag));
  const found = sameTag.length > MOST_MEASURED
    ? [...new Set(fittingIn(anchorsLike(known), known, ignoresHeading))]
    : (byKind(sameTag).get(known.kind) ?? []).filter((each) => matcherOf(each)(known, ignoresHeading));
  const shown = found.filter(isShown);
  return shown.length ? shown : found.filter(isOffered);
}
