// Which column each value of a card belongs to. Values are lined up in their order, as two texts are by a diff, so a
// row with another class, an extra badge or a missing part still has its values in the same columns.

import { declaredName, kindName, markupName } from "./columnNames.ts";
import type { DomElement } from "./dom.ts";
import type { Part, PartKind } from "./rowParts.ts";
import { stableClasses } from "./rows.ts";
import { splitIdentifiers } from "./util.ts";
import { broadKind, formOf, type ValueKind } from "./valueKinds.ts";

const MOST_COLUMNS = 300;
const MOST_CLASSES = 40;

export interface Column {
  name: string;
  /** The cell or the piece of a row that it lies in. */
  scope: string;
  path: string;
  kind: PartKind;
  /** Those on the way to any of its values. */
  classes: string[];
  /** Those that all its values have on their own element. */
  ownClasses: string[];
  declared: string;
  left?: number;
  /** That of its first value. */
  form?: string;
  /** Some rows have none. */
  isOptional: boolean;
  /** A row may have several, such as tags. They share one cell. */
  isMany: boolean;
  /** The caption or picture that every row has, which is left out. */
  usual?: string;
  usualUrl?: string;
  /** Its pictures are named by the page, so one without a name shows nothing. */
  isNamed?: boolean;
}

/** The values of one scope of one row. */
export type Scope = { scope: string; root: DomElement; parts: Part[] };

const familyOf = (kind: PartKind) => (/^(image|icon|tick|link)$/.test(kind) ? kind : "words");

function pathScore(own: string, other: string) {
  if (own === other) return 3;
  const [a, b] = [own, other].map((path) => path.replace(/\b(a|b|strong|em|i|s|del)\b/g, "span").split(">").filter(Boolean));
  const shared = a.findIndex((tag, index) => tag !== b[index]);
  const depth = shared < 0 ? a.length : shared;
  return depth === Math.min(a.length, b.length) ? (a.length === b.length ? 2 : depth ? 1.5 : -1) : (2 * depth) / Math.max(a.length, b.length) - 2.5;
}

/** Above zero if the part may stand in the column, and the higher the likelier. */
export function fit(part: Part, column: Column) {
  if (familyOf(part.kind) !== familyOf(column.kind)) return 0;
  const declared = declaredName(part);
  if (declared && column.declared) return declared === column.declared ? 20 : 0;
  const own = stableClasses(part.element);
  const known = part.classes.filter((name) => column.classes.includes(name)).length;
  const ownScore = !part.way.length ? 0 : own.some((name) => column.ownClasses.includes(name)) ? 3 : own.length || column.ownClasses.length ? -1.5 : 1;
  const sameKind = broadKind(part.kind as ValueKind) === broadKind(column.kind as ValueKind);
  const kindScore = sameKind ? (part.kind === "text" ? 1 : 2) + +(part.kind === column.kind) / 4 : -1.75;
  const formScore = column.form === formOf(part.value) ? 0.75 : 0;
  const placeScore = column.left === undefined ? 0.25 : Math.abs(part.left - column.left) < 2 ? 1.5 : 0;
  return pathScore(part.path, column.path) + ownScore + (part.classes.length ? (2 * known) / part.classes.length : 0) + kindScore + formScore + placeScore + (column.isOptional ? 0 : 0.2);
}

/** For each part its column, in the same order, such that they fit best in all. */
export function lineUp(parts: Part[], columns: Column[]) {
  const fits = parts.map((part) => columns.map((column) => fit(part, column)));
  const best = [...parts, null].map(() => new Float32Array(columns.length + 1));
  for (let p = parts.length - 1; p >= 0; p--) {
    for (let c = columns.length - 1; c >= 0; c--) best[p][c] = Math.max(best[p + 1][c], best[p][c + 1], fits[p][c] > 0 ? fits[p][c] + best[p + 1][c + 1] : 0);
  }
  const found = parts.map((): Column | undefined => undefined);
  for (let p = 0, c = 0; p < parts.length && c < columns.length; ) {
    if (fits[p][c] > 0 && Math.fround(fits[p][c] + best[p + 1][c + 1]) === best[p][c]) found[p++] = columns[c++];
    else if (best[p][c] === best[p][c + 1]) c++;
    else p++;
  }
  // Some rows have their parts in another order.
  parts.forEach((_, p) => (found[p] ??= columns.find((column, c) => fits[p][c] >= 8 && !found.includes(column))));
  return found;
}

/** Two of a kind, next to each other, such as tags: the element that holds them, if so. */
function holderOfTwins(a: Part, b: Part, root: DomElement) {
  const fork = a.way.findIndex((each, index) => each !== b.way[index]);
  if (fork < 0 || a.path !== b.path || familyOf(a.kind) !== familyOf(b.kind) || declaredName(a) !== declaredName(b)) return null;
  const areAlike = a.way.slice(fork).every((each, index) => stableClasses(each)[0] === stableClasses(b.way[fork + index])[0]);
  const isItem = /^(li|a)$/.test(a.way[fork].localName) || (a.way[fork].classList.length > 0 && !/^(div|p)$/.test(a.way[fork].localName)) || (fork > 0 && (a.way[fork].localName === "span" || a.way[fork].classList.length > 0) && a.way[fork - 1].classList.length > 0);
  return areAlike && isItem ? (a.way[fork - 1] ?? root) : null;
}

/** A scope's parts, with each run of twins together. */
function runsOf({ parts, root }: Scope) {
  const runs: Part[][] = [];
  for (const part of parts) {
    const run = runs.at(-1);
    if (run && holderOfTwins(run.at(-1)!, part, root)) run.push(part);
    else runs.push([part]);
  }
  return runs.length === 1 && parts.every(({ way }) => way.length < 2) ? parts.map((part) => [part]) : runs;
}

const runKey = (scope: string, { path, element }: Part) => `${scope} ${path}.${stableClasses(element)[0] ?? ""}`;
const joined = (run: Part[]): Part => (run.length === 1 ? run[0] : { ...run[0], value: run.map(({ value }) => value).filter(Boolean).join("; "), url: "" });

/** Gives each of a scope's parts its column, and adds the columns that are lacking. They have no names yet. */
function place(scope: Scope, columns: Column[], isMany: (run: Part[]) => boolean) {
  const own = columns.filter((column) => column.scope === scope.scope);
  const takesAll = (run: Part[]) => isMany(run) || own.some((column) => column.isMany && column.path === run[0].path && fit(run[0], column) >= 5);
  const runs = runsOf(scope).flatMap((run) => (takesAll(run) ? [run] : run.map((part) => [part])));
  const found = lineUp(runs.map(([part]) => part), own);
  const placed = new Map<Column, Part[]>();
  let before: Column | undefined;
  runs.forEach((run, index) => {
    const [part] = run;
    const isSurplus = before?.name && (columns.length >= MOST_COLUMNS || holderOfTwins(runs[index - 1].at(-1)!, part, scope.root));
    let column = found[index] ?? (isSurplus ? before : undefined);
    if (!column) {
      const { path, kind, left } = part;
      column = { name: "", scope: scope.scope, path, kind, left, form: formOf(part.value), classes: [], ownClasses: stableClasses(part.element), declared: declaredName(part), isOptional: true, isMany: isMany(run) };
      columns.splice(before ? columns.indexOf(before) + 1 : own.length ? columns.indexOf(own[0]) : columns.length, 0, column);
    }
    placed.set((before = column), [...(placed.get(column) ?? []), ...run]);
  });
  return placed;
}

/** Words such as "Price:" name the value after them. */
function withLabels(scope: Scope, labels: Set<string>): Scope {
  const isLabel = (part?: Part, next?: Part) => !!part && !!next && labels.has(part.value);
  const parts = scope.parts.flatMap((part, index, all) => (isLabel(part, all[index + 1]) && !isLabel(all[index + 1], all[index + 2]) ? [] : isLabel(all[index - 1], part) ? { ...part, label: all[index - 1].value } : part));
  return { ...scope, parts };
}

/** A list's columns, as plain data that grows as rows are read. */
export interface ColumnSet {
  columns: Column[];
  labels: string[];
  /** Names that are taken by headings. */
  reserved: string[];
  /** The columns that the caller counts on, which are never left out as usual. */
  wanted: string[];
}

/** Learns the columns from the first rows, the fullest first, so that parts which ever stand together get a column each. */
export function learnColumns(set: ColumnSet, sample: Scope[][]) {
  const mayBeLabel = ({ value, element, way }: Part) => value.length < 40 && way.length > 0 && (/\p{L}\s*[:：]$/u.test(value) || element.localName === "dt");
  const said = Map.groupBy(sample.flatMap((row) => [...new Set(row.flatMap(({ parts }) => parts.slice(0, -1).filter(mayBeLabel).map(({ value }) => value)))]), (text) => text);
  const isKnown = (text: string) => set.columns.some(({ name }) => name === declaredName({ way: [], label: text }));
  set.labels = [...said].filter(([text, rows]) => isKnown(text) || (rows.length > 1 && rows.length >= 0.8 * sample.length)).map(([text]) => text);
  const rows = sample.map((row) => row.map((scope) => withLabels(scope, new Set(set.labels))));

  const sizes = new Map<string, Set<number>>();
  for (const scope of rows.flat()) {
    const longest = Map.groupBy(runsOf(scope), ([part]) => runKey(scope.scope, part));
    for (const [key, runs] of longest) sizes.set(key, (sizes.get(key) ?? new Set()).add(Math.max(...runs.map((run) => run.length))));
  }
  const members = new Map<Column, { part: Part; scope: Scope }[]>();
  const count = (row: Scope[]) => row.reduce((sum, scope) => sum + runsOf(scope).length + scope.parts.length / 100, 0);
  for (const scope of rows.toSorted((a, b) => count(b) - count(a)).flat()) {
    const isMany = ([part]: Part[]) => part.way.some((each) => each.localName === "li") || sizes.get(runKey(scope.scope, part))?.size !== 1;
    for (const [column, parts] of place(scope, set.columns, (run) => sizes.has(runKey(scope.scope, run[0])) && isMany(run))) {
      const all = members.get(column) ?? [];
      members.set(column, [...all, { part: joined(parts), scope }]);
      column.classes = [...new Set([...column.classes, ...parts[0].classes])].slice(0, MOST_CLASSES);
      if (column.name) continue;
      column.ownClasses = column.ownClasses.filter((name) => stableClasses(parts[0].element).includes(name));
      column.isOptional = all.length + 1 < rows.length;
    }
  }
  settle(set, members, rows.length);
}

/** Names the new columns, and says which hold the same caption or picture in every row. */
function settle(set: ColumnSet, members: Map<Column, { part: Part; scope: Scope }[]>, rowCount: number) {
  const taken = new Set([...set.reserved, ...set.wanted, ...set.columns.map(({ name }) => name)]);
  const give = (column: Column, name: string) => {
    let number = 1;
    while (taken.has(number > 1 ? `${name}_${number}` : name)) number++;
    taken.add((column.name = number > 1 ? `${name}_${number}` : name));
  };
  const partsOf = (column: Column) => members.get(column)!.map(({ part }) => part);
  const seen = set.columns.filter((column) => members.has(column));
  for (const column of seen) {
    const parts = partsOf(column);
    const [first] = parts;
    const isEverywhere = parts.length >= rowCount || familyOf(column.kind) !== "icon";
    if (parts.every(({ isDoubtful, value }) => isDoubtful && value === first.value) && isEverywhere) column.usual = first.value;
    if (column.usual !== undefined && parts.length > 1 && parts.every(({ url }) => url === first.url)) column.usualUrl = first.url;
    column.isNamed = column.kind === "icon" && parts.some(({ isDoubtful }) => !isDoubtful);
  }
  const fresh = seen.filter(({ name }) => !name);
  for (const column of fresh) {
    const parts = partsOf(column);
    const kinds = [...Map.groupBy(parts, ({ kind }) => kind)].sort((a, b) => b[1].length - a[1].length);
    if (familyOf(column.kind) === "words") column.kind = kinds[0][1].length >= 0.7 * parts.length ? kinds[0][0] : parts.every(({ kind }) => /amount|number/.test(kind)) ? "amount" : "text";
  }
  const worded = set.columns.filter((column) => familyOf(column.kind) === "words" && column.usual === undefined);
  const isShown = (column: Column) => column.usual === undefined;
  for (const column of fresh.filter(isShown)) {
    const [{ scope }] = members.get(column)!;
    const holdsOthers = (element: DomElement, own: Part) => scope.parts.some((part) => part.element !== own.element && (familyOf(part.kind) === "words" || part.kind === own.kind) && part.way.includes(element) && !(column.isMany && part.path === own.path));
    const others = new Set(worded.filter((each) => each !== column && familyOf(column.kind) === "words").flatMap(({ ownClasses }) => ownClasses));
    const name = markupName(partsOf(column), holdsOthers, scope.root, others);
    if (name) give(column, name);
  }
  for (const column of fresh.filter(({ name }) => !name).sort((a, b) => +isShown(b) - +isShown(a))) {
    const cell = /^\d+:(\d+)$/.exec(column.scope)?.[1];
    const isAlone = worded.filter(({ scope }) => scope === column.scope).length === 1 && column.kind === "text";
    const isFirst = !taken.has("title") && !taken.has("name") && column === worded.find((each) => each.kind === "text" && !each.isOptional);
    const caption = familyOf(column.kind) === "words" ? splitIdentifiers([column.usual]).slice(0, 2).join("_") : "";
    const isOnly = worded.length === 1 && column === worded[0] && !cell;
    give(column, caption || (isOnly ? "text" : cell && isAlone ? `column_${+cell + 1}` : kindName(column.kind, partsOf(column), isFirst)));
  }
}

/** A scope's values by name, in the order of the columns. */
export function* valuesIn(set: ColumnSet, given: Scope): Generator<[name: string, value: string]> {
  const scope = set.labels.length ? withLabels(given, new Set(set.labels)) : given;
  const placed = place(scope, set.columns, () => false);
  const added = [...placed].filter(([{ name }]) => !name);
  for (const [column, [part]] of added) column.classes = part.classes;
  if (added.length) settle(set, new Map(added.map(([column, parts]) => [column, [{ part: joined(parts), scope }]])), Infinity);
  for (const [column, parts] of placed) {
    const { value, url, isDoubtful } = joined(parts);
    const urlName = column.kind === "link" ? column.name : column.name === "text" ? "url" : `${column.name}_url`;
    const isLeftOut = (value === column.usual && !set.wanted.includes(column.name)) || (column.isNamed && isDoubtful);
    if (value && !isLeftOut) yield [column.name, value];
    if (url && !column.isMany && (url !== column.usualUrl || set.wanted.includes(urlName))) yield [urlName, url];
  }
}
