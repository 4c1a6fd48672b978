// Finding a stretch of text in a field, an editor or the page, and making sure that exactly it is selected.

import {
  boxOf, childrenOf, closest, type DomElement, elementAt, hasTag, holds, isBlock, isElement, isGone, isPainted, isScroller, isText,
  parentOf, styleOf, viewport,
} from "./dom.ts";
import { fieldIn, isConcealed, isRelay, takesText } from "./fields.ts";
import { isOutOfSight } from "./hover.ts";
import { called, refOf, resolve } from "./refs.ts";
import { clip, paint, quote, Refusal, tidy } from "./util.ts";

const MOST_MATCHES = 1000;
const SHOWN_MATCHES = 5;
const CONTEXT = 25;

type Field = HTMLInputElement | HTMLTextAreaElement;
/** A text node or a field, with where its text begins in the text of the whole. */
type Piece = { node: Text | Field; start: number };
type Match = { field: Field; start: number; end: number } | { field: null; range: Range };

const isField = (node: Node): node is Field => isElement(node) && (hasTag(node, "input") || hasTag(node, "textarea"));

function flatten(root: DomElement) {
  const pieces: Piece[] = [];
  let text = "";
  const add = (node: Piece["node"], said: string) => {
    pieces.push({ node, start: text.length });
    text += said;
  };
  const visit = (element: DomElement) => {
    if (isField(element)) {
      // No match can run into or out of a field.
      text += "\0";
      if (takesText(element) && !isRelay(element) && !isConcealed(element)) add(element, `${element.value}\0`);
      return;
    }
    for (const child of childrenOf(element)) {
      if (isText(child) && isPainted(element)) add(child, child.data);
      if (!isElement(child) || isGone(child) || child.localName === "select") continue;
      const gap = isBlock(child) ? "\n" : "";
      text += gap;
      visit(child);
      text += gap;
    }
  };
  visit(root);
  return { pieces, text };
}

function matchAt(pieces: Piece[], start: number, end: number): Match {
  const [first, last] = [start, end - 1].map((index) => pieces.findLast((piece) => piece.start <= index)!);
  if (isField(first.node)) return { field: first.node, start: start - first.start, end: end - first.start };
  const range = new Range();
  range.setStart(first.node, start - first.start);
  range.setEnd(last.node, end - last.start);
  return { field: null, range };
}

const holderOf = (match: Match) => match.field ?? parentOf(match.range.startContainer)!;

/** In whole words and with its cuts marked, since an unmarked piece of a secret would not be masked. */
function contextOf(text: string, start: number, end: number) {
  const [from, to] = [Math.max(0, start - CONTEXT), end + CONTEXT];
  // A cut word is left out, unless the script puts no spaces between words.
  const before = from > 0 ? `…${text.slice(from, start).replace(/^[!-~]+/, "")}` : text.slice(0, start);
  const after = to < text.length ? `${text.slice(end, to).replace(/[!-~]+$/, "").trimEnd()}…` : text.slice(end);
  return tidy(before.replace(/^…\s+/, "…") + text.slice(start, end) + after);
}

/** Case counts only if that leaves a match, and so do the ends of words. */
function matchesOf(root: DomElement, wanted: string) {
  const { pieces, text } = flatten(root);
  const body = wanted.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "[\\s\\u200b]+");
  const whole = `(?<![\\p{L}\\d])${body}(?![\\p{L}\\d])`;
  for (const pattern of [new RegExp(whole, "gu"), new RegExp(body, "gu"), new RegExp(whole, "giu"), new RegExp(body, "giu")]) {
    const found = [...text.matchAll(pattern).take(MOST_MATCHES)].map(({ index, 0: said }) => ({
      match: matchAt(pieces, index, index + said.length),
      context: contextOf(text, index, index + said.length),
    }));
    const seen = found.filter(({ match }) => !isOutOfSight(holderOf(match)));
    if (seen.length) return seen;
  }
  return [];
}

/** An editor that takes its keys through an unseen field draws its text around that field. */
function scopeOf(ref: string | null) {
  if (!ref) return document.body ?? document.documentElement;
  const element = resolve(ref);
  if (isConcealed(element)) throw new Refusal("invalid_arguments", `${called(element)} holds a password. \`press\` Control+a to select it all.`);
  const holdsNoText = isRelay(element) || (takesText(element) && !isField(element) && !element.isContentEditable);
  return (holdsNoText && closest(element, (each) => each !== element && !!each.textContent.trim())) || element;
}

let chosen: Match | null = null;
let search: { scope: DomElement; wanted: string; index: number; count: number; said: string } | null = null;

/** An editor draws its lines again as the caret moves. */
function followRedraw() {
  if (!search || !chosen || chosen.field || String(chosen.range) === search.said) return;
  const found = matchesOf(search.scope, search.wanted);
  if (found.length === search.count) chosen = found[search.index].match;
}

/** How many places there are. With one, or with `nth`, it is chosen and its holder's ref is given. */
export function findText(ref: string | null, wanted: string, nth: number | null) {
  const scope = scopeOf(ref);
  const found = matchesOf(scope, wanted);
  chosen = (nth ? found.at(nth - 1) : found.length === 1 ? found[0] : null)?.match ?? null;
  search = chosen && !chosen.field ? { scope, wanted, index: (nth ?? 1) - 1, count: found.length, said: String(chosen.range) } : null;
  const holder = chosen && holderOf(chosen);
  if (holder && !chosen?.field && styleOf(holder).userSelect === "none" && !drawsOwnSelection(holder)) {
    throw new Refusal("not_editable", `the page does not let ${quote(clip(wanted, 80))} be selected.`);
  }
  const contexts = found.slice(0, SHOWN_MATCHES).map(({ context }) => clip(context, 120));
  return { count: found.length, contexts, holder: holder && refOf(holder), isField: !!chosen?.field };
}

/** A code editor, which goes by the mouse alone and leaves the browser's selection aside. */
function drawsOwnSelection(holder: DomElement) {
  if (holder.isContentEditable) return false;
  const isItsField = (field?: DomElement) => !!field && (isRelay(field) || (!isField(field) && !field.isContentEditable));
  const hasOwnInput = (each: Element) => isItsField(fieldIn(each)) || [...each.children].some((child) => takesText(child) && isItsField(child));
  return /mono|courier|consol|menlo/i.test(styleOf(holder).fontFamily) && !!closest(holder, (each) => each !== document.body && each !== document.documentElement && hasOwnInput(each));
}

function edgeOf(range: Range, isEnd: boolean) {
  const letter = range.cloneRange();
  letter.collapse(!isEnd);
  if (isEnd) letter.setStart(range.endContainer, range.endOffset - 1);
  else letter.setEnd(range.startContainer, range.startOffset + 1);
  const holder = parentOf(letter.startContainer)!;
  const box = [...letter.getClientRects()].at(isEnd ? 0 : -1) ?? boxOf(holder);
  const isRightEdge = isEnd !== (styleOf(holder).direction === "rtl");
  return { holder, x: box.left + box.width * (isRightEdge ? 0.8 : 0.2), y: box.top + box.height / 2 };
}

/** The point on the chosen text's first or last letter, scrolled into view. */
export async function textEdge(isEnd: boolean) {
  followRedraw();
  if (!chosen || chosen.field || chosen.range.collapsed) throw new Refusal("stale_ref", "the text has just changed. Call `observe` and try again.");
  const { range } = chosen;
  const coverAt = ({ holder, x, y }: ReturnType<typeof edgeOf>) => {
    const hit = elementAt(x, y);
    const block = closest(holder, (each) => isScroller(each) || boxOf(each).height > viewport().bottom / 4) ?? holder;
    return hit && (holds(holder, hit) || (drawsOwnSelection(holder) && (holds(block, hit) || holds(hit, holder)))) ? null : (hit ?? document.documentElement);
  };
  let edge = edgeOf(range, isEnd);
  const scrolled = !!coverAt(edge);
  if (scrolled) {
    edge.holder.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    const scroller = closest(edge.holder, isScroller);
    const area = scroller ? boxOf(scroller) : viewport();
    const { x, y } = edgeOf(range, isEnd);
    const left = x < area.left || x > area.right ? x - (area.left + area.right) / 2 : 0;
    (scroller ?? window).scrollBy({ left, top: y - (area.top + area.bottom) / 2, behavior: "instant" });
    await paint(2);
    edge = edgeOf(range, isEnd);
  }
  const cover = !isEnd && coverAt(edge);
  if (cover) throw new Refusal("covered", `the text is behind ${called(cover)}. Deal with that first; \`observe\` shows it.`);
  // A press inside what is selected would begin to drag it.
  if (!isEnd && !drawsOwnSelection(edge.holder)) getSelection()?.removeAllRanges();
  return { x: edge.x, y: edge.y, scrolled };
}

function swallowClick(event: Event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Just before the button comes up. The mouse cannot begin a selection inside a link, and may miss a thin letter, so
 * the selection is set. The click that ends the gesture must not follow that link.
 */
export function fixSelection() {
  followRedraw();
  if (!chosen) return;
  if (chosen.field) {
    const { field, start, end } = chosen;
    field.focus({ preventScroll: true });
    if (field.selectionStart !== null) return field.setSelectionRange(start, end);
    // Fields for numbers and addresses have no such method.
    getSelection()?.modify("move", "backward", "documentboundary");
    for (let index = 0; index < end; index++) getSelection()?.modify(index < start ? "move" : "extend", "forward", "character");
    return;
  }
  const { range } = chosen;
  const holder = holderOf(chosen);
  if (closest(holder, (each) => /^(a|button|label|summary)$/.test(each.localName))) {
    addEventListener("click", swallowClick, { capture: true, once: true });
  }
  if (!range.collapsed && !drawsOwnSelection(holder)) getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
}

/** Null if the page draws its own selection, which cannot be read. */
export function selectedText() {
  removeEventListener("click", swallowClick, true);
  const field = chosen?.field;
  if (field?.selectionStart != null) return field.value.slice(field.selectionStart, field.selectionEnd!);
  const holder = chosen && !field && parentOf(chosen.range.startContainer);
  return holder && drawsOwnSelection(holder) ? null : String(getSelection() ?? "");
}
