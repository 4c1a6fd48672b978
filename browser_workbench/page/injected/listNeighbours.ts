// What stands above and below a list and belongs to it: not to a column beside it, nor to another list.

import {
  boxOf, childrenOf, type DomElement, drawnChildren, holds, holdsValue, isA, isBlock, isElement, isGone, isModal, isPainted, isText, lineage,
  parentOf, textsOf,
} from "./dom.ts";
import { isActionable } from "./interactive.ts";
import { isControl, roleOf } from "./roles.ts";
import { cellsOf, isDataRow, isTableRow } from "./rows.ts";
import { tidy } from "./util.ts";

const MOST_ELEMENTS = 2500;
const FARTHEST = 150;
const HEADING_DISTANCE = 8;
const SIDE_COLUMN_PX = 100;
/** Fewer rows than this, with no headings, are a list's summary and not another list. */
const FEWEST_ROWS_ALONE = 5;

/** A control, a field or a run of text. */
export interface Neighbour {
  element: DomElement;
  kind: "control" | "field" | "text";
  text: string;
  side: "before" | "after";
  /** How many things with words stand between it and the list. */
  distance: number;
}

/** In the document's order. */
export function neighboursOf(rows: Element[]): Neighbour[] {
  if (!rows.length) return [];
  const precedes = (a: Element, b: Element) => a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING;
  const first = rows.reduce((a, b) => (precedes(b, a) ? b : a));
  const last = rows.reduce((a, b) => (precedes(a, b) ? b : a));
  return [...outwardsFrom(first, "before", rows).reverse(), ...outwardsFrom(last, "after", rows)];
}

function outwardsFrom(row: Element, side: Neighbour["side"], rows: Element[]) {
  const found: Neighbour[] = [];
  const inOrder = (nodes: Node[]) => (side === "after" ? nodes : nodes.reverse());
  let [distance, visited, beforeHeading] = [0, 0, -1];

  const add = (element: DomElement, kind: Neighbour["kind"], text: string) => {
    found.push({ element, kind, text, side, distance });
    if (/\p{L}{2}/u.test(text)) distance++;
  };

  /** Returns another list, if it meets one. */
  const visit = (node: Node): Element | undefined => {
    if (isText(node) && tidy(node.data) && isPainted(parentOf(node)!)) add(parentOf(node)!, "text", tidy(node.data));
    if (!isElement(node) || visited++ > MOST_ELEMENTS || distance > FARTHEST || isGone(node) || isApart(node)) return;
    if (holdsValue(node) && roleOf(node) !== "button") return void add(node, "field", "");
    if (isSingleControl(node)) return void (isPainted(node) && add(node, "control", textsOf(node, 4).join(" ")));
    if (isAnotherList(node, rows.length)) return node;
    for (const child of inOrder([...childrenOf(node)])) {
      const other = visit(child);
      if (other) return other;
    }
    if (roleOf(node) === "heading" && !node.closest("nav, [role=navigation]")) {
      distance += HEADING_DISTANCE;
      if (beforeHeading < 0) beforeHeading = found.length;
    }
  };

  for (const inner of lineage(row)) {
    const around = parentOf(inner);
    if (!around || inner === document.body || isModal(inner) || /dialog$/.test(roleOf(inner))) break;
    const siblings = inOrder([...childrenOf(around)]);
    const own = found.length;
    for (const sibling of siblings.slice(siblings.indexOf(inner) + 1)) {
      if (isElement(sibling) && (inner === row ? isRecord(sibling, row) : isBeside(sibling, inner))) continue;
      const other = visit(sibling);
      if (!other) continue;
      // Between two lists, a heading is the border. Without one, a pager is that of the list above it.
      const border = beforeHeading >= 0 ? beforeHeading : side === "after" ? found.length : 0;
      const theirs = other === sibling ? other : parentOf(other)!;
      return found.slice(0, Math.max(own, border)).filter(({ element }) => !holds(theirs, element));
    }
  }
  return found;
}

const isApart = (element: DomElement) =>
  /^(complementary|dialog|alertdialog|tablist|tree)$/.test(roleOf(element)) || (roleOf(element) === "columnheader" && (element.colSpan ?? 1) === 1);

/** One of the list's own records, although it was not counted among them. */
function isRecord(sibling: Element, row: Element) {
  if (isTableRow(sibling)) return cellsOf(sibling).length > 1 && cellsOf(sibling).length >= cellsOf(row).length;
  return sibling.localName === row.localName && !!row.className && sibling.className === row.className;
}

function isBeside(sibling: Element, inner: Element) {
  const [other, own] = [boxOf(sibling), boxOf(inner)];
  const isLevel = other.top < own.bottom && other.bottom > own.top;
  return isLevel && other.height >= Math.min(SIDE_COLUMN_PX, own.height) && (other.left >= own.right - 1 || other.right <= own.left + 1);
}

function isSingleControl(element: DomElement): boolean {
  if (isControl(element)) return true;
  if (element.childElementCount > 5 || element.textContent.trim().length > 60 || !isActionable(element)) return false;
  const isWorded = (part: Element) => !!part.textContent.trim();
  const parts = [...element.querySelectorAll("*")];
  return !parts.some((part) => isControl(part) || (isWorded(part) && isActionable(part))) && drawnChildren(element).filter(isActionable).length < 2;
}

function isAnotherList(element: DomElement, ownRows: number) {
  const fewest = Math.min(FEWEST_ROWS_ALONE, ownRows);
  if (/^(table|grid|treegrid)$/.test(roleOf(element))) {
    const rows = [...element.querySelectorAll("tr, [role=row]")].slice(0, 2 * FEWEST_ROWS_ALONE).filter((row) => !isGone(row) && isDataRow(row));
    return rows.length > 1 && (rows.length >= fewest || !!element.querySelector("thead, [role=columnheader]"));
  }
  if (element.childElementCount < Math.max(3, fewest) || isA(element, "nav, nav *, form, fieldset, tr, tbody")) return false;
  const children = drawnChildren(element).filter((each) => !isGone(each));
  const [a, b, c] = children.slice((children.length >> 1) - 1);
  if (!c || ![b, c].every((each) => each.localName === a.localName && each.classList[0] === a.classList[0])) return false;
  const isItem = (each: Element) => isBlock(each) && /\p{L}/u.test(each.textContent) && (each.localName === "li" || (!!each.className && textsOf(each, 2).length > 1));
  return [a, b, c].every(isItem) && boxOf(children.at(-1)!).top >= boxOf(children[0]).bottom;
}
