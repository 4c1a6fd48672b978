// An element in the fewest words that tell it from its lookalikes. `locator.ts` finds it again by them.

import {
  closest, type DomElement, elementAt, elementsIn, encloses, focusedElement, holds, holdsValue, isBlock, isShown, lineage,
  measured, parentOf, queryAll, type Run, treeOf, UNDRAWN,
} from "./dom.ts";
import { checkedState, isConcealed } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import {
  elementsOfKind, headingAbove, holdsText, innermost, narrowed, type Qualifiers, saidBy, sectionsAround, SHOWN_LOOKALIKES,
  textBefore,
} from "./locator.ts";
import { declaredLabelOf, hasWords, labelOf } from "./labels.ts";
import { hintOf, nameOf } from "./names.ts";
import { overlayWords } from "./overlays.ts";
import { meaningOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { isButton, isCell, rowOf, rowRuns, rowWords, wordedRowOf } from "./rows.ts";
import { columnOf } from "./table.ts";
import { clip, patternOf } from "./util.ts";

const MOST_LOOKALIKES = 200;
const KEY_TEXTS = 3;
const RELATIVE_TIMES = [/\b(ago|today|yesterday)\b/, /\bjust now\b|^(today|yesterday)(\W*$|\W+(at )?\d)|\d ?\w+ ago\b|^\d{1,2}:\d\d(:\d\d)?( ?[ap]m)?$/i];
const AMOUNT = /^[-+(]?(\p{Sc}|[A-Z]{3} )\s?[\d.,' ]+\)?$|^-?[\d.,' ]+\s?(\p{Sc}|%| [A-Z]{3})$|^-?[\d,]+\.\d\d$/u;

/** These two are `Place` and `Target` in the protocol. */
type Place = Qualifiers<string> & { unique?: string[]; text?: string; checked?: boolean | null; password?: boolean };
type Target = { role: string; name?: string; hint?: string; row?: string[]; section?: string; overlay?: string | null; url: string; place: Place | null };

/** The words beside it or after its icon serve where its markup has none, unless they are its row's or another element's. */
const recordedName = measured((element) => {
  const [declared, shown] = [declaredLabelOf(element), labelOf(element)];
  if (hasWords(declared) || shown === declared || (!declared && (rowOf(element) || !holdsValue(element)))) return declared;
  return elementsOfKind({ role: roleOf(element), name: shown }, possibleLookalikes(element)).includes(element) ? shown : declared;
});

export function targetOf(element: DomElement): Target {
  const [name, { row }] = [recordedName(element), meaningOf(element)];
  const hint = name ? "" : hintOf(element);
  return { role: roleOf(element), name, hint, row, section: sectionName(element), overlay: overlayWords(element), url: location.href, place: placeOf(element) };
}

export const describe = (ref: string) => targetOf(resolve(ref));

export const describeFocused = () => targetOf(focusedElement() ?? document.documentElement);

export const describeAt = (x: number, y: number) => targetOf(closest(elementAt(x, y) ?? document.documentElement, isActionable) ?? document.documentElement);

function placeOf(element: DomElement) {
  if (element === document.documentElement || element === document.body) return null;
  const [role, name] = [roleOf(element), recordedName(element)];
  const candidates = elementsOfKind({ role, name }, possibleLookalikes(element));
  const others = candidates.filter((each) => each !== element && (name || holdsValue(element) || hintOf(each) === hintOf(element)));
  const checked = /checkbox|radio|switch/.test(role) ? checkedState(element) === "true" : null;
  const place: Place = { checked, password: isConcealed(element) };
  const { row, kind } = wordedRowOf(element);
  const leadsItsRow = !!name && rowWords(element)[0] === name && !isButton(element);
  const isField = holdsValue(element) && checked === null && role !== "button";
  const standsInList = kind === "marked" || (kind === "repeated" && !isField && !(name && checked !== null));
  if (row && (others.length ? kind !== "lone" : standsInList && !leadsItsRow)) Object.assign(place, rowKey(element, row, others));
  else if (row && !others.length && !holdsValue(element)) place.unique = rowKey(element, row, others).unique;
  const [section] = sectionsAround(element);
  const isStable = section && !place.row?.length && !/\d/.test(nameOf(section));
  if (section && (isStable || roleOf(section).endsWith("dialog"))) place.section = nameOf(section);
  if (!name && holdsValue(element) && !place.row?.length) place.after = textBefore(element);
  const inPageOrder = [element, ...others].sort((a, b) => candidates.indexOf(a) - candidates.indexOf(b));
  return disambiguated(element, inPageOrder, role, place);
}

/** The nearest few elements that might bear the same name. This runs on every action, so it measures little. */
function possibleLookalikes(element: Element) {
  const text = element.textContent.trim();
  const label = element.getAttribute("aria-label");
  const alike = (other: Element) =>
    label ? other.getAttribute("aria-label") === label : holdsValue(element) || (other.childElementCount <= element.childElementCount + 2 && other.textContent.trim() === text);
  const tag = CSS.escape(element.localName);
  const all = (treeOf(element) === document ? [...document.querySelectorAll(tag)] : queryAll(tag)).filter(alike);
  const start = Math.max(0, all.indexOf(element) - MOST_LOOKALIKES / 2);
  return all.slice(start, start + MOST_LOOKALIKES);
}

/** Texts that go on identifying the row when times, amounts and positions have moved on, and all that no other row has. */
function rowKey(element: Element, row: Element, others: Element[]) {
  const holder = parentOf(row);
  const position = String([...(holder ? elementsIn(holder) : [])].indexOf(row) + 1);
  const isOwn = ({ holder }: Run) => (row !== element && holds(element, holder)) || closest(holder, isButton) || holder.control === element;
  const all = [...new Set(rowRuns(element).filter((run) => !isOwn(run)).map((run) => run.text))];
  const stable = all.filter(
    (text, index) => /[\p{L}\d]/u.test(text) && !RELATIVE_TIMES.some((time) => time.test(text)) && !AMOUNT.test(text) && (index || text.replace(/\W/g, "") !== position),
  );
  const otherRows = others.filter((other) => wordedRowOf(other).row !== row).map((other) => new Set(rowWords(other)));
  const unique = all.filter((text) => !otherRows.some((texts) => texts.has(text)));
  const best = stable.filter((text, index) => unique.includes(text) && (!index || text.length <= 60)).slice(0, KEY_TEXTS);
  const identifies = (key: string[]) => key.length && !otherRows.some((texts) => key.every((text) => texts.has(text)));
  return { row: [best, stable, all].find(identifies) ?? stable.slice(0, KEY_TEXTS), unique };
}

const sectionName = (element: Element) => sectionsAround(element).map(nameOf)[0] ?? "";
const QUALIFIERS = [["section", sectionName], ["column", columnOf], ["heading", headingAbove], ["after", textBefore]] as const;

/** Adds qualifiers to `place` for as long as each rules out a lookalike. None of them holds the text to `avoid`. */
function disambiguated(element: Element, candidates: DomElement[], role: string, place: Place, avoid?: string) {
  const left = () => narrowed(candidates, { ...place, role });
  for (const [name, measure] of QUALIFIERS) {
    const before = left().length;
    if (before <= 1) break;
    if (place[name] || (avoid !== undefined && measure(element).includes(avoid)) || !(place[name] = measure(element))) continue;
    if (left().length >= before || !left().includes(element)) delete place[name];
  }
  if (left().length > 1) place.nth = left().indexOf(element) + 1 || null;
  return place;
}

/** The places that show a value: whole if any does, otherwise among other words. Only a single one has a target. */
export function findValue(value: string, near: string | null, ref: string | null) {
  if (ref) return [{ said: saidBy(resolve(ref)), context: "", target: targetOfValue(resolve(ref), value) }];
  const shows = (element: Element) =>
    !UNDRAWN.has(element.localName) && (holdsValue(element) || patternOf(value).test(element.textContent)) && isShown(element) && saidBy(element).includes(value);
  let found = innermost(queryAll("*").filter(shows));
  if (near) {
    const isNear = (texts: string[]) => texts.some((text) => patternOf(near).test(text));
    const beside = found.filter((each) => isNear([textBefore(each), columnOf(each), saidBy(each)]));
    found = beside.length ? beside : found.filter((each) => isNear([...rowWords(each), headingAbove(each)]));
  }
  const whole = found.filter((element) => saidBy(element) === value);
  found = (whole.length ? whole : found).slice(0, SHOWN_LOOKALIKES);
  return found.map((each) => ({
    said: saidBy(each),
    context: clip(rowWords(each).join(" | ") || `${textBefore(each)} ${saidBy(each)}`, 100),
    target: found.length > 1 ? null : targetOfValue(each, value),
  }));
}

/** Describes where a value stands without using the value. A `role` of "" is any text. */
function targetOfValue(start: DomElement, value: string): Target {
  if (holdsValue(start)) return targetOf(start);
  const cell = closest(start, isCell);
  const withRole = cell && columnOf(cell) ? cell : closest(start, (each) => /^(heading|status|alert)$/.test(roleOf(each)));
  const isSamePhrase = (each: Element) =>
    !encloses(each, document.body) && holdsText(each) && textBefore(each) === textBefore(start) && (each === start || !isBlock(start));
  const element = withRole ?? [...lineage(start)].findLast(isSamePhrase) ?? start;
  const role = withRole || element === cell ? roleOf(element) : "";
  const text = saidBy(element);
  const rest = text.split(value);
  const isSentence = /\p{L}{3}/u.test(rest.join(" "));
  const pattern = rest.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\d+/g, "\\d+")).join(".+");
  const candidates = elementsOfKind({ role, text: isSentence ? { pattern } : null });
  const place: Place = { text };
  if (element === cell) place.column = columnOf(element);
  else if (!role && !isSentence) place.after = textBefore(element);
  const others = narrowed(candidates, { ...place, role }).filter((each) => each !== element);
  const { row, kind } = wordedRowOf(element);
  if (row && (element === cell || (others.length && kind !== "lone"))) {
    const key = rowKey(element, row, others);
    Object.assign(place, key, { row: key.row.filter((each) => !each.includes(value)) });
  }
  return { role, url: location.href, place: disambiguated(element, candidates, role, place, value) };
}
