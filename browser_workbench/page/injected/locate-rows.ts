// @ts-nocheck
// The words around an element, by rules that new wrappers, classes and order do not change.

import { headingsOver, spannedGrid } from "./collect-columns.ts";
import { childrenOf, closest, holds, holdsValue, isElement, isGone, isShown, isText, lineage, measured, runsIn } from "./dom.ts";
import { contentText, nameOf } from "./names.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { ROW_TEXTS } from "./row.ts";
import { clip, NAME_LIMIT, tidy } from "./util.ts";

export const MOST_ROW_RUNS = 40;
const LIST_ITEM = /^(row|listitem|article|option|treeitem)$/;
const ROW_BOUNDARY = /^(main|dialog|alertdialog|navigation|banner|contentinfo)$/;

const leadingRuns = measured((element) => runsIn(element, 2));
export const isButton = (element) => /^(button|menuitem)$/.test(roleOf(element));

/** Two siblings are items of one list if they begin alike. */
function beginAlike(a, b) {
  const [[first], [other, more]] = [leadingRuns(a), leadingRuns(b)];
  if (!first || !other || first.holder.localName !== other.holder.localName) return false;
  if (a.localName === b.localName && a.className && a.className === b.className) return true;
  if (first.holder.className !== other.holder.className) return false;
  const depth = (run, top) => [...lineage(run.holder)].indexOf(top);
  return !!more || !!first.holder.className || !/^(div|span)$/.test(first.holder.localName) || depth(first, a) === depth(other, b);
}

function hasLikeSibling(element) {
  return ["previousElementSibling", "nextElementSibling"].some((way) => {
    for (let other = element[way], steps = 0; other && steps < 3; other = other[way], steps++) {
      if (!isGone(other) && beginAlike(element, other)) return true;
    }
    return false;
  });
}

/** `{row, kind}`: a `marked` row says so itself, a `repeated` one has siblings like it, a `lone` one is a guess. */
export const itemAround = measured((element) => {
  if (LIST_ITEM.test(roleOf(element)) && leadingRuns(element).length > 1) return { row: element, kind: "marked" };
  const wordy = [];
  let [repeated, known] = [null, 0];
  for (const ancestor of lineage(element)) {
    if (ancestor === element) continue;
    if (ancestor === document.body || ROW_BOUNDARY.test(roleOf(ancestor))) break;
    const count = runsIn(ancestor, MOST_ROW_RUNS, (each) => each === element || isButton(each) || each.control === element).length;
    if (count && LIST_ITEM.test(roleOf(ancestor))) return { row: ancestor, kind: "marked" };
    if (count >= MOST_ROW_RUNS || /^(table|grid|list)$/.test(roleOf(ancestor))) {
      if (count) break;
    } else if (count && !repeated && !/cell$/.test(roleOf(ancestor)) && hasLikeSibling(ancestor)) repeated = ancestor;
    if (count > known && count <= ROW_TEXTS) wordy.push(ancestor);
    known = count;
  }
  if (repeated) return { row: repeated, kind: "repeated" };
  if (!isControl(element) && leadingRuns(element).length > 1) return { row: element, kind: "lone" };
  return { row: wordy[1] ?? wordy[0] ?? null, kind: "lone" };
});

/** The runs of an element's row, without those of other rows nested in it. */
export const rowRuns = measured((element) => {
  const { row } = itemAround(element);
  const isOtherRow = (each) => roleOf(each) === roleOf(row) && LIST_ITEM.test(roleOf(row)) && !holds(each, element);
  return row ? runsIn(row, MOST_ROW_RUNS, isOtherRow) : [];
});

export const rowWords = measured((element) => rowRuns(element).map((run) => run.text));

function* backwardsFrom(element) {
  function* within(node) {
    if (isElement(node) && (isGone(node) || holdsValue(node))) return;
    if (isElement(node)) for (const child of [...childrenOf(node)].reverse()) yield* within(child);
    yield node;
  }
  for (const each of lineage(element)) {
    for (let node = each.previousSibling; node; node = node.previousSibling) yield* within(node);
  }
}

export const textBefore = measured((element) => {
  for (const node of backwardsFrom(element)) if (isText(node) && /[\p{L}\d]/u.test(node.data)) return clip(tidy(node.data), NAME_LIMIT);
  return "";
});

const shownHeadings = measured((root) =>
  [...root.querySelectorAll("h1, h2, h3, h4, h5, h6, [role=heading]")].filter(isShown),
);

export const headingAbove = measured((element) => {
  for (let node = element; node; node = node.getRootNode().host) {
    const precedes = (heading) => node.compareDocumentPosition(heading) === Node.DOCUMENT_POSITION_PRECEDING;
    const heading = shownHeadings(node.getRootNode()).findLast(precedes);
    if (heading) return nameOf(heading);
  }
  return "";
});

export const sectionsAround = (element) =>
  [...lineage(element)].filter((each) => each !== element && REGION_ROLES.has(roleOf(each)) && nameOf(each));

export const isCell = (element) => /^(cell|gridcell|rowheader|columnheader)$/.test(roleOf(element));
const cellsOf = measured((row) => [...row.querySelectorAll("td, th, [role]")].filter((each) => isCell(each) && closest(each, (up) => roleOf(up) === "row") === row));

export const columnOf = measured((element) => {
  const cell = closest(element, isCell);
  const row = cell && closest(cell, (each) => roleOf(each) === "row");
  const table = row && closest(row, (each) => /^(table|grid|treegrid)$/.test(roleOf(each)));
  const header = table?.querySelector("thead tr:last-child, tr:has(> th + th), [role=row]:has([role=columnheader])");
  if (!table || header === row) return "";
  // Pinned or moved columns, or headings in a table of their own.
  if (!header || cell.ariaColIndex || header.ariaHidden === "true") return headingsOver(row)?.[spannedGrid([row])[0].indexOf(cell)] ?? "";
  const spread = (each) => cellsOf(each).flatMap((one) => Array(one.colSpan || 1).fill(one));
  const above = spread(header)[spread(row).indexOf(cell)];
  return above ? tidy(contentText(above).replace(/[▲▼↑↓]/g, "")) : "";
});
