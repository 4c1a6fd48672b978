// Bringing more of the list that `collect` reads into the page.

import { workStatus } from "./bridge.ts";
import { isPlaced, listReader, listRows, scrollerOf, topOf } from "./collect.ts";
import { ancestorsOf, boxOf, encloses, isShown } from "./dom.ts";
import type { ListPattern } from "./list.ts";
import { findNextControl } from "./pagination.ts";
import { PAGE_OVERLAP } from "./viewport.ts";

const SPINNERS = "[aria-busy=true], [role=progressbar], [class*=spinner], [class*=skeleton], [class*=loading]";

/** A virtualised list holds only the rows near the view, so a list or page that is new is read from its top. */
export function rewindList(pattern: ListPattern) {
  const list = listReader(pattern);
  const rows = list.rows();
  if (!rows.length || !scrollerOf(rows[0]).scrollTop || rows.some((row) => list.hasRead(row))) return false;
  scrollerOf(rows[0]).scrollTo({ top: 0, behavior: "instant" });
  return true;
}

/** Brings the last row to the top, which can skip none. With `past`, goes a screen further. True if it moved. */
export function scrollList(past: boolean) {
  const last = listRows().at(-1);
  if (!last) return false;
  const scroller = scrollerOf(last);
  const before = scroller.scrollTop;
  scroller.scrollBy({ top: past ? scroller.clientHeight * PAGE_OVERLAP : boxOf(last).top - topOf(scroller), behavior: "instant" });
  return Math.abs(scroller.scrollTop - before) >= 1;
}

/** The page shows that rows are on their way: a request, a spinner, or room kept for them. */
export function listIsLoading() {
  const last = listRows().at(-1);
  if (!last || workStatus().requests) return true;
  const around = ancestorsOf(last, 3);
  const [row, room] = [boxOf(last), boxOf(around[0])];
  const keepsRoom = isPlaced(last) && room.bottom - row.bottom > Math.max(2 * row.height, innerHeight);
  const spins = (each: Element) => isShown(each) && boxOf(each).height > 0 && boxOf(each).top >= row.top && !encloses(last, each);
  return keepsRoom || [...around.at(-1)!.querySelectorAll(SPINNERS)].some(spins);
}

export const nextControl = (signature: string | null) => findNextControl(listRows(), signature);
