// The calendar that a date field opens: which month it shows, its days, and what turns its months.

import { forgetMessages } from "./flashes.ts";
import { attributeOf, boxOf, childrenOf, closest, type DomElement, hasTag, holds, isElement, isGone, isPainted, isText, styleOf } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { floatingBoxOf, textHolders } from "./options.ts";
import { elementOf, lastElementOf, refOf, resolve } from "./refs.ts";
import { tidy } from "./util.ts";

const SHORTEST_MONTH = 28;
const TURNS = { back: /prev|backward|[‹<←]|left/i, forward: /next|forward|[›>→]|right/i };
const LEAPS = /year|super|double|decade|[«»]/i;

const dayOf = (holder: Element) => Number(/^\s*(\d\d?)\s*$/.exec(holder.textContent)?.[1] ?? NaN);

/** Each run of numbers that counts from 1 through a month. */
function monthsIn(holders: DomElement[]) {
  const runs: DomElement[][] = [[]];
  for (const holder of holders) {
    if (dayOf(holder) === 1) runs.push([holder]);
    else if (dayOf(holder) === runs.at(-1)!.length + 1) runs.at(-1)!.push(holder);
  }
  return runs.filter((run) => run.length >= SHORTEST_MONTH);
}

/** The words and the fields' values that come before an element. */
function wordsBefore(root: Element, end: Element) {
  const said: string[] = [];
  const visit = (element: Element): boolean =>
    [...childrenOf(element)].some((child) => {
      if (isText(child) && isPainted(element)) said.push(child.data);
      if (!isElement(child) || isGone(child)) return false;
      if (!hasTag(child, "select") && !hasTag(child, "input")) return child === end || visit(child);
      return !said.push(shownValue(child));
    });
  visit(root);
  return tidy(said.join(" ")).toLowerCase();
}

/** The months that a text names, in its order, each counted from 0. */
function monthsNamed(text: string) {
  const locales = [document.documentElement.lang.match(/^[a-z]{2,3}\b/i)?.[0] ?? "en", navigator.language, "en"];
  for (const month of ["long", "short"] as const) {
    for (const locale of locales) {
      const nameOf = (index: number) => new Date(2001, index, 15).toLocaleString(locale, { month }).toLowerCase().replace(/\.$/, "");
      const names = Array.from({ length: 12 }, (_, index) => nameOf(index));
      const found = [...text.matchAll(new RegExp(`(?<![\\p{Ll}\\d])(${names.join("|")})(?!\\p{Ll})`, "gu"))];
      if (found.length) return found.map(([name]) => names.indexOf(name));
    }
  }
  return [];
}

function calendarNear(field: Element) {
  const distance = ([first]: Element[]) => Math.hypot(boxOf(first).x - boxOf(field).x, boxOf(first).y - boxOf(field).y);
  const floating = monthsIn(textHolders(document.documentElement)).filter(([first]) => floatingBoxOf(first, field));
  const nearest = floating.toSorted((a, b) => distance(a) - distance(b)).at(0);
  const box = nearest && floatingBoxOf(nearest[0], field);
  return box && { box, months: floating.filter(([first]) => holds(box, first)) };
}

function turnerIn(box: Element, direction: keyof typeof TURNS) {
  const marks = (each: Element) => [...["aria-label", "title", "class", "name"].map((name) => attributeOf(each, name)), each.textContent].join(" ");
  const isSmall = (each: Element) => boxOf(each).width > 0 && boxOf(each).width < boxOf(box).width / 3 && isNaN(dayOf(each));
  const controls = [...box.querySelectorAll("*")].filter((each) => isSmall(each) && isPainted(each) && (isActionable(each) || styleOf(each).cursor === "pointer"));
  const turners = controls.filter((each) => TURNS[direction].test(marks(each)));
  return turners.find((each) => !LEAPS.test(marks(each))) ?? turners.at(0);
}

/** What to press next on the way to a day: the day itself, or what turns towards its month. Null if no calendar is open. */
export function calendarStep(ref: string, year: number, month: number, day: number) {
  const calendar = calendarNear(lastElementOf(ref) ?? elementOf(ref));
  if (!calendar) return null;
  forgetMessages(); // the months that we turn through are no messages
  const heading = wordsBefore(calendar.box, calendar.months[0][0]);
  const [[first], shownYear] = [monthsNamed(heading), /(?<!\d)\d{4}(?!\d)/.exec(heading)];
  if (first === undefined || !shownYear) return { monthsAway: 0, press: null };
  const ahead = (year - +shownYear[0]) * 12 + month - 1 - first;
  const monthsAway = ahead < 0 ? ahead : Math.max(0, ahead - calendar.months.length + 1);
  const target = monthsAway ? turnerIn(calendar.box, monthsAway < 0 ? "back" : "forward") : calendar.months[ahead][day - 1];
  const control = target && !monthsAway && closest(target, (each) => each.localName === "button" && holds(calendar.box, each));
  return { monthsAway, press: target ? refOf(control || target) : null };
}

/** For an element that takes no text. */
export function mayOpenCalendar(ref: string) {
  const element = resolve(ref);
  return hasTag(element, "input") ? element.type === "text" : /^(dialog|grid)$/.test(element.ariaHasPopup ?? "");
}

export function shownDate(ref: string) {
  const element = elementOf(ref);
  return shownValue(element.querySelector("input") ?? element) || tidy(element.innerText ?? "");
}
