// The visible page as plain HTML, for Python to turn into Markdown. An application's rows and bars take one line each.

import { isNavigation, titleLinkOf } from "./addresses.ts";
import {
  boxOf, childrenOf, closest, type DomElement, drawnChildren, hasTag, holdsValue, isBlock, isEditingHost, isElement, isFrame,
  isGone, isPainted, isText, measured, parentOf, styleOf, textsOf,
} from "./dom.ts";
import type { Entry } from "./entries.ts";
import { editedText } from "./editors.ts";
import { isConcealed } from "./fields.ts";
import { isActionable, isDecoration, takesRef } from "./interactive.ts";
import { isRecord } from "./lines.ts";
import { isTitledSign } from "./names.ts";
import { briefDestination, destination, nodeOf, valueOnLine } from "./nodes.ts";
import { allPaintedLines, paintedLines } from "./painted.ts";
import { drawnLines, isPreformatted } from "./preformatted.ts";
import { refOf } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { isCell, isMarkedRow } from "./rows.ts";
import { tidy, words } from "./util.ts";
import { sightOf, sightOfWords } from "./visibility.ts";

/** A piece of the page. */
export type Html = { html: string };

const KEPT_TAGS = words("a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong sub sup table td th tr ul");
const INLINE_TAGS = words("a b code del em i strong sub sup");
const STRUCTURE = "blockquote, dl, h1, h2, h3, h4, h5, h6, iframe, pre, table, [role=row]";
const PIECE_CHARS = 6000;
const LINE = { chars: 600, barHeight: 72, rowHeight: 200 };
/** Stands around each block of a line until the line is whole. */
const BREAK = "\0";

const escapeHtml = (text: string) => text.replaceAll(BREAK, "").replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

const saysSomething = (html: string) => /[^\s\0]/.test(html.replace(/<[^>]*>/g, ""));

/** A record, a control, a bar or a menu, with no parts that Markdown has a form for. */
const isOneLine = measured((element): boolean => {
  if (!element.firstElementChild || /^(table|thead|tbody|tfoot|tr|pre)$/.test(element.localName)) return false;
  if (isCell(element) || isControl(element)) return !element.querySelector(STRUCTURE);
  if (!isBlock(element) || element.textContent.length > LINE.chars * 8 || element.querySelector(STRUCTURE)) return false;
  const parts = drawnChildren(element);
  if (tidy(element.textContent).length > LINE.chars || isPreformatted(element)) return false;
  if (isNavigation(element)) return roleOf(element) !== "tree";
  const { height } = boxOf(element);
  const { display, flexDirection } = styleOf(element);
  if (height <= LINE.barHeight && /flex|grid/.test(display) && flexDirection.startsWith("row")) return true;
  const isOneRecord = isMarkedRow(element) || isRecord(element) || takesRef(element);
  const holdsRecords = element.querySelector("ul, ol, p + p") || parts.filter((part) => isRecord(part) && part.childElementCount > 1).length > 2;
  return isOneRecord && height <= LINE.rowHeight && (!holdsRecords || roleOf(element) === "row");
});

/** Its parts are a caption with its icon or its count, and not the fields of a record. */
const isOneThing = (element: Element) => isControl(element) || (isActionable(element) && textsOf(element, 3).length < 3);

interface Place {
  /** The frames that have been met. */
  frames: Element[];
  /** The element that takes one line, if there is one around. */
  line?: Element;
}

function textHtml(text: Text) {
  const sight = sightOfWords(text);
  return sight === "absent" ? "" : (sight === "hidden" ? " [hidden] " : "") + escapeHtml(text.data);
}

const isInSight = (field: Element) => sightOf(field) === "seen" || sightOf(parentOf(field)!) !== "absent";

/** An element's content with what it shows by its looks alone. */
function withStates(element: DomElement, inner: string) {
  if (!takesRef(element) && !isMarkedRow(element) && !isRecord(element)) return inner;
  const { role, name, states: { checked, pressed, selected, current, active, bold } = {} } = nodeOf(element);
  if (/checkbox|radio|switch/.test(role)) return ` [${checked === "mixed" ? "-" : checked ? "x" : "\u00a0"}] ${inner}`;
  if (!saysSomething(inner)) return role === "generic" && name ? ` (${escapeHtml(name)}) ` : inner;
  const mark = bold ? "bold" : (pressed ?? selected ?? current ?? active) && "chosen";
  return mark && !/ \((bold|chosen)\)/.test(inner) ? inner.replace(/([^<>\s\0])(?=(?:<[^>]*>|[\s\0])*$)/, `$1 (${mark})`) : inner;
}

function plainHtml(node: Node, place: Place): string {
  if (isText(node)) return isPainted(parentOf(node)!) ? textHtml(node) : "";
  if (!isElement(node) || isGone(node) || isDecoration(node)) return "";
  if (isFrame(node)) {
    place.frames.push(node);
    return "";
  }
  const isCodeEditor = isEditingHost(node) && isPreformatted(node) && !isConcealed(node);
  const lines = allPaintedLines(node)?.map(({ text }) => text).join("\n") ?? drawnLines(node) ?? (isCodeEditor ? editedText(node) : "");
  if (lines) return sightOf(node) === "seen" ? `<pre>${escapeHtml(lines)}</pre>` : "";
  if (holdsValue(node) && !isEditingHost(node)) {
    if (!isInSight(node)) return "";
    const value = hasTag(node, "input") && /^(button|submit|reset)$/.test(node.type) ? node.value : valueOnLine(node);
    return withStates(node, ` ${escapeHtml(value)} `);
  }
  if (hasTag(node, "img")) return sightOf(node) === "absent" || node.alt === tidy(parentOf(node)!.textContent) ? "" : ` ${escapeHtml(node.alt)} `;
  if (isTitledSign(node) && sightOf(node) === "seen") return ` (${escapeHtml(node.getAttribute("title")!)}) `;
  const beginsLine = !place.line && isOneLine(node);
  const within = beginsLine ? { ...place, line: node } : place;
  const inner = withStates(node, [...childrenOf(node)].map((child) => plainHtml(child, within)).join(""));
  return wrapped(node, beginsLine ? asLine(inner, isCell(node) || isOneThing(node) ? " " : " | ") : inner, place.line);
}

/** Its parts that have words, with a separator between them. A tag that was opened in one part may close in another. */
function asLine(html: string, separator: string) {
  let hasWords = false;
  return html.split(BREAK).reduce((line, part) => {
    const isWorded = saysSomething(part);
    const before = isWorded && hasWords ? separator : "";
    hasWords ||= isWorded;
    return line + before + (isWorded ? part.trim() : part.replace(/\s+(?![^<]*>)/g, ""));
  }, "");
}

/** In a text, every link has its address. An application's menus have none, and a row has that of its title. */
function addressOf(link: Element, line?: Element) {
  const address = roleOf(link) === "link" ? destination(link) : "";
  if (!address.startsWith("/")) return address.startsWith("#") ? "" : address;
  if (closest(link, isNavigation)) return "";
  const row = closest(link, (each) => each.localName === "tr") ?? (line === link || line?.localName === "li" ? null : line);
  return !row || (titleLinkOf(row) === link && briefDestination(link) === address) ? address : "";
}

function wrapped(element: Element, inner: string, line?: Element) {
  const name = element.localName;
  if (/^(h\d|li)$/.test(name) && !saysSomething(inner)) return "";
  const isApart = isBlock(element) || (isControl(element) && roleOf(element) !== "link");
  if (line && !INLINE_TAGS.has(name)) return isApart ? BREAK + (isOneThing(element) ? asLine(inner, " ") : inner) + BREAK : inner;
  // Markdown keeps indentation and blank lines only in a block of code.
  if (!line && isBlock(element) && isPreformatted(element) && /\n\s/.test(inner.trim()) && !/<(pre|a|table)\b/.test(inner)) return `<pre>${inner}</pre>`;
  if (!KEPT_TAGS.has(name)) return isBlock(element) ? `<div>${inner}</div>` : isApart ? ` ${inner} ` : inner;
  const address = name === "a" ? addressOf(element, line) : "";
  const html = `<${name}${address ? ` href="${escapeHtml(address)}"` : ""}>${line ? asLine(inner, " ") : inner}</${name}>`;
  if (!INLINE_TAGS.has(name) || !isBlock(element)) return html;
  return line ? BREAK + html + BREAK : `<div>${html}</div>`;
}

/** Each frame is an entry, for Python to read in its place. */
export function* article(element: Element): Generator<Html | Entry> {
  const isRows = /^(table|thead|tbody|tfoot)$/.test(element.localName);
  const frames = isFrame(element) ? [element] : [];
  let html = "";
  function* piece() {
    if (html) yield { html: isRows ? `<table>${html}</table>` : wrapped(element, html) };
    html = "";
    for (const frame of frames.splice(0)) yield { item: { role: "iframe", ref: refOf(frame) }, depth: 0 };
  }
  for (const child of isFrame(element) ? [] : childrenOf(element)) {
    const isLarge = isElement(child) && child.firstElementChild && child.textContent.length > PIECE_CHARS;
    if (isLarge && child.localName !== "tr" && !holdsValue(child) && !isGone(child) && !paintedLines(child)) {
      yield* piece();
      yield* article(child);
    } else html += plainHtml(child, { frames });
    if (html.length > PIECE_CHARS * 2 && isElement(child) && isBlock(child)) yield* piece();
  }
  yield* piece();
}
