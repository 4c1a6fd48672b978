// A row as cells.

import { boxesIn } from "./boxGrid.ts";
import { cellText, namedSignsIn, unseenIn, wordlessValue } from "./cellText.ts";
import { type Scope, valuesIn } from "./columns.ts";
import { type DomElement, isGone, type Test, textsOf } from "./dom.ts";
import { formerCells } from "./formerCells.ts";
import { boxesUnder } from "./listHeadings.ts";
import { countCells, type Line, type ListPattern, titleOver } from "./listMembers.ts";
import { linkedAddress } from "./nodes.ts";
import { roleOf } from "./roles.ts";
import { partsIn, shownLink } from "./rowParts.ts";
import { isTableRow } from "./rows.ts";
import { hasShape, rowsNestedIn } from "./rowShapes.ts";
import { gridLineOf } from "./table.ts";

/** Its key says which column it belongs to on every page. */
export type Cell = [key: string, name: string, value: string];

type Headed = { x: number; name: string; boxes: DomElement[] };

/** Unlike siblings that belong to a row, as a `dd` does to its `dt`. */
export function tailOf(row: Element, most: number, { shape, leadingCells }: ListPattern) {
  const tail = [];
  for (let each = row.nextElementSibling; each && tail.length < most; each = each.nextElementSibling) {
    if (isGone(each) || !textsOf(each, 1).length) continue;
    if (hasShape(each, shape) && (!leadingCells || countCells(each) === leadingCells)) break;
    tail.push(each);
  }
  return tail;
}

/** A row's cells that have a heading, and the values of all the rest. */
export function divide(line: Line, pattern: ListPattern) {
  const { row, cells, headings, holder } = line;
  const nested: Element[] = cells ? [] : rowsNestedIn(row, pattern.shape);
  const isUnseen = unseenIn(row);
  const skips: Test = nested.length ? (each) => isUnseen(each) || nested.includes(each) : isUnseen;
  const headed: Headed[] = [];
  const scopes: Scope[] = [];
  const isHeaded = headings.some(({ name }) => name);
  [row, ...tailOf(row, pattern.tail, pattern)].forEach((piece, index) => {
    const add = (scope: string, root: DomElement, linksAct = false) => scopes.push({ scope, root, parts: partsIn(root, skips, linksAct) });
    if (!isTableRow(piece) && !cells && (index || !isHeaded)) return add(`${index}`, piece);
    const inTable = () => gridLineOf(piece).map((cell, x, all) => (cell && cell !== all[x - 1] ? [cell] : []));
    const columns = isTableRow(piece) ? inTable() : isHeaded ? boxesUnder(headings, cells ?? piece, holder) : (cells ?? boxesIn(piece)).map((cell) => [cell]);
    for (let x = 0; x < Math.max(columns.length, index ? 0 : headings.length); x++) {
      const [name, boxes] = [index ? "" : headings[x]?.name, columns[x] ?? []];
      if (name && (boxes.length || !pattern.sideways)) headed.push({ x, name, boxes: isTableRow(piece) ? boxes : boxes.filter((box) => !skips(box)) });
      else if (name !== null && (name !== undefined || !pattern.sideways || !isHeaded)) for (const box of boxes) if (isTableRow(piece) || !skips(box)) add(`${index}:${x}`, box, isHeaded && !index);
    }
  });
  return { headed, scopes, skips };
}

export const captionsIn = (boxes: Element[], skips: Test) =>
  boxes.flatMap((box) => [...box.querySelectorAll("button, [role=button], a")].filter(isAction).map((each) => cellText(each, skips)));

const isAction = (element: Element) => roleOf(element) === "button" || (element.localName === "a" && !linkedAddress(element));

function valueOf(box: Element, skips: Test, actions: string[]) {
  const isUsualAction: Test = (each) => skips(each) || (isAction(each) && actions.includes(cellText(each, skips)));
  const text = cellText(box, actions.length ? isUsualAction : skips);
  return (/[\p{L}\p{N}]/u.test(text) || !actions.length ? text : cellText(box, skips)) || wordlessValue(box, skips);
}

/** Nothing, for a row that has nothing to show yet. */
export function readCells(line: Line, pattern: ListPattern): Cell[] {
  const cells: Cell[] = pattern.former ? formerCells([line.row, ...tailOf(line.row, pattern.tail, pattern)], pattern.former) : [];
  let hasData = cells.some(([, , value]) => value);
  const { headed, scopes, skips } = pattern.former ? { headed: [], scopes: [], skips: () => false } : divide(line, pattern);
  const placed: [order: number, cell: Cell][] = [];
  const counts = new Map<string, number>();
  for (const { x, name, boxes } of headed) {
    // Numbers in a heading may be counts, which differ from page to page.
    const known = pattern.sideways || pattern.headings.some((each) => each.name === name) ? name : (pattern.headings[x]?.name ?? name);
    const key = `${known} ${(pattern.sideways && boxes[0]?.ariaColIndex) || counts.set(known, (counts.get(known) ?? 0) + 1).get(known)}`;
    const value = boxes.map((box) => valueOf(box, skips, pattern.actions)).filter(Boolean).join(" ");
    placed.push([x, [key, known, value]]);
    const signs = boxes.map((box) => (box.firstElementChild ? namedSignsIn(box, value, skips) : "")).find(Boolean);
    if (signs) placed.push([x, [`${key} icon`, `${known}_icon`, signs]]);
    hasData ||= boxes.some((box) => textsOf(box, 1).length || box.querySelector("img, input:not([type=checkbox], [type=submit], [type=button], [type=hidden]), select, textarea"));
    const url = boxes.map((box) => linkedAddress(box.firstElementChild || box.localName === "a" ? shownLink(box, skips) : null)).find(Boolean);
    if (url) placed.push([x, [`${key} url`, `${known}_url`, url]]);
  }
  hasData ||= scopes.some(({ parts }) => parts.some(({ kind, value, url }) => (value || url) && !/icon|tick/.test(kind)));
  if (!hasData) return [];
  for (const scope of scopes) {
    const x = scope.scope.startsWith("0:") ? +scope.scope.slice(2) : Infinity;
    for (const [name, value] of valuesIn(pattern, scope)) placed.push([x, [`.${name}`, name, value]]);
  }
  cells.push(...placed.sort((a, b) => (a[0] === b[0] ? 0 : a[0] - b[0])).map(([, cell]) => cell));
  return pattern.grouped ? [["group", "group", titleOver(line.holder)], ...cells] : cells;
}
