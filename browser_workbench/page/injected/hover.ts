// Controls that show only while the pointer is on their row, as those of an inbox do.

import { listenersOf } from "./bridge.ts";
import {
  attributeOf, boxOf, closest, type DomElement, holds, holdsValue, isA, isBlock, isShown, measured, nearest, parentOf, styleOf, textsOf,
  treeOf,
} from "./dom.ts";
import { surfaceOf } from "./fields.ts";
import { hoverRules } from "./hoverRules.ts";
import { hasTwin, isControl, listens } from "./roles.ts";
import { isMarkedRow } from "./rows.ts";
import { tidy } from "./util.ts";
import { sightOf } from "./visibility.ts";

const LONGEST_ROW = 2000;
const TALLEST_ROW = 400;
const NARROWEST_ROW = 180;
const HIDDEN_INLINE = ["opacity:0", "opacity: 0;", "visibility:hidden", "visibility: hidden"].map((style) => `[style*="${style}"]`).join();
const MOST_NAMED = 8;
const ENTER_EVENTS = ["mouseenter", "mouseover", "pointerenter", "pointerover"];
const ENTER_HANDLER = ENTER_EVENTS.map((type) => `[on${type}]`).join();

export const isHovered = (element: Element) => isA(element, ":hover");

export const isOutOfSight = (element: Element) => !isShown(element) || sightOf(element) !== "seen";

/** A box is often made invisible and laid over what is drawn for it. */
const isPutAway = (action: Element) => isOutOfSight(surfaceOf(action)) && (!holdsValue(action) || !isShown(action) || isOutOfSight(parentOf(action)!));

export function isStyledHost(element: Element) {
  const { hosts } = hoverRules(treeOf(element));
  return !!hosts && isA(element, hosts);
}

const isRowLike = (element: Element) =>
  element instanceof HTMLElement && (isMarkedRow(element) || (isBlock(element) && hasTwin(element))) && !/^(option|menuitem)/.test(element.role ?? "");

const hearsPointerEnter = (element: Element) => ENTER_EVENTS.some((type) => listenersOf(element)?.has(type)) || isA(element, ENTER_HANDLER);

const responds = (element: Element) =>
  isControl(element) || listens(element) || (/^(pointer|grab|move)$/.test(styleOf(element).cursor) && styleOf(parentOf(element) ?? element).cursor !== styleOf(element).cursor);

/** A link that leads back to its own heading is no loss. */
const isAction = (element: Element) => responds(element) && !/^#./.test(attributeOf(element, "href"));

/** What its style sheets show inside it, or right beside it. */
function styledActions(host: Element) {
  if (!isStyledHost(host)) return [];
  const shows = hoverRules(treeOf(host)).rules.filter((rule) => isA(host, rule.host));
  const selector = shows.map((rule) => rule.shows).join();
  const beside = shows.filter((rule) => /^[^\s]*\s[+~]/.test(rule.shows.slice(rule.host.length))).map((rule) => rule.shows).join();
  const next = host.nextElementSibling;
  const parts = [...host.querySelectorAll(selector), ...(next && beside && isA(next, beside) ? [next] : [])];
  const staysShut = (part: Element, action: Element) => closest(action, (each) => each === part || styleOf(each).display === "none") !== part;
  return parts.flatMap((part) => [part, ...part.querySelectorAll("*")].filter((each) => isAction(each) && !staysShut(part, each)));
}

/** Where no rule tells, the signs are a listener for the pointer, or room that is kept for controls which are not drawn. */
function guessedActions(row: Element) {
  const isUnexplained = hearsPointerEnter(row) || !hoverRules(treeOf(row)).areAll;
  if ((!isUnexplained && !row.querySelector(HIDDEN_INLINE)) || !isWordedRow(row)) return [];
  const isLikely = (action: Element) => {
    const hasRoom = action.checkVisibility() && (isUnexplained || !!nearest(action, HIDDEN_INLINE));
    return (hasRoom || hearsPointerEnter(row)) && !nearest(action, "[role=menu], [role=listbox], [role=dialog], svg");
  };
  return [...row.querySelectorAll("*")].filter((each) => isAction(each) && isLikely(each) && closest(parentOf(each)!, isWordedRow) === row);
}

const isWordedRow = (element: Element) =>
  isRowLike(element) && boxOf(element).height <= TALLEST_ROW && !isOutOfSight(element) && textsOf(element, 1, isControl).length > 0;

const lastActions = new WeakMap<Element, DomElement[]>();

/** The controls that the pointer on this element would show. While it is there, those that it has shown. */
export const hoverActionsOf = measured((element): DomElement[] => {
  if (!element.firstElementChild && !element.nextElementSibling) return [];
  const mayBeHost = element.isConnected && (isStyledHost(element) || (isRowLike(element) && boxOf(element).height <= TALLEST_ROW));
  if (!mayBeHost || element.textContent.length > LONGEST_ROW) return [];
  if (isHovered(element)) return lastActions.get(element) ?? [];
  const hidden = (actions: DomElement[]) => [...new Set(actions)].filter(isPutAway);
  let actions = hidden(styledActions(element));
  if (!actions.length && isRowLike(element)) actions = hidden(guessedActions(element));
  actions = actions.filter((action) => isControl(action) || !actions.some((other) => other !== action && (holds(action, other) || (isControl(other) && holds(other, action)))));
  if (actions.length && (isOutOfSight(element) || !(isControl(element) || textsOf(element, 1).length))) actions = [];
  lastActions.set(element, actions);
  return actions;
});

/** A script that listens for the pointer on a row may build its controls only then. On a small thing, it shows a tip. */
const mayBuildActions = (element: Element) => hearsPointerEnter(element) && !isControl(element) && isWordedRow(element) && boxOf(element).width >= NARROWEST_ROW;

export const revealsOnHover = measured((element) => hoverActionsOf(element).length > 0 || mayBuildActions(element));

/** It cannot be seen now, and its row's mark stands for it. */
export const awaitsHover = (element: DomElement) =>
  sightOf(element) !== "seen" && !!closest(element, (each) => !isHovered(each) && hoverActionsOf(each).some((action) => holds(action, element)));

/** It is or holds a control that its row shows only under the pointer. */
export const holdsHoverAction = (element: Element) => !!closest(element, (each) => lastActions.get(each)?.some((action) => holds(element, action)));

/** What a hidden control is likely to be called once it shows. */
export const namesOfHidden = (action: Element) =>
  [action.textContent, ...["aria-label", "title", "alt"].map((name) => attributeOf(action, name))].map(tidy).filter((name) => /[\p{L}\d]/u.test(name));

function listOf(host: Element, hintOf: (action: Element) => string) {
  const plain = (name: string) => name.toLowerCase().match(/[\p{L}\d]+/gu)?.slice(0, 3).join(" ").slice(0, 30);
  const names = hoverActionsOf(host).map((action) => plain(namesOfHidden(action)[0] ?? hintOf(action)));
  return [...new Set(names)].filter(Boolean).slice(0, MOST_NAMED).join(", ");
}

/** The actions in a few plain words. The rows after a list's first only say that they have some. */
export function hoverMark(element: Element, hintOf: (action: Element) => string) {
  const row = closest(element, isRowLike) ?? element;
  const before = row.previousElementSibling;
  const followsAnother = before && (row === element ? [before] : [...before.querySelectorAll(CSS.escape(element.localName))]).some(revealsOnHover);
  return (!followsAnother && listOf(element, hintOf)) || true;
}
