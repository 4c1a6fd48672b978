// What a cell of a list says to a person: its words as they are seen, or else what its picture means.

import {
  attributeOf, boxOf, childrenOf, closest, type DomElement, drawnChildren, hasTag, holdsValue, isA, isBlock, isElement, isGone, isPainted, isText,
  measured, parentOf, styleOf, type Test, textsOf,
} from "./dom.ts";
import { checkedState, isConcealed, rawValue, shownValue } from "./fields.ts";
import { isDecoration } from "./interactive.ts";
import { colorOf, HINT_NOISE } from "./names.ts";
import { roleOf } from "./roles.ts";
import { clip, splitIdentifiers, tidy } from "./util.ts";
import { sightOf } from "./visibility.ts";

export const CELL_LIMIT = 1_000_000;
const LARGEST_ICON = 48;
export const LARGEST_SIGN = 24;
const FAR_OFF = 2000;
const PRESSABLE = "a, button, [role=button], [role=link], [role=menuitem], input[type=button], input[type=submit]";
const TOGGLE = "input[type=checkbox], input[type=radio], [aria-checked], [aria-pressed]";
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

export const isPressable = (element: Element) => isA(element, PRESSABLE);
export const isToggle = (element: Element) => isA(element, TOGGLE);

/** All its words are the captions of links and buttons. */
export const holdsOnlyControls = (element: Element) =>
  isPressable(element) || (!!element.querySelector(PRESSABLE) && !/[\p{L}\p{N}]/u.test(textsOf(element, 12, isPressable).join("")));

/**
 * It is laid out, but kept from the eye: words for screen readers, or actions that wait for the pointer.
 * It is judged against its parent, since a whole row may be waiting to fade or scroll in.
 */
const isPutAway = measured((element) => {
  const { opacity, position, overflow, transform, clipPath } = styleOf(element);
  if (isToggle(element)) return false; // a drawn switch lies over its box
  if (opacity === "0") return !element.getAnimations().length;
  if (position === "static" && overflow === "visible" && transform === "none" && clipPath === "none") return false;
  const parent = parentOf(element)!;
  const [box, around] = [boxOf(element), boxOf(parent)];
  if (position !== "static" && around.width && (box.left > around.right + FAR_OFF || box.right < around.left - FAR_OFF)) return true;
  if ((overflow !== "visible" || transform !== "none") && box.width < 2 && box.height < 2) return true;
  const sight = position === "static" && transform === "none" && clipPath === "none" ? "seen" : sightOf(element);
  return sight !== "seen" && sightOf(parent) === "seen" && (sight === "absent" || (transform !== "none" && holdsOnlyControls(element)));
});

const isUnseen = (element: DomElement) => isGone(element) || isPutAway(element) || /^(menu|tooltip)$/.test(element.role ?? "");

export function showsOwnWords(element: Element) {
  const { fontSize, textIndent } = styleOf(element);
  return isPainted(element) && parseFloat(fontSize) >= 2 && !(parseFloat(textIndent) < -500);
}

const animated = measured((root: Document) => root.getAnimations().flatMap(({ effect }) => (effect as KeyframeEffect | null)?.target ?? []));

/** What is no part of a row's data. The row under the pointer shows actions that its neighbours keep hidden. */
export function unseenIn(row: Element): Test {
  const isLit = (each: Element) => isA(each, ":hover, :focus-within") || animated(document).some((target) => each.contains(target));
  // A copy for the eye stands beside words for screen readers, and is then the one to keep.
  const isCopy = (each: DomElement) => isDecoration(each) && ![each.previousElementSibling, each.nextElementSibling].some((other) => other && isUnseen(other));
  if (!isLit(row)) return (each) => isUnseen(each) || isCopy(each);
  const others = drawnChildren(parentOf(row)!).filter((each) => each.localName === row.localName).slice(0, 8).filter((each) => !isLit(each));
  const isHiddenIn = (other: Element, each: Element): boolean => each !== other && (isUnseen(each) || !isPainted(each) || isHiddenIn(other, parentOf(each)!));
  const showsOnlyHere = (part: DomElement) => {
    const selector = CSS.escape(part.localName) + (part.classList[0] ? `.${CSS.escape(part.classList[0])}` : ":not([class])");
    const twins = others.flatMap((other) => [...other.querySelectorAll(selector)].filter((each) => each.parentElement?.localName === part.parentElement?.localName).map((each) => isHiddenIn(other, each)));
    return twins.length ? twins.every(Boolean) : others.length > 0 && roleOf(part) === "button";
  };
  return (each) => isUnseen(each) || isCopy(each) || (holdsOnlyControls(each) && showsOnlyHere(each));
}

export const isSeenIn = (cell: Element, part: Element, skips: Test) => isPainted(part) && !closest(part, (each) => each !== cell && cell.contains(each) && skips(each));

/** Digits that are drawn raised or small right after a number, as they are written on a line. Null for anything else. */
export function raisedDigits(element: Element, before: string) {
  const digits = element.childNodes.length < 3 ? element.textContent.trim() : "";
  if (!/^\d{1,3}$/.test(digits)) return null;
  const isRaised = element.localName === "sup" || styleOf(element).verticalAlign === "super";
  const number = /\d[\d,.]*$/.exec(before)?.[0];
  const isPower = /[×x*·] ?10$/.test(before) || !!element.querySelector("a");
  if (number && digits.length === 2 && !isPower && (isRaised || isSmallBeside(element))) {
    const hasComma = /\.\d{3}$/.test(number) || (!number.includes(",") && usesDecimalComma(element));
    return /[.,]$/.test(number) ? digits : `${hasComma ? "," : "."}${digits}`;
  }
  return isRaised && before ? digits.replace(/\d/g, (digit) => SUPERSCRIPTS[+digit]) : null;
}

function isSmallBeside(element: Element) {
  const before = element.previousSibling;
  if (!before || !/[\d.,]$/.test(before.textContent ?? "") || !(isText(before) || isElement(before))) return false;
  const isClose = isText(before) ? !isBlock(element) : Math.abs(boxOf(element).left - boxOf(before).right) < 3;
  const sizeOf = (each: Element) => parseFloat(styleOf(each).fontSize);
  return isClose && sizeOf(element) < 0.85 * sizeOf(isText(before) ? parentOf(element)! : before);
}

function usesDecimalComma(element: Element) {
  const language = /^[a-z]{2,3}\b/i.exec(element.closest("[lang]")?.getAttribute("lang") ?? "")?.[0];
  return !!language && (0.5).toLocaleString(language).includes(",");
}

export const fieldText = (field: DomElement) =>
  isToggle(field) || field.type === "hidden" ? "" : isPressable(field) ? attributeOf(field, "value") : hasTag(field, "select") || field.type === "file" || isConcealed(field) ? shownValue(field) : (rawValue(field) ?? "");

/** It is drawn with room around it, as a badge is, though the markup may have no space there. */
function isSpaced(element: Element) {
  const { display, marginLeft, marginRight, paddingLeft } = styleOf(element);
  return isBlock(element) || parseFloat(marginLeft) > 1 || parseFloat(marginRight) > 1 || (parseFloat(paddingLeft) > 1 && (display !== "inline" || element.localName !== "mark"));
}

/** An element's words on one line. Where the page has cut them short, a title may have them whole. */
export function cellText(element: Element, skips: Test) {
  let text = "";
  const gather = (parent: Element) => {
    for (const child of childrenOf(parent)) {
      if (isText(child)) text += showsOwnWords(parent) ? child.data : "";
      if (!isElement(child) || skips(child)) continue;
      const raised = raisedDigits(child, text.slice(-40).trimEnd());
      if (raised !== null) text = text.trimEnd() + raised;
      else if (holdsValue(child)) text += ` ${fieldText(child)} `;
      else {
        const gap = isSpaced(child) ? " " : "";
        const follows = child.localName === "li" && child.previousElementSibling && text.trim() && child.textContent.trim();
        text = follows ? `${text.trimEnd()}; ` : text + gap;
        gather(child);
        text += gap;
      }
    }
  };
  gather(element);
  text = tidy(text);
  const cut = /…$|\.\.\.$/.test(text) && text.replace(/\s*(…|\.\.\.)$/, "");
  const titles = cut ? [element, ...element.querySelectorAll("[title]")].map((each) => tidy(attributeOf(each, "title"))) : [];
  return clip(titles.find((title) => cut && title.startsWith(cut)) ?? text, CELL_LIMIT);
}

// Pictures in place of words.

/** `isNamed` if the page says what it means. Otherwise `value` tells only which picture it is. */
export type Sign = { value: string; isNamed: boolean };

const labelOf = (element: Element) =>
  tidy(["alt", "aria-label", "title"].map((name) => attributeOf(element, name)).find(tidy) ?? element.querySelector(":scope > title")?.textContent ?? "");

function generatedText(element: Element) {
  const contents = ["::before", "::after"].map((pseudo) => /^"(.*)"$/.exec(getComputedStyle(element, pseudo).content)?.[1] ?? "");
  return tidy(contents.join(""));
}

function pictureName(element: DomElement) {
  const address = element.querySelector("use")?.href.baseVal || (element.getAttribute("src") ?? /url\("([^"]*)/.exec(styleOf(element).backgroundImage)?.[1] ?? "");
  const file = address.startsWith("data:") ? "" : address.split("?")[0].split(/[/#]/).pop()?.replace(/\.\w+$/, "");
  const declared = ["data-icon", "data-testid", "icon", "name"].map((name) => attributeOf(element, name).split(":").pop()).find(Boolean);
  const classes = [...element.classList].filter((name) => !/\d[a-z]|[a-z]\d|^(tw-)?[mp][trblxy]?-/i.test(name));
  const said = splitIdentifiers(declared ? [declared] : [...classes, file]).filter((word) => !HINT_NOISE.has(word) && !/icons?$|^(css|bg)$/.test(word) && !CSS.supports("display", word));
  if (said.length) return said.slice(0, 5).join("-");
  if (element.localName !== "svg") return colorOf(element);
  // Nothing names it, so its outline tells it from the next.
  return `icon-${[...element.innerHTML].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 46656, 0).toString(36)}`;
}

/** What an element without seen words shows, if it is itself a tick box, an icon or a bar. */
export function signOf(element: DomElement, skips: Test): Sign | null {
  if (!isPainted(element)) return null;
  if (isToggle(element)) return { value: checkedState(element) ?? element.ariaPressed ?? "", isNamed: false };
  if (/^(progressbar|meter)$/.test(roleOf(element))) return { value: shownValue(element), isNamed: true };
  if (isPressable(element)) return null;
  const label = labelOf(element);
  const isPicture = /^(svg|img)$/.test(element.localName);
  if (label && !element.querySelector(`${TOGGLE}, ${PRESSABLE}`)) return { value: label, isNamed: true };
  if (!isPicture && drawnChildren(element).some((each) => !skips(each))) return null;
  const { width, height } = boxOf(element);
  const generated = isPicture ? "" : generatedText(element);
  if (/[^\s\p{P}|]/u.test(generated)) return { value: generated, isNamed: false };
  const isIcon = ((width > 2 && height > 2) || element.localName === "i") && Math.max(width, height) <= LARGEST_ICON && !/^(td|th)$/.test(element.localName) && !/cell$/.test(roleOf(element));
  const value = isIcon ? pictureName(element) : "";
  return value ? { value, isNamed: false } : null;
}

/** The pictures beside a cell's words that the page names, such as a flag or a paper clip. */
export function namedSignsIn(cell: Element, text: string, skips: Test) {
  const pictures = [...cell.querySelectorAll("img[alt], svg, :is([title], [aria-label]):empty")].filter((each) => !each.closest("button, [role=button]") && !holdsValue(each) && !isPressable(each));
  const shown = pictures.filter((each) => boxOf(each).height <= LARGEST_SIGN && isSeenIn(cell, each, skips));
  return shown.map(labelOf).filter((label) => label && !text.toLowerCase().includes(label.toLowerCase())).join("; ");
}

/** What a cell without seen words shows. Words for screen readers say that better than an icon's class does. */
export function wordlessValue(cell: Element, skips: Test) {
  const signs: (Sign & { element: Element })[] = [];
  const search = (element: DomElement) => {
    const sign = signOf(element, skips);
    if (sign) signs.push({ ...sign, element });
    else if (roleOf(element) !== "button") for (const child of drawnChildren(element)) if (!skips(child) || isToggle(child)) search(child);
  };
  for (const child of drawnChildren(cell)) if (!skips(child) || isToggle(child)) search(child);
  const buttons = [...cell.querySelectorAll("button")].filter((each) => isSeenIn(cell, each, skips));
  const toggle = signs.find(({ element }) => isToggle(element));
  const joined = (some: Sign[]) => some.map(({ value }) => value).join("; ");
  const spoken = () => tidy(textsOf(cell, 3, (each) => holdsValue(each) || (isUnseen(each) && holdsOnlyControls(each)) || roleOf(each) === "button").join(" "));
  return cell.ariaChecked || toggle?.value || joined(signs.filter(({ isNamed }) => isNamed)) || spoken() || labelOf(cell) || (buttons.length === 1 ? labelOf(buttons[0]) : "") || joined(signs) || (signOf(cell, skips)?.value ?? "");
}
