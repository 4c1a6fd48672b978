// @ts-nocheck
// Finding words anywhere on the page without measuring all of it.

import { CHUNK_CHARS, look, portable, remark, take, TEXT_LINE_LIMIT, Walk } from "./ariaSnapshot.ts";
import { suspectedHosts } from "./bridge.ts";
import { setBaseline } from "./diff.ts";
import {
  allRoots, childrenOf, closest, holdsValue, isBlock, isEditingHost, isElement, isFrame, isGone, isPainted, isShown, isText,
  parentOf, rootOf, shownFrames, UNDRAWN,
} from "./dom.ts";
import { shownValue } from "./fields.ts";
import { isDecoration, takesRef } from "./interactive.ts";
import { nameOf } from "./names.ts";
import { destination, lineOf } from "./nodes.ts";
import { refOf, resolve } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { rowOf } from "./row.ts";
import { chain, patternOf, Refusal, words } from "./util.ts";
import { mainScroller, positionOf } from "./viewport.ts";

function position() {
  const scroller = mainScroller("down") ?? mainScroller("up");
  return scroller && !isFrame(scroller) ? positionOf(scroller) : "";
}

function* pageLines() {
  const { first, rest, whole, front } = look();
  setBaseline({ first, whole, front });
  if (!whole && !front) yield remark(`(too large to show whole; in view: ${position() || "the top"})`);
  yield* chain(first, rest);
}

const readings = new Map();

let nextReading = 1;

function nextChunk(id) {
  const { taken, done } = take(readings.get(id), CHUNK_CHARS);
  if (done) readings.delete(id);
  return { id, done, lines: taken.map(portable), suspects: suspectedHosts.length, title: document.title, url: location.href };
}

function startReading(lines) {
  readings.delete(nextReading - 20);
  readings.set(nextReading, lines);
  return nextChunk(nextReading++);
}

export function read({ scope, query, format }) {
  const root = scope ? resolve(scope) : document.documentElement;
  if (query) return startReading(matchLines(root, query));
  if (format === "text") return startReading(articleChunks(root));
  return startReading(scope ? new Walk({ whole: root }).lines(root) : pageLines());
}

export function more(id) {
  if (!readings.has(id)) throw new Refusal("stale_cursor", "that cursor has expired. Call `observe` again.");
  return nextChunk(id);
}
const WORDY_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];

/** The innermost elements whose text matches, even where the match spans several of their children. */
function* textMatches(parent, pattern) {
  let deeper = false;
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
    if (!pattern.test(child.textContent)) continue;
    deeper = true;
    if (child.localName === "select") yield child;
    else if (!UNDRAWN.has(child.localName) && !isGone(child)) yield* textMatches(child, pattern);
  }
  const own = () => [...parent.childNodes].some((node) => isText(node) && pattern.test(node.data));
  if (parent !== document && (deeper ? own() : pattern.test(parent.textContent))) yield parent instanceof ShadowRoot ? parent.host : parent;
}

export function* matches(scope, pattern) {
  const roots = rootOf(scope) ? chain(allRoots(scope), allRoots(rootOf(scope))) : allRoots(scope);
  for (const root of roots) {
    yield* textMatches(root, pattern);
    for (const element of root.querySelectorAll(`input, textarea, ${WORDY_ATTRIBUTES.map((name) => `[${name}]`)}`)) {
      const texts = WORDY_ATTRIBUTES.map((name) => element.getAttribute(name) ?? "");
      if ([...texts, holdsValue(element) ? shownValue(element) : ""].some((text) => pattern.test(text))) yield element;
    }
  }
}

/** The elements that make a match understandable: its row or block, and what it labels. */
function surroundings(element) {
  const label = closest(element, (each) => each.localName === "label");
  if (label?.control) return [label, label.control];
  const anchor = closest(element, isControl) ?? element;
  const row = roleOf(anchor) === "row" ? anchor : rowOf(anchor);
  if (row && row.textContent.length < TEXT_LINE_LIMIT) return [row];
  if (isControl(anchor)) return [anchor];
  const block = closest(anchor, isBlock) ?? anchor;
  const next = block.nextElementSibling;
  const introducesNext = block.textContent.length < 60 && next?.textContent.length < TEXT_LINE_LIMIT;
  return introducesNext ? [block, next] : [block];
}

function* matchLines(scope, query) {
  const pattern = patternOf(query);
  const shown = new WeakSet();
  for (const element of matches(scope, pattern)) {
    if (!isShown(element)) continue;
    for (const part of surroundings(element)) {
      const isLarge = part.textContent.length > TEXT_LINE_LIMIT;
      for (const line of new Walk({ shown: isLarge ? undefined : shown, whole: part }).lines(part)) {
        if (!isLarge) yield line;
        else if (pattern.test(line.text) || (line.node === part && takesRef(part))) yield { ...line, depth: 0 };
      }
    }
  }
  for (const frame of shownFrames(scope)) {
    if (!shown.has(frame)) yield { depth: 0, text: lineOf(frame), frame: refOf(frame) };
  }
}

export function hasText(query) {
  const pattern = patternOf(query);
  const top = document.documentElement;
  const says = (element) => rootOf(element) || holdsValue(element) || pattern.test(`${element.innerText ?? element.textContent} ${nameOf(element)}`);
  for (const element of top ? matches(top, pattern) : []) if (isShown(element) && says(element)) return true;
  return false;
}
const KEPT_TAGS = words("a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong sub sup table td th tr ul");
const PIECE_CHARS = 6000;

const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function plainHtml(node, frames) {
  if (isText(node)) return isPainted(parentOf(node)) ? escapeHtml(node.data) : "";
  if (!isElement(node) || isGone(node) || isDecoration(node)) return "";
  if (isFrame(node)) return frames.push(node), "";
  if (holdsValue(node) && !isEditingHost(node)) return ` ${escapeHtml(shownValue(node))} `;
  if (node.localName === "img") return escapeHtml(node.alt);
  const inner = [...childrenOf(node)].map((child) => plainHtml(child, frames)).join("");
  return wrapped(node, inner);
}

function wrapped(element, inner) {
  const tag = KEPT_TAGS.has(element.localName) ? element.localName : isBlock(element) ? "div" : "span";
  const url = tag === "a" ? destination(element) : "";
  return `<${tag}${url && !url.startsWith("#") ? ` href="${escapeHtml(url)}"` : ""}>${inner}</${tag}>`;
}

function* articleChunks(element) {
  const isRows = /^(table|thead|tbody|tfoot)$/.test(element.localName);
  let [html, frames] = ["", []];
  function* piece() {
    if (html) yield { depth: 0, text: isRows ? `<table>${html}</table>` : wrapped(element, html) };
    for (const frame of frames) yield { depth: 0, text: "", frame: refOf(frame) };
    [html, frames] = ["", []];
  }
  if (isFrame(element)) frames.push(element);
  for (const child of isFrame(element) ? [] : childrenOf(element)) {
    const isLarge = isElement(child) && child.firstElementChild && child.textContent.length > PIECE_CHARS;
    if (isLarge && child.localName !== "tr" && !holdsValue(child) && !isGone(child)) {
      yield* piece();
      yield* articleChunks(child);
    } else html += plainHtml(child, frames);
    if (html.length > PIECE_CHARS * 2 && isElement(child) && isBlock(child)) yield* piece();
  }
  yield* piece();
}
