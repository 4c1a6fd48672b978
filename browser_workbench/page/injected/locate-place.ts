// @ts-nocheck
// The fewest words that tell an element from its lookalikes, taken when it is acted on.

import {
  allRoots, closest, elementAt, elementsIn, encloses, focusedElement, holds, holdsValue, isBlock, isShown, lineage, parentOf,
  UNDRAWN,
} from "./dom.ts";
import { checkedState, isConcealed } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { columnOf, headingAbove, isButton, isCell, itemAround, rowRuns, rowWords, sectionsAround, textBefore } from "./locate-rows.ts";
import { everyElement, holdsText, innermost, labelOf, narrowed, ofKind, outermost, saidBy, SHOWN_LOOKALIKES } from "./locate.ts";
import { hintOf, nameOf } from "./names.ts";
import { meaningOf, resolve } from "./refs.ts";
import { REGION_ROLES, roleOf } from "./roles.ts";
import { clip, patternOf } from "./util.ts";

export function targetOf(element) {
  const { name, row } = meaningOf(element);
  const section = closest(element, (each) => each !== element && REGION_ROLES.has(roleOf(each)) && nameOf(each));
  const hint = name ? "" : hintOf(element);
  return { role: roleOf(element), name, hint, row, section: section ? nameOf(section) : "", url: location.href, place: placeOf(element) };
}

export const describe = (ref) => targetOf(resolve(ref));

export const describeFocused = () => targetOf(focusedElement() ?? document.documentElement);

export const describeAt = (x, y) => targetOf(closest(elementAt(x, y) ?? document.documentElement, isActionable) ?? document.documentElement);
const MOST_LOOKALIKES = 200;
const KEY_TEXTS = 3;
const PASSING = [/\b(ago|today|yesterday)\b/, /\bjust now\b|^(today|yesterday)(\W*$|\W+(at )?\d)|\d ?\w+ ago\b|^\d{1,2}:\d\d(:\d\d)?( ?[ap]m)?$/i];
const AMOUNT = /^[-+(]?(\p{Sc}|[A-Z]{3} )\s?[\d.,' ]+\)?$|^-?[\d.,' ]+\s?(\p{Sc}|%| [A-Z]{3})$|^-?[\d,]+\.\d\d$/u;

/** The nearest few elements that might bear the same name. This runs on every action, so it measures little. */
function possibleLookalikes(element) {
  const words = element.textContent.trim();
  const label = element.getAttribute("aria-label");
  const alike = (other) =>
    label ? other.getAttribute("aria-label") === label : holdsValue(element) || (other.childElementCount <= element.childElementCount + 2 && other.textContent.trim() === words);
  const roots = element.getRootNode() === document ? [document] : [...allRoots()];
  const all = roots.flatMap((root) => [...root.querySelectorAll(CSS.escape(element.localName))]).filter(alike);
  const start = Math.max(0, all.indexOf(element) - MOST_LOOKALIKES / 2);
  return all.slice(start, start + MOST_LOOKALIKES);
}

/** Texts that go on identifying the row when times, amounts and positions have moved on. */
function rowKey(element, others) {
  const { row } = itemAround(element);
  const position = String([...(parentOf(row) ? elementsIn(parentOf(row)) : [])].indexOf(row) + 1);
  const isOwn = (run) => (row !== element && holds(element, run.holder)) || closest(run.holder, isButton) || run.holder.control === element;
  const all = [...new Set(rowRuns(element).filter((run) => !isOwn(run)).map((run) => run.text))];
  const lasting = all.filter((text, index) => /[\p{L}\d]/u.test(text) && !PASSING.some((time) => time.test(text)) && !AMOUNT.test(text) && (index || text.replace(/\W/g, "") !== position));
  const rivals = others.filter((other) => itemAround(other).row !== row).map((other) => new Set(rowWords(other)));
  const unique = all.filter((text) => !rivals.some((words) => words.has(text)));
  const telling = lasting.filter((text, index) => unique.includes(text) && (!index || text.length <= 60)).slice(0, KEY_TEXTS);
  const tells = (texts) => texts.length && !rivals.some((words) => texts.every((text) => words.has(text)));
  return { key: [telling, lasting, all].find(tells) ?? lasting.slice(0, KEY_TEXTS), unique };
}

/** Adds qualifiers to `place` for as long as each rules out a lookalike. */
function toldApart(element, kind, base, place, qualifiers) {
  const left = () => narrowed(kind, { ...base, ...place });
  for (const [name, measure] of qualifiers) {
    const before = left().length;
    if (before <= 1) break;
    if (place[name] || !(place[name] = measure(element))) continue;
    if (left().length >= before || !left().includes(element)) delete place[name];
  }
  if (left().length > 1) place.nth = left().indexOf(element) + 1 || null;
  return place;
}

const sectionName = (element) => sectionsAround(element).map(nameOf)[0] ?? "";
const placeQualifiers = () => [["section", sectionName], ["column", columnOf], ["heading", headingAbove], ["after", textBefore]];

function placeOf(element) {
  if (element === document.documentElement || element === document.body) return null;
  const name = labelOf(element);
  const base = { role: roleOf(element), name };
  const kind = ofKind(base, possibleLookalikes(element));
  const others = kind.filter((each) => each !== element && (name || holdsValue(element) || hintOf(each) === hintOf(element)));
  const checked = /checkbox|radio|switch/.test(base.role) ? checkedState(element) === "true" : null;
  const place = { checked, password: isConcealed(element) };
  const { row, kind: rowKind } = itemAround(element);
  const leadsItsRow = !!name && rowWords(element)[0] === name && !isButton(element);
  const isField = holdsValue(element) && checked === null && base.role !== "button";
  const standsInList = rowKind === "marked" || (rowKind === "repeated" && !isField && !(name && checked !== null));
  if (row && (others.length ? rowKind !== "lone" : standsInList && !leadsItsRow)) {
    const { key, unique } = rowKey(element, others);
    Object.assign(place, { row: key, unique });
  } else if (row && !others.length && !holdsValue(element)) place.unique = rowKey(element, others).unique;
  const section = sectionsAround(element)[0];
  const isLasting = section && !place.row?.length && !/\d/.test(nameOf(section));
  if (section && (isLasting || roleOf(section).endsWith("dialog"))) place.section = nameOf(section);
  if (!name && holdsValue(element) && !place.row?.length) place.after = textBefore(element);
  return toldApart(element, [element, ...others].sort((a, b) => kind.indexOf(a) - kind.indexOf(b)), base, place, placeQualifiers());
}

/** Describes where a value stands without using the value. A `role` of "" is any text. */
function readingOf(start, value) {
  if (holdsValue(start)) return targetOf(start);
  const cell = closest(start, isCell);
  const telling = closest(start, (each) => /^(heading|status|alert)$/.test(roleOf(each)));
  const element = (cell && columnOf(cell) ? cell : telling) ?? outermost([...lineage(start)].filter((each) => !encloses(each, document.body) && holdsText(each) && textBefore(each) === textBefore(start) && (each === start || !isBlock(start))))[0] ?? start;
  const role = element === cell || element === telling ? roleOf(element) : "";
  const text = saidBy(element);
  const rest = text.split(value);
  const isSentence = /\p{L}{3}/u.test(rest.join(" "));
  const pattern = rest.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\d+/g, "\\d+")).join(".+");
  const base = { role, text: isSentence ? { pattern } : null };
  const kind = ofKind(base);
  const place = { text };
  if (role && element === cell) place.column = columnOf(cell);
  else if (!role && !isSentence) place.after = textBefore(element);
  const others = narrowed(kind, { ...base, ...place }).filter((each) => each !== element);
  const { row, kind: rowKind } = itemAround(element);
  if (row && (element === cell || (others.length && rowKind !== "lone"))) {
    const { key, unique } = rowKey(element, others);
    Object.assign(place, { row: key.filter((each) => !each.includes(value)), unique });
  }
  const qualifiers = placeQualifiers().filter(([, measure]) => !measure(element).includes(value));
  return { role, url: location.href, place: toldApart(element, kind, base, place, qualifiers) };
}

/** The places that show a value: whole if any does, otherwise among other words. */
export function findValue(value, near, ref) {
  if (ref) return [{ ref, said: saidBy(resolve(ref)), target: readingOf(resolve(ref), value) }];
  const shows = (element) => !UNDRAWN.has(element.localName) && (holdsValue(element) || patternOf(value).test(element.textContent)) && isShown(element) && saidBy(element).includes(value);
  const words = (element) => [...rowWords(element), textBefore(element), columnOf(element), headingAbove(element), saidBy(element)];
  let found = innermost(everyElement().filter(shows));
  const closely = (element) => [textBefore(element), columnOf(element), saidBy(element)].some((text) => patternOf(near).test(text));
  if (near) found = found.some(closely) ? found.filter(closely) : found.filter((each) => words(each).some((text) => patternOf(near).test(text)));
  const whole = found.filter((element) => saidBy(element) === value);
  found = (whole.length ? whole : found).slice(0, SHOWN_LOOKALIKES);
  const context = (each) => clip(rowWords(each).join(" | ") || `${textBefore(each)} ${saidBy(each)}`, 100);
  return found.map((each) => ({ said: saidBy(each), context: context(each), target: found.length > 1 ? null : readingOf(each, value) }));
}
