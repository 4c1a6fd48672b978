// Checks the real events of a press as they arrive, before the page sees them.
//
// The pointer's arrival, and the button going down, can each change the page. A press that would begin on anything
// else is swallowed whole. One whose target moves or is rebuilt before the button comes up gives no click, so its
// release is swallowed, and so is the start of the next press: the page gets one press, one release and one click.

import { listenersOf } from "./bridge.ts";
import { boxOf, closest, type DomElement, elementAt, focusedElement, holds, isA, isShown, refresh, textsOf } from "./dom.ts";
import { surfaceOf, takesText } from "./fields.ts";
import { isActionable, isDisabled } from "./interactive.ts";
import { lastElementOf, resolve, successorOf } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { ROW_RUNS, rowOf } from "./rows.ts";

/** `slipped`: the target is now elsewhere. `lost`: it went away, or was disabled, before it got its click. */
type Verdict = "hit" | "missed" | "slipped" | "lost";

interface Target {
  ref: string;
  isReachedBy: (element: DomElement, hit: DomElement) => boolean;
  /** Given for a click, which must also end on the target. */
  isInReach?: (element: DomElement) => boolean;
}

interface Guard {
  target: Target | null;
  until: number;
  verdict?: Verdict;
  /** The page has had this press's start already. */
  resumes: boolean;
  down?: { element: DomElement; hit: DomElement; box: string; at: number; leavesField: boolean };
}

const GUARDED_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"] as const;
const DOWN_EVENTS = ["pointerdown", "mousedown"];
const GUARD_LIFE_MS = 3000;
const LONGEST_CLICK_MS = 250;

let guard: Guard | null = null;
/** The target as it was when the pointer came, if it then still meant what its ref does. */
let approached: { ref: string; element: DomElement; row: Element | null; words: string[] } | null = null;
/** The ref whose press has begun and has yet to end. */
let slipped: string | undefined;

export function forgetPress() {
  [approached, slipped] = [null, undefined];
}

const wordsAround = (row: Element | null, element: Element) => (row ? textsOf(row, ROW_RUNS, (each) => each === element || (isActionable(each) && !isA(each, "a[href]"))) : []);

/** Like `resolve`, but words that the pointer's own arrival changed do not count. A row whose words were replaced does. */
export function resolveApproached(ref: string) {
  try {
    return resolve(ref);
  } catch (error) {
    if (approached?.ref !== ref || !approached.element.isConnected) throw error;
    const { element, row, words } = approached;
    const now = wordsAround(row, element);
    const isReplaced = words.some((text) => !now.includes(text)) && now.some((text) => !words.includes(text));
    if (isReplaced || (row && !holds(row, element))) throw error;
    return element;
  }
}

function attempt<T>(find: () => T) {
  try {
    return find();
  } catch {
    return null;
  }
}

function noteArrival(event: Event) {
  const ref = guard?.target?.ref;
  if (!ref || !event.isTrusted || guard?.verdict || approached?.ref === ref) return;
  refresh();
  const element = attempt(() => resolve(ref));
  const row = element && rowOf(element);
  if (element) approached = { ref, element, row, words: wordsAround(row, element) };
}

function judgeDown(event: MouseEvent, guard: Guard): Verdict {
  const { target } = guard;
  const hit = elementAt(event.clientX, event.clientY);
  const element = target && attempt(() => resolveApproached(target.ref));
  if (!element || !hit || !target.isReachedBy(element, hit)) return "missed";
  const focused = focusedElement();
  const leavesField = !!focused && takesText(focused) && !holds(element, focused);
  if (event.button === 0) guard.down = { element, hit, box: JSON.stringify(boxOf(element)), at: event.timeStamp, leavesField };
  return "hit";
}

const hearsDown = (element: Element) => DOWN_EVENTS.some((type) => listenersOf(element)?.has(type) || element.hasAttribute(`on${type}`));

function judgeUp(event: MouseEvent, { isReachedBy, isInReach }: Target, down: NonNullable<Guard["down"]>): Verdict {
  const { element, hit, box, at, leavesField } = down;
  const [now, under] = [successorOf(element), elementAt(event.clientX, event.clientY)];
  const isUnder = now === element && (holds(element, event.target as Node) || (!!under && isReachedBy(element, under)));
  const isUsable = !!now && isShown(surfaceOf(now)) && !isDisabled(now);
  if (!isInReach || event.timeStamp - at > LONGEST_CLICK_MS || (isUnder && isUsable && hit.isConnected)) return "hit";
  // What listens for the button going down has probably done its work by then.
  const actsAtOnce = !!closest(hit, (each) => holds(element, each) && hearsDown(each)) || hearsDown(element);
  if (actsAtOnce && !leavesField) return "hit";
  if (!isUsable) return !actsAtOnce && /^(button|link|checkbox|radio|switch)$/.test(roleOf(element)) ? "lost" : "hit";
  const hasChanged = now !== element || !hit.isConnected || JSON.stringify(boxOf(element)) !== box;
  return hasChanged && isInReach(now) ? "slipped" : "hit";
}

function checkPress(event: MouseEvent) {
  if (!guard || !event.isTrusted || performance.now() > guard.until) return;
  if (!guard.verdict) {
    refresh();
    guard.verdict = judgeDown(event, guard);
    guard.until = Infinity; // the button may be held
  } else if (event.type === "pointerup") {
    refresh();
    if (guard.down && guard.target) guard.verdict = judgeUp(event, guard.target, guard.down);
    [guard.down, guard.resumes, guard.until] = [undefined, false, performance.now() + GUARD_LIFE_MS];
  }
  if (guard.verdict !== "hit") event.preventDefault();
  if (guard.verdict !== "hit" || (guard.resumes && DOWN_EVENTS.includes(event.type))) event.stopImmediatePropagation();
}

export function arm(target: Target | null) {
  // Added on each use, because document.open() drops a window's listeners.
  for (const type of GUARDED_EVENTS) addEventListener(type, checkPress, true);
  for (const type of ["pointerout", "pointerover", "pointermove"]) addEventListener(type, noteArrival, true);
  guard = { target, until: performance.now() + GUARD_LIFE_MS, resumes: !!target && slipped === target.ref };
}

/** In the frames around the target, any press is a stray one. */
export const armAgainstAll = () => arm(null);

/** Ends the guard, unless it has yet to swallow the release of a stray press. */
export function pressVerdict() {
  const verdict = guard?.verdict ?? "hit";
  if (verdict !== "missed") slipped = verdict === "slipped" ? guard?.target?.ref : undefined;
  if (verdict === "hit") approached = null;
  if (guard && verdict === "missed" && guard.until === Infinity) guard.until = performance.now() + GUARD_LIFE_MS;
  else guard = null;
  return verdict;
}

/** As a screen reader does, for a control that is kept for one and has no room for a pointer. */
export function activate(ref: string) {
  lastElementOf(ref)?.dispatchEvent(new PointerEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
}
