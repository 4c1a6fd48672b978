// Waiting for what the action caused, and for nothing else.

import { tellEarlyScript, workStatus } from "./bridge.ts";
import { isBlank, newIndicator, noteOlderIndicators } from "./busy.ts";
import { changesAhead } from "./diff.ts";
import { refresh } from "./dom.ts";
import { beginMessages, reaction } from "./messages.ts";
import { typedValue } from "./typedField.ts";
import { showsProgressText } from "./progressText.ts";
import { nextFrame, nextTask, sleep, until } from "./util.ts";

const LOAD_TIMEOUT_MS = 2000;
const LONGEST_AWAITED_ANIMATION_MS = 1500;
const END_EVENT_TIMEOUT_MS = 1000;
const REAL_ANSWER_TIMEOUT_MS = 1000;
const LOOK_EVERY_MS = 50;
const NOTHING_DRAWN = "the page has drawn nothing yet";

let olderAnimations = new WeakSet<Animation>();
/** The action's animations, each with when it was last seen running, until the page has heard of its end. */
const awaitedAnimations = new Map<Animation, number>();
let scrolledAt = -Infinity;
addEventListener("scroll", () => (scrolledAt = performance.now()), { capture: true, passive: true });

export const msSinceScroll = () => performance.now() - scrolledAt;

// The browser announces a download link only once its server has answered.
let expectsDownload = false;
window.navigation?.addEventListener("navigate", (event) => (expectsDownload ||= event.downloadRequest !== null));

/** Until then a busy look is awaited. It is set once for each action, so that a spinner that stays holds up no later call. */
let looksDeadline: number | null = null;
let hasChanged = true;
const firstChange = new MutationObserver(() => {
  hasChanged = true;
  firstChange.disconnect();
});

/** From here on, work that the page starts is the action's doing. */
export function beginAction() {
  tellEarlyScript("begin");
  olderAnimations = new WeakSet(document.getAnimations());
  awaitedAnimations.clear();
  noteOlderIndicators();
  beginMessages();
  [looksDeadline, hasChanged] = [null, false];
  firstChange.observe(document, { subtree: true, childList: true, characterData: true });
  // A short animation may be over before settling begins, but not before the frame after its cause.
  for (const type of ["click", "keydown", "animationstart", "transitionrun"]) addEventListener(type, noteAnimationsSoon, true);
}

let willNoteAnimations = false;
function noteAnimationsSoon() {
  if (willNoteAnimations) return;
  willNoteAnimations = true;
  requestAnimationFrame(() => {
    willNoteAnimations = false;
    noteAnimations();
  });
}

const MOVES_NOTHING = /color|shadow|outline|fill|stroke|filter|background|decoration|radius/i;

/** A hover colour fading in is not worth waiting for. */
export function isWorthAwaiting(animation: Animation) {
  if (animation.playState !== "running" || !animation.effect || animation.timeline !== document.timeline) return false;
  if (animation instanceof CSSTransition && MOVES_NOTHING.test(animation.transitionProperty)) return false;
  const { endTime, localTime } = animation.effect.getComputedTiming();
  return Number(endTime) - Number(localTime) <= LONGEST_AWAITED_ANIMATION_MS;
}

function noteAnimations() {
  for (const animation of document.getAnimations()) {
    if (olderAnimations.has(animation) || !isWorthAwaiting(animation)) continue;
    if (!awaitedAnimations.has(animation)) animation.addEventListener("finish", () => awaitedAnimations.delete(animation));
    awaitedAnimations.set(animation, performance.now());
  }
}

/** An animation reads as finished by the clock, but its end event waits for the next frame. */
function isAnimating() {
  noteAnimations();
  for (const [animation, seenRunning] of awaitedAnimations) {
    const owesEvent = animation.playState === "finished" && performance.now() - seenRunning < END_EVENT_TIMEOUT_MS;
    if (owesEvent || isWorthAwaiting(animation)) return true;
    awaitedAnimations.delete(animation);
  }
  return false;
}

function isBusy() {
  return isAnimating() || workStatus().pending > 0 || msSinceScroll() < 40;
}

function untilState(reached: () => boolean, deadline: number) {
  return new Promise<void>((resolve) => {
    const check = () => reached() && resolve();
    // The page's own load handlers run after the state changes.
    document.addEventListener("readystatechange", () => setTimeout(check));
    setTimeout(resolve, deadline - performance.now());
    check();
  });
}

/** Why the page looks busy, if it has work under way that could end that. Looks alone are not worth a wait. */
function looksBusy(isNewDocument: boolean) {
  const { distant, hasRequested, msSinceMessage } = workStatus();
  const isExpecting = distant > 0 || msSinceMessage !== null;
  if (!isExpecting && !hasRequested) return "";
  refresh();
  if (isExpecting && isNewDocument && isBlank()) return NOTHING_DRAWN;
  // An application that is drawn by its server may show its frame long before the rest.
  const indicator = newIndicator() ?? (isNewDocument && msSinceMessage !== null && showsProgressText() ? "placeholder" : null);
  return indicator === "spinner" || (indicator && isExpecting) ? "the page shows that it is busy" : "";
}

/** An answer that changed nothing may only have acknowledged the question. */
function awaitsRealAnswer() {
  const { msSinceMessage } = workStatus();
  return !hasChanged && msSinceMessage !== null && msSinceMessage < REAL_ANSWER_TIMEOUT_MS;
}

async function untilIdle(deadline: number) {
  do {
    await until(() => !isBusy() && !awaitsRealAnswer(), deadline);
    // Observers report after the next paint, and events such as hashchange in a task of their own.
    if (workStatus().watchesLayout) await nextFrame();
    await nextTask();
    await nextTask();
  } while (isBusy() && performance.now() < deadline);
}

/** Resolves with what was still unfinished at the cap, or with "". */
async function untilSettled(capMs: number, isNewDocument: boolean) {
  const cap = performance.now() + capMs;
  const within = (ms: number) => Math.min(cap, performance.now() + ms);
  if (isNewDocument) {
    await untilState(() => document.readyState !== "loading", cap);
    await untilState(() => document.readyState === "complete", within(LOAD_TIMEOUT_MS));
  }
  let deadline = isNewDocument ? within(2 * LOAD_TIMEOUT_MS) : cap;
  looksDeadline ??= deadline;
  await untilIdle(deadline);
  let looks = looksBusy(isNewDocument);
  const mayWait = () => performance.now() < (looks === NOTHING_DRAWN ? cap : looksDeadline!);
  while (looks && mayWait()) {
    const wasBlank = looks === NOTHING_DRAWN;
    await sleep(LOOK_EVERY_MS);
    looks = looksBusy(isNewDocument);
    if (wasBlank && looks !== NOTHING_DRAWN) looksDeadline = deadline = within(2 * LOAD_TIMEOUT_MS);
    if (looks) continue;
    tellEarlyScript("follow");
    await untilIdle(deadline);
    looks = looksBusy(isNewDocument);
  }
  if (document.readyState === "loading") return "the page is still loading";
  const { requests, messages, isUnanswered } = workStatus();
  if (requests) return "a request is still unanswered";
  return looks || (isUnanswered || (messages && !isNewDocument) ? "a worker or a socket may have more to say" : "");
}

let waiting: symbol | null = null;

/** Python has given up on any wait that is still under way when it calls again, as when a dialog opened. */
export function abandonWaits() {
  waiting = null;
}

/** Also brings what is asked next: the value of the field that was typed into, what the page says of the action and, if wanted, the changes. */
export async function settle(capMs: number, isNewDocument: boolean, withChanges: boolean) {
  const thisWait = (waiting = Symbol());
  const settled = { unfinished: await untilSettled(capMs, isNewDocument), expectsDownload };
  expectsDownload = false;
  if (waiting !== thisWait) return { ...settled, isBlank: false, typed: null, changes: null, reaction: null };
  refresh();
  const [typed, changes] = [typedValue(), withChanges ? changesAhead() : null];
  return { ...settled, isBlank: isNewDocument && isBlank(), typed, changes, reaction: isNewDocument ? null : reaction() };
}

/** A person's pause between keys: long enough for a short timer, not for a search. */
export const breathe = () => until(() => !workStatus().pending, performance.now() + 120).then(nextTask);

