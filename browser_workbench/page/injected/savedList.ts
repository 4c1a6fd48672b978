// A list in the words that a routine keeps, and the same list found again when all its rows have changed.

import { isGenerated } from "./attributes.ts";
import { type LooseLayout, looseLines, shownChildren } from "./boxGrid.ts";
import { workStatus } from "./bridge.ts";
import { type Column, fit, lineUp } from "./columns.ts";
import { ancestorsOf, closest, type DomElement, isA, isGone, isShown, nearest, parentOf, queryAll, type Test, textsOf } from "./dom.ts";
import { type EmptyTable, type Example, lastingId, listPatternOf } from "./list.ts";
import { hasAll, headingsAt, namesInTable, namesOf } from "./listHeadings.ts";
import { type Line, type ListPattern, membersOf, numberless, titleBefore, titleOver } from "./listMembers.ts";
import { divide } from "./rowCells.ts";
import type { PartKind } from "./rowParts.ts";
import { isDataRow, isTableRow, stableClasses } from "./rows.ts";
import { hasExactShape } from "./rowShapes.ts";
import { TABLE_ROWS, tableOf } from "./table.ts";
import { Refusal, tidy } from "./util.ts";
import { broadKind, kindOf, type ValueKind } from "./valueKinds.ts";

const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const UNSETTLED = "[aria-busy=true], [role=progressbar], [role=alert], [class*=spinner], [class*=skeleton], [class*=error], [class*=danger], input[type=password]";
const SAYS_UNSETTLED = /loading|…|\.\.\.$|error|fail|could not|couldn't|unable|try again|denied|expired|sign in|log in|fehler|erreur/i;
const SAYS_EMPTY = /(^|[^\p{L}\d.,])(no|not any|none|nothing|empty|0(?= \p{L})|kein\p{L}*|aucun\p{L}*|ning[uú]n\p{L}*|nessun\p{L}*|nenhum\p{L}*|geen|brak|нет)(\P{L}|$)|没有|暂无|ありません/iu;
const PART = /^(?:(\d+(?::\d+)?) )?(\S*)(?: \((.*)\))?$/;

/** See `SavedList` in protocol/lists.py. */
export interface SavedList {
  title: string;
  headings: string[];
  within: string;
  rows: string;
  groups: "" | "titles" | "lines";
  columns: string[];
  parts: Record<string, string>;
}

// Saving.

const lastingClasses = (element: Element) => [...element.classList].filter((name) => /^[a-z][\w-]*$/i.test(name) && !isGenerated(name) && stableClasses(element).includes(name));
const sharedClasses = (elements: Element[]) => lastingClasses(elements[0]).filter((name) => elements.every((each) => each.classList.contains(name)));

/** The shortest selector that fits the holders and little else, from the nearest id if there is one. */
function selectorOf(holders: Element[], isRival: Test = () => false) {
  const stepOf = (level: Element[]) => {
    const id = new Set(level).size === 1 ? lastingId(level[0]) : "";
    return id ? `#${CSS.escape(id)}` : [CSS.escape(level[0].localName), ...(level[0] === document.body ? [] : sharedClasses(level).slice(0, 2))].join(".");
  };
  const steps = [stepOf(holders)];
  const above = (level: Element[]) => level.flatMap((each) => each.parentElement ?? []);
  const isEnough = () => /[.#]/.test(steps.join()) && queryAll(steps.join(" > ")).filter(isShown).length <= holders.length;
  let level = above(holders);
  for (; level.length && !isEnough() && !/^(#|body)/.test(steps[0]); level = above(level)) steps.unshift(stepOf(level));
  // Where nothing else tells it from a list that is built alike, its place does.
  const rivals = holders.length === 1 ? queryAll(steps.join(" > ")).filter((each) => each !== holders[0] && isShown(each) && isRival(each)) : [];
  [holders[0], ...ancestorsOf(holders[0], steps.length - 1)].forEach((each, up) => {
    const siblings = [...(each.parentElement?.children ?? [])];
    if (rivals.some((rival) => !each.contains(rival) && each.parentElement?.contains(rival))) steps[steps.length - 1 - up] += `:nth-child(${siblings.indexOf(each) + 1})`;
  });
  const named = steps[0].startsWith("#") || !level.length ? null : closest(level[0], (each) => each !== document.body && lastingId(each) && holders.every((holder) => each.contains(holder)));
  return `${named ? `#${CSS.escape(lastingId(named))} ` : ""}${steps.join(" > ")}`;
}

/** A list's holder, or the table that it is a part of. */
const unitOf = ({ row, holder }: Pick<Line, "row" | "holder">) => (isTableRow(row) && tableOf(row)) || holder;

/** The heading of a whole page often names a record, such as the customer whose orders these are. */
function lastingTitle(unit: Element, isOneOfSeveral: boolean) {
  const title = titleBefore(unit);
  return title && (isOneOfSeveral || (title.localName !== "h1" && !lastingId(unit))) ? titleOver(unit) : "";
}

function partText({ scope, path, ownClasses, kind, isOptional, isMany }: Column) {
  const notes = [kind === "text" ? "" : kind, isMany ? "many" : "", isOptional ? "optional" : ""].filter(Boolean);
  const classes = ownClasses.filter((name) => /^[a-z][\w-]*$/i.test(name) && !isGenerated(name)).slice(0, 2);
  return `${scope === "0" ? "" : `${scope} `}${path ? [path, ...classes].join(".") : "."}${notes.length ? ` (${notes.join(", ")})` : ""}`;
}

export function describeList(pattern: ListPattern, lines: Line[]): SavedList {
  const units = [...new Set(lines.map(unitOf))];
  const headings = namesOf(pattern.headings);
  const isOneOfSeveral = pattern.title !== null && membersOf({ ...pattern, title: null }).lines.length > lines.length;
  const isDeclared = headings.length > 0 && isTableRow(lines[0].row) && !pattern.guessedHeadings;
  const rows = lines.map(({ row }) => row);
  const isRival = (other: Element) => titleOver(other) === titleOver(units[0]) && shownChildren(other).some((each) => hasExactShape(each, pattern.shape));
  return {
    title: pattern.grouped ? "" : lastingTitle(units[0], isOneOfSeveral),
    headings,
    within: pattern.only || (isDeclared && (units.length > 1 || !lastingId(units[0])) ? "" : selectorOf(units, isRival)),
    rows: isDeclared ? "" : pattern.layout !== "rows" ? `(${pattern.layout})` : [rows[0].localName, ...sharedClasses(rows).slice(0, 2)].join(".") + (pattern.tail ? ` + ${pattern.tail}` : ""),
    groups: pattern.grouped ? "titles" : "",
    columns: [],
    parts: Object.fromEntries(pattern.columns.filter(({ usual, usualUrl }) => usual === undefined || usualUrl === undefined).map((column) => [column.name, partText(column)])),
  };
}

export function describeEmptyTable({ table }: EmptyTable): SavedList {
  const headings = namesInTable(table);
  return { title: lastingTitle(table, false), headings, within: lastingId(table) ? selectorOf([table]) : "", rows: "", groups: "", columns: headings, parts: {} };
}

// Finding it again.

function columnFrom([name, text]: [string, string]): Column {
  const [, scope = "0", selector = "", notes = ""] = PART.exec(text) ?? [];
  const [path, ...ownClasses] = selector === "." ? [""] : selector.split(".");
  const kind = (/date|amount|number|email|image|icon|tick|link/.exec(notes)?.[0] ?? "text") as PartKind;
  return { name, scope, path, kind, classes: ownClasses, ownClasses, declared: "", isOptional: notes.includes("optional"), isMany: notes.includes("many") };
}

/** Most of its rows have most of the parts that every saved row had, built the same way and with the same kind of value. */
function hasParts(pattern: ListPattern, lines: Line[]) {
  const required = pattern.columns.filter(({ isOptional, kind }) => !isOptional && !/icon|tick/.test(kind));
  const isWhole = (line: Line) => {
    const met = divide(line, pattern).scopes.flatMap(({ scope, parts }) => {
      const found = lineUp(parts, pattern.columns.filter((column) => column.scope === scope));
      return parts.filter((part, index) => {
        const column = found[index];
        return column && required.includes(column) && (column.kind === "text" ? part.path === column.path || fit(part, column) >= 4 : broadKind(part.kind as ValueKind) === broadKind(column.kind as ValueKind) || fit(part, column) >= 6);
      });
    });
    return met.length >= 0.6 * required.length;
  };
  const sample = lines.slice(0, 12);
  return sample.filter(isWhole).length >= sample.length / 2;
}

function isTitled(unit: Element, { title }: SavedList) {
  const bare = (text: string) => numberless(text).replace(/s\b/g, "");
  // A notice may have come between the two.
  const lastBefore = () => queryAll("h1, h2, h3, h4, h5, h6, [role=heading]").findLast((each) => each.compareDocumentPosition(unit) === Node.DOCUMENT_POSITION_FOLLOWING && isShown(each));
  return !title || bare(titleOver(unit)) === bare(title) || (!titleBefore(unit)?.contains(lastBefore() ?? null) && bare(lastBefore()?.textContent ?? "") === bare(title));
}

function unitsOf(saved: SavedList) {
  if (saved.within && !CSS.supports(`selector(${saved.within})`)) throw new Refusal("invalid_arguments", "`within` of the list is not a CSS selector. Save the routine again.");
  return queryAll(saved.within || TABLES).filter((each) => isShown(each) && isTitled(each, saved));
}

/** The rows that may be the list's, of those in or below what `within` names. */
function* examplesIn(unit: DomElement, saved: SavedList): Generator<Example> {
  const [, layout] = /^\((cells|columns)\)$/.exec(saved.rows) ?? [];
  const [tag, ...classes] = saved.rows.split(" ")[0].split(".");
  const holders = layout || saved.rows ? [unit, ...(lastingId(unit) ? unit.querySelectorAll(":has(> * + *)") : [])].slice(0, 200) : [];
  if (layout) {
    for (const holder of holders) yield* looseLines(holder, layout as LooseLayout).filter((line) => line.length > 1).slice(-1).map(([row]) => ({ row, holder, layout: layout as LooseLayout }));
    return;
  }
  const tableRows = [...unit.querySelectorAll(TABLE_ROWS)].filter((row) => isDataRow(row) && !isGone(row) && (!isA(unit, TABLES) || tableOf(row) === unit));
  if (!saved.rows || (tableRows.length && tableRows[0].localName === tag)) return yield* tableRows.slice(0, 3).map((row): Example => ({ row, holder: parentOf(row)!, layout: "rows" }));
  // A class that every row had may have been a state, so it counts only where nothing else names the list.
  for (const holder of holders) {
    const isNamed = holder === unit && /[.#][^ >]*$/.test(saved.within);
    const rows = shownChildren(holder).filter((each) => each.localName === tag && textsOf(each, 1).length && (isNamed || (classes.length ? classes.some((name) => each.classList.contains(name)) : holder === unit)));
    for (const row of new Set([rows[rows.length >> 1], rows[0], rows.at(-1)])) if (row) yield { row, holder, layout: "rows" };
  }
}

/** Null if the page does not have the list. One that is there without rows is "empty". */
export function findSavedList(saved: SavedList): ListPattern | "empty" | null {
  const units = unitsOf(saved);
  for (const example of units.values().flatMap((unit) => examplesIn(unit, saved))) {
    const { headings } = headingsAt(example.row, example.layout, example.holder, saved.headings);
    const known: Partial<ListPattern> = { only: saved.within, columns: Object.entries(saved.parts).map(columnFrom), wanted: saved.columns };
    if (saved.rows.includes("+")) known.tail = Math.min(3, Number(saved.rows.split("+")[1]) || 0);
    if (saved.groups) Object.assign(known, saved.groups === "lines" ? { group: "" } : { grouped: true });
    if (!hasAll(namesOf(headings), saved.headings)) continue;
    const pattern = listPatternOf({ ...example, alone: !!saved.title }, known, saved.headings.length ? headings : []);
    const { lines } = membersOf(pattern);
    if (lines.length && (saved.headings.length || hasParts(pattern, lines))) return pattern;
  }
  const isItself = (unit: Element) => (isA(unit, TABLES) ? hasAll(namesInTable(unit), saved.headings) : true);
  const there = units.filter(isItself);
  const isKnown = saved.headings.length > 0 || /#[^ ]*$|\.[^ ]*$|(^| )(ul|ol|dl|table)$/.test(saved.within) || !!saved.title;
  return isKnown && (saved.headings.length ? there.length > 0 : there.length === 1) && there.every((unit) => showsNoRows(unit, saved.headings)) ? "empty" : null;
}

/** It holds nothing but its headings and perhaps a short message, and nothing says that its rows are late or failed to come. */
export function showsNoRows(unit: Element, headings: string[]) {
  const isTable = isA(unit, TABLES);
  // Headings may have a table of their own, with the rows in the next.
  const scope = (isTable && !unit.querySelector("tbody, [role=rowgroup]") && ancestorsOf(unit, 2).find((each) => each.querySelectorAll(TABLES).length === 2)) || unit;
  const isHeading = (each: Element) => isA(each, "thead, tfoot, caption, th, [role=columnheader]");
  const said = textsOf(scope, headings.length + 6, isHeading).filter((text) => !hasAll(headings, [text]));
  const message = tidy(said.join(" "));
  const hasRows = [...scope.querySelectorAll(TABLE_ROWS)].some((row) => isDataRow(row) && !isGone(row) && !nearest(row, "thead") && textsOf(row, 2).length > 1);
  const isUnsettled = workStatus().requests > 0 || SAYS_UNSETTLED.test(message) || queryAll(UNSETTLED, parentOf(scope)!).some((each) => isShown(each) && each.getBoundingClientRect().height > 1 && !SAYS_EMPTY.test(each.textContent) && (!isA(each, "[role=alert]") || textsOf(each, 1).length));
  const hasHeadings = isTable || hasAll(textsOf(ancestorsOf(unit, 3).at(-1) ?? unit, 300), headings);
  return hasHeadings && !hasRows && !isUnsettled && (!message || (isTable && headings.length > 0) || (said.length < 5 && said.every((text) => kindOf(text) === "text") && SAYS_EMPTY.test(said[0])));
}
