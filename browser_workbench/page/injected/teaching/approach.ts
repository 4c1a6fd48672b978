// What a person did to bring an element within reach: pointing at a menu, scrolling a list, or selecting text.

import { boxOf, closest, type DomElement, focusedElement, holds, isElement, isScroller, isShown, lineage, refresh, styleOf } from "../dom.ts";
import { editorKind } from "../editors.ts";
import { isStyledHost } from "../hover.ts";
import { hoverRules } from "../hoverRules.ts";
import { isActionable } from "../interactive.ts";
import { declaredLabelOf } from "../labels.ts";
import { isControl } from "../roles.ts";
import { tidy } from "../util.ts";
import { type Action, actionOn, currentGesture } from "./gestures.ts";

const MOST_VISITS = 30;
const MOST_NOTED = 2000;
/** A menu that waits for the pointer to rest has opened by then. */
const OPENS_WITHIN_MS = 1000;
const MENU_GAP = 40;
const LONGEST_SELECTION = 5000;

/** The pointer's stay on a control, and what the page drew or restyled meanwhile. */
type Visit = { control: DomElement; since: number; touched: Set<Node> };

let visits: Visit[] = [];
let pointedAt: DomElement | null = null;
let scrolling: { scroller: Element; from: number; drawn: Set<Node> } | null = null;

const observer = new MutationObserver((records) => {
  const visit = visits.at(-1);
  const isOpening = visit && visit.control === pointedAt && performance.now() - visit.since < OPENS_WITHIN_MS;
  for (const { type, target, addedNodes } of records.slice(0, MOST_NOTED)) {
    const nodes = type === "childList" ? [...addedNodes] : [target];
    if (isOpening && visit.touched.size < MOST_NOTED) for (const node of nodes) visit.touched.add(node);
    if (scrolling && type !== "attributes") for (const node of nodes) scrolling.drawn.add(isElement(node) ? node : (node.parentElement ?? node));
  }
});

export const watchApproach = () => observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "hidden"] });
export const ignoreApproach = () => observer.disconnect();

export function onPointerOver(hit: DomElement) {
  refresh();
  const control = closest(hit, isControl) ?? closest(hit, isActionable) ?? hit.querySelector(":scope > a, :scope > button");
  if (control === pointedAt) return;
  pointedAt = control;
  if (control && control !== currentGesture()?.element) visits = [...visits.slice(-MOST_VISITS), { control, since: performance.now(), touched: new Set() }];
}

export function onScroll(target: Node) {
  const scroller = isElement(target) ? target : document.scrollingElement;
  if (scroller && scrolling?.scroller !== scroller) scrolling = { scroller, from: offsets.get(scroller) ?? 0, drawn: new Set() };
}

/** Where each box stood when the last gesture began. */
const offsets = new WeakMap<Element, number>();

const floats = (element: Element) => /absolute|fixed/.test(styleOf(element).position);

function isBeside(menu: Element, control: Element) {
  const [a, b] = [boxOf(menu), boxOf(control)];
  return Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom) < MENU_GAP;
}

/** The control whose script opened the menu, or whose style sheet shows it while the pointer is there. */
function openerOf(menu: DomElement) {
  const isOpenedIn = ({ control, touched }: Visit) =>
    isShown(control) && !holds(menu, control) && isBeside(menu, control) && [...lineage(menu)].some((each, depth) => touched.has(each) && (depth < 3 || !holds(each, control)));
  const scripted = visits.findLast(isOpenedIn)?.control;
  if (scripted) return scripted;
  const rules = hoverRules(document).rules.filter(({ shows }) => menu.matches(shows));
  const host = closest(menu, (each) => each !== menu && isStyledHost(each) && rules.some((rule) => each.matches(rule.host)));
  return host && visits.findLast(({ control }) => holds(host, control) && !holds(menu, control))?.control;
}

function hovers(element: DomElement, depth = 0): Action[] {
  const menus = [...lineage(element)].filter((each) => each !== element && floats(each));
  const opener = depth < 3 && menus.map(openerOf).find((each) => each && declaredLabelOf(each));
  return opener ? [...hovers(opener, depth + 1), actionOn(opener, "hover")] : [];
}

/** A replay scrolls to its target by itself, unless the list draws it only once it has been scrolled. */
function scrolls(element: DomElement): Action[] {
  if (!scrolling?.scroller.isConnected) return [];
  const { scroller, from, drawn } = scrolling;
  const pages = (scroller.scrollTop - from) / scroller.clientHeight;
  offsets.set(scroller, scroller.scrollTop);
  if (Math.abs(pages) < 0.5 || !holds(scroller, element) || !closest(element, (each) => drawn.has(each))) return [];
  const given = { direction: pages > 0 ? "down" : "up", pages: +Math.abs(pages).toFixed(1) };
  return [isScroller(scroller) && declaredLabelOf(scroller) ? actionOn(scroller, "scroll", given) : { tool: "scroll", arguments: given, targets: [] }];
}

/** A toolbar's button or a shortcut works on the words that are selected in an editor. */
function selections(element: DomElement, isKey: boolean): Action[] {
  const [editor, text] = [focusedElement(), tidy(getSelection()?.toString() ?? "")];
  const isForEditor = editor && editorKind(editor) === "prose" && (isKey || (!holds(editor, element) && isActionable(element) && !editorKind(element)));
  return isForEditor && text && text.length <= LONGEST_SELECTION ? [actionOn(editor, "select_text", { text })] : [];
}

/** The steps that a replay needs before it can do the same to this element. */
export function approach(element: DomElement, key?: KeyboardEvent) {
  const steps = key ? selections(element, true) : [...selections(element, false), ...scrolls(element), ...hovers(element)];
  [visits, scrolling] = [[], null];
  return steps;
}
