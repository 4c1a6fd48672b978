// Reading a document a chunk at a time: as a tree, as the matches of a query, or as an article.

import { CHUNK_CHARS, type Entry, remark, sizeOfEntry, snapshotPage, take, TEXT_LIMIT, walk } from "./ariaSnapshot.ts";
import { documentFacts, portable, setBaseline } from "./diff.ts";
import {
  allRoots, childrenOf, closest, type DomElement, hasTag, holdsValue, isBlock, isEditingHost, isElement, isFrame, isGone,
  isPainted, isShown, isText, parentOf, rootOf, shownFrames, UNDRAWN,
} from "./dom.ts";
import { isConcealed, shownValue, valueOnLine } from "./fields.ts";
import { isActionable, isDecoration, takesRef } from "./interactive.ts";
import { shownNameOf } from "./labels.ts";
import { destination, nodeOf, textNode, wordsOfNode } from "./nodes.ts";
import { allPaintedLines, paintedLines, PAINTERS } from "./painted.ts";
import { drawnLines, editorText, isPreformatted } from "./preformatted.ts";
import { refOf, resolve } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { rowOf } from "./rows.ts";
import { chain, patternOf, Refusal, words } from "./util.ts";
import { mainScroller, positionOf } from "./viewport.ts";
import { seenText, type Sight, sightOf, sightOfWords } from "./visibility.ts";

/** A piece of an article, for Python to turn into Markdown. */
type Html = { html: string };

// --- Finding words anywhere on the page without measuring all of it

const WORDY_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];

/** The innermost elements whose text matches, even where the match spans several of their children. */
function* textMatches(parent: ParentNode, pattern: RegExp): Generator<DomElement> {
  let deeper = false;
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
    if (!pattern.test(child.textContent)) continue;
    deeper = true;
    if (child.localName === "select") yield child;
    else if (paintedLines(child)) continue;
    else if (!UNDRAWN.has(child.localName) && !isGone(child)) yield* textMatches(child, pattern);
  }
  const own = () => [...parent.childNodes].some((node) => isText(node) && pattern.test(node.data));
  const element = parent instanceof ShadowRoot ? parent.host : parent;
  if (isElement(element) && (deeper ? own() : pattern.test(parent.textContent ?? ""))) yield element;
}

export function* matches(scope: Element, pattern: RegExp): Generator<DomElement> {
  const inner = rootOf(scope);
  for (const root of chain(allRoots(scope), inner ? allRoots(inner) : [])) {
    yield* textMatches(root, pattern);
    for (const painter of root.querySelectorAll(PAINTERS)) if (allPaintedLines(painter)?.some(({ text }) => pattern.test(text))) yield painter;
    for (const element of root.querySelectorAll(`input, textarea, ${WORDY_ATTRIBUTES.map((name) => `[${name}]`)}`)) {
      const texts = WORDY_ATTRIBUTES.map((name) => element.getAttribute(name) ?? "");
      if ([...texts, holdsValue(element) ? shownValue(element) : ""].some((text) => pattern.test(text))) yield element;
    }
  }
}

/** Whether a person can see the words by which an element matched. */
function sightOfMatch(element: Element, pattern: RegExp): Sight {
  if (holdsValue(element)) return sightOf(element) === "seen" ? "seen" : sightOf(parentOf(element)!);
  if (pattern.test(seenText(element))) return "seen";
  if (pattern.test(seenText(element, "hidden"))) return "hidden";
  const isOwn = allPaintedLines(element) ?? (pattern.test(shownNameOf(element)) && !pattern.test(element.textContent));
  return isOwn ? sightOf(element) : "absent";
}

/** The elements that make a match understandable: its row or block, and what it labels. */
function surroundings(element: Element): Element[] {
  const label = closest(element, (each) => each.localName === "label");
  if (label?.control) return [label, label.control];
  const anchor = closest(element, isControl) ?? element;
  const row = roleOf(anchor) === "row" ? anchor : rowOf(anchor);
  if (row && row.textContent.length < TEXT_LIMIT) return [row];
  if (isControl(anchor)) return [anchor];
  const block = closest(anchor, isBlock) ?? anchor;
  const next = block.nextElementSibling;
  return next && block.textContent.length < 60 && next.textContent.length < TEXT_LIMIT ? [block, next] : [block];
}

/** Ends with the frames, for Python to search in turn. */
function* search(scope: Element, query: string): Generator<Entry> {
  const pattern = patternOf(query);
  const shown = new WeakSet<Node>();
  for (const element of matches(scope, pattern)) {
    if (!isShown(element)) continue;
    const painted = allPaintedLines(element)?.filter(({ text }) => pattern.test(text));
    for (const { role, text } of painted ?? []) yield { item: { ...textNode(text), role }, depth: 0 };
    if (painted?.length || (!closest(element, isControl) && !isActionable(element) && sightOfMatch(element, pattern) === "absent")) continue;
    for (const part of surroundings(element)) {
      if (part.textContent.length <= TEXT_LIMIT) {
        yield* walk(part, { shown, inFull: part });
        continue;
      }
      for (const { item, source } of walk(part, { inFull: part })) {
        const says = "role" in item && pattern.test(`${wordsOfNode(item)}\n${item.url ?? ""}`);
        if (says || (source === part && takesRef(part))) yield { item, depth: 0 };
      }
    }
  }
  for (const frame of shownFrames(scope)) if (!shown.has(frame)) yield { item: nodeOf(frame), depth: 0 };
}

export function hasText(query: string) {
  const pattern = patternOf(query);
  const top = document.documentElement;
  for (const element of top ? matches(top, pattern) : []) if (isShown(element) && sightOfMatch(element, pattern) === "seen") return true;
  return false;
}

// --- The visible page as plain HTML

const KEPT_TAGS = words("a b blockquote br code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong sub sup table td th tr ul");
const PIECE_CHARS = 6000;

const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function textHtml(text: Text) {
  const sight = sightOfWords(text);
  return sight === "absent" ? "" : (sight === "hidden" ? " [hidden] " : "") + escapeHtml(text.data);
}

/** Adds the frames that it meets to `frames`. */
function plainHtml(node: Node, frames: Element[]): string {
  if (isText(node)) return isPainted(parentOf(node)!) ? textHtml(node) : "";
  if (!isElement(node) || isGone(node) || isDecoration(node)) return "";
  if (isFrame(node)) {
    frames.push(node);
    return "";
  }
  const lines = allPaintedLines(node)?.map(({ text }) => text).join("\n") ?? drawnLines(node) ?? (isEditingHost(node) && isPreformatted(node) && !isConcealed(node) ? editorText(node, Infinity) : "");
  if (lines) return sightOf(node) === "seen" ? `<pre>${escapeHtml(lines)}</pre>` : "";
  if (holdsValue(node) && !isEditingHost(node)) return sightOfMatch(node, /^/) === "absent" ? "" : ` ${escapeHtml(valueOnLine(node))} `;
  if (hasTag(node, "img")) return sightOf(node) === "absent" ? "" : escapeHtml(node.alt);
  return wrapped(node, [...childrenOf(node)].map((child) => plainHtml(child, frames)).join(""));
}

function wrapped(element: Element, inner: string) {
  // Markdown keeps indentation and blank lines only in a block of code.
  const isListing = isBlock(element) && isPreformatted(element) && /\n\s/.test(inner.trim()) && !/<(pre|a|table)\b/.test(inner);
  const tag = isListing ? "pre" : KEPT_TAGS.has(element.localName) ? element.localName : isBlock(element) ? "div" : "span";
  const url = tag === "a" ? destination(element) : "";
  return `<${tag}${url && !url.startsWith("#") ? ` href="${escapeHtml(url)}"` : ""}>${inner}</${tag}>`;
}

function* article(element: Element): Generator<Html | Entry> {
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
    } else html += plainHtml(child, frames);
    if (html.length > PIECE_CHARS * 2 && isElement(child) && isBlock(child)) yield* piece();
  }
  yield* piece();
}

// --- Readings

const KEPT_READINGS = 20;

const readings = new Map<number, Iterator<Entry | Html>>();
let nextReading = 1;

function* wholePage() {
  const snapshot = snapshotPage();
  setBaseline(snapshot);
  if (snapshot.extent === "view") {
    const scroller = mainScroller("down") ?? mainScroller("up");
    yield remark("too_large", scroller && !isFrame(scroller) ? positionOf(scroller, "down") : "the top");
  }
  yield* chain(snapshot.first, snapshot.rest);
}

/** The first chunk. Its `rest` is for `readMore`, and null if there is no more. */
export function read(scope: string | null, query: string | null, asArticle: boolean) {
  const root = scope ? resolve(scope) : document.documentElement;
  readings.delete(nextReading - KEPT_READINGS);
  readings.set(nextReading, query ? search(root, query) : asArticle ? article(root) : scope ? walk(root, { inFull: root }) : wholePage());
  return readMore(nextReading++);
}

export function readMore(rest: number) {
  const reading = readings.get(rest);
  if (!reading) throw new Refusal("stale_cursor", "that cursor has expired. Call `observe` again.");
  const { taken, done } = take(reading, CHUNK_CHARS, (each) => ("html" in each ? each.html.length : sizeOfEntry(each)));
  if (done) readings.delete(rest);
  return { items: taken.map((each) => ("html" in each ? each : portable(each))), rest: done ? null : rest, ...documentFacts() };
}
