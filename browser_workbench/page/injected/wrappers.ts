// One line and one ref for a control: what only wraps it, decorates it or repeats its name is left out.

import { listenersOf } from "./bridge.ts";
import { boxOf, type DomElement, holds, isElement, isScroller, styleOf, treeOf } from "./dom.ts";
import { type Branch, hasStates, isPlainText, sourcesIn, wordsOf } from "./entries.ts";
import { revealsOnHover } from "./hover.ts";
import { usedCaptionOf } from "./labels.ts";
import type { AriaNode } from "./nodes.ts";
import { hasOwnLabel, listens, roleOf } from "./roles.ts";
import { isCard, ROW_TEXTS, rowOf } from "./rows.ts";
import { words } from "./util.ts";

const LAYOUT_ROLES = words("banner complementary contentinfo group list main toolbar");
const ITEM_ROLES = words("menuitem menuitemcheckbox menuitemradio option tab treeitem");
const WRAPPER_ROLES = words("cell columnheader generic gridcell listitem rowheader");
const FIELD_ROLES = words("checkbox combobox listbox radio searchbox slider spinbutton switch textbox");
const ARROW = /arrow|caret|chevron|triangle|dropdown|angle/;
const CONTROLS = "a[href], button, input, select, textarea, [role=button], [role=listitem], li";
const PANEL_HEIGHT = 300;
const DOT_SIZE = 14;
const ICON_SIZE = 64;
const MOST_OF_BOX = 0.6;

/** Something can be dragged from it or onto it, or drawn on it. */
function isSurface(element: DomElement) {
  const heard = listenersOf(element);
  const takesDrops = heard?.has("drop") || heard?.has("dragover") || element.hasAttribute("ondrop");
  return takesDrops || element.draggable || (element.localName === "svg" && boxOf(element).height > ICON_SIZE) || isScroller(element);
}

const looksInert = (element: DomElement) => /^(auto|default|text)$/.test(styleOf(element).cursor) && !isSurface(element);

/** A part of the page that listens on behalf of the controls in it. */
export function isListeningPanel(element: DomElement) {
  if (roleOf(element) !== "generic" || !listens(element) || !looksInert(element) || hasOwnLabel(element)) return false;
  if (styleOf(element).position === "fixed" || revealsOnHover(element) || isCard(element)) return false;
  return boxOf(element).height > PANEL_HEIGHT && Element.prototype.querySelectorAll.call(element, CONTROLS).length > 2;
}

const statesBesidesLooks = ({ states }: AriaNode) => Object.keys(states ?? {}).filter((state) => !/^(hint|color|active)$/.test(state));

/** Its line would say only that there is something under it. */
export function onlyGroups(node: AriaNode, source: DomElement | Text) {
  if (wordsOf(node) || node.value || !isElement(source)) return false;
  if (!node.ref) return LAYOUT_ROLES.has(node.role) && !hasStates(node);
  return node.role === "generic" && !statesBesidesLooks(node).length && looksInert(source) && styleOf(source).position !== "fixed";
}

/** The parts take up most of the box. */
function fill(parts: Branch[], box: Branch) {
  const areaOf = ({ source }: Branch) => (isElement(source) ? boxOf(source).width * boxOf(source).height : 0);
  return parts.reduce((sum, part) => sum + areaOf(part), 0) >= MOST_OF_BOX * areaOf(box);
}

/** A wordless box with a pointer cursor, but with no room to click it beside its controls. */
export function isFullOfControls(branch: Branch) {
  const { node, source, children } = branch;
  if (node.role !== "generic" || !node.ref || wordsOf(node) || statesBesidesLooks(node).length || isSurface(source as Element)) return false;
  return children.every((child) => child.node.ref && wordsOf(child.node)) && fill(children, branch);
}

const says = (outer: string, inner: string) => outer.toLowerCase().includes(inner.toLowerCase());

/** A picture or a span that is only how its control looks. */
function isLooksOf(part: Branch, owner: Branch) {
  const { node, source, children } = part;
  if (children.length || node.value || !/^(generic|img|text)$/.test(node.role) || statesBesidesLooks(node).length) return false;
  const said = wordsOf(node);
  const isRepeated = !!said && says(owner.node.name ?? "", said);
  if (!node.ref) return node.role !== "text" && isRepeated;
  if (isRepeated && /^(button|link)$/.test(owner.node.role)) return true;
  if (said || !owner.node.ref || !isElement(source) || isSurface(source)) return false;
  // The shape behind a diagram's words, or a piece of a component's own make.
  if (owner.node.name && source instanceof SVGGeometryElement && fill([part], owner)) return true;
  if (owner.node.role === "button" && treeOf(source) !== document) return true;
  if (listens(source)) return false;
  const { expanded, collapsed } = owner.node.states ?? {};
  if (/^(button|link)$/.test(owner.node.role) || (owner.node.role === "menu" && (expanded || collapsed) && owner.node.name)) return true;
  const { width, height, left, right } = boxOf(source);
  if (node.states?.color) return Math.max(width, height) <= DOT_SIZE;
  // The arrow before a tree's item opens it, but the one after a list's value does as the whole list does.
  const around = boxOf(owner.source as Element);
  const trails = left - around.left > around.right - right;
  return trails && ARROW.test(node.states?.hint ?? "") && !/^(treeitem|row|listitem)$/.test(owner.node.role) && owner.children.filter((each) => each.node.ref).length === 1;
}

export function withoutLooks(branch: Branch): Branch {
  const looks = branch.children.filter((child) => isLooksOf(child, branch));
  const dots = looks.flatMap(({ node }) => node.states?.color ?? []);
  // Several dots are a choice of colours.
  if (!looks.length || dots.length > 1) return branch;
  return {
    ...branch,
    node: dots.length ? { ...branch.node, states: { ...branch.node.states, color: dots[0] } } : branch.node,
    parts: [...branch.parts, ...looks.flatMap(sourcesIn)],
    children: branch.children.filter((child) => !looks.includes(child)),
  };
}

/** The control in a wrapper that says no more than it. It keeps the inner ref, as that is where a click must land. */
export function unwrapped(branch: Branch): Branch {
  const { node, source, children: [inner, ...others] } = branch;
  if (!inner?.node.ref || !node.ref || node.text || node.value || !isElement(source) || isSurface(source)) return branch;
  const isItem = ITEM_ROLES.has(node.role);
  if (isItem ? !/^(link|button|generic)$/.test(inner.node.role) : !WRAPPER_ROLES.has(node.role)) return branch;
  if (node.name ? !says(wordsOf(inner.node), node.name) : boxOf(source).height > 2 * boxOf(inner.source as Element).height + 24) return branch;
  if (others.length && !(isItem && node.name)) return branch;
  if (node.states?.more_on_hover || node.role.endsWith("cell") || node.role.endsWith("header")) return branch;
  const states = { ...node.states, hint: undefined, color: undefined, ...inner.node.states };
  const told = Object.entries(states).filter(([state, value]) => value && !(state === "active" && (states.selected || states.current)));
  return {
    node: { ...inner.node, ...(isItem && { role: node.role }), states: told.length ? Object.fromEntries(told) : undefined },
    source: inner.source,
    parts: [source, ...branch.parts, ...inner.parts],
    children: [...inner.children, ...others],
  };
}

const bare = (label: string) => label.replace(/[\s:*]+$/, "").toLowerCase();
const NEAR = 2;

const isField = ({ node, source }: Branch) => FIELD_ROLES.has(node.role) || (isElement(source) && !!usedCaptionOf(source));

/** Without the words beside a field that are its name, and the strokes between links. */
export function withoutEchoes(siblings: Branch[]) {
  // A record's box may be named by the words that also tell which record its other controls belong to.
  const picksRecord = ({ node, source }: Branch, index: number) => {
    const row = node.role === "checkbox" && rowOf(source as Element);
    return row && siblings.slice(index + 1, index + ROW_TEXTS).some((other) => other.node.ref && !isField(other) && holds(row, other.source));
  };
  const unclaimed = new Set(siblings.filter((each, index) => each.node.ref && each.node.name && isField(each) && !picksRecord(each, index)));
  return siblings.filter((each, index) => {
    if (!isPlainText(each)) return true;
    const text = each.node.text ?? "";
    if (/^[\s|·•,.;:()[\]/›»]+$/.test(text)) return !siblings[index - 1]?.node.ref && !siblings[index + 1]?.node.ref;
    const near = siblings.slice(Math.max(0, index - 1), index + NEAR + 1);
    const field = near.find((other) => unclaimed.has(other) && bare(other.node.name!) === bare(text));
    // A star says that the field must be filled.
    if (!field || (text.endsWith("*") && !field.node.name!.endsWith("*") && !field.node.states?.required)) return true;
    unclaimed.delete(field);
    field.parts.push(each.source);
    return false;
  });
}
