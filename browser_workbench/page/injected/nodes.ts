// One element as one node of a snapshot. `protocol/nodes.py` has the same types, and says what their fields mean.

import { ancestorsOf, attributeOf, boxOf, type DomElement, hasTag, holdsValue, isA, isEditingHost, isModal, isScroller, parentOf } from "./dom.ts";
import { DRAWN_TEXT_LIMIT } from "./drawnText.ts";
import { editedText, editorKind } from "./editors.ts";
import { isBoldRow, isLit, looksChosen } from "./emphasis.ts";
import { checkedState, isConcealed, relayFor, shownValue, surfaceOf, VALUE_LIMIT } from "./fields.ts";
import { hoverMark, revealsOnHover } from "./hover.ts";
import { takesRef } from "./interactive.ts";
import { displacedPlaceholder, hasWords, shownHintOf, shownNameOf, shownRoleOf, toggleOf } from "./labels.ts";
import { colorOf } from "./names.ts";
import { verbatim } from "./preformatted.ts";
import { refOf } from "./refs.ts";
import { isControl } from "./roles.ts";
import { rowTexts } from "./rows.ts";
import { clip, defused, NAME_LIMIT, quote, tidy } from "./util.ts";
import { sightOf } from "./visibility.ts";

type Flag =
  | "expanded" | "collapsed" | "selected" | "current" | "ascending" | "descending" | "disabled" | "readonly" | "required"
  | "invalid" | "multiple" | "editable" | "busy" | "modal" | "draggable" | "active" | "bold" | "hidden";

type States = Partial<
  Record<Flag, true> &
    Record<"checked" | "pressed", true | "mixed"> &
    Record<"more_on_hover", true | string> &
    Record<"level" | "colspan" | "rowspan", number> &
    Record<"type" | "range" | "hint" | "color", string> &
    Record<"scrolls", "up" | "down" | "both" | "sideways">
>;

/** What is empty is left out, as there are hundreds to send. */
export interface AriaNode {
  role: string;
  name?: string;
  states?: States;
  ref?: string;
  url?: string;
  value?: string;
  text?: string;
  row?: string;
}

export interface Remark {
  remark: "in_front" | "too_large" | "below_view" | "above_view" | "out_of_view" | "reordered" | "renumbered" | "too_deep" | "more_options";
  detail?: string;
}

const TALLEST_WIDGET = 100;
const SHOWN_OPTIONS = 25;
const ADDRESS_LIMIT = 1000;
const BRIEF_ADDRESS = { sameSite: 40, otherSite: 80 };
const CHOICE_STATES = ["checked", "pressed", "selected", "current", "expanded", "collapsed"];
// Many a page shows a choice by a class alone.
const CHOSEN_CLASS = /(^|\s|is-|--)(active|selected|checked|current)(\s|$)/;

/** Text that was cut in the middle of an emoji cannot be stored. */
const whole = (text: string) => text.toWellFormed() || undefined;

/** Where a link leads, as briefly as the page's own address allows. */
export function destination(link: Element) {
  const href = link.getAttribute("href");
  const url = href !== null && href !== "#" && URL.parse(href, document.baseURI);
  if (!url || url.protocol === "javascript:") return "";
  const sameSite = url.origin === location.origin && url.protocol.startsWith("http");
  const samePage = sameSite && url.pathname === location.pathname && url.search === location.search && url.hash;
  const shown = samePage ? url.hash : sameSite ? url.pathname + url.search + url.hash : url.href;
  return clip(shown.replace(/[[\]\s]/g, encodeURIComponent), ADDRESS_LIMIT);
}

/** Part of an address cannot be opened, so of a long one only so much is given as tells what kind of page it is. */
export function briefDestination(link: Element) {
  const address = destination(link);
  const limit = /^[/#]/.test(address) ? BRIEF_ADDRESS.sameSite : BRIEF_ADDRESS.otherSite;
  return address.length <= limit ? address : clip(address.replace(/(?<=.[?#]).*/, "…"), limit);
}

/** Where a link leads, in full. */
export function linkedAddress(link: Element | null) {
  return link && destination(link) ? clip(new URL(attributeOf(link, "href"), document.baseURI).href, DRAWN_TEXT_LIMIT) : "";
}

function scrollState({ scrollTop, scrollHeight, clientHeight }: Element) {
  if (scrollHeight <= clientHeight + 4) return "sideways";
  const [above, below] = [Math.abs(scrollTop) > 1, Math.abs(scrollTop) + clientHeight < scrollHeight - 1];
  return above && below ? "both" : above ? "up" : "down";
}

function statesOf(element: DomElement, role: string) {
  const states: States = {};
  if (role === "heading") states.level = parseInt(element.ariaLevel ?? element.localName[1]) | 0 || 2;
  if (hasTag(element, "input")) {
    if (/^(password|file|date|time|datetime-local|month|week|color)$/.test(element.type)) states.type = element.type;
    if (element.type === "range") states.range = `${+element.min || 0}..${element.max ? +element.max : 100}`;
  }
  for (const [state, value] of [["checked", checkedState(element)], ["pressed", element.ariaPressed]] as const) {
    if (value === "true" || value === "mixed") states[state] = value === "true" || value;
  }
  const expanded = element.localName === "summary" ? String((element.parentElement as HTMLDetailsElement | null)?.open) : element.ariaExpanded;
  if (expanded === "true" || expanded === "false") states[expanded === "true" ? "expanded" : "collapsed"] = true;
  if (element.ariaSelected === "true") states.selected = true;
  if (element.ariaCurrent && element.ariaCurrent !== "false") states.current = true;
  if (element.ariaSort === "ascending" || element.ariaSort === "descending") states[element.ariaSort] = true;
  if (element.ariaDisabled === "true" || isA(element, ":disabled")) states.disabled = true;
  if (holdsValue(element)) {
    if (element.readOnly || element.ariaReadOnly === "true") states.readonly = true;
    if (element.required || element.ariaRequired === "true") states.required = true;
    if (element.ariaInvalid === "true" || isA(element, ":user-invalid")) states.invalid = true;
    if (element.multiple) states.multiple = true;
  }
  if (role === "generic" && relayFor(element)) states.editable = true;
  if ((element.colSpan ?? 1) > 1) states.colspan = element.colSpan;
  if ((element.rowSpan ?? 1) > 1) states.rowspan = element.rowSpan;
  if (element.ariaBusy === "true") states.busy = true;
  if (role.endsWith("dialog") && isModal(element)) states.modal = true;
  if (element.getAttribute("draggable") === "true") states.draggable = true;
  if (revealsOnHover(element)) states.more_on_hover = hoverMark(element, shownHintOf);
  if (isScroller(element)) states.scrolls = scrollState(element);
  return states;
}

/** What the page shows by looks alone, where its markup declares no such state. */
function statesByLooks(element: Element, declared: States): States {
  if (CHOICE_STATES.some((state) => state in declared)) return {};
  const toggle = toggleOf(element);
  if (toggle) return toggle.checked ? { checked: true } : {};
  if (isLit(element)) return { checked: true };
  return CHOSEN_CLASS.test(attributeOf(element, "class")) || (looksChosen(element) && !declared.bold) ? { active: true } : {};
}

/** An input, or the wide path that takes the clicks for a thin one, is often made invisible and laid over what is drawn for it. */
function isHidden(element: Element) {
  if (sightOf(element) === "seen") return false;
  if (element instanceof SVGGeometryElement) return sightOf(parentOf(element)!) !== "seen";
  if (!/^(input|select|textarea)$/.test(element.localName)) return true;
  // An editor or a terminal of any size takes its keys through an unseen text area.
  const tallest = editorKind(element) ? Infinity : TALLEST_WIDGET;
  const widgets = ancestorsOf(element, 3).filter((each) => boxOf(each).height > 4 && boxOf(each).height <= tallest);
  return ![surfaceOf(element), ...widgets].some((each) => sightOf(each) === "seen");
}

/** A text of several lines keeps its indentation and blank lines. */
export function valueOnLine(element: Element) {
  if (isConcealed(element) || !(hasTag(element, "textarea") || isEditingHost(element))) return tidy(shownValue(element));
  return verbatim((hasTag(element, "textarea") ? element.value : editedText(element)).slice(0, VALUE_LIMIT + 1));
}

export function nodeOf(element: Element, { name = shownNameOf(element), text = "" } = {}): AriaNode {
  const role = shownRoleOf(element);
  const states = statesOf(element, role);
  const isTarget = takesRef(element);
  const value = clip(valueOnLine(element), VALUE_LIMIT);
  if (isBoldRow(element)) states.bold = true;
  if (isTarget) {
    const saysLittle = !hasWords(name + text) && (isControl(element) || !rowTexts(element).length);
    const [hint, color] = saysLittle ? [shownHintOf(element), toggleOf(element) ? "" : colorOf(element)] : [!value && displacedPlaceholder(element)];
    if (hint) states.hint = hint;
    if (color) states.color = color;
    Object.assign(states, statesByLooks(element, states));
  }
  if (states.active) delete states.bold; // the chosen one is often bold too
  if (isHidden(element)) states.hidden = true;
  return {
    role,
    name: whole(name),
    states: Object.keys(states).length ? states : undefined,
    ref: isTarget ? refOf(element) : undefined,
    url: isTarget && role === "link" ? whole(briefDestination(element)) : undefined,
    value: whole(value),
    text: value ? undefined : whole(text),
  };
}

export const textNode = (text: string, isSeen = true): AriaNode => ({ role: "text", states: isSeen ? undefined : { hidden: true }, text: whole(text) });

/** What a datalist offers. A long one is narrowed to the text typed so far, as the browser narrows it. */
function suggestionsOf({ list, value }: HTMLInputElement) {
  const all = [...list!.options].filter((option) => option.value && !option.disabled);
  const fitting = all.filter((option) => `${option.value}\n${option.label}`.toLowerCase().includes(value.toLowerCase()));
  return all.length > SHOWN_OPTIONS && fitting.length ? fitting : all;
}

export function* optionNodes(field: HTMLSelectElement | HTMLInputElement, all: boolean): Generator<[Element, AriaNode | Remark]> {
  const isSelect = hasTag(field, "select");
  const options = isSelect ? [...field.options].filter((option) => !option.hidden) : suggestionsOf(field);
  const shown = all ? options : options.slice(0, SHOWN_OPTIONS);
  for (const option of shown) {
    const states: States = { ...(option.selected && { selected: true }), ...(option.matches(":disabled") && { disabled: true }) };
    // A suggestion's value is what goes into the field, and its label only explains it.
    const [name, text] = (isSelect || option.label === option.value ? [option.label] : [option.value, option.label]).map((each) => whole(clip(tidy(each), NAME_LIMIT)));
    yield [option, { role: "option", name, states, text }];
  }
  const left = options.length - shown.length;
  if (left) yield [options[options.length - 1], { remark: "more_options", detail: String(left) }];
}

/** All that a person reads in a node. */
export const wordsOfNode = ({ name, value, text }: AriaNode) => [name, value ?? text].filter(Boolean).join("\n");

const REMARK_SIZE = 68;

/** How many characters of a reply the item's line will take. */
export function sizeOfItem(item: AriaNode | Remark) {
  if ("remark" in item) return REMARK_SIZE;
  const { role, name, states, ref, url } = item;
  const content = item.value ?? item.text;
  let size = "- ".length + role.length + (name ? quote(name).length + 1 : 0) + (content ? defused(content).length + 2 : 0);
  for (const [mark, value] of Object.entries({ ...states, ref, url })) {
    if (value !== undefined) size += " []".length + mark.length + (value === true ? 0 : String(value).length + 1);
  }
  return size;
}
