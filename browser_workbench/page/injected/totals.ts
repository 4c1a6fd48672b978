// What a page says of its list's length, known by how the numbers relate and not by the words between them.

import { attributeOf, boxOf, childrenOf, closest, type DomElement, holdsValue, isBlock, isElement, isGone, isText, parentOf } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { PAGE } from "./pagerWords.ts";
import { isControl } from "./roles.ts";
import { isDataRow } from "./rows.ts";
import type { Neighbour } from "./listNeighbours.ts";
import { clip, tidy } from "./util.ts";

const LONGEST_LINE = 160;
const LINE_HEIGHT_PX = 64;
const NEAR = 12;
/** Dates, times, amounts and codes, whose digits count nothing. */
const NOT_COUNTS = /\d+([-/.])\d\d?\1\d\d+(?<![.]\d{3})|\d+:\d\d(:\d\d)?|[\p{Sc}#] ?[\d.,]+|[\d.,]+ ?[\p{Sc}%]|\d+[.,](\d\d?|\d{4,})(?!\d)|\p{Lu}+-?\d+/gu;
const NUMBER = /\d{1,3}(?:[,.'’ ]\d{3})+(?!\d)|\d+/g;
const COUNTS_ROWS = /\b(results?|records?|entries|rows|matches|hits|ergebnisse|einträge|treffer|résultats|resultados|registros|risultati)\b|\d (in )?total\b|共|件/i;
const COUNTS_OTHER = /\b(steps?|selected|used|stars?|days?|weeks?|months?|years?|hours?|minutes?|seconds?|per|max|[kmg]b)\b/i;

/** How many rows the page says that the list has. */
export interface Total {
  count: number;
  /** The page's own words. */
  text: string;
  /** Otherwise the number may count something else, and only agreement means much. */
  isSure: boolean;
}

/** Where the rows on show stand in the whole list. */
export interface Place {
  text: string;
  isFirst: boolean;
  isLast: boolean;
  page?: number;
}

export type Line = { element: DomElement; text: string; distance: number };

function lineText(element: Element): string {
  const partOf = (node: Node): string => {
    if (isText(node)) return node.data;
    if (!isElement(node) || isGone(node)) return "";
    if (holdsValue(node)) return node.localName === "input" && /^\d+$/.test(shownValue(node)) ? ` ${shownValue(node)} ` : " | ";
    return isControl(node) ? " | " : isBlock(node) ? ` ${lineText(node)} ` : lineText(node);
  };
  return [...childrenOf(element)].map(partOf).join("");
}

/** The short lines with a number that stand near a list, nearest first. */
export function numberedLines(neighbours: Neighbour[], holdsRows: (element: Element) => boolean): Line[] {
  const lines = new Map<Element | string, Line>();
  for (const { element, kind, text, distance } of neighbours.toSorted((a, b) => a.distance - b.distance)) {
    if (kind === "field" || !/\d/.test(text)) continue;
    const fits = (each: Element | null) => !!each && !holdsRows(each) && each.textContent.trim().length < 3 * LONGEST_LINE;
    const block = kind === "text" ? closest(element, isBlock) : null;
    // The parts of one line may each be a box.
    const wider = block && parentOf(block);
    const holders = [block, wider && boxOf(wider).height < LINE_HEIGHT_PX && !/^(tr|tbody)$/.test(wider.localName) ? wider : null].filter(fits);
    for (const each of holders) if (!lines.has(each!)) lines.set(each!, { element: each!, text: tidy(lineText(each!)), distance });
    if (!holders.length && (kind === "text" || /\D/.test(text))) lines.set(text, { element, text, distance });
  }
  const parts = [...lines.values()].flatMap((line) => line.text.split("|").map((text) => ({ ...line, text: text.trim() })));
  return parts.filter(({ text }) => /\d/.test(text) && text.length <= LONGEST_LINE);
}

/** Its whole numbers, and the texts before, between and after them. */
function numbersIn(text: string) {
  const plain = text.normalize("NFKC").replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) & 15)).replace(NOT_COUNTS, " § ");
  return { numbers: (plain.match(NUMBER) ?? []).map((each) => Number(each.replace(/\D/g, ""))), between: plain.split(NUMBER).map((each) => each.trim()) };
}

const isYear = (number: number, text: string) => number >= 1990 && number <= 2100 && text.includes(String(number));

/** "1–50 of 54", or with the total first. `shown` is how many rows this page has. */
export function rangeIn(text: string, shown: number, isInPager: boolean) {
  const { numbers, between } = numbersIn(text);
  for (let at = 0; at + 1 < numbers.length; at++) {
    const [from, to, joint] = [numbers[at], numbers[at + 1], between[at + 1]];
    if (from > to || joint.length > 12 || !joint) continue;
    if (to - from + 1 !== shown && !(isInPager && /^[-–—~〜]$|^to$/.test(joint))) continue;
    // Some count their rows from 0.
    const last = from === 0 || (from % 5 === 0 && to % 5 !== 0 && from >= shown) ? to + 1 : to;
    const isTotal = (index: number, words: string) => numbers[index] >= to && words.length < 25 && (isInPager || !isYear(numbers[index], text));
    const total = isTotal(at + 2, between[at + 2]) ? numbers[at + 2] : isTotal(at - 1, between[at]) ? numbers[at - 1] : null;
    if (total !== null && !COUNTS_OTHER.test(joint + between[at + 2])) return { isFirst: from <= 1, isLast: last >= total, total };
  }
  return null;
}

/** "2 of 7" or "2/7", which may count pages or rows. */
export function fractionIn(text: string) {
  const { numbers, between } = numbersIn(text);
  const isPair = numbers.length >= 2 && /^[^\d§,.;:(–—-]{1,14}$|^.{0,3}[,，].{0,3}$/.test(between[1]) && !COUNTS_OTHER.test(text) && !isYear(numbers[1], text);
  return isPair && numbers[0] >= 1 && numbers[0] <= numbers[1] && (numbers.length === 2 || PAGE.test(between[0].toLowerCase())) ? numbers : null;
}

/** `shown` rows are on this page, counting those that have been scrolled past. */
export function statedIn(lines: Line[], shown: number, isInPager: (line: Line) => boolean) {
  const totals: Total[] = [];
  let place = null as Place | null;
  for (const line of lines) {
    const [text, inPager] = [clip(line.text, 80), isInPager(line)];
    const range = rangeIn(line.text, shown, inPager);
    if (range) return { place: { text, isFirst: range.isFirst, isLast: range.isLast }, totals: [{ count: range.total, text, isSure: true }] };
    if (line.distance > NEAR) continue;
    const [part, whole] = fractionIn(line.text) ?? [];
    const saysPage = PAGE.test(text.toLowerCase());
    if (whole && part === shown && !saysPage && (shown >= 5 || !inPager)) totals.push({ count: whole, text, isSure: shown >= 5 || /show/i.test(text) });
    else if (whole && (saysPage || inPager)) place ??= { text, isFirst: part === 1, isLast: part === whole, page: part };
    else if (!saysPage) totals.push(...loneTotal(line, inPager));
  }
  return { place, totals };
}

/** "54 items", "Orders (54)" or "Total: 54". */
function loneTotal({ text, element }: Line, isInPager: boolean): Total[] {
  const { numbers: [count, other], between: [before, after] } = numbersIn(text);
  if (count === undefined || other !== undefined || !/\p{L}/u.test(text) || /§/.test(before + after) || COUNTS_OTHER.test(text)) return [];
  const isShort = `${before} ${after}`.trim().split(" ").length <= 4;
  const isCount = /^\p{L}/u.test(after) ? !isYear(count, text) : before.endsWith("(") || COUNTS_ROWS.test(before) || isInPager;
  const isMarked = /count|total|results/i.test(attributeOf(element, "class")) && /^\p{L}/u.test(after);
  const isSure = !isControl(element) && (isInPager || isMarked || COUNTS_ROWS.test(text));
  return isShort && isCount && (isSure || !closest(element, isControl)) ? [{ count, text: clip(text, 80), isSure }] : [];
}

/** What the markup declares. A grid's own count includes its headings. */
export function declaredTotal(row: Element): Total[] {
  const grid = closest(row, (each) => each.ariaRowCount);
  const others = grid ? [...grid.querySelectorAll("tr, [role=row]")].filter((each) => !isDataRow(each) && (each.ariaRowIndex || each.textContent.trim())) : [];
  const headings = new Set(others.map((each) => each.ariaRowIndex ?? each)).size;
  const stated = Number(grid?.ariaRowCount ?? row.ariaSetSize);
  const text = `${grid ? "aria-rowcount" : "aria-setsize"}=${stated}`;
  return Number.isSafeInteger(stated) && stated > 0 ? [{ count: stated - headings, text, isSure: true }] : [];
}
