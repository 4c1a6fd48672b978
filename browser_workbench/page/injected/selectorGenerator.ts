// An element in words, for the log. `locator.ts` finds it again by those that a routine keeps.

import { columnAt } from "./cells.ts";
import { descriptionsOf, possibleLookalikes } from "./descriptions.ts";
import { closest, type DomElement, elementAt, encloses, focusedElement, holdsValue, isBlock, isShown, lineage, measured, queryAll, UNDRAWN } from "./dom.ts";
import { checkedState, isConcealed } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { elementsOfKind, headingAbove, holdsText, innermost, narrowed, saidBy, sectionsAround, SHOWN_LOOKALIKES, textBefore } from "./locator.ts";
import { declaredLabelOf, hasWords, labelOf, usedCaptionOf } from "./labels.ts";
import { hintOf, nameOf } from "./names.ts";
import { overlayWords } from "./overlays.ts";
import { meaningOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { isCell, rowOf, rowWords } from "./rows.ts";
import { clip, patternOf } from "./util.ts";

const KEY_TEXTS = 3;

type Descriptions = ReturnType<typeof descriptionsOf>;

/** These two are `Place` and `Target` in the protocol. */
type Place = { descriptions: Descriptions; row: string[]; column?: string; after?: string; text?: string; checked?: boolean | null; password?: boolean };
type Target = { role: string; name?: string; hint?: string; row?: string[]; section?: string; overlay?: string | null; url: string; place: Place | null };

/** The words beside it or after its icon serve where its markup has none, unless they are its row's or another element's. */
const recordedName = measured((element) => {
  const [declared, shown] = [declaredLabelOf(element), labelOf(element)];
  if (hasWords(declared) || shown === declared || (!declared && usedCaptionOf(element) && rowOf(element))) return declared;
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

function placeOf(element: DomElement): Place | null {
  if (element === document.documentElement || element === document.body) return null;
  const role = roleOf(element);
  const checked = /checkbox|radio|switch/.test(role) ? checkedState(element) === "true" : null;
  return { checked, password: isConcealed(element), ...described(descriptionsOf(element, role, recordedName(element))) };
}

function described(descriptions: Descriptions) {
  const row = descriptions.standing === "alone" ? [] : descriptions.row.filter((each) => each.unique && !each.own && each.changes === "seldom");
  return { descriptions, row: row.slice(0, KEY_TEXTS).map((each) => each.text) };
}

const sectionName = (element: Element) => sectionsAround(element).map(nameOf)[0] ?? "";

/** The places that show a value: whole if any does, otherwise among other words. Only a single one has a target. */
export function findValue(value: string, near: string | null, ref: string | null) {
  if (ref) return [{ said: saidBy(resolve(ref)), context: "", target: targetOfValue(resolve(ref), value) }];
  const shows = (element: Element) =>
    !UNDRAWN.has(element.localName) && (holdsValue(element) || patternOf(value).test(element.textContent)) && isShown(element) && saidBy(element).includes(value);
  let found = innermost(queryAll("*").filter(shows));
  if (near) {
    const isNear = (texts: string[]) => texts.some((text) => patternOf(near).test(text));
    const beside = found.filter((each) => isNear([textBefore(each), columnAt(each), saidBy(each)]));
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
  const withRole = cell && columnAt(cell) ? cell : closest(start, (each) => /^(heading|status|alert)$/.test(roleOf(each)));
  const isSamePhrase = (each: Element) =>
    !encloses(each, document.body) && holdsText(each) && textBefore(each) === textBefore(start) && (each === start || !isBlock(start));
  const element = withRole ?? [...lineage(start)].findLast(isSamePhrase) ?? start;
  const role = withRole || element === cell ? roleOf(element) : "";
  const text = saidBy(element);
  const sides = text.split(value);
  const isSentence = /\p{L}{3}/u.test(sides.join(" "));
  const pattern = sides.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\d+/g, "\\d+")).join(".+");
  const column = element === cell || !isSentence ? columnAt(element) : "";
  const after = role || isSentence || column ? "" : textBefore(element);
  const lookalikes = narrowed(elementsOfKind({ role, text: isSentence ? { pattern } : null }), { role, column, after });
  const { parts, row, ...rest } = descriptionsOf(element, role, "", lookalikes);
  const descriptions = {
    ...rest,
    parts: { ...Object.fromEntries(Object.entries(parts).filter(([, said]) => !said.includes(value))), ...(after && { after }) },
    row: row.map((each) => ({ ...each, own: each.own || each.text.includes(value) })),
  };
  return { role, url: location.href, place: { text, column, after, ...described(descriptions) } };
}
