// The words that say what a control is about: the headings over it, and the texts of its row, dialog or page.

import { runsAround } from "./cells.ts";
import {
  childrenOf, closest, type DomElement, hasTag, holds, isBlock, isElement, isGone, isModal, isPainted, isShown, isText, lineage, measured,
  parentOf, runsIn, styleOf, treeOf,
} from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { nameOf } from "./names.ts";
import { isControl, roleOf } from "./roles.ts";
import { cellsOf, isButton, isCard, isMarkedRow, isTableRow, wordedRowOf } from "./rows.ts";
import { clip, NAME_LIMIT, tidy } from "./util.ts";

/** How many lines are recorded on each side. A replay looks further, since the page may have grown. */
export const NEAR = 20;
const FAR = 200;
const NODES_A_LINE = 25;
const ELSEWHERE = /^(navigation|banner|contentinfo|complementary|menu|menubar|tablist|toolbar|tree|listbox|search|status|alert|log|timer|tooltip|(alert)?dialog)$/;

const isDialog = (element: Element) => roleOf(element).endsWith("dialog") || isModal(element);
const levelOf = (heading: Element) => Number(heading.ariaLevel ?? heading.localName[1]) || 2;
const isElsewhere = (part: Element) => ELSEWHERE.test(roleOf(part)) || (!!part.ariaLive && part.ariaLive !== "off");

/** One of several records of a list. A table of terms and their values is about one thing. */
function isRecord(part: Element) {
  const isLike = (other: Element | null) => !!other && other.localName === part.localName && (!isTableRow(other) || !!other.querySelector("td, [role$=cell]"));
  if (isTableRow(part) && cellsOf(part).length <= 2 && !part.closest("table")?.querySelector("thead, th + th")) return false;
  const hasControl = () => !!part.querySelector("a[href], button") && runsIn(part, 2).length > 1;
  const isListed = isMarkedRow(part) ? roleOf(part) !== "listitem" || !/:\s*\S/.test(part.textContent) || hasControl() : !!part.classList.length && isCard(part) && hasControl();
  return isListed && (isLike(part.previousElementSibling) || isLike(part.nextElementSibling));
}

/** The nearest heading before it, and each earlier one of a higher rank. Those of other records and of side bars do not count. */
const headingsAround = measured((element): DomElement[] => {
  const root = treeOf(element);
  const dialog = closest(element, isDialog);
  const isApart = (heading: Element) => closest(heading, (each) => holds(each, element) || (each !== heading && (isElsewhere(each) || isRecord(each))));
  const found: DomElement[] = [];
  let level = Infinity;
  for (const heading of [...(dialog && treeOf(dialog) === root ? dialog : root).querySelectorAll("h1, h2, h3, h4, h5, h6, [role=heading]")].reverse()) {
    if (levelOf(heading) >= level || element.compareDocumentPosition(heading) !== Node.DOCUMENT_POSITION_PRECEDING) continue;
    if (!isShown(heading) || !holds(isApart(heading) ?? document.documentElement, element)) continue;
    found.push(heading);
    if ((level = levelOf(heading)) === 1) break;
  }
  const outer = root instanceof ShadowRoot && !(dialog && treeOf(dialog) === root) ? headingsAround(root.host) : [];
  return [...found, ...outer];
});

/** A dialog's name counts as one. */
export const headingsOver = (element: Element) => [...headingsAround(element), closest(element, isDialog)].map((each) => (each ? nameOf(each) : "")).filter(Boolean);

const typedInto = new WeakSet<EventTarget>();
addEventListener("input", (event) => typedInto.add(event.composedPath()[0]), { capture: true, passive: true });

/** The lines on one side of the element, nearest first, as far as the edge of its dialog or of the page. */
function linesFrom(element: Element, way: "previousSibling" | "nextSibling", most: number, values: string[]) {
  const lines: string[] = [];
  let [line, budget] = ["", most * NODES_A_LINE];
  const add = (text: string) => (line = way === "nextSibling" ? line + text : text + line);
  const endLine = () => {
    if (/[\p{L}\d]/u.test(line)) lines.push(clip(tidy(line), NAME_LIMIT));
    line = "";
  };
  function visit(node: Node) {
    if (lines.length >= most || budget-- < 0) return;
    if (isText(node) && isPainted(parentOf(node)!)) add(node.data);
    if (!isElement(node) || isGone(node)) return;
    if (hasTag(node, "input") && /^(text|email)$/.test(node.type) && !isConcealed(node) && !typedInto.has(node)) values.push(clip(tidy(node.value), NAME_LIMIT));
    if (isElsewhere(node) || isRecord(node) || (isControl(node) && roleOf(node) !== "link") || (hasTag(node, "label") && node.control)) return endLine();
    const isApart = isBlock(node) || styleOf(node).display.startsWith("inline-") || roleOf(node) === "link";
    if (isApart) endLine();
    const children = [...childrenOf(node)];
    for (const child of way === "nextSibling" ? children : children.reverse()) visit(child);
    if (isApart) endLine();
  }
  for (const each of lineage(element)) {
    if (isDialog(each) || each === document.body || (each !== element && roleOf(each) === "main")) break;
    for (let node = each[way]; node && budget > 0 && lines.length < most; node = node[way]) visit(node);
    if (isBlock(parentOf(each) ?? each)) endLine();
  }
  endLine();
  return lines;
}

/** In a list, only its own row's words. `filled` is what the page itself has put into the text fields around it. */
export function textsBeside(element: DomElement, most: number) {
  const { row, kind } = wordedRowOf(element);
  const isOwn = (holder: Element) => (row !== element && holds(element, holder)) || closest(holder, isButton);
  if (row && kind !== "lone" && isRecord(row)) return { beside: runsAround(element).filter(({ holder }) => !isOwn(holder)).map((run) => run.text), filled: [] };
  const values: string[] = [];
  const lines = [...linesFrom(element, "previousSibling", most, values), ...linesFrom(element, "nextSibling", most / 2, values)];
  return { beside: [...new Set(lines)], filled: values.filter(Boolean).slice(0, most) };
}

const OPEN_START = /^\.\*\?(\\s\+)?/;
const OPEN_END = /(\\s\+)?\.\*\?$/;
/** Sites set quotes and dashes their own way. */
const plainly = (text: string) => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-");

/**
 * Whether the text holds the words as a phrase of their own: "Ann" is not in "Ann-Marie", nor in "Ann Lee" unless the
 * pattern ends in a wildcard. `as_mentioned` in `routines/record/mentions.py` is the other half.
 */
function mentions(pattern: string, shown: string) {
  const text = plainly(shown);
  return [...text.matchAll(new RegExp(plainly(pattern).replace(OPEN_START, "").replace(OPEN_END, ""), "gi"))].some(({ 0: words, index }) => {
    const [before, after] = [text.slice(0, index), text.slice(index + words.length)];
    const isJoined = (/^[\p{LC}\d]/u.test(words) && /[\p{LC}\d][-_.@]?$/u.test(before)) || (/[\p{LC}\d]$/u.test(words) && /^[-_.@]?[\p{LC}\d]/u.test(after));
    return !isJoined && (OPEN_START.test(pattern) || !/\p{LC} $/u.test(before)) && (OPEN_END.test(pattern) || !/^ \p{LC}/u.test(after));
  });
}

/** Where a page has no heading over it any more, any words around it stand in. */
export function wordsNear(element: DomElement, where: "under" | "beside") {
  // A badge that has come into a heading is no part of the name in it.
  const parts = headingsAround(element).flatMap((heading) => runsIn(heading, 1).map((run) => run.text));
  const headings = [...new Set([...headingsOver(element), ...parts])];
  if (where === "under" && headings.length) return headings;
  const { beside, filled } = textsBeside(element, FAR);
  return [...beside, ...filled, ...headings];
}

export const saysNear = (element: DomElement, where: "under" | "beside", pattern: string) => wordsNear(element, where).some((text) => mentions(pattern, text));
