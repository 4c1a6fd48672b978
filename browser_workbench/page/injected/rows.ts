// The row or record that an element belongs to: a table's row, a list's item or a card.
//
// `asRow` says what is a row, and rows nest: a tag in a card in a column. Refs, targets and diffs take the innermost
// that is sure to be one (`rowOf`), a routine's `row:` takes one that has words to go by (`wordedRowOf`), and
// `collect` takes the one that its list repeats (`listRowOf` in rowShapes.ts).

import {
  type DomElement, drawnChildren, holds, holdsValue, isBlock, isFixed, isGone, isScroller, lineage, measured, parentOf, type Run, runsIn,
  type Test, textsOf,
} from "./dom.ts";
import { hasTwin, isControl, REGION_ROLES, roleOf } from "./roles.ts";

export const ROW_TEXTS = 12;
export const ROW_RUNS = 40;
const MOST_STEPS_UP = 8;
const NEAR_SIBLINGS = 3;
const MOST_SIBLINGS = 200;
const STATE_CLASS = /^(is-|has-|ng-)|active|selected|current|odd|even|first|last|hover|focus|loaded|visible/;

export const isMarkedRow = (element: Element) => /^(row|listitem|article|option|treeitem)$/.test(roleOf(element));
export const isTableRow = (element: Element) => roleOf(element) === "row";
export const isCell = (element: Element) => /^(cell|gridcell|rowheader|columnheader)$/.test(roleOf(element));
export const isButton = (element: Element) => /^(button|menuitem)$/.test(roleOf(element));

/** An element that its role calls a row, or that a sibling repeats. */
interface Row {
  element: DomElement;
  /** Its role says so. */
  marked: boolean;
  /** It is a block, and the one beside it has the same class and outline. */
  card: boolean;
  /** Its words begin as a near sibling's do. This outlasts new wrappers and classes, but paragraphs pass too. */
  readonly similar: boolean;
}

const asRow = measured((element): Row | null => {
  if (isMarkedRow(element)) return { element, marked: true, card: false, similar: false };
  if (/cell$/.test(roleOf(element))) return null;
  const row = {
    element,
    marked: false,
    card: isCard(element),
    // It reads the siblings' text, which a snapshot's many refs should not pay for.
    get similar() {
      return hasSibling(element, NEAR_SIBLINGS, (other) => beginAlike(element, other));
    },
  };
  const signature = signatureOf(element);
  return row.card || hasSibling(element, MOST_SIBLINGS, (other) => hasSignature(other, signature)) || row.similar ? row : null;
});

function* outwardsFrom(start: DomElement | null, isLast: (element: DomElement, steps: number) => unknown) {
  for (let each = start, steps = 1; each && each !== document.body && each !== document.documentElement; each = parentOf(each)) {
    yield each;
    if (isLast(each, steps++)) return;
  }
}

/** The rows around `start`, innermost first and itself included, as far as the element that `isLast`. */
function* rowsFrom(start: DomElement | null, isLast: (element: DomElement, steps: number) => unknown = () => false) {
  for (const element of outwardsFrom(start, isLast)) {
    const row = asRow(element);
    if (row) yield row;
  }
}

export const rowTexts = measured((row) => textsOf(row, ROW_TEXTS));

/** The nearest row around an element that has words besides the element's own. */
export const rowOf = measured((element) => {
  // The lines of a form look like cards.
  const isField = holdsValue(element) && !/^(checkbox|radio|button|submit|image)$/.test(element.type ?? "");
  const isLast = (each: Element, steps: number) =>
    steps === MOST_STEPS_UP || isScroller(each) || (REGION_ROLES.has(roleOf(each)) && !/^(group|toolbar)$/.test(roleOf(each)));
  for (const { element: row, marked, card } of rowsFrom(parentOf(element), isLast)) {
    if ((marked || (card && !isField)) && !isScroller(row) && hasOtherWords(row, element)) return row;
  }
  return null;
});

// In a cluster of buttons, the other buttons' words do not tell one row from the next.
function hasOtherWords(row: Element, element: Element) {
  const count = rowTexts(row).length;
  return count > rowTexts(element).length && (count >= ROW_TEXTS || textsOf(row, 1, (each) => each === element || each.localName === "button").length > 0 || roleOf(row) !== "generic");
}

/**
 * The row whose words a routine's `row:` is compared with. Saved routines hold those words, so a change to this
 * choice breaks them. An element in no row has a `lone` one: the few words around it.
 */
export const wordedRowOf = measured((element): { row: DomElement | null; kind: "marked" | "repeated" | "lone" } => {
  const saysSeveralThings = leadingRuns(element).length > 1;
  if (saysSeveralThings && isMarkedRow(element)) return { row: element, kind: "marked" };
  const countWords = measured((around) => runsIn(around, ROW_RUNS, (each) => each === element || isButton(each) || each.control === element).length);
  const isTooWide = (each: Element) =>
    /^(main|dialog|alertdialog|navigation|banner|contentinfo)$/.test(roleOf(each)) ||
    countWords(each) >= ROW_RUNS ||
    (countWords(each) > 0 && /^(table|grid|list)$/.test(roleOf(each)));
  const isLast = (each: Element) => isTooWide(each) || (isMarkedRow(each) && countWords(each) > 0);

  const rows = [...rowsFrom(parentOf(element), isLast)].filter((row) => countWords(row.element));
  const row = rows.find(({ marked }) => marked) ?? rows.find((each) => each.similar && !isTooWide(each.element));
  if (row) return { row: row.element, kind: row.marked ? "marked" : "repeated" };
  if (saysSeveralThings && !isControl(element)) return { row: element, kind: "lone" };
  const around = [...outwardsFrom(parentOf(element), isLast)].filter((each) => !isTooWide(each));
  const addsWords = (each: Element, index: number) => countWords(each) > (index && countWords(around[index - 1]));
  const [near, wider] = around.filter(addsWords).filter((each) => countWords(each) <= ROW_TEXTS);
  return { row: wider ?? near ?? null, kind: "lone" };
});

/** The runs of that row, without those of other rows nested in it. */
export const rowRuns = measured((element) => {
  const { row } = wordedRowOf(element);
  return row ? runsIn(row, ROW_RUNS, (each) => isMarkedRow(row) && roleOf(each) === roleOf(row) && !holds(each, element)) : [];
});

export const rowWords = measured((element) => rowRuns(element).map((run) => run.text));

// How two elements are alike.

function hasSibling(element: Element, mostSteps: number, test: Test) {
  for (const way of ["previousElementSibling", "nextElementSibling"] as const) {
    for (let other = element[way], steps = 0; other && steps < mostSteps; other = other[way], steps++) if (test(other)) return true;
  }
  return false;
}

/** It only holds a dialog or a message that floats over the page. */
const isMount = (element: Element) => element.childNodes.length < 4 && element.childElementCount === 1 && isFixed(element.firstElementChild!);

export function isCard(element: Element) {
  const outline = (each: Element | null) => each && `${each.localName} ${each.firstElementChild?.localName} ${each.lastElementChild?.localName}`;
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return hasTwin(element) && isBlock(element) && roleOf(element) !== "paragraph" && neighbours.some((other) => outline(other) === outline(element)) && !isMount(element);
}

const leadingRuns = measured((element) => runsIn(element, 2));

function beginAlike(element: Element, other: Element) {
  if (isGone(other)) return false;
  const [[own], [first, second]] = [leadingRuns(element), leadingRuns(other)];
  if (!own || !first || own.holder.localName !== first.holder.localName) return false;
  if (element.localName === other.localName && element.className && element.className === other.className) return true;
  if (own.holder.className !== first.holder.className) return false;
  const depth = (run: Run, top: Element) => [...lineage(run.holder)].indexOf(top);
  return !!second || !!own.holder.className || !/^(div|span)$/.test(own.holder.localName) || depth(own, element) === depth(first, other);
}

/** Its classes, less those that tell a state or number an item. */
export const stableClasses = measured((element) =>
  [...element.classList].filter((name) => !STATE_CLASS.test(name)).map((name) => name.replace(/[-_]\d{2,}$/, "")),
);

export type Signature = { tag: string; classes: string[] };

export const signatureOf = (element: Element): Signature => ({ tag: element.localName, classes: stableClasses(element) });

export function hasSignature(element: Element, { tag, classes }: Signature) {
  if (element.localName !== tag) return false;
  const own = stableClasses(element);
  return !classes.length || !own.length || own.some((name) => classes.includes(name));
}

// The rows of a table.

export const cellsOf = measured((row): DomElement[] => drawnChildren(row).flatMap((each) => (isCell(each) ? [each] : isGone(each) ? [] : cellsOf(each))));

export const isHeadingRow = (row: Element) =>
  !!row.closest("thead") || (cellsOf(row).length > 0 && cellsOf(row).every((cell) => roleOf(cell) === "columnheader"));

/** Not a heading, a total, or one message across the table. */
export function isDataRow(row: Element) {
  const cells = cellsOf(row);
  return cells.length > 0 && !isHeadingRow(row) && !row.closest("tfoot") && !(cells.length === 1 && (cells[0].colSpan ?? 1) > 1);
}
