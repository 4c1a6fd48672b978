// The texts of an element's row, and how well each would find the row again.

import { columnAt, runsInLine, standsInGridLine } from "./cells.ts";
import { boxOf, closest, type DomElement, elementsIn, holds, isGone, lineage, measured, nearest, parentOf, type Run, runsIn, styleOf } from "./dom.ts";
import { isActionable } from "./interactive.ts";
import { popupOf } from "./opened.ts";
import { roleOf } from "./roles.ts";
import { isButton, isCard, isDataRow, isTableRow, ROW_RUNS, wordedRowOf } from "./rows.ts";
import { tidy } from "./util.ts";

const MOST_TEXTS = 24;
const NEAR_ROWS = 8;
const MOST_ITEMS = 60;
const PANEL_HEIGHT = 0.5;
const LONGEST_KEY = 100;
const CHOICE = /^(option|tab|menuitem\w*|radio)$/;
const RELATIVE_TIME = /\b(ago|today|yesterday)\b|\b[Jj]ust now\b|^(Today|Yesterday|[Nn]ow)(\W*$|\W+(at )?\d)|^\d{1,2}:\d\d(:\d\d)?( ?[APap][Mm])?$|^\d{1,2} ?[smhdwy]$/;
const AMOUNT = /^[-+(]?(\p{Sc}|[A-Z]{3} )\s?[\d.,' ]+\)?$|^-?[\d.,' ]+\s?(\p{Sc}|%| [A-Z]{3})$|^-?[\d,. ]+[.,]\d\d?$/u;
const DATE = /\b\d{4}[-/]\d\d?[-/]\d\d?\b|\b\d\d?[./]\d\d?[./]\d{2,4}\b|\b\d\d?:\d\d\b|\p{L}{3,}\.? \d\d?(\p{L}\p{L})?, \d{4}|\b\d\d?\.? \p{L}{3,}\.? \d{4}/u;
/** "3 comments", "12 kB" and "vor 5 Minuten", but not "2 Baker Street". */
const QUANTITY = /^(\p{Ll}+ ){0,3}\d[\d.,]* ?\p{L}+\.?( \p{Ll}+)?$|^[([]\d+[)\]]$/u;

/** `often` is for amounts, counts, dates and positions. Times such as "3m ago" change `by_itself`. */
export type Change = "seldom" | "often" | "by_itself";

export function changeOf({ text, holder }: Run): Change {
  if (RELATIVE_TIME.test(text) || (nearest(holder, "time, [datetime]") && !DATE.test(text))) return "by_itself";
  return !/[\p{L}\d]/u.test(text) || text.length > LONGEST_KEY || AMOUNT.test(text) || DATE.test(text) || QUANTITY.test(text) ? "often" : "seldom";
}

/** The nearest other rows of its list. */
export const rowsLike = measured((row) => {
  const found: DomElement[] = [];
  for (const way of ["previousElementSibling", "nextElementSibling"] as const) {
    for (let each = row[way], steps = 0; each && steps < NEAR_ROWS; each = each[way], steps++) {
      if (each.localName === row.localName && !isGone(each) && (!isTableRow(each) || isDataRow(each))) found.push(each);
    }
  }
  return found;
});

/** What stands in another row where the element stands in its own. */
export function counterpartIn(other: Element, row: Element, element: Element) {
  const chain = [...lineage(element)];
  const steps = chain.slice(0, chain.indexOf(row)).reverse().map((each) => [...elementsIn(parentOf(each)!)].indexOf(each));
  const found = steps.reduce<DomElement | undefined>((at, index) => at && elementsIn(at)[index], other);
  return found?.localName === element.localName ? found : undefined;
}

/** The items beside the element's own, within what was taken for its row: the other entries of a menu or shapes of a diagram. */
const neighboursIn = (row: Element, element: Element) => {
  const chain = [...lineage(element)];
  const isItemLike = (own: Element) => (other: Element) =>
    other !== own && other.localName === own.localName && other.classList[0] === own.classList[0] && (own === element ? isActionable(other) : !!own.classList.length && !!counterpartIn(other, own, element));
  return chain.slice(0, Math.max(0, chain.indexOf(row))).flatMap((own) => [...elementsIn(parentOf(own)!)].slice(0, MOST_ITEMS).filter(isItemLike(own)));
};

/** Its row, unless that is a panel which only begins as its sibling does, and holds the real items. */
export const recordOf = measured((element) => {
  const { row, kind } = wordedRowOf(element);
  if (!row || kind !== "repeated") return kind === "marked" ? row : null;
  const repeats = rowsLike(row).some((other) => counterpartIn(other, row, element));
  return repeats || (boxOf(row).height < innerHeight * PANEL_HEIGHT && (isCard(row) || neighboursIn(row, element).length < 2)) ? row : null;
});

const textsIn = measured((row) => new Set(runsIn(row, ROW_RUNS).map((run) => run.text)));

/** Leaves out those in far rows of the same list that have none of this row's own texts. The near rows stand for them. */
export function withoutFarRows(lookalikes: DomElement[], element: Element) {
  const row = recordOf(element);
  if (!row || lookalikes.length <= 2 * NEAR_ROWS) return lookalikes;
  const near = rowsLike(row);
  const own = [...textsIn(row)].filter((text) => !near.some((other) => textsIn(other).has(text)));
  const isFar = (other: Element) => {
    const theirs = closest(other, (each) => parentOf(each) === parentOf(row));
    const said = theirs && theirs !== row && !near.includes(theirs) ? tidy(theirs.textContent) : null;
    return said !== null && !own.some((text) => said.includes(text.replace(/…$/, "")));
  };
  return own.length ? lookalikes.filter((other) => !isFar(other)) : lookalikes;
}

function isTitle({ holder }: Run, row: Element, hasPeers: boolean) {
  const isMarked = (each: Element) => /^(heading|rowheader)$/.test(roleOf(each)) || (hasPeers && roleOf(each) === "link");
  return holds(row, closest(holder, isMarked) ?? document.documentElement) || +styleOf(holder).fontWeight > +styleOf(row).fontWeight;
}

/** `rivalRows` are the texts of the other rows in which it has lookalikes. */
export function rowTextsOf(element: Element, row: Element, rivalRows: Set<string>[]) {
  const others = [...rowsLike(row).map(textsIn), ...rivalRows];
  const holder = parentOf(row);
  const position = String([...(holder ? elementsIn(holder) : [])].indexOf(row) + 1);
  // A menu that hangs in a row is there only for now, and its other entries are the element's neighbours.
  const isPassing = ({ holder }: Run) => !!popupOf(holder) && popupOf(holder) !== popupOf(row) && !holds(element, holder);
  const neighbours = recordOf(element) || standsInGridLine(element) ? [] : neighboursIn(row, element);
  const isSibling = ({ holder }: Run) => CHOICE.test(roleOf(element)) && !holds(element, holder) && !!closest(holder, (each) => roleOf(each) === roleOf(element) && !holds(each, element));
  const runs = runsInLine(element).filter((run) => run.holder.control !== element && !isPassing(run) && !isSibling(run) && !neighbours.some((each) => holds(each, run.holder)));
  const texts = runs.filter((run, index) => runs.findIndex(({ text }) => text === run.text) === index).slice(0, MOST_TEXTS).map((run, index) => {
    const unique = !others.some((each) => each.has(run.text));
    const isPosition = !index && run.text.replace(/\W/g, "") === position;
    const isAction = !!closest(run.holder, isButton) && (!others.length || !unique || row !== element);
    const change = changeOf(run);
    return {
      text: run.text,
      column: columnAt(run.holder),
      changes: change === "seldom" && (isPosition || isAction) ? "often" : change,
      title: isTitle(run, row, others.length > 0),
      link: !!closest(run.holder, (each) => roleOf(each) === "link"),
      unique,
      own: row !== element && holds(element, run.holder),
    };
  });
  return { texts, usual: usualWords(texts.map((each) => each.text), others) };
}

/** The words of the texts that most of the other rows have too. Null if there are no others. */
export function usualWords(texts: string[], others: Iterable<string>[]) {
  const wordsOf = (all: Iterable<string>) => new Set([...all].join(" ").toLowerCase().match(/\p{L}+/gu));
  const theirs = others.slice(0, 2 * NEAR_ROWS).map(wordsOf);
  return theirs.length ? [...wordsOf(texts)].filter((word) => theirs.filter((each) => each.has(word)).length * 2 >= theirs.length) : null;
}
