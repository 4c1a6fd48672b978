// What tells one download from another, before it is fetched.

import { closest, hasTag, isShown, parentOf, queryAll } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { neighboursOf } from "./listNeighbours.ts";
import { headingAbove } from "./locator.ts";
import { addressOf } from "./pageAddresses.ts";
import { resolve } from "./refs.ts";
import { isDataRow, isTableRow } from "./rows.ts";
import { listRowOf } from "./rowShapes.ts";
import { tidy } from "./util.ts";

const NEAR = 30;
const CHOSEN = "[aria-selected=true]:not(tr, [role=row]), [aria-pressed=true], h1";

/** Where a control leads, what the page says above its list, and what is chosen or typed there. */
export function documentPlace(ref: string) {
  const control = resolve(ref);
  const link = closest(control, (each) => hasTag(each, "a")) ?? control;
  const row = listRowOf(control);
  const rows = row ? [...parentOf(row)!.children].filter((each) => each.localName === row.localName && (!isTableRow(each) || isDataRow(each))) : [];
  const above = neighboursOf(rows.length ? rows : [control]).filter(({ side, kind, distance }) => side === "before" && kind === "text" && distance <= NEAR);
  const isSetting = (field: Element) => isShown(field) && !rows.some((each) => each.contains(field));
  const fields = queryAll("select, input:not([type=password], [type=checkbox], [type=radio]), input:checked").filter(isSetting);
  return {
    address: addressOf(link)?.href ?? "",
    said: [headingAbove(control), ...above.map(({ text }) => text), ...queryAll(CHOSEN).filter(isShown).map((each) => tidy(each.textContent))],
    settings: fields.map((each) => (hasTag(each, "input") && each.checked ? `${each.name}=${each.value}` : shownValue(each))).filter(Boolean),
  };
}
