// Date fields that a page draws itself: how they want a date written, their parts, and their calendars.

import { ancestorsOf, attributeOf, type DomElement, hasTag, isShown } from "./dom.ts";
import { nameOf } from "./names.ts";
import { roleOf } from "./roles.ts";
import { focusOn, typedField } from "./typedField.ts";
import { tidy } from "./util.ts";

const PARTS = ["year", "month", "day", "hour", "minute", "second", "period"] as const;

/** Texts that may show how the field wants a date written. */
export function formatHints(field: DomElement) {
  if (!hasTag(field, "input")) return [];
  const declared = [...field.attributes].filter(({ name }) => /format/.test(name)).map(({ value }) => value);
  const described = (field.ariaDescribedByElements ?? []).map((each) => tidy(each.textContent));
  return [field.placeholder, ...declared, nameOf(field), field.title, ...described].filter(Boolean);
}

function partOf(segment: DomElement) {
  const said = `${attributeOf(segment, "data-type")} ${nameOf(segment)}`.toLowerCase().replace(/dayperiod|am\/pm|meridiem/, "period");
  const most = Number(segment.ariaValueMax ?? attributeOf(segment, "max"));
  const byRange = most > 999 ? "year" : most === 12 ? "month" : most >= 28 && most <= 31 ? "day" : null;
  return PARTS.find((part) => said.trim().startsWith(part)) ?? byRange;
}

/** The spin buttons, one for each part, of the date that this one belongs to. */
export function segmentsAround(field: DomElement): DomElement[] {
  for (const wrapper of roleOf(field) === "spinbutton" ? ancestorsOf(field, 4) : []) {
    const segments = [...wrapper.querySelectorAll("[role=spinbutton], input[type=number]")].filter(isShown);
    if (segments.length < 2) continue;
    // A range has two dates side by side.
    const dates: DomElement[][] = [[]];
    for (const each of segments.filter(partOf)) {
      if (dates.at(-1)!.some((other) => partOf(other) === partOf(each))) dates.push([]);
      dates.at(-1)!.push(each);
    }
    return dates.find((date) => date.length > 1 && date.includes(field)) ?? [];
  }
  return [];
}

export function dateSegments() {
  return segmentsAround(typedField()).map((each) => ({ part: partOf(each)!, text: tidy(hasTag(each, "input") ? each.value : each.textContent) }));
}

export function focusSegment(index: number) {
  const segment = segmentsAround(typedField())[index];
  focusOn(segment);
  if (hasTag(segment, "input")) segment.select();
}
