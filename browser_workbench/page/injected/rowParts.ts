// The separate values in a card, or in a cell that has no heading.

import { cellText, fieldText, isPressable, isSeenIn, isToggle, LARGEST_SIGN, raisedDigits, showsOwnWords, signOf } from "./cellText.ts";
import { boxOf, childrenOf, type DomElement, drawnChildren, hasTag, holdsValue, isBlock, isElement, isText, lineage, type Test } from "./dom.ts";
import { linkedAddress } from "./nodes.ts";
import { roleOf } from "./roles.ts";
import { stableClasses } from "./rows.ts";
import { kindOf, type ValueKind } from "./valueKinds.ts";

const INLINE_STYLE = /^(b|i|em|mark|br|sup|sub|wbr)$/;

export type PartKind = ValueKind | "image" | "icon" | "tick" | "link";

export interface Part {
  element: DomElement;
  /** The elements from its root down to it. */
  way: DomElement[];
  path: string;
  classes: string[];
  kind: PartKind;
  value: string;
  url: string;
  /** From its root's left edge. */
  left: number;
  /** It is the caption of a control, or a picture that the page does not explain. Alike in every row, that is no data. */
  isDoubtful: boolean;
  /** The words that the page sets before it. */
  label?: string;
}

export const shownLink = (element: Element, skips: Test) =>
  element.localName === "a" ? element : ([...element.querySelectorAll("a[href]")].find((link) => isSeenIn(element, link, skips)) ?? null);

/** In the order of the document. With `linksAct`, a link's words are taken for an action's caption, as a button's always are. */
export function partsIn(root: DomElement, skips: Test, linksAct = false) {
  const parts: Part[] = [];
  const ends = new Map<Part, Element>();
  const origin = boxOf(root).left;
  const add = (element: DomElement, kind: PartKind, value: string, url = "", isDoubtful = false) => {
    const around = [...lineage(element)];
    const way = around.slice(0, around.indexOf(root)).reverse();
    const path = way.map((each) => each.localName).join(">");
    parts.push({ element, way, path, classes: way.flatMap(stableClasses), kind, value, url, left: boxOf(element).left - origin, isDoubtful });
  };

  const read = (element: DomElement) => {
    if (hasTag(element, "img")) {
      const source = URL.parse(element.dataset.src ?? element.getAttribute("src") ?? "data:", document.baseURI);
      const sign = boxOf(element).width <= LARGEST_SIGN || !source?.protocol.startsWith("http") ? signOf(element, skips) : null;
      if (sign?.isNamed) add(element, "icon", sign.value);
      else if (source?.protocol.startsWith("http")) add(element, "image", source.href);
      return;
    }
    if (holdsValue(element) && !isToggle(element)) return add(element, kindOf(fieldText(element)), fieldText(element), "", isPressable(element));
    const url = element.localName === "a" ? linkedAddress(element) : "";
    if ((element !== root && roleOf(element) === "button" && element.childElementCount < 4 && !isToggle(element)) || (element.localName === "a" && linksAct)) {
      const caption = cellText(element, skips);
      if (caption || url) add(element, caption ? kindOf(caption) : "link", caption, url, true);
      return;
    }
    const sign = element.localName === "svg" || isToggle(element) || !cellText(element, skips) ? signOf(element, skips) : null;
    if (sign && (element !== root || !element.firstElementChild)) {
      if (isToggle(element)) add(element, "tick", sign.value, "", sign.value === "false");
      else add(element, "icon", sign.value, "", !sign.isNamed);
      if (!isToggle(element) || !element.textContent.trim()) return;
    }
    if (element.localName !== "svg") readWords(element, url);
  };

  const readWords = (element: DomElement, url: string) => {
    const children = drawnChildren(element).filter((each) => !skips(each));
    const nodes = [...childrenOf(element)];
    const firstWords = showsOwnWords(element) ? nodes.find((each) => isText(each) && /[\p{L}\p{N}\p{S}]/u.test(each.data.replace(/[|~^]/g, ""))) : undefined;
    const isHeading = roleOf(element) === "heading";
    const isWordless = (each: Element) => !each.textContent.trim() && each.localName !== "br" && !each.shadowRoot;
    const isPhrase = !!firstWords || isHeading || children.every((each) => (INLINE_STYLE.test(each.localName) && (!isBlock(each) || each.localName === "br")) || isWordless(each));
    const apart = children.filter((each) => !isPhrase || isWordless(each) || each.localName === "button" || (isBlock(each) && each.localName !== "br" && !isHeading && raisedDigits(each, firstWords?.textContent?.trim() ?? "") === null));
    const isApart: Test = (each) => skips(each) || apart.includes(each) || each.localName === "button";
    const text = isPhrase ? cellText(element, isApart) : "";
    const start = parts.length;
    // A few small words between other values only make a sentence of them.
    const isGlue = apart.length > 1 && /^\p{Ll}[\p{Ll} ]{0,30}$/u.test(text) && nodes.filter((each) => isText(each) && each.data.trim()).length > 1;
    const addText = () => add(element, kindOf(text), text, url || linkedAddress(shownLink(element, isApart)), isGlue);
    const opening = firstWords ?? children.find((each) => !apart.includes(each));
    if (text && !opening) addText();
    for (const node of nodes) {
      if (text && node === opening) addText();
      if (isElement(node) && apart.includes(node) && !continuesNumber(node, start)) read(node);
    }
    if (!url || text) return;
    // A link around one value is that value's. Around several, it is the card's.
    const worded = parts.slice(start).filter(({ kind }) => !/icon|image|tick/.test(kind));
    if (worded.length === 1) worded[0].url ||= url;
    else add(element, "link", "", url);
  };

  /** Cents and a currency's sign may have boxes of their own. */
  const continuesNumber = (element: Element, start: number) => {
    const last = parts.length > start ? parts.at(-1)! : null;
    if (!last || !last.value || !element.previousElementSibling?.contains(ends.get(last) ?? last.element)) return false;
    const words = element.childElementCount < 2 ? element.textContent.trim() : "";
    const isClose = Math.abs(boxOf(element).left - boxOf(element.previousElementSibling!).right) < 6;
    const joins = isClose && ((/^\p{Sc}$/u.test(last.value) && /^\d/.test(words)) || (/\d$/.test(last.value) && /^(\p{Sc}|[.,]\d\d)$/u.test(words)));
    const more = joins ? cellText(element, skips) : raisedDigits(element, last.value);
    if (more === null) return false;
    ends.set(last, element);
    last.value += more;
    last.kind = kindOf(last.value);
    return true;
  };

  read(root);
  return parts;
}
