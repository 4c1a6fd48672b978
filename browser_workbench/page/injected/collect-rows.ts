// @ts-nocheck
// From one example to all the rows like it. A pattern is plain data, so that it outlives its document.

import { headingsOver, isDataRow, isTableRow } from "./collect-columns.ts";
import {
  allRoots, closest, drawnChildren, isA, isGone, isScroller, isShown, lineage, measured, nearest, parentOf, textsOf,
} from "./dom.ts";
import { matches } from "./reader.ts";
import { roleOf } from "./roles.ts";
import { patternOf, tidy } from "./util.ts";

export const cardStepOf = (element) => `${element.localName}.${element.getAttribute("itemprop") ?? steadyClasses(element)[0] ?? ""}`;

/** Parts of which some rows have more than others, such as tags. They share one cell. */
function varyingSteps(rows) {
  const counts = new Map();
  const count = (element, key) => {
    for (const [step, group] of Map.groupBy(drawnChildren(element), cardStepOf)) {
      const inner = `${key}/${step}`;
      counts.set(inner, (counts.get(inner) ?? new Set()).add(group.length));
      // Plain boxes are more often different fields, of which one is optional.
      if (/^(div|p)\.$/.test(step) || group.some((each) => textsOf(each, 2).length > 1)) counts.get(inner).add(0);
      for (const each of group) count(each, inner);
    }
  };
  for (const row of rows) if (!isTableRow(row)) count(row, "");
  return [...counts].filter(([, sizes]) => sizes.size > 1 && !sizes.has(0)).map(([key]) => key);
}
const LIST_STATE_CLASS = /^(is-|has-|ng-)|active|selected|current|odd|even|first|last|hover|focus|loaded|visible/;
const LIST_LANDMARKS = "nav, aside, dialog, [role=navigation], [role=menu], [role=tablist], body > header, body > footer";
const LIST_SAMPLE = 40;
const textLength = (element) => textsOf(element, 200).join("").length;

/** Its classes, less those that tell a state or number an item. */
export const steadyClasses = measured((element) =>
  [...element.classList].filter((name) => !LIST_STATE_CLASS.test(name)).map((name) => name.replace(/[-_]\d{2,}$/, "")),
);

const listStepOf = (element) => ({ tag: element.localName, classes: steadyClasses(element) });

function fitsListStep(element, { tag, classes }) {
  if (element.localName !== tag) return false;
  const own = steadyClasses(element);
  return !classes.length || !own.length || own.some((name) => classes.includes(name));
}

function innerShape(element, found = new Set(), depth = 0) {
  for (const child of drawnChildren(element).slice(0, 20)) {
    if (!/^(b|i|em|mark|br|svg)$/.test(child.localName)) found.add(`${child.localName}.${steadyClasses(child)[0] ?? ""}`);
    if (depth < 5 && child.localName !== "svg") innerShape(child, found, depth + 1);
  }
  return found;
}

const rowLook = (row) => ({ ...listStepOf(row), shape: [...innerShape(row)] });

function looksLikeRow(element, look) {
  if (element.localName !== look.tag || isGone(element)) return false;
  if (isTableRow(element)) return isDataRow(element) && fitsListStep(element, look);
  const own = innerShape(element);
  const shared = look.shape.filter((part) => own.has(part)).length;
  if (!look.shape.length || !own.size) return fitsListStep(element, look) && own.size + look.shape.length <= 1;
  const named = steadyClasses(element).some((name) => look.classes.includes(name));
  return shared / Math.max(look.shape.length, own.size) >= (named ? 0.2 : 0.5);
}

function siblingsLike(element) {
  const look = rowLook(element);
  const siblings = drawnChildren(parentOf(element)).filter((each) => each.localName === look.tag);
  return siblings.slice(0, 5 * LIST_SAMPLE).filter((each) => each === element || looksLikeRow(each, look));
}

/** The repeated element around `start`: not a cell or tag inside it, and not a mere wrapper of several. */
function repeatedAround(start) {
  let [best, likes] = [null, []];
  for (const element of lineage(start)) {
    if (element === document.body || element === document.documentElement) break;
    if (/^(cell|gridcell|rowheader|columnheader)$/.test(roleOf(element)) || element.localName === "tbody") continue;
    const others = siblingsLike(element);
    const isItem = /^(row|listitem|article)$/.test(roleOf(element));
    if (others.length < 2 && (best || !isItem)) continue;
    if (best && likes.length > 1) {
      const isRecord = textsOf(best, 2).length > 1 || /^(row|listitem|article)$/.test(roleOf(best));
      const share = likes.reduce((sum, each) => sum + textLength(each), 0) / textLength(element);
      if (isRecord && (share >= 0.6 || others.length < likes.length || isTableRow(best))) continue;
    }
    [best, likes] = [element, others];
  }
  return best;
}

/** The lists inside an element, the one with most to say first. */
export function listsInside(scope) {
  const found = [];
  const search = (parent) => {
    const children = drawnChildren(parent).filter((each) => !isGone(each) && !isA(each, LIST_LANDMARKS));
    const middle = children.filter((each) => !isTableRow(each) || isDataRow(each)).at(children.length >> 1) ?? children.at(-1);
    const isLoneRow = middle && isTableRow(middle) && isDataRow(middle);
    if (middle && (children.length > 1 || isLoneRow) && !isTableRow(parent) && middle.localName !== "tbody") {
      const likes = siblingsLike(middle);
      const weight = likes.length * Math.min(textsOf(middle, 6).length, 6) * (isLoneRow ? 2 : 1);
      if ((likes.length > 2 || isLoneRow) && weight) found.push({ row: middle, weight });
    }
    for (const child of children.slice(0, LIST_SAMPLE)) if (child.localName !== "select") search(child);
  };
  search(scope);
  return found.sort((a, b) => b.weight - a.weight).map(({ row }) => repeatedAround(innerRecord(row)) ?? row);
}

/** A grid's line of cards stands for one of its cards. */
function innerRecord(row) {
  const first = !isTableRow(row) && drawnChildren(row)[0];
  const wraps = first && textsOf(first, 2).length > 1 && siblingsLike(first).length === drawnChildren(row).length;
  return wraps ? innerRecord(first) : row;
}

/** The nearest heading before a list's holder. */
export const titleAbove = measured((holder) => {
  for (const element of [...lineage(holder)].slice(0, 5)) {
    if (element.caption) return tidy(element.caption.textContent);
    let before = element.previousElementSibling;
    for (let steps = 0; before && steps < 4; before = before.previousElementSibling, steps++) {
      if (roleOf(before) === "heading" && !isGone(before)) return tidy(before.textContent);
    }
  }
  return "";
});

/** A row for an example that is a row's text, a column heading, a list's title, or a whole list. */
export function rowForExample(example, byRef) {
  const header = closest(example, (each) => roleOf(each) === "columnheader");
  if (header) {
    const around = closest(header, (each) => [...each.querySelectorAll("tr, [role=row]")].some(isDataRow));
    return { row: around && [...around.querySelectorAll("tr, [role=row]")].find(isDataRow) };
  }
  if (byRef && (isScroller(example) || /^(table|grid|list|listbox|region|main)$/.test(roleOf(example)))) {
    return { row: listsInside(example)[0], alone: true };
  }
  const title = closest(example, (each) => /^(heading|caption)$/.test(roleOf(each)));
  const row = repeatedAround(example);
  if (title && (!row || !/^(article|listitem|row)$/.test(roleOf(row)))) {
    const beneath = listsInside(parentOf(title)).find((each) => titleAbove(parentOf(each)) === tidy(title.textContent));
    if (beneath && (!row || row === title || siblingsLike(beneath).length >= siblingsLike(row).length)) return { row: beneath, alone: true };
  }
  return { row };
}

export function rowForText(text) {
  const found = [];
  for (const element of matches(document.documentElement, patternOf(text))) {
    if (isShown(element) && found.push(element) >= LIST_SAMPLE) break;
  }
  const rank = (each) => 2 * !!closest(each, (outer) => isA(outer, LIST_LANDMARKS)) + (tidy(each.textContent) !== tidy(text));
  for (const example of found.sort((a, b) => rank(a) - rank(b))) {
    const choice = rowForExample(example, false);
    if (choice.row) return choice;
  }
  return {};
}

export function patternFor(row, alone) {
  const path = [...lineage(row)].slice(1, -1).reverse().map(listStepOf);
  if (path.length) path[0].classes = []; // the body's classes often name the page
  const headings = headingsOver(row);
  const pattern = { path, look: rowLook(row), headings, title: alone ? titleAbove(parentOf(row)) : null, joined: [], tail: 0 };
  const rows = rowsFitting(pattern, holdersFitting(pattern));
  const sample = rows.slice(0, LIST_SAMPLE);
  const tails = sample.slice(0, -1).map((each, index) => tailOf(each, 4, sample[index + 1]).length);
  if (tails.length > 1 && tails[0] < 4 && tails.every((count) => count === tails[0])) pattern.tail = tails[0];
  pattern.joined = varyingSteps(sample);
  pattern.grouped = new Set(rows.map((each) => titleAbove(parentOf(each)))).size > 1;
  return pattern;
}

/** Unlike siblings that belong to a row, as a `dd` does to its `dt`. */
export function tailOf(row, most, nextRow) {
  const tail = [];
  for (let each = row.nextElementSibling; each && each !== nextRow && tail.length < most; each = each.nextElementSibling) {
    if (!isGone(each) && textsOf(each, 1).length) tail.push(each);
  }
  return tail;
}

export function holdersFitting({ path, title }) {
  let level = [document.documentElement];
  for (const step of path) level = level.flatMap((each) => drawnChildren(each).filter((child) => fitsListStep(child, step)));
  const last = path.at(-1);
  if (!level.length && last) {
    // Another page may wrap the same list differently.
    const isSame = (each) => steadyClasses(each).join() === last.classes.join() && !nearest(each, LIST_LANDMARKS);
    level = [...allRoots()].flatMap((root) => [...root.querySelectorAll(CSS.escape(last.tag))]).filter(isSame);
  }
  const numberless = (text) => text.replace(/[\d,.]+/g, "");
  return level.filter((each) => isShown(each) && (title === null || numberless(titleAbove(each)) === numberless(title)));
}

/** `isKnown` spares the comparison for rows that have passed it before. */
export function rowsFitting({ look, headings }, holders, isKnown = () => false) {
  return holders.flatMap((holder) => {
    const rows = drawnChildren(holder).filter((each) => (isKnown(each) ? each.checkVisibility() : looksLikeRow(each, look)));
    return rows.length && headings && headingsOver(rows[0])?.join() !== headings.join() ? [] : rows;
  });
}
