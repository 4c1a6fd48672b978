// The list that a routine's target stands in, with the rows that do not match as well as those that do.

import { isPlaced, scrollerOf, topOf } from "./collect.ts";
import { boxOf, closest, type DomElement, drawnChildren, isA, isGone, isShown, nearest, parentOf, queryAll, runsIn, textsOf } from "./dom.ts";
import { mainListIn } from "./list.ts";
import { elementsOfKind, narrowed } from "./locator.ts";
import { roleOf } from "./roles.ts";
import { isDataRow, isTableRow, ROW_RUNS, rowWords } from "./rows.ts";
import { listRowOf } from "./rowShapes.ts";
import { headingsOver } from "./table.ts";
import { clip, tidy } from "./util.ts";

const CHROME = "nav, [role=navigation], [role=menu], [role=tablist], body > header, body > footer";
const EMPTY_MARK = "[class*=empty i], [class*=no-result i], [class*=noresult i], [class*=no-data i], [class*=nodata i], [class*=no-items i], [class*=blankslate i]";
const SAYS_EMPTY = /^(there are |you have )?(no|0) (?!.*(access|permission|right|privilege|credential|session))[\p{L} ]*\p{L}s\b|^nothing (to|here|left|found)\b/iu;
const MOST_LISTS = 200;

export type LoopTarget = Parameters<typeof narrowed>[1];

/** For each target, the elements that held its rows, with their rows' tag. They outlast the last row that matches. */
const knownHolders = new Map<string, Map<Element, string>>();

function listOf(target: LoopTarget) {
  const kin = narrowed(elementsOfKind(target), { ...target, row: [] });
  const all = narrowed(kin, target);
  const matches = target.nth ? all.slice(target.nth - 1, target.nth) : all;
  const key = JSON.stringify(target, (name, value: unknown) => (name === "compiled" ? undefined : value));
  const holders = new Map([...(knownHolders.get(key) ?? [])].filter(([holder]) => isShown(holder)));
  const rowAround = (element: Element) => closest(element, (each) => holders.get(parentOf(each)!) === each.localName);
  const learn = (element: DomElement) => {
    const row = holders.size < MOST_LISTS && !rowAround(element) && (isTableRow(element) && element.localName === "tr" ? element : listRowOf(element));
    if (row) holders.set(parentOf(row)!, row.localName);
  };
  matches.forEach(learn);
  knownHolders.set(key, new Map(holders));
  if (!holders.size && !matches.length) {
    const others = [...Map.groupBy(kin.filter((each) => !nearest(each, CHROME)), (each) => closest(each, (outer) => /^(table|grid|list)$/.test(roleOf(outer))) ?? document.body).values()];
    const example = others.sort((a, b) => b.length - a.length).at(0)?.at(-1) ?? mainRow(target);
    if (example) learn(example);
  }
  const isRow = (each: Element, tag: string) => each.localName === tag && !isGone(each) && (!isTableRow(each) || isDataRow(each)) && textsOf(each, 1).length > 0;
  const rows = [...holders].flatMap(([holder, tag]) => drawnChildren(holder).filter((each) => isRow(each, tag)));
  if (rows.length && isPlaced(rows[0])) rows.sort((a, b) => boxOf(a).top - boxOf(b).top);
  return { kin, matches, rows, holders, rowAround };
}

/** Where nothing is of the target's kind, as when no row has a "Pay" button, the page's main list stands in. */
function mainRow({ role }: LoopTarget) {
  const found = /^(row|listitem)$/.test(role ?? "") || !document.body ? null : mainListIn(document.body);
  return found && "row" in found && textsOf(found.row, 2).length > 1 ? found.row : undefined;
}

export const rowsOfLoop = (target: LoopTarget): Element[] => listOf(target).rows;

/** What stands for a list that has no rows left. */
export const emptiedHolder = (target: LoopTarget) => [...listOf(target).holders.keys()];

/** A table with no rows, or the words that a page shows in a list's place. */
function showsEmptyList() {
  const isEmptyTable = (table: Element) => ![...table.querySelectorAll("tr, [role=row]")].some(isDataRow);
  if (queryAll("table, [role=table], [role=grid], [role=treegrid]").some((table) => table.checkVisibility() && isEmptyTable(table))) return true;
  const isNotice = (each: Element) => isShown(each) && !nearest(each, CHROME) && textsOf(each, 1).length > 0;
  return queryAll(EMPTY_MARK).some(isNotice) || queryAll("p, div, li, td, h2, h3, h4, span").some((each) => !each.firstElementChild && SAYS_EMPTY.test(tidy(each.textContent)) && isNotice(each));
}

/** `kept` is more than a screen under the last row, as a virtualised list keeps for those that it has not drawn. */
function roomBelow(last: Element, scroller: Element): "kept" | "some" | "none" {
  const below = scroller.scrollHeight - scroller.scrollTop;
  if (below - scroller.clientHeight < 2) return "none";
  return below - (boxOf(last).bottom - topOf(scroller)) > scroller.clientHeight ? "kept" : "some";
}

/** Each row's texts, in the order in which they are drawn. `elsewhere` are those of lookalikes outside the list. */
export function readLoopRows(target: LoopTarget, most: number) {
  const { kin, matches, rows, holders, rowAround } = listOf(target);
  const matching = new Set(matches);
  const inRows = Map.groupBy(kin, rowAround);
  const entryOf = (element: DomElement) => ({ texts: rowWords(element).slice(0, ROW_RUNS), matches: matching.has(element) });
  const entriesOf = (row: Element) => {
    const inside = inRows.get(row) ?? [];
    const wanted = inside.filter((each) => matching.has(each));
    if (inside.length) return (wanted.length ? wanted : inside.slice(0, 1)).map(entryOf);
    return [{ texts: runsIn(row, ROW_RUNS).map((run) => run.text), matches: false }];
  };
  const listed = new Set<Element | null>(rows);
  const outside = kin.filter((each) => !listed.has(rowAround(each)));
  const entries = [...rows.slice(0, most + 1).flatMap(entriesOf), ...outside.filter((each) => matching.has(each)).map(entryOf)];
  const scroller = rows.length ? scrollerOf(rows[0]) : null;
  const title = queryAll("h1, h2, [role=heading]").find((each) => isShown(each) && !isA(each, `:is(${CHROME}) *`))?.textContent ?? document.title;
  return {
    rows: entries,
    elsewhere: outside.filter((each) => !matching.has(each)).slice(0, most).map((each) => entryOf(each).texts),
    headings: (rows.length && headingsOver(rows[0])) || [],
    isThere: entries.length > 0 || holders.size > 0 || showsEmptyList(),
    title: clip(tidy(title), 100),
    scrollTop: Math.round(scroller?.scrollTop ?? 0),
    room: scroller ? roomBelow(rows.at(-1)!, scroller) : "none",
  };
}
