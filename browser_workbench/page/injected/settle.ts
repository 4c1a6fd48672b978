// @ts-nocheck
// Waiting for what the action caused, and for nothing else.

import { lastStatus, tellEarlyScript, workStatus } from "./bridge.ts";
import { changesAhead } from "./diff.ts";
import { refresh } from "./dom.ts";
import { typedValue, typingInto } from "./input.ts";
import { nextFrame, nextTask, until } from "./util.ts";

const LOAD_PATIENCE_MS = 2000;
const LONGEST_AWAITED_ANIMATION_MS = 1500;
const END_EVENT_PATIENCE_MS = 1000;

let olderAnimations = new WeakSet();
/** The action's animations, each with when it was last seen running, until the page has heard of its end. */
const awaitedAnimations = new Map();
export let scrolledAt = -Infinity;
addEventListener("scroll", () => (scrolledAt = performance.now()), { capture: true, passive: true });

// The browser announces a download link only once its server has answered.
let expectsDownload = false;
window.navigation?.addEventListener("navigate", (event) => (expectsDownload ||= event.downloadRequest !== null));

export function beginAction() {
  tellEarlyScript("begin");
  olderAnimations = new WeakSet(document.getAnimations());
  awaitedAnimations.clear();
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
export function isWorthAwaiting(animation) {
  if (animation.playState !== "running" || !animation.effect || animation.timeline !== document.timeline) return false;
  if (animation.transitionProperty && MOVES_NOTHING.test(animation.transitionProperty)) return false;
  const { endTime, localTime } = animation.effect.getComputedTiming();
  return endTime - localTime <= LONGEST_AWAITED_ANIMATION_MS;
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
    const owesEvent = animation.playState === "finished" && performance.now() - seenRunning < END_EVENT_PATIENCE_MS;
    if (owesEvent || isWorthAwaiting(animation)) return true;
    awaitedAnimations.delete(animation);
  }
  return false;
}

function isBusy() {
  return isAnimating() || workStatus().pending || performance.now() - scrolledAt < 40;
}

/** @returns {Promise<void>} */
function untilState(reached, deadline) {
  return new Promise((resolve) => {
    const check = () => reached() && resolve();
    // The page's own load handlers run after the state changes.
    document.addEventListener("readystatechange", () => setTimeout(check));
    setTimeout(resolve, deadline - performance.now());
    check();
  });
}

/** Resolves with what was still unfinished at the cap, or with "". */
let callsBegun = 0;
export const countCall = () => callsBegun++;

async function untilSettled(capMs, isNewDocument) {
  const deadline = performance.now() + capMs;
  if (isNewDocument) {
    await untilState(() => document.readyState !== "loading", deadline);
    await untilState(() => document.readyState === "complete", Math.min(deadline, performance.now() + LOAD_PATIENCE_MS));
  }
  const workDeadline = isNewDocument ? Math.min(deadline, performance.now() + 2 * LOAD_PATIENCE_MS) : deadline;
  do {
    await until(() => !isBusy(), workDeadline);
    // Observers report after the next paint, and events such as hashchange in a task of their own.
    if (lastStatus.watchesLayout) await nextFrame();
    await nextTask();
    await nextTask();
  } while (isBusy() && performance.now() < workDeadline);
  if (document.readyState === "loading") return "the page is still loading";
  return lastStatus.requests ? "a request is still unanswered" : "";
}

export async function settle(capMs, isNewDocument, withChanges) {
  const thisCall = callsBegun;
  const settled = { unfinished: await untilSettled(capMs, isNewDocument), expectsDownload };
  expectsDownload = false;
  if (callsBegun !== thisCall) return settled; // given up on, as when a dialog opened
  refresh();
  return { ...settled, ...(typingInto ? { typed: typedValue() } : {}), ...(withChanges && { changes: changesAhead() }) };
}

/** A person's pause between keys: long enough for a short timer, not for a search. */
export const breathe = () => until(() => !workStatus().pending, performance.now() + 120).then(nextTask);

export async function paint(frames) {
  while (frames--) await nextFrame();
}
