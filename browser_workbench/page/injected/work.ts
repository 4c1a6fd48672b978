// Counts the work that the current action has caused, in the page's own world.
// Work inherits the cause of the callback that began it. A chain of work is awaited only so far, so that a poll
// or an animation loop does not hold an action for ever. Past that it is `distant`: awaited only while the page looks busy.

import { after, wrap } from "./wrapping.ts";

// The page may replace any of these later.
const { apply, getOwnPropertyDescriptor } = Reflect;
const { setPrototypeOf } = Object;
const { setTimeout, queueMicrotask, performance, EventSource, MessagePort, Request, Set, URL, WebSocket, Worker } = window;
const { addEventListener } = EventTarget.prototype;
const { then } = Promise.prototype;
const currentEvent = getOwnPropertyDescriptor(window, "event")!.get!;

type Cost = "waited" | "requests" | "frames" | "messages";
/** Something that the page is doing for an action, with what its chain has cost so far. */
export type Work = Record<Cost, number> & { action: number; kind?: Cost; amount?: number; isDistant?: boolean };

const NO_COST = { waited: 0, requests: 0, frames: 0, messages: 0 };
export const OLD: Work = { ...NO_COST, action: -1 };
const ON_LOAD = { timer: 500, waited: 600, requests: 5, frames: 10, messages: 5 };
const ON_ACTION = { timer: 1100, waited: 1600, requests: 8, frames: 45, messages: 8 };
const LONGEST_DISTANT_TIMER_MS = 4500;
const DISTANT_FOR_MS = 30000;
const MOST_WRITES = 20;

/** It goes out as JSON, and some libraries give every array a `toJSON` of their own. */
const bareList = (): string[] => setPrototypeOf([], null);

let limits = ON_LOAD;
let first: Work = { ...NO_COST, action: 0 };
let beganAt = 0;
let running: Work | null = null;
let pending = new Set<Work>();
let distant = new Set<Work>();
let hasRequested = false;
let hasSent = false;
let written = bareList();
let lastTick = -Infinity;
let watchesLayout = false;
/** What the events of a request or a channel count as. */
export const causes = new WeakMap<EventTarget, Work>();

export const isLoading = () => limits === ON_LOAD;
export const msSinceAction = () => performance.now() - beganAt;
export const isCurrent = (work: Work) => work.action === first.action;
export const isAwaited = (work: Work) => pending.has(work);

export function beginAction() {
  first = { ...NO_COST, action: first.action + 1 };
  [limits, beganAt, pending, distant, hasRequested, hasSent, written] = [ON_ACTION, performance.now(), new Set(), new Set(), false, false, bareList()];
}

/** The page has stopped looking busy. What it is doing just now is the end of that job, so each chain starts afresh. */
export function awaitDistantWork() {
  distant.forEach((work) => {
    if (work.kind === "waited" && work.amount! > ON_LOAD.timer) return;
    distant.delete(work);
    pending.add(Object.assign(work, NO_COST, { isDistant: false }));
  });
}

export function workSoFar() {
  const kinds = { requests: 0, messages: 0, waited: 0, frames: 0 };
  pending.forEach((work) => kinds[work.kind!]++);
  const { requests, messages } = kinds;
  return { pending: pending.size, requests, messages, distant: distant.size, hasRequested, hasSent, written, watchesLayout, ticking: performance.now() - lastTick < 60 };
}

export const currentSource = () => (apply(currentEvent, window, []) as Event | undefined)?.target;

function cause() {
  if (running) return running;
  const source = currentSource();
  const streams = source instanceof WebSocket || source instanceof EventSource || source instanceof Worker || source instanceof MessagePort;
  return (source && causes.get(source)) ?? (streams ? OLD : first);
}

// The cause must outlast the callback's promise continuations, and end before the next task.
function enter(next: Work) {
  running = next;
  let hops = 32;
  const leave = () => {
    if (running !== next) return;
    if (hops--) queueMicrotask(leave);
    else running = null;
  };
  queueMicrotask(leave);
}

export function begin(kind: Cost, amount: number, parent = cause()) {
  if (!isCurrent(parent)) return OLD;
  const work: Work = { ...parent, kind, amount, [kind]: parent[kind] + amount };
  const delay = kind === "waited" ? amount : 0;
  work.isDistant ||= work[kind] > limits[kind] || delay > limits.timer;
  if (work.isDistant && (delay > LONGEST_DISTANT_TIMER_MS || performance.now() - beganAt > DISTANT_FOR_MS)) return OLD;
  hasRequested ||= kind === "requests" && !isLoading();
  (work.isDistant ? distant : pending).add(work);
  return work;
}

export const finish = (work: Work) => pending.delete(work) || distant.delete(work);

export function holdFor(ms: number) {
  const work = begin("waited", 4);
  if (work !== OLD) setTimeout(() => finish(work), ms);
  return work;
}

function trackTimers(start: string, stops: string[], open: (delay: number, last?: Work) => Work, repeats = false) {
  const live = new Map<unknown, Work>();
  wrap(window, start, (original, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(original, self, args);
    const delay = +(args[1] as number) || 0;
    let work = open(delay);
    args[0] = function (this: unknown, ...given: unknown[]) {
      const done = work;
      finish(done);
      lastTick = performance.now();
      work = repeats ? open(delay, done) : OLD;
      if (work === OLD) live.delete(id);
      else live.set(id, work);
      enter(done);
      return apply(callback, this, given);
    };
    const id = apply(original, self, args);
    if (work !== OLD) live.set(id, work);
    return id;
  });
  for (const stop of stops) {
    after(window, stop, (_self, args) => {
      finish(live.get(args[0]) ?? OLD);
      live.delete(args[0]);
    });
  }
}

function trackPromise(owner: object | undefined, name: string, open: (args: unknown[]) => Work) {
  wrap(owner, name, (original, self, args) => {
    const promise = apply(original, self, args);
    const work = open(args);
    const end = () => (finish(work), enter(work));
    const failed = (error: unknown) => {
      end();
      throw error;
    };
    return apply(then, promise, [(value: unknown) => (end(), value), failed]);
  });
}

function trackUntil(target: EventTarget, ...endings: string[]) {
  const work = begin("requests", 1);
  causes.set(target, work);
  if (work !== OLD) for (let i = 0; i < endings.length; i++) apply(addEventListener, target, [endings[i], () => finish(work)]);
}

function isBeacon(args: unknown[]) {
  const options = (args[1] ?? (args[0] instanceof Request ? args[0] : null)) as RequestInit | null;
  return options?.keepalive || options?.mode === "no-cors";
}

/** A heartbeat or an autosave that falls in the same moment has an older cause. */
function noteSent(method: unknown, address: unknown) {
  if (!isCurrent(cause())) return;
  hasSent = true;
  const isPlain = typeof address === "string" || address instanceof URL;
  if (typeof method !== "string" || method.toUpperCase() === "GET" || written.length >= MOST_WRITES) return;
  written[written.length] = (isPlain && URL.parse(address, document.baseURI)?.pathname) || "";
}

function noteFetch([resource, options]: unknown[]) {
  const request = resource instanceof Request ? resource : null;
  noteSent((options as RequestInit | undefined)?.method ?? request?.method, request?.url ?? resource);
}

export function trackWork() {
  const clears = ["clearTimeout", "clearInterval"];
  trackTimers("setTimeout", clears, (delay) => begin("waited", delay > 16 ? delay : 16));
  // An interval is more often a clock than a job, so it uses up its chain twice as fast.
  trackTimers("setInterval", clears, (delay, last) => begin("waited", 2 * (delay > 8 ? delay : 8), last), true);
  trackTimers("requestAnimationFrame", ["cancelAnimationFrame"], () => begin("frames", 1));
  trackTimers("requestIdleCallback", ["cancelIdleCallback"], () => begin("frames", 5));

  trackPromise(window, "fetch", (args) => (isBeacon(args) ? OLD : (noteFetch(args), begin("requests", 1))));
  for (const name of ["text", "json", "blob", "bytes", "arrayBuffer", "formData"]) {
    trackPromise(Response.prototype, name, () => begin("requests", 0));
    trackPromise(Blob.prototype, name, () => begin("requests", 0));
  }
  trackPromise(ReadableStreamDefaultReader.prototype, "read", () => begin("requests", 0));
  for (const name of ["digest", "deriveBits", "deriveKey", "generateKey", "importKey", "encrypt", "decrypt", "sign", "verify"]) {
    trackPromise(window.SubtleCrypto?.prototype, name, () => begin("waited", 16));
  }
  trackPromise(window, "createImageBitmap", () => begin("waited", 16));
  trackPromise(window.Scheduler?.prototype, "postTask", (args) => begin("waited", (args[1] as SchedulerPostTaskOptions | undefined)?.delay ?? 4));
  trackPromise(window.Scheduler?.prototype, "yield", () => begin("waited", 4));

  after(XMLHttpRequest.prototype, "open", (_self, args) => noteSent(args[0], args[1]));
  after(XMLHttpRequest.prototype, "send", (request) => request.readyState !== 4 && trackUntil(request, "loadend"));
  after(IDBDatabase.prototype, "transaction", (_self, _args, transaction: IDBTransaction) => trackUntil(transaction, "complete", "abort"));
  after(IDBFactory.prototype, "open", (_self, _args, request: IDBRequest) => trackUntil(request, "success", "error", "blocked"));
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    after(FileReader.prototype, name, (reader) => trackUntil(reader, "loadend"));
  }

  // The page changes some frames later, and takes no clicks until the transition is over.
  after(Document.prototype, "startViewTransition", (_self, _args, transition: ViewTransition) => {
    const work = begin("frames", 1);
    apply(then, transition.finished, [() => finish(work), () => finish(work)]);
  });
  for (const name of ["back", "forward", "go"]) after(History.prototype, name, () => holdFor(100));
  for (const observer of [IntersectionObserver, ResizeObserver]) after(observer.prototype, "observe", () => (watchesLayout = true));
}
