// @ts-nocheck
// One element as one line of a snapshot.

import { childrenOf, holdsValue, isA, isBlock, isElement, isGone, isModal, isPainted, isScroller, isText, NAME_LIMIT } from "./dom.ts";
import { checkedState, relayFor, shownValue, VALUE_LIMIT } from "./fields.ts";
import { isDecoration, revealsOnHover, takesRef } from "./interactive.ts";
import { colorOf, hintOf, nameOf } from "./names.ts";
import { refOf } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { rowTexts } from "./row.ts";
import { clip, defused, quote, tidy } from "./util.ts";

const SHOWN_OPTIONS = 25;
const CHOICE_STATE = /^(checked|pressed|selected|current|expanded|collapsed)/;
// Many a page shows a choice by a class alone.
const CHOSEN_CLASS = /(^|\s|is-|--)(active|selected|checked|current)(\s|$)/;

export function destination(link) {
  const url = URL.parse(link.getAttribute("href") ?? "", document.baseURI);
  if (!link.hasAttribute("href") || !url || url.protocol === "javascript:" || link.getAttribute("href") === "#") return "";
  const sameSite = url.origin === location.origin && url.protocol.startsWith("http");
  const samePage = sameSite && url.pathname === location.pathname && url.search === location.search && url.hash;
  const shown = samePage ? url.hash : sameSite ? url.pathname + url.search + url.hash : url.href;
  return clip(shown.replace(/[[\]\s]/g, encodeURIComponent), 150);
}

function scrollState(element) {
  const { scrollTop, scrollHeight, clientHeight } = element;
  if (scrollHeight <= clientHeight + 4) return "scrolls=sideways";
  const [above, below] = [Math.abs(scrollTop) > 1, Math.abs(scrollTop) + clientHeight < scrollHeight - 1];
  return `scrolls=${above && below ? "both" : above ? "up" : "down"}`;
}

function* statesOf(element, role) {
  if (role === "heading") yield `level=${parseInt(element.ariaLevel ?? element.localName[1]) || 2}`;
  if (element.localName === "input" && /^(password|file|date|time|datetime-local|month|week|color)$/.test(element.type)) {
    yield `type=${element.type}`;
  }
  if (element.type === "range") yield `range=${+element.min || 0}..${element.max ? +element.max : 100}`;
  for (const [state, value] of [["checked", checkedState(element)], ["pressed", element.ariaPressed]]) {
    if (value === "true" || value === "mixed") yield value === "true" ? state : `${state}=mixed`;
  }
  const expanded = element.localName === "summary" ? String(element.parentElement?.open) : element.ariaExpanded;
  if (expanded === "true" || expanded === "false") yield expanded === "true" ? "expanded" : "collapsed";
  if (element.ariaSelected === "true") yield "selected";
  if (element.ariaCurrent && element.ariaCurrent !== "false") yield "current";
  if (/^(ascending|descending)$/.test(element.ariaSort)) yield element.ariaSort;
  if (element.ariaDisabled === "true" || isA(element, ":disabled")) yield "disabled";
  if (holdsValue(element)) {
    if (element.readOnly || element.ariaReadOnly === "true") yield "readonly";
    if (element.required || element.ariaRequired === "true") yield "required";
    if (element.ariaInvalid === "true" || isA(element, ":user-invalid")) yield "invalid";
    if (element.multiple) yield "multiple";
  }
  if (role === "generic" && relayFor(element)) yield "editable";
  if (element.colSpan > 1) yield `colspan=${element.colSpan}`;
  if (element.rowSpan > 1) yield `rowspan=${element.rowSpan}`;
  if (element.ariaBusy === "true") yield "busy";
  if (role.endsWith("dialog") && isModal(element)) yield "modal";
  if (element.getAttribute("draggable") === "true") yield "draggable";
  if (revealsOnHover(element)) yield "more-on-hover";
  if (isScroller(element)) yield scrollState(element);
}

export function lineOf(element, { name = nameOf(element), text = "" } = {}) {
  const role = roleOf(element);
  const marks = [...statesOf(element, role)];
  if (takesRef(element)) {
    const saysLittle = !/[\p{L}\d]/u.test(name + text) && (isControl(element) || !rowTexts(element).length);
    const hint = saysLittle && hintOf(element);
    if (hint) marks.push(`hint=${hint}`);
    const color = saysLittle && colorOf(element);
    if (color) marks.push(`color=${color}`);
    if (!marks.some((mark) => CHOICE_STATE.test(mark)) && CHOSEN_CLASS.test(element.getAttribute("class"))) marks.push("active");
    marks.push(`ref=${refOf(element)}`);
    const url = role === "link" && destination(element);
    if (url) marks.push(`url=${url}`);
  }
  const value = tidy(shownValue(element));
  const tail = value ? clip(value, VALUE_LIMIT) : text;
  return `- ${role}${name && ` ${quote(name)}`}${marks.map((mark) => ` [${mark}]`).join("")}${tail && `: ${defused(tail)}`}`;
}

export function* optionLines(select, all) {
  const options = [...select.options].filter((option) => !option.hidden);
  const shown = all ? options : options.slice(0, SHOWN_OPTIONS);
  for (const option of shown) {
    const state = (option.selected ? " [selected]" : "") + (option.matches(":disabled") ? " [disabled]" : "");
    yield [option, `- option ${quote(clip(tidy(option.label), NAME_LIMIT))}${state}`];
  }
  const left = options.length - shown.length;
  if (left) yield [options.at(-1), `(${left} more options; \`observe\` with this list's ref as scope shows all)`];
}

const LIST_CELL_LIMIT = 30000;

export function drawnText(element, skip = () => false) {
  const gather = (parent) => {
    let text = "";
    for (const child of childrenOf(parent)) {
      if (isText(child)) text += isPainted(parent) ? child.data : "";
      if (!isElement(child) || isGone(child) || isDecoration(child) || skip(child)) continue;
      const part = holdsValue(child) ? ` ${shownValue(child)} ` : gather(child);
      text += isBlock(child) ? ` ${part} ` : part;
    }
    return text;
  };
  const text = tidy(gather(element));
  const cut = /^(.+?)\s*(…|\.\.\.)$/.exec(text)?.[1];
  const titles = cut ? [element, ...element.querySelectorAll("[title]")].map((each) => tidy(each.getAttribute("title") ?? "")) : [];
  return clip(titles.find((title) => title.startsWith(cut)) ?? text, LIST_CELL_LIMIT);
}

export function linkedAddress(link) {
  return link && destination(link) ? clip(new URL(link.getAttribute("href"), document.baseURI).href, LIST_CELL_LIMIT) : "";
}
