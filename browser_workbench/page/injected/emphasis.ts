// States that a page shows only by making one of several like things look different.

import { contrastIn, isClear, isVivid } from "./colors.ts";
import {
  attributeOf, boxOf, closest, type DomElement, drawnChildren, holdsValue, isA, isBlock, isGone, isText, measured, parentOf, runsIn, styleOf,
} from "./dom.ts";
import { peersOf } from "./drawnToggles.ts";
import { isActionable, onlyWrapsControl } from "./interactive.ts";
import { roleOf } from "./roles.ts";
import { isCell, isHeadingRow, isMarkedRow } from "./rows.ts";
import { sheetReader } from "./styleRules.ts";
import { tidy } from "./util.ts";

const NEAR_ROWS = 12;
const LEADING_RUNS = 5;
const MOST_TABS = 20;
const TALLEST_TAB = 120;

const isBold = (element: Element) => +styleOf(element).fontWeight >= 600;

/** The pointer changes looks too, but not the markup. */
const markupOf = (element: Element) =>
  [...element.attributes].filter(({ name }) => /^(class|style|fill|data-(state|active|selected))$/.test(name)).map(({ value }) => value.trim()).join(" ").trim();

// --- An unread row

/** Whether the row's first words are bold, by the place in the row where they stand. */
const weightsIn = measured((row) => {
  const weights = new Map<string, boolean>();
  for (const { text, holder } of runsIn(row, LEADING_RUNS)) {
    if (!/\p{L}/u.test(text)) continue;
    const part = closest(holder, (each) => each === row || isCell(each) || each.classList.length)!;
    const place = part === row ? "" : (part.classList[0] ?? String(drawnChildren(parentOf(part)!).indexOf(part)));
    if (!weights.size) weights.set("first words", isBold(holder));
    if (!weights.has(place)) weights.set(place, isBold(holder));
  }
  return weights;
});

function* rowsNear(row: Element) {
  for (const way of ["previousElementSibling", "nextElementSibling"] as const) {
    for (let other = row[way], steps = 0; other && steps < NEAR_ROWS; other = other[way], steps++) {
      if (other.localName === row.localName && roleOf(other) === roleOf(row) && !isGone(other)) yield other;
    }
  }
}

const boldSelectors = sheetReader((list, style) => (/^(bold|[6-9]00|var)/.test(style.fontWeight) ? [list] : []));

const boldSelectorFor = measured((name: string) => {
  const mentions = (selector: string) => selector.split(/(?=\.)|[^\w.-]/).includes(`.${name}`);
  return boldSelectors(document).flatMap((each) => each ?? []).filter(mentions).join();
});

/** Where every row is unread there is none to compare with, but a further class of the row is what makes it bold. */
function isBoldByState(row: Element) {
  const selectors = [...row.classList].slice(1).map(boldSelectorFor).filter(Boolean);
  return selectors.some((selector) => isA(row, selector) || row.querySelector(selector));
}

/** Its words are bold where those of a row like it are not. */
export function isBoldRow(row: DomElement) {
  if (!isMarkedRow(row) && !(/^(generic|link)$/.test(roleOf(row)) && isBlock(row) && isActionable(row))) return false;
  const bold = [...weightsIn(row)].filter(([, isHeavy]) => isHeavy);
  if (!bold.length || (roleOf(row) === "row" && isHeadingRow(row))) return false;
  const isAlike = (other: Element) => isMarkedRow(row) || !other.classList.length || [...other.classList].some((name) => row.classList.contains(name));
  const isStacked = (other: Element) => isMarkedRow(row) || Math.abs(boxOf(other).top - boxOf(row).top) >= boxOf(row).height / 2;
  let hasOthers = false;
  for (const other of rowsNear(row)) {
    if (!isAlike(other) || !isStacked(other)) continue;
    if (bold.some(([place]) => weightsIn(other).get(place) === false)) return true;
    hasOthers = true;
  }
  return (hasOthers || isMarkedRow(row)) && isBoldByState(row);
}

// --- The chosen tab

function looksOf(element: Element) {
  const style = styleOf(element);
  const hasLine = (side: string) => parseFloat(style.getPropertyValue(`border-${side}-width`)) > 0 && !isClear(style.getPropertyValue(`border-${side}-color`));
  const isBoxed = hasLine("left") && hasLine("right");
  const lines = isBoxed ? "" : ["bottom", "left", "top"].filter(hasLine).map((side) => style.getPropertyValue(`border-${side}`)).join();
  return { fill: isClear(style.backgroundColor) ? "" : style.backgroundColor, line: lines + (style.boxShadow.includes("inset") ? style.boxShadow : ""), isBoxed, isBold: isBold(element), ink: style.color };
}

/** In a list of links, the link is what is styled. */
const faceOf = (item: DomElement) => (onlyWrapsControl(item) && !isActionable(item) ? item.firstElementChild! : item);

const gapBetween = (a: DOMRect, b: DOMRect) => Math.max(b.left - a.right, b.top - a.bottom);

/** The one of a strip of tabs, or of a list of choices, that has a fill, a line or a weight which the others lack. */
const chosenIn = measured((strip) => {
  if (strip.childElementCount < 2 || strip.childElementCount > MOST_TABS) return null;
  const faces = drawnChildren(strip).map(faceOf);
  if (new Set(faces.map(markupOf)).size < 2) return null;
  const tabs = faces.filter((each) => !isGone(each) && !holdsValue(each) && isActionable(each) && boxOf(each).height <= TALLEST_TAB && tidy(each.textContent));
  // Links in running text are no strip.
  if (tabs.length < 2 || [...strip.childNodes].some((node) => isText(node) && /\p{L}/u.test(node.data))) return null;
  if (tabs.some((each) => each.localName !== tabs[0].localName || each.textContent.trim().length > 80 || each.ariaSelected)) return null;
  const groups = [...Map.groupBy(tabs, (each) => JSON.stringify(looksOf(each))).values()].filter(
    (group, _, all) => !(group.length === 1 && isA(group[0], ":hover") && all.length > 2),
  );
  if (groups.length !== 2) return null;
  const weight = (tab: Element) => {
    const { fill, line } = looksOf(tab);
    return (line ? 255 + +isVivid(styleOf(tab).borderBottomColor) : 0) + (fill ? contrastIn(tab, fill) : 0);
  };
  const [[chosen, second], rest] = groups.sort((a, b) => a.length - b.length || weight(b[0]) - weight(a[0]));
  if (second || rest.some((each) => markupOf(each) === markupOf(chosen))) return null;
  const [own, usual] = [looksOf(chosen), looksOf(rest[0])];
  // The last row of a list often lacks the others' line.
  if (own.line && own.line !== usual.line && !own.isBoxed) return chosen;
  // A form's main button is filled too, but it stands apart from the rest and at one end.
  const touch = tabs.slice(1).every((tab, index) => gapBetween(boxOf(tabs[index]), boxOf(tab)) <= 1);
  const isPlainList = rest.length > 1 && !usual.fill && !usual.isBoxed && (roleOf(chosen) === "generic" || chosen !== tabs.at(-1));
  const isJoined = touch && (!usual.fill || [...rest, chosen].some((each) => styleOf(each).borderTopRightRadius === "0px" || styleOf(each).borderTopLeftRadius === "0px"));
  if (own.fill !== usual.fill) return own.fill && (isPlainList || (isJoined && (rest.length > 1 || roleOf(chosen) === "generic"))) ? chosen : null;
  // Down a menu, a colour of its own more often marks what is dangerous, and weight what is unread.
  const isAcross = rest.every((each) => Math.abs(boxOf(each).top - boxOf(chosen).top) < 4);
  const isColored = isPlainList && roleOf(chosen) === "generic" && isVivid(own.ink) && !isVivid(usual.ink) && chosen !== tabs.at(-1);
  return isAcross && !usual.isBoxed && ((own.isBold && !usual.isBold && rest.length > 1) || isColored) ? chosen : null;
});

export function looksChosen(element: Element) {
  const parent = parentOf(element);
  const strip = parent && faceOf(parent) === element ? parentOf(parent) : parent;
  return !!strip && chosenIn(strip) === element;
}

// --- A star that is lit

const STAR = /^[★☆♥♡❤⚑⚐]\ufe0f?$/;

/** What a wordless icon draws, and in which colour. */
const iconOf = measured((element): { shape: string; ink: string; markup: string } | null => {
  if (holdsValue(element) || element.childElementCount > 1 || element.textContent.trim().length > 2 || boxOf(element).width > 48) return null;
  const glyph = tidy(element.textContent);
  const inner = element.firstElementChild ?? element;
  const markup = [element, inner, ...inner.children].map(markupOf).join();
  if (glyph) return STAR.test(glyph) ? { shape: glyph, ink: styleOf(inner).color, markup } : null;
  const path = element.querySelector("path, polygon, use");
  if (path) return { shape: ["d", "points", "href"].map((name) => attributeOf(path, name)).join(), ink: styleOf(path).fill, markup };
  const { content, color } = getComputedStyle(inner, "::before");
  return content.length > 2 && content !== "none" ? { shape: content.slice(1, -1), ink: color, markup } : null;
});

/** It is in colour where the same icon elsewhere is grey or hollow. A solid star in colour needs none to compare. */
export function isLit(element: Element) {
  const icon = iconOf(element);
  if (!icon || !isVivid(icon.ink) || /[☆♡⚐]/.test(icon.shape)) return false;
  // A title that differs from the others' tells the state already.
  const same = peersOf(element).filter((other) => attributeOf(other, "title") === attributeOf(element, "title")).map(iconOf).filter((other) => other?.shape === icon.shape);
  if (same.some((other) => !isVivid(other!.ink) && other!.markup !== icon.markup)) return true;
  return STAR.test(icon.shape) && !same.some((other) => !isVivid(other!.ink));
}
