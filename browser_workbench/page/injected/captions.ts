// The words that stand beside a field or switch and say what it is for, where the markup does not tie them to it.

import {
  ancestorsOf, attributeOf, boxOf, childrenOf, closest, type DomElement, hasTag, holdsValue, isBlock, isElement, isGone, isPainted, isText,
  parentOf, styleOf,
} from "./dom.ts";
import { drawnToggleOf } from "./drawnToggles.ts";
import { isActionable } from "./interactive.ts";
import { nameOf } from "./names.ts";
import { hasOwnLabel, isControl, roleOf } from "./roles.ts";
import { cellsOf, isCell, isHeadingRow, isTableRow } from "./rows.ts";
import { columnOf } from "./table.ts";
import { type Box, hasArea, tidy } from "./util.ts";
import { sightOf } from "./visibility.ts";

/** `isLabel` means that the page marks it as one, so that it counts for more than a placeholder. */
export type Caption = { text: string; source: Node; isLabel: boolean };

const CAPTION_LIMIT = 100;
const MOST_WRAPPERS = 5;
const MOST_SIBLINGS = 8;
const MOST_PIXELS_ABOVE = 48;
const MOST_PIXELS_BETWEEN_LINES = 20;
const MOST_PIXELS_AFTER = 120;
const INLINE_MARKUP = /^(a|abbr|b|code|em|i|kbd|mark|strong|sub|sup|u)$/;

const isField = (element: DomElement) =>
  (holdsValue(element) && !/^(button|submit|reset|image)$/.test(element.type ?? "")) ||
  /^(checkbox|combobox|radio|slider|switch)$/.test(roleOf(element)) ||
  (!!drawnToggleOf(element) && isActionable(element));

function holdsField(element: Element, except?: Element, depth = 0): boolean {
  if (element === except || isGone(element)) return false;
  if (isField(element)) return true;
  return element.childElementCount > 30 || (depth < 6 && [...childrenOf(element)].some((child) => isElement(child) && holdsField(child, except, depth + 1)));
}

/** The first words in a node that are no button's. */
function firstWordsIn(node: Node): Text | undefined {
  if (isText(node)) return /\p{L}/u.test(node.data) && isPainted(parentOf(node)!) && sightOf(node) !== "absent" ? node : undefined;
  if (!isElement(node) || isGone(node) || (isControl(node) && roleOf(node) !== "link") || /^(alert|status|tooltip)$/.test(roleOf(node))) return;
  if (hasTag(node, "label") && node.control) return;
  for (const child of childrenOf(node)) {
    const found = firstWordsIn(child);
    if (found) return found;
  }
}

const isInlineMarkup = (node: Node | null): node is Node => !!node && (isText(node) || (isElement(node) && INLINE_MARKUP.test(node.localName) && !isBlock(node) && !isGone(node)));

/** The phrase that a run of text is part of, without a mark for "required" or a value after a colon. */
function phraseAt(text: Node) {
  let first = text;
  while (isInlineMarkup(first.parentNode)) first = first.parentNode;
  while (isInlineMarkup(first.previousSibling)) first = first.previousSibling;
  let phrase = "";
  for (let node: Node | null = first; isInlineMarkup(node); node = node.nextSibling) phrase += node.textContent;
  return tidy(phrase).replace(/(\s*[*:：])+$|:\s*[-\d].*$/, "");
}

function captionAt(source: Node): Caption {
  const holder = parentOf(source)!;
  const isMarked = (each: Element | null) => !!each && (/^(label|dt|th)$/.test(each.localName) || /label/i.test(attributeOf(each, "class")));
  return { text: phraseAt(source), source, isLabel: isMarked(holder) || isMarked(parentOf(holder)) || /[:：]\s*$/.test(source.textContent!) };
}

function boxAround(node: Node): Box {
  const range = new Range();
  range.selectNode(node);
  return isElement(node) && hasArea(boxOf(node)) ? boxOf(node) : range.getBoundingClientRect();
}

const sharesLine = (a: Box, b: Box) => a.top < b.bottom - 1 && b.top < a.bottom - 1;

/** The item beside it in a list, whose words are its own. */
const isItemLike = (other: Element, node: Node) => isElement(node) && !!other.classList[0] && other.classList[0] === node.classList[0] && isActionable(other);

/** The siblings on one side that have words, nearest first, as far as the next field. */
function wordedSiblings(node: Node, way: "previousSibling" | "nextSibling") {
  const found: { node: Node; words: Text }[] = [];
  for (let each = node[way], steps = 0; each && steps < MOST_SIBLINGS * 2 && found.length < 3; each = each[way], steps++) {
    if (isElement(each) && (holdsField(each) || isItemLike(each, node))) break;
    const words = firstWordsIn(each);
    if (words) found.push({ node: each, words });
  }
  return found;
}

const sizeOf = (text: Node) => parseFloat(styleOf(parentOf(text)!).fontSize);
const isHeading = (text: Node) => !!closest(text, (each) => roleOf(each) === "heading");

/** On the same line or right above. A line of help may stand between. */
function captionBefore(wrapper: Element, box: Box) {
  const [near, far] = wordedSiblings(wrapper, "previousSibling");
  if (!near) return null;
  const place = boxAround(near.node);
  const isAbove = box.top - place.bottom < MOST_PIXELS_ABOVE && place.top < box.top && place.left < box.right && box.left < place.right + MOST_PIXELS_ABOVE;
  if (!sharesLine(place, box) && !isAbove) return null;
  const caption = captionAt(near.words);
  if (!far || caption.isLabel || isHeading(far.words)) return caption;
  const isHelp = sizeOf(near.words) < sizeOf(far.words) || /[.。]$/.test(caption.text) || captionAt(far.words).isLabel;
  return isHelp && place.top - boxAround(far.node).bottom <= MOST_PIXELS_BETWEEN_LINES ? captionAt(far.words) : caption;
}

/** On the same line, and close. */
function captionAfter(wrapper: Element, box: Box) {
  const [near] = wordedSiblings(wrapper, "nextSibling");
  const place = near && boxAround(near.node);
  return place && sharesLine(place, box) && Math.max(place.left - box.right, box.left - place.right) < MOST_PIXELS_AFTER ? captionAt(near.words) : null;
}

/** In a grid of fields, its column. In a form laid out as a table, the cell before. A row's own box goes by the row. */
function captionInTable(cell: Element, isToggle: boolean): Caption | null {
  const row = closest(cell, isTableRow);
  if (!row || isHeadingRow(row)) return null;
  const cells = cellsOf(row);
  const index = cells.indexOf(cell);
  const isRowBox = isToggle && index === 0;
  const column = isRowBox ? "" : columnOf(cell);
  if (/\p{L}/u.test(column)) return { text: column, source: cell, isLabel: false };
  // Words that the next row has too, such as "Edit", do not tell this one's box from its own.
  const next = row.nextElementSibling ?? row.previousElementSibling;
  const saidIn = (each?: Element | null) => each && firstWordsIn(each)?.data;
  const isOwn = (each: Element, column: number) => column > 0 && saidIn(each) !== saidIn(next && cellsOf(next)[column]);
  const beside = isRowBox ? cells.slice(0, MOST_SIBLINGS).filter(isOwn) : cells.slice(Math.max(0, index - 1), index);
  const words = beside.filter((each) => !holdsField(each)).map(firstWordsIn).find(Boolean);
  return words ? captionAt(words) : null;
}

function findCaption(field: Element, isToggle: boolean) {
  let wrapper: DomElement = field;
  let box: Box = boxOf(field);
  for (let steps = 0; steps < MOST_WRAPPERS; steps++) {
    // A hidden input is where the thing drawn for it is.
    if (box.right - box.left < 4 || box.right < 0 || (isToggle && boxOf(wrapper).width < 80)) box = boxOf(wrapper);
    const [before, after] = [captionBefore(wrapper, box), captionAfter(wrapper, box)];
    // In "Red ☐ Blue ☐" the words come first, which shows at the ends of the line.
    const wordsComeFirst = before && sharesLine(boxAround(before.source), box) && leadsWithWords(parentOf(wrapper)!);
    // After a text field stands a unit or an error, unless it is a label that floats over the field.
    const caption = isToggle ? (wordsComeFirst ? before : (after ?? before)) : (before ?? (after?.isLabel && parentOf(after.source)!.localName === "label" ? after : null));
    if (caption) return caption;
    const parent = parentOf(wrapper);
    if (!parent || parent === document.body || holdsField(parent, field)) return null;
    if (isCell(parent)) return captionInTable(parent, isToggle);
    if (/^(form|main|dialog|fieldset)$/.test(parent.localName)) return null;
    wrapper = parent;
  }
  return null;
}

/** The name of a labelled part of the page in which it is the only field. */
function captionAround(field: Element): Caption | null {
  for (const around of ancestorsOf(field, MOST_WRAPPERS * 3)) {
    if (around === document.body || roleOf(around) === "main" || holdsField(around, field)) return null;
    if (hasOwnLabel(around) || around.localName === "fieldset") return { text: nameOf(around).replace(/\s*\*$/, ""), source: around, isLabel: false };
  }
  return null;
}

function leadsWithWords(line: Element) {
  const parts = [...childrenOf(line)].slice(-2 * MOST_SIBLINGS).filter((each) => firstWordsIn(each) ?? (isElement(each) && holdsField(each)));
  return !!parts.length && isElement(parts.at(-1)!) && holdsField(parts.at(-1) as Element);
}

const earlier = new WeakMap<Element, Caption>();

/** A field keeps its caption when an error appears beside it, or when a drawn placeholder gives way to what is typed. */
export function captionOf(field: Element, isToggle: boolean) {
  const known = earlier.get(field);
  const isStillThere = known && isText(known.source) && known.source.isConnected && parentOf(known.source)!.checkVisibility();
  const found = isStillThere ? captionAt(known.source) : (findCaption(field, isToggle) ?? (isToggle ? null : captionAround(field)));
  const caption = found?.text && found.text.length <= CAPTION_LIMIT ? found : known;
  if (caption) earlier.set(field, caption);
  return caption;
}
