// The options that a scripted list offers: those that it declares, or else whatever appeared when it opened.

import {
  attributeOf, boxOf, childrenOf, closest, type DomElement, elementAt, holds, holdsValue, isBlock, isElement, isGone, isPainted,
  isShown, isText, lineage, parentOf, queryAll, styleOf, textsOf,
} from "./dom.ts";
import { checkedState, surfaceOf } from "./fields.ts";
import { nameOf } from "./names.ts";
import { hasTwin, isControl, roleOf } from "./roles.ts";
import { isPresent, tidy } from "./util.ts";

const OPTION_ROLES = /^(option|menuitem|menuitemradio|menuitemcheckbox|treeitem|radio)$/;
const POPUP_GAP = 14;
const TICK = /^[✓✔☑√]\s*|\s*[✓✔☑√]$/g;
const TICKED_CLASS = /(^|[\s_-])checked(\s|$)/;
const MARKED_CLASS = /(^|\s|is-|--)(selected|active)(\s|$)/;

export const hasOptionRole = (element: Element) => OPTION_ROLES.test(roleOf(element));
export const foldLabel = (text: string) => tidy(text).toLowerCase();
export const optionLabel = (option: DomElement) => ((isControl(option) && nameOf(option)) || tidy(option.innerText ?? "") || nameOf(option)).replace(TICK, "");
/** The same for the items of one list. */
export const kindOf = (element: Element) => `${element.localName}.${element.classList[0] ?? ""}`;

export const ownedBy = (list: DomElement) =>
  [...(list.ariaControlsElements ?? []), document.getElementById(attributeOf(list, "aria-owns"))].filter(isPresent);

export const floatingBoxOf = (part: Element, list: Element) =>
  [...lineage(part)].findLast((each) => !holds(each, list) && /absolute|fixed/.test(styleOf(each).position)) ?? null;

/** The box of an open list. What the list declares may be an unseen copy inside it. */
export function popupOf(list: DomElement) {
  const [owned] = list.ariaExpanded === "true" ? ownedBy(list) : [];
  return owned ? (floatingBoxOf(owned, list) ?? owned) : null;
}

/** The elements whose own text can be seen. */
export function textHolders(element: Element, found: DomElement[] = []) {
  let speaks = false;
  for (const child of childrenOf(element)) {
    if (isText(child)) speaks ||= !!child.data.trim() && isPainted(element);
    else if (isElement(child) && !isGone(child) && !holdsValue(child)) textHolders(child, found);
  }
  if (speaks) found.push(element);
  return found;
}

/** The item of a list that each text stands in. No item holds the list itself. */
function itemsOf(holders: DomElement[], list: Element) {
  const isWhole = (each: Element) => holds(each, list) || /^(listbox|menu|tree)$/.test(roleOf(each));
  const showsPointer = (each: Element) => styleOf(each).cursor === "pointer" && styleOf(parentOf(each)!).cursor !== "pointer";
  const isRepeated = (each: Element) => hasTwin(each) && isBlock(each);
  const items = holders.map((holder) => {
    const around = [...lineage(holder)].slice(0, 6);
    const within = around.slice(0, around.some(isWhole) ? around.findIndex(isWhole) : undefined);
    const isItem = (each: Element) => showsPointer(each) && (hasTwin(each) || textsOf(each, 3).length < 3);
    return within.find((each) => isControl(each) || each.localName === "label") ?? within.find(isItem) ?? within.find(isRepeated) ?? within.find(isBlock) ?? within[0];
  });
  return [...new Set(items.filter(isPresent))];
}

/** A list with no roles that is open already lies against the edge of its button. */
function adjoiningPopup(list: DomElement) {
  const { left, right, top, bottom } = boxOf(list);
  for (const y of [bottom + POPUP_GAP, top - POPUP_GAP]) {
    const hit = elementAt((left + right) / 2, y);
    const popup = hit && closest(hit, (each) => !holds(each, list) && /absolute|fixed/.test(styleOf(each).position));
    if (!popup || (styleOf(popup).zIndex === "auto" && styleOf(popup).boxShadow === "none" && !holds(parentOf(list)!, popup))) continue;
    const box = boxOf(popup);
    const adjoins = Math.min(Math.abs(box.top - bottom), Math.abs(box.bottom - top)) < POPUP_GAP;
    const items = itemsOf(textHolders(popup), list);
    if (adjoins && kindOf(popup) !== kindOf(list) && items.filter(hasTwin).length > 1) return popup;
  }
  return null;
}

const wordsAndKind = (holder: Element) => `${kindOf(holder)} ${holder.textContent.slice(0, 200)}`;

/** What the page showed before a list opened. */
export class Backdrop {
  private readonly holders: Set<Element>;
  private readonly byWords: Map<string, Element[]>;

  constructor(list: DomElement) {
    const open = list.ariaExpanded === "false" ? null : (popupOf(list) ?? adjoiningPopup(list));
    const isOffered = (each: Element) => (open ? holds(open, each) : list.ariaExpanded === "true" && !!closest(each, hasOptionRole));
    this.holders = new Set(textHolders(document.documentElement).filter((each) => !isOffered(each)));
    this.byWords = Map.groupBy(this.holders, wordsAndKind);
  }

  /** What a page only drew again has not appeared. */
  appeared() {
    const wasRedrawn = (each: Element) => this.byWords.get(wordsAndKind(each))?.some((old) => !old.isConnected);
    return textHolders(document.documentElement).filter((each) => !this.holders.has(each) && !wasRedrawn(each));
  }
}

/** A choice that was made may have the role of an option too. */
function isChip(option: Element, list: Element) {
  return roleOf(list) === "combobox" && holds(list, option) && option.ariaSelected === "true" && !floatingBoxOf(option, list) && !!option.querySelector("button");
}

export function declaredOptions(list: DomElement) {
  const isOption = (each: Element) => hasOptionRole(each) || (roleOf(list) === "group" && roleOf(each) === "checkbox");
  const found = [list, ...ownedBy(list)].flatMap((root) => queryAll("[role], input", root));
  return [...new Set(found)].filter((each) => isOption(each) && isShown(surfaceOf(each)) && !isChip(each, list));
}

export function offeredOptions(list: DomElement, backdrop: Backdrop) {
  const declared = declaredOptions(list);
  const popup = popupOf(list) ?? (roleOf(list) === "listbox" && list.ariaExpanded === null ? list : null);
  // One option inside a list may be only its face.
  const isComplete = declared.length > 1 || (declared.length && (!holds(list, declared[0]) || (popup && holds(popup, declared[0]))));
  if (isComplete) return declared;
  const shown = popup && isShown(popup) ? textHolders(popup) : backdrop.appeared();
  const holders = shown.filter((holder) => !closest(holder, (each) => isChip(each, list)));
  const options = holders.map((each) => closest(each, hasOptionRole)).filter(isPresent);
  if (options.length) return [...new Set(options)];
  const items = itemsOf(holders, list);
  const floating = items.filter((each) => floatingBoxOf(each, list));
  return [...declared, ...(floating.length ? floating : items)];
}

export function optionCalled(options: DomElement[], value: string) {
  // An item may have a second line, a count or an avatar's letters beside its name.
  const saying = (place: number) => options.filter((each) => foldLabel(textsOf(each, 3).filter((text) => text.replace(TICK, ""))[place] ?? "") === foldLabel(value));
  return (
    options.find((each) => optionLabel(each) === tidy(value)) ??
    options.find((each) => foldLabel(optionLabel(each)) === foldLabel(value)) ??
    options.find((each) => (each.dataset?.value ?? each.getAttribute("value")) === value) ??
    [saying(0), saying(1)].find((found) => found.length)?.find((_, __, found) => found.length === 1) ??
    null
  );
}

function declaredChoice(option: DomElement) {
  const box = option.querySelector("input[type=checkbox]");
  const state = checkedState(option) ?? (box && checkedState(box)) ?? option.ariaSelected;
  return state ? state === "true" : null;
}

const isTicked = (option: Element) => TICKED_CLASS.test(attributeOf(option, "class"));

/** Null for an option that does not say. In many a list, this marks only the option under the arrow keys. */
export function isChosen(option: DomElement, among: DomElement[] = []) {
  if (among.some(isTicked)) return isTicked(option);
  const isMarked = (each: Element) => MARKED_CLASS.test(attributeOf(each, "class"));
  return declaredChoice(option) ?? (!hasOptionRole(option) && among.some(isMarked) ? isMarked(option) : null);
}

/** The mark of being chosen may only show where the arrow keys are. */
export function mayBeHighlighted(option: DomElement, among: DomElement[], list: Element) {
  const hasBox = isTicked(option) || checkedState(option) !== null || !!option.querySelector("input[type=checkbox]");
  return !hasBox && !!floatingBoxOf(option, list) && among.filter((each) => isChosen(each, among)).length === 1;
}

/** A click on a chosen option would take the choice back. */
export function takesSeveral(options: DomElement[]) {
  const says = (option: Element) =>
    /checkbox$/.test(roleOf(option)) || option.querySelector("input[type=checkbox]") || closest(option, (each) => each.ariaMultiSelectable === "true");
  return options.filter((each) => isChosen(each, options)).length > 1 || options.some((each) => isTicked(each) || says(each));
}
