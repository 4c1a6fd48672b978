// Bringing more of a list into the page, for `collect` and for a routine's loop.

import { workStatus } from "./bridge.ts";
import { currentRows, hasRead, isPlaced, scrollerOf, topOf } from "./collect.ts";
import { ancestorsOf, boxOf, isShown } from "./dom.ts";
import type { ListPattern } from "./list.ts";
import { emptiedHolder, type LoopTarget, rowsOfLoop } from "./loopRows.ts";
import { surveyOf } from "./pagination.ts";
import { beginAction } from "./settle.ts";
import { neighboursOf } from "./listNeighbours.ts";
import { PAGE_OVERLAP } from "./viewport.ts";

const SPINNERS = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner], [class*=skeleton], [class*=loading]";
const PROMISE = /^\p{L}+( \p{L}+){0,3} ?(…|\.\.\.)$/u;

/** The list that `collect` has learned, or the one that a target stands in. */
type List = { pattern: ListPattern } | { target: LoopTarget };

const rowsOf = (list: List) => ("pattern" in list ? currentRows(list.pattern) : rowsOfLoop(list.target));

/** The first and the last as they are drawn, which in a list that grows upwards may be the other way round. */
function endsOf(rows: Element[]) {
  const [first, last] = [rows[0], rows.at(-1)!];
  return boxOf(first).top <= boxOf(last).top ? { first, last } : { first: last, last: first };
}

let hasScrolled = false;

/** True if it moved. What an earlier move set going is still waited for. */
function move(scroller: Element, by: number) {
  const before = scroller.scrollTop;
  scroller.scrollBy({ top: by, behavior: "instant" });
  if (Math.abs(scroller.scrollTop - before) < 1) return false;
  const { pending, distant } = workStatus();
  if (!hasScrolled || !(pending + distant)) beginAction();
  return (hasScrolled = true);
}

/** A virtualised list holds only the rows near the view, so a list or page that is new is read from its top. */
export function rewindList(list: List, unlessRead: boolean) {
  const rows = rowsOf(list);
  if (!rows.length || (unlessRead && rows.some(hasRead))) return false;
  const scroller = scrollerOf(rows[0]);
  return move(scroller, -scroller.scrollHeight);
}

/** Brings the last row to the top, which can skip none. With `past`, goes a screen further. True if it moved. */
export function scrollList(list: List, past: boolean) {
  const rows = rowsOf(list);
  if (!rows.length) return false;
  const { last } = endsOf(rows);
  const scroller = scrollerOf(last);
  if (!past) return move(scroller, boxOf(last).top - topOf(scroller));
  return move(scroller, scroller.clientHeight * PAGE_OVERLAP);
}

/** Tells whether rows have come above the first. */
export function listTop(list: List) {
  const rows = rowsOf(list);
  return { text: rows.length ? endsOf(rows).first.textContent.replace(/\s+/g, " ").slice(0, 500) : "", drawn: rows.length };
}

/**
 * `shown` if the page shows that rows are on their way: by a request, a spinner, or room kept for them.
 * `possible` if it has set a timer, or only says so.
 */
export function listLoading(list: List, atTop: boolean): "shown" | "possible" | "no" {
  const rows = rowsOf(list);
  const { requests, distant, pending } = workStatus();
  if (requests) return "shown";
  if (!rows.length) return "pattern" in list ? "shown" : distant + pending ? "possible" : "no";
  const end = endsOf(rows)[atTop ? "first" : "last"];
  const around = ancestorsOf(end, 3);
  const [row, room] = [boxOf(end), boxOf(around[0])];
  const keepsRoom = !atTop && isPlaced(end) && room.bottom - row.bottom > Math.max(2 * row.height, innerHeight);
  const isBeyond = (each: Element) => (atTop ? boxOf(each).bottom <= row.top + 1 : boxOf(each).top >= row.top);
  const spins = (each: Element) => isShown(each) && boxOf(each).height > 0 && isBeyond(each) && !end.contains(each);
  if (keepsRoom || [...around.at(-1)!.querySelectorAll(SPINNERS)].some(spins)) return "shown";
  const promises = () => neighboursOf([end]).some(({ kind, text, distance, element }) => kind === "text" && !distance && PROMISE.test(text) && isBeyond(element));
  return (hasScrolled && distant + pending > 0) || promises() ? "possible" : "no";
}

/** `scrolledPast` counts the rows of this page, of which a virtualised list draws only some. */
export function surveyList(list: List, scrolledPast: number, page: number, signature: string | null, isOnlyHint: boolean) {
  // A bar of buttons laid out as a table may pass for a row.
  const rows = rowsOf(list).filter((row) => row.textContent.trim() || row.querySelector("img") || row.shadowRoot);
  const anchors = rows.length || "pattern" in list ? rows : emptiedHolder(list.target);
  return surveyOf(anchors, Math.max(rows.length, scrolledPast), page, signature, isOnlyHint);
}
