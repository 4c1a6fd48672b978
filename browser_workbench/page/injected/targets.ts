// Finding the element that a target in words means, such as `button "Delete" in "Invoice 17"`.

import { segmentsAround } from "./dates.ts";
import {
  boxOf, childrenOf, closest, type DomElement, drawnChildren, hasTag, holds, holdsValue, isElement, isFrame, isGone, isPainted, isShown, lineage, measured, parentOf,
  queryAll, shownFrames, textsOf,
} from "./dom.ts";
import { checkedState, fieldIn, relayFor, takesText } from "./fields.ts";
import { hoverActionsOf, isHovered, isOutOfSight, namesOfHidden, revealsOnHover } from "./hover.ts";
import { isActionable, takesRef } from "./interactive.ts";
import { declaredLabelOf, hasWords, labelOf, shownHintOf, shownNameOf, shownRoleOf, toggleOf } from "./labels.ts";
import { headingAbove, innermost, sectionsAround } from "./locator.ts";
import { labelsOf, nameOf } from "./names.ts";
import { nodeOf } from "./nodes.ts";
import { refOf, resolve } from "./refs.ts";
import { isFitToHover, MOST_TRIED_ROWS } from "./reveal.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { isSlider, sliderIn } from "./sliders.ts";
import { isButton, isMarkedRow, ROW_TEXTS, rowOf } from "./rows.ts";
import { elementsSaying, fieldsSaying, linesBesideControls, linesOf, squeezed, WantedText, wordsOf } from "./targetText.ts";
import { clip, isPresent } from "./util.ts";
import { frontElement, isReachable } from "./viewport.ts";

/** Every part that is given must hold. */
type Description = { role?: string; name?: string; ref?: string; nth?: number };
/** What the action wants, which tells a field from the heading that has the same words. */
type Use = "press" | "text" | "field" | "box" | "area";

const MOST_LISTED = 8;
const MOST_NEAREST = 5;
const MOST_COMPARED = 6000;
const SMALL_SECTION_TEXTS = 40;
const BEHIND = 10;

/** The visible elements, and the hidden boxes and file inputs that a person works through a label. */
function* findable(parent: Element): Generator<DomElement> {
  for (const child of childrenOf(parent)) {
    if (!isElement(child)) continue;
    if (!isGone(child)) {
      if (isPainted(child)) yield child;
      if (!holdsValue(child)) yield* findable(child);
    } else if (hasTag(child, "input") && /^(checkbox|radio|file)$/.test(child.type) && labelsOf(child).some(isShown)) yield child;
  }
}

const findableIn = (roots: DomElement[]) => [...new Set(roots.flatMap((root) => [...lineage(root), ...findable(root)]))];

const isBox = (element: DomElement) => checkedState(element) != null || !!toggleOf(element);
const isChoice = (element: DomElement) => /^(combobox|listbox|radiogroup|group|slider)$/.test(roleOf(element)) || element.hasAttribute("aria-haspopup");

const SUITS: Record<Use, (element: DomElement) => boolean> = {
  press: isActionable,
  text: (element) => takesText(element) || !!relayFor(element) || isSlider(element),
  field: (element) => SUITS.text(element) || isBox(element) || isChoice(element) || element.type === "file",
  box: isBox,
  area: (element) => REGION_ROLES.has(roleOf(element)) || isFrame(element),
};

// --- What an element is

/** As a snapshot names it. */
function namesOf(element: DomElement) {
  const label = labelOf(element);
  if (nameOf(element) || holdsValue(element)) return [label, declaredLabelOf(element)];
  if (shownNameOf(element)) return [label, wordsOf(element)];
  // A card goes by its first words. Those of a one-line item are not its whole name.
  return linesOf(element).length > 1 ? [label, wordsOf(element)] : [wordsOf(element)];
}

/** A line of a button is its name only if the rest is a count or a sign: `Delete` is not `Delete all`. */
const mayGoByLine = (element: DomElement) => !isButton(element) || linesOf(element).filter((line) => /\p{L}/u.test(line)).length < 2;

/** The one control that stands after a label which is not tied to it. */
function controlBeside(label: DomElement, use: Use) {
  for (const around of [...lineage(label)].slice(0, 4)) {
    const controls = innermost([...findable(around)].filter(isActionable));
    const suited = controls.filter(SUITS[use]);
    const [only, other] = suited.length || use !== "field" ? suited : controls;
    if (only) return !other && textsOf(around, 6, isActionable).length < 6 ? only : null;
  }
  return null;
}

/** The elements that the words could mean, from the surest reading to the loosest. */
function* readings({ role, name, ref }: Description, use: Use, roots: DomElement[]): Generator<DomElement[]> {
  if (ref) return yield [resolve(ref)];
  const hasRole = (element: DomElement) => !role || role === "text" || roleOf(element) === role || (/^(checkbox|radio|slider|switch)$/.test(role) && shownRoleOf(element) === role);
  const pool = findableIn(roots).filter(hasRole).filter((each) => takesRef(each) || (!!role && !/^(generic|text)$/.test(role)));
  if (!name) return yield pool;
  const wanted = new WantedText(name);
  const suits = (element: DomElement) => !!role || SUITS[use](element);
  const named = role === "text" ? [] : pool.filter((each) => namesOf(each).some((text) => wanted.fits(text)));
  yield named.filter(suits);

  const saying = roots.flatMap((root) => elementsSaying(wanted, root));
  const owners = saying.flatMap((each) => {
    const owner = closest(each, (around) => !!around.control || (role && role !== "text" ? hasRole(around) && (role !== "generic" || takesRef(around)) : isActionable(around)));
    if (owner?.control) return hasRole(owner.control) ? owner.control : [];
    const isWhole = owner && (wanted.fits(wordsOf(owner)) || (mayGoByLine(owner) && linesOf(owner).some((line) => wanted.fits(line))));
    return owner && (isWhole || !isControl(owner)) ? owner : [];
  });
  yield owners.filter(suits);
  const titled = pool.filter((each) => [each.getAttribute("title"), each.placeholder, hasWords(namesOf(each).join("")) ? "" : shownHintOf(each)].some((text) => text && wanted.fits(text)));
  yield titled.filter(suits);
  const labels = saying.filter((each) => !closest(each, isControl));
  yield /^(press|area)$/.test(use) && !role ? [] : labels.flatMap((each) => controlBeside(each, role ? "field" : use) ?? []).filter(hasRole).filter((each) => !role || SUITS.field(each));
  if (role && role !== "text") return;
  if (use === "area") return yield [...named, ...saying].map(sectionOf);
  yield [...named, ...owners];
  yield labels;
}

/** What a heading or a row's words stand for. */
function sectionOf(element: DomElement) {
  const count = textsOf(element, SMALL_SECTION_TEXTS).length;
  const saysMore = (each: DomElement) => isMarkedRow(each) || textsOf(each, count + 2, isButton).length > count + 1;
  return closest(element, saysMore) ?? element;
}

// --- Where it stands

const headingLevel = (element: DomElement) => (roleOf(element) === "heading" ? parseInt(element.ariaLevel ?? element.localName[1]) || 2 : 0);
const precedes = (first: Node, second: Node) => !!(first.compareDocumentPosition(second) & Node.DOCUMENT_POSITION_FOLLOWING);

function pathUpTo(outer: Element, element: Element) {
  const path = [...lineage(element)];
  return path.slice(0, path.indexOf(outer));
}

/** Two records of one list, though one may lack a button that the other has. */
function areSiblingRecords(first: DomElement, second: DomElement) {
  const isAlike = first.localName === second.localName && first.classList[0] === second.classList[0];
  const beginAlike = first.firstElementChild?.localName === second.firstElementChild?.localName && first.firstElementChild?.classList[0] === second.firstElementChild?.classList[0];
  return isAlike && (beginAlike || !!first.classList[0]) && linesBesideControls(second).some((line) => /[\p{L}\d]/u.test(line));
}

/** Records that have no box of their own: the terms of a description list, or the lines of a grid. */
function startsOtherRecord(anchorPart: DomElement, elementPart: DomElement) {
  const siblings = drawnChildren(parentOf(anchorPart)!);
  const termOf = (part: DomElement) => siblings.slice(0, siblings.indexOf(part) + 1).findLast((each) => hasTag(each, "dt"));
  if (hasTag(elementPart, "dd")) return termOf(anchorPart) !== termOf(elementPart);
  const [own, line] = [boxOf(anchorPart), boxOf(elementPart)];
  const isOnLine = ({ top, bottom }: DOMRect) => top < line.bottom - 1 && line.top < bottom - 1;
  const isInItsColumn = (each: DomElement) => each.localName === anchorPart.localName && each.className === anchorPart.className && Math.abs(boxOf(each).left - own.left) < 2;
  if (isOnLine(own) || headingLevel(anchorPart)) return false;
  return siblings.some((each) => each !== elementPart && isInItsColumn(each) && isOnLine(boxOf(each)) && linesBesideControls(each).some(hasWords));
}

/** Whether the words at `anchor` speak for `element`, given that `common` is the nearest thing around both. */
function speaksFor(anchor: DomElement, element: DomElement, common: DomElement) {
  const [toAnchor, toElement] = [pathUpTo(common, anchor), pathUpTo(common, element)];
  if (!toAnchor.length || !toElement.length) return true;
  if (toAnchor.some(isMarkedRow)) return false;
  const row = rowOf(element);
  if (isMarkedRow(common) || row === common) return true;
  const heading = toAnchor.find(headingLevel);
  if (heading) {
    const endsIt = (other: DomElement) => !!headingLevel(other) && headingLevel(other) <= headingLevel(heading) && precedes(heading, other) && precedes(other, element);
    return precedes(heading, element) && !queryAll("h1, h2, h3, h4, h5, h6, [role=heading]", common).filter(isShown).some(endsIt);
  }
  if (areSiblingRecords(toAnchor.at(-1)!, toElement.at(-1)!) || startsOtherRecord(toAnchor.at(-1)!, toElement.at(-1)!)) return false;
  if (common === document.body || roleOf(common) === "main") return false;
  const anchorRow = rowOf(anchor);
  const texts = textsOf(common, SMALL_SECTION_TEXTS);
  const isTitle = texts.find((text) => /[\p{L}\d]/u.test(text)) === textsOf(anchor, 3).find((text) => /[\p{L}\d]/u.test(text));
  if (anchorRow && toAnchor.includes(anchorRow) && !roleOf(common).endsWith("dialog")) return false;
  return isTitle || (!(row && toElement.includes(row)) && (texts.length < SMALL_SECTION_TEXTS || roleOf(common).endsWith("dialog")));
}

/** The elements that say a place's words. */
const anchorsOf = measured((name: string) => {
  const wanted = new WantedText(name);
  const labelled = queryAll("[aria-label], [aria-labelledby]").filter((each) => wanted.fits(nameOf(each)) && isShown(each));
  return [...elementsSaying(wanted), ...fieldsSaying(wanted), ...labelled];
});

/** Words in a row speak for nothing outside it, so the rest of a long table need not be measured. */
function searchRoots(places: Description[]): DomElement[] {
  const name = places.find((each) => each.name && (!each.role || each.role === "row") && !each.name.includes(" | "))?.name;
  const rows = name ? anchorsOf(name).map((anchor) => [...lineage(anchor)].findLast(isMarkedRow)) : [null];
  return rows.every(isPresent) ? [...new Set(rows)] : [document.documentElement];
}

/** Those of the elements that stand in the place described. */
function within(elements: DomElement[], { role, name, ref }: Description, own?: string): DomElement[] {
  if (!elements.length) return elements;
  if (ref) return elements.filter((each) => holds(resolve(ref), each));
  const hasRole = (element: DomElement) => roleOf(element) === role;
  if (!name) return elements.filter((each) => closest(parentOf(each)!, hasRole));
  const wanted = new WantedText(name);
  // A button that has its dialog's title for a name does not stand in itself.
  const anchors = anchorsOf(name).filter((anchor) => !(own && wanted.is(own) && elements.some((each) => holds(each, anchor))));
  // Replies give a row's texts side by side, and may cut the last.
  const texts = name.split(" | ").filter((text, index) => !(index && text.endsWith("…")));
  if (!anchors.length && name.includes(" | ")) return texts.reduce((left, text) => within(left, { role, name: text }, own), elements);
  const under = new Map<Element, DomElement[]>();
  for (const element of elements) for (const around of lineage(element)) under.set(around, under.get(around) ?? []).get(around)!.push(element);
  const places = new Map<DomElement, DomElement[]>();
  for (const anchor of anchors) {
    const common = closest(anchor, role ? hasRole : (each) => under.has(each));
    const found = common ? (under.get(common) ?? []).filter((each) => role || speaksFor(anchor, each, common)) : [];
    if (found.length) places.set(common!, [...(places.get(common!) ?? []), ...found]);
  }
  // A page's title may repeat the words of one of its rows.
  const kept = new Set(innermost([...places.keys()]).flatMap((place) => places.get(place)!));
  return elements.filter((each) => kept.has(each));
}

// --- The answer

/** The words of its row or of the small box around it, or else its section's title. */
function placeWords(element: DomElement) {
  const wordsBeside = (around: Element) => textsOf(around, ROW_TEXTS, (each) => each === element || isButton(each) || holdsValue(each)).filter((text) => /[\p{L}\d]/u.test(text));
  const row = rowOf(element);
  const around = row ?? closest(element, (each) => each !== element && wordsBeside(each).length);
  if (around && (row || textsOf(around, ROW_TEXTS).length < ROW_TEXTS)) return wordsBeside(around);
  const section = sectionsAround(element)[0];
  return [section ? nameOf(section) : headingAbove(element)];
}

function candidate(element: DomElement) {
  const text = nameOf(element) || holdsValue(element) ? "" : clip(linesOf(element).join(" "), 80);
  const node = { ...nodeOf(element, { name: clip(nameOf(element), 80), text }), ref: refOf(element), url: undefined };
  return { node: { ...node, value: node.value && clip(node.value, 40).toWellFormed() }, place: clip(placeWords(element).join(" | "), 100).toWellFormed() };
}

/** From 0 to 1, by the pairs of letters that two texts share. One that holds the other is near it. */
function likeness(first: string, second: string) {
  const pairs = (text: string) => new Set(Array.from({ length: text.length - 1 }, (_, index) => text.slice(index, index + 2)));
  if (first.length < 2 || second.length < 2) return +(first === second);
  const [own, other] = [pairs(first), pairs(second)];
  const shared = [...own].filter((pair) => other.has(pair)).length;
  return (2 * shared) / (own.size + other.size) / 2 + shared / own.size / 2;
}

function ranked(elements: DomElement[], wanted: string, texts: (element: DomElement) => string[], least: number) {
  const score = (element: DomElement) => Math.max(0, ...texts(element).map((text) => likeness(squeezed(wanted), squeezed(text))));
  const scored = elements.map((element) => ({ element, score: score(element) })).filter((each) => each.score >= least);
  return scored.sort((a, b) => b.score - a.score).map((each) => each.element);
}

/** What was most likely meant: the same thing in another place, what that place does hold, or similar words. */
function nearest(wanted: Description, places: Description[], use: Use, roots: DomElement[]) {
  const [firstOfPage, firstThere] = [[frontElement() ?? document.documentElement], roots].map((each) => each.values().flatMap(findable).take(MOST_COMPARED));
  const controls = innermost([...firstOfPage].filter(isActionable));
  const there = places.length ? places.reduce((found, place) => within(found, place), innermost([...firstThere].filter(isActionable))) : [];
  const name = new WantedText(wanted.name ?? "");
  const elsewhere = places.length ? controls.filter((each) => (wanted.name ? namesOf(each).some((text) => name.fits(text)) : roleOf(each) === wanted.role)) : [];
  const wordsOfControl = (each: DomElement) => [...namesOf(each), ...linesOf(each).slice(0, 12), labelOf(each) ? "" : shownHintOf(each)];
  if (there.length) return ranked(there, wanted.name ?? "", wordsOfControl, 0);
  if (elsewhere.length) return ranked(elsewhere.slice(0, 500), places[0]?.name ?? "", placeWords, 0);
  const similar = ranked(controls, wanted.name ?? "", wordsOfControl, 0.5);
  return similar.length ? similar : controls.filter((each) => (wanted.role ? roleOf(each) === wanted.role : use !== "press" && SUITS[use](each)));
}

/** The rows on which the pointer may bring a match. One that it happens to rest on is no better than the others. */
function rowsHiding({ name, ref }: Description, places: Description[], found: DomElement[], roots: DomElement[]) {
  const shownIn = (each: DomElement) => closest(each, (around) => around !== each && isHovered(around) && revealsOnHover(around));
  if (ref || !found.every(shownIn) || (found.length && places.length)) return [];
  const wanted = name ? new WantedText(name) : null;
  const offers = (row: DomElement) => hoverActionsOf(row).some((each) => !wanted || [...namesOfHidden(each), shownHintOf(each)].some((text) => wanted.fits(text)));
  const inPlace = (rows: DomElement[]) => innermost(places.reduce((left, place) => within(left, place), rows));
  let rows = inPlace(findableIn(roots).filter(offers));
  // What a script makes on hover leaves no trace before, so the row's words themselves are tried.
  const [place] = places;
  if (!rows.length && place) rows = place.ref ? [resolve(place.ref)] : place.name ? elementsSaying(new WantedText(place.name)) : [];
  return rows.filter((row) => isFitToHover(row) && !isOutOfSight(row) && !isHovered(row));
}

/** A lower `rank` is a better match, so that the answers of several frames can be compared. */
export function findTarget(wanted: Description, places: Description[], use: Use) {
  const front = frontElement();
  const isInFront = (element: DomElement) => !front || holds(front, element) || isReachable(element);
  const framesBehind = front ? shownFrames(document).filter((each) => !isInFront(each)).map(refOf) : [];
  let best = { rank: Infinity, found: [] as DomElement[] };
  const roots = searchRoots(places);
  let rank = 0;
  for (const reading of readings(wanted, use, roots)) {
    const found = innermost([...new Set(places.reduce((left, place) => within(left, place, wanted.name), reading))]);
    const usable = found.filter(isInFront);
    if (usable.length) {
      best = { rank, found: usable };
      break;
    }
    if (found.length && !best.found.length) best = { rank: rank + BEHIND, found };
    rank++;
  }
  // `★ Star` and `☆ Star` differ only in their signs.
  const exact = best.found.filter((each) => wanted.name && !/^[\p{L}\d\s]*$/u.test(wanted.name) && namesOf(each).some((text) => new WantedText(wanted.name!).is(text)));
  const matches = exact.length ? exact : best.found;
  const found = wanted.nth ? [matches.at(wanted.nth - +(wanted.nth > 0))].filter(isPresent) : matches;
  const listed = found.length ? found.slice(0, MOST_LISTED) : nearest(wanted, places, use, roots).slice(0, MOST_NEAREST);
  const hiding = wanted.nth ? [] : rowsHiding(wanted, places, found, roots).filter(isInFront);
  return { rowsToHover: hiding.slice(0, MOST_TRIED_ROWS).map(refOf), moreRows: Math.max(0, hiding.length - MOST_TRIED_ROWS), count: found.length, rank: found.length ? best.rank : 0, listed: listed.map(candidate), framesBehind };
}

/** Which action sets a form's field. */
export function fieldKind(ref: string): "text" | "box" | "list" | "file" {
  const element = resolve(ref);
  if (hasTag(element, "input") && element.type === "file") return "file";
  if (isBox(element)) return "box";
  const isList = /^(combobox|listbox|radiogroup|group)$/.test(roleOf(element)) || element.ariaHasPopup === "listbox";
  const field = fieldIn(element);
  // A group may be the parts of a date, or the frame of a slider.
  const isOneValue = sliderIn(element) ?? (field && (roleOf(field) === "slider" || segmentsAround(field).length > 0));
  return isOneValue || (!isList && field) ? "text" : "list";
}
