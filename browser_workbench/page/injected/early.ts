// Runs in the page's own world before its scripts. It notes what an isolated world cannot see
// (listeners, closed shadow roots) and counts the work that the current action has caused.
// It leaves no global behind, and answers only to events named CHANNEL on `performance`.

import type { Question, WorkStatus } from "./bridge.ts";
import { after, disguised, hideWrappers, type Method, type Trap, wrap } from "./wrapping.ts";

declare const CHANNEL: string;

// The page may replace any of these later.
const { apply, construct, getOwnPropertyDescriptor, defineProperty } = Reflect;
const { setTimeout, queueMicrotask, performance, CustomEvent, FocusEvent, WeakRef, Element } = window;
const { MessagePort, WebSocket, EventSource, Worker, Set, Request } = window;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const { then } = Promise.prototype;
const { stringify } = JSON;
const currentEvent = getOwnPropertyDescriptor(window, "event")!.get!;
const listen = (target: EventTarget, type: string, listener: EventListener) => apply(addEventListener, target, [type, listener]);
const send = (event: Event) => apply(dispatchEvent, performance, [event]);

// --- Listeners and closed roots

const MAX_NOTES = 200000;
const NOTED = /^(click|dblclick|contextmenu|(mouse|pointer)(down|up|enter|over)|touchstart|dragstart|dragover|drop)$/;
const KEY_EVENTS = ["keydown", "keypress", "keyup", "beforeinput", "input"] as const;
let listensToKeys = document.readyState !== "loading"; // we came too late to know
let notes: { kind: string; node: WeakRef<Node> }[] = [];

function note(kind: string, node: Node) {
  if (notes.length < MAX_NOTES) notes[notes.length] = { kind, node: new WeakRef(node) };
}

function noteListenersAndRoots() {
  after(EventTarget.prototype, "addEventListener", (self, args) => {
    const type = args[0];
    if (typeof type !== "string") return;
    if (self instanceof Element && NOTED.test(type)) note(type, self);
    listensToKeys ||= (KEY_EVENTS as readonly string[]).includes(type);
  });
  after(Element.prototype, "attachShadow", (_self, _args, root: ShadowRoot) => note("root", root));
  for (const owner of [HTMLElement.prototype, SVGElement.prototype] as object[]) {
    for (const name of Object.getOwnPropertyNames(owner)) {
      if (!name.startsWith("on") || !NOTED.test(name.slice(2))) continue;
      const descriptor = getOwnPropertyDescriptor(owner, name)!;
      const set: Trap<Node> = (original, self, args) => {
        apply(original, self, args);
        if (args[0]) note(name.slice(2), self);
      };
      defineProperty(owner, name, { ...descriptor, set: disguised(descriptor.set as Method, { apply: set }) });
    }
  }
}

/** An element, a document or a window. */
type OnEventPath = Partial<Pick<GlobalEventHandlers, `on${(typeof KEY_EVENTS)[number]}`> & Pick<Document, "parentNode" | "defaultView">>;

/** Whether the page could tell single keys from one insertion. */
function hearsKeys() {
  const field = document.activeElement;
  if (listensToKeys || field?.localName !== "input") return true;
  for (let node: OnEventPath | null | undefined = field; node; node = node.parentNode ?? node.defaultView) {
    for (let i = 0; i < KEY_EVENTS.length; i++) if (node[`on${KEY_EVENTS[i]}`]) return true;
  }
  return false;
}

// --- Causes. Work inherits the cause of the callback that began it, and a chain of work is
// followed only so far, so that a poll or an animation loop does not hold an action for ever.

type Cost = "waited" | "requests" | "frames";
/** Something that the page is doing for an action, with what its chain has cost so far. */
type Work = Record<Cost, number> & { action: number; kind?: Cost };

const startOf = (action: number): Work => ({ action, waited: 0, requests: 0, frames: 0 });
const OLD = startOf(-1);
const ON_LOAD = { timer: 500, waited: 600, requests: 5, frames: 10 };
const ON_ACTION = { timer: 1100, waited: 1600, requests: 8, frames: 45 };
const REPLY_TIMEOUT_MS = 500;
let limits = ON_LOAD;
let first = startOf(0);
let running: Work | null = null;
let portCause = OLD;
let pending = new Set<Work>();
let lastTick = -Infinity;
let watchesLayout = false;
const causes = new WeakMap<EventTarget, Work>();

function cause() {
  if (running) return running;
  const source = (apply(currentEvent, window, []) as Event | undefined)?.target;
  if (source instanceof MessagePort) return portCause;
  const streams = source instanceof WebSocket || source instanceof EventSource || source instanceof Worker;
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

function begin(kind: Cost, amount: number, parent = cause()) {
  if (parent.action !== first.action) return OLD;
  const work: Work = { ...parent, kind, [kind]: parent[kind] + amount };
  if (work[kind] > limits[kind] || (kind === "waited" && amount > limits.timer)) return OLD;
  pending.add(work);
  return work;
}

const finish = (work: Work) => pending.delete(work);

function holdFor(ms: number) {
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
  if (work !== OLD) for (let i = 0; i < endings.length; i++) listen(target, endings[i], () => finish(work));
}

function awaitReply(channel: EventTarget) {
  const work = holdFor(REPLY_TIMEOUT_MS);
  if (work === OLD) return;
  causes.set(channel, work);
  const answered = () => setTimeout(() => (finish(work), causes.get(channel) === work && causes.delete(channel)));
  apply(addEventListener, channel, ["message", answered, { once: true }]);
}

function isBeacon(args: unknown[]) {
  const options = (args[1] ?? (args[0] instanceof Request ? args[0] : null)) as RequestInit | null;
  return options?.keepalive || options?.mode === "no-cors";
}

function trackWork() {
  const clears = ["clearTimeout", "clearInterval"];
  trackTimers("setTimeout", clears, (delay) => begin("waited", delay > 16 ? delay : 16));
  // An interval is more often a clock than a job, so it uses up its chain twice as fast.
  trackTimers("setInterval", clears, (delay, last) => begin("waited", 2 * (delay > 8 ? delay : 8), last), true);
  trackTimers("requestAnimationFrame", ["cancelAnimationFrame"], () => begin("frames", 1));
  trackTimers("requestIdleCallback", ["cancelIdleCallback"], () => begin("frames", 5));

  trackPromise(window, "fetch", (args) => (isBeacon(args) ? OLD : begin("requests", 1)));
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

  after(XMLHttpRequest.prototype, "send", (request) => request.readyState !== 4 && trackUntil(request, "loadend"));
  after(IDBDatabase.prototype, "transaction", (_self, _args, transaction: IDBTransaction) => trackUntil(transaction, "complete", "abort"));
  after(IDBFactory.prototype, "open", (_self, _args, request: IDBRequest) => trackUntil(request, "success", "error", "blocked"));
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    after(FileReader.prototype, name, (reader) => trackUntil(reader, "loadend"));
  }

  after(WebSocket.prototype, "send", awaitReply);
  after(Worker.prototype, "postMessage", awaitReply);
  for (const original of [EventSource, WebSocket] as (new (...args: never[]) => EventTarget)[]) {
    original.prototype.constructor = disguised(original, {
      construct(target, args, newTarget) {
        const stream: EventTarget = construct(target, args, newTarget);
        if (limits === ON_ACTION) awaitReply(stream);
        return stream;
      },
    });
    Reflect.set(window, original.name, original.prototype.constructor);
  }

  // The page changes some frames later, and takes no clicks until the transition is over.
  after(Document.prototype, "startViewTransition", (_self, _args, transition: ViewTransition) => {
    const work = begin("frames", 1);
    apply(then, transition.finished, [() => finish(work), () => finish(work)]);
  });
  // React and others schedule their rendering through a MessageChannel.
  after(MessagePort.prototype, "postMessage", () => {
    const work = holdFor(1);
    if (work !== OLD || !pending.has(portCause)) portCause = work;
  });
  for (const name of ["back", "forward", "go"]) after(History.prototype, name, () => holdFor(100));
  for (const observer of [IntersectionObserver, ResizeObserver]) after(observer.prototype, "observe", () => (watchesLayout = true));
}

// --- Uploads. CDP can answer a file input's chooser only, so during `upload` the newer picker opens one.

let uploading = false;

function readOnlyHandle(file: File): unknown {
  const granted = async (options?: { mode?: string }) => (options?.mode === "readwrite" ? "denied" : "granted");
  const parts = { kind: "file", name: file.name, getFile: async () => file, queryPermission: granted, requestPermission: granted };
  return Object.setPrototypeOf(parts, FileSystemFileHandle.prototype);
}

function redirectFilePicker() {
  wrap(window, "showOpenFilePicker", (original, self, args) => {
    if (!uploading) return apply(original, self, args);
    const multiple = !!(args[0] as { multiple?: boolean } | undefined)?.multiple;
    const input = Object.assign(document.createElement("input"), { type: "file", multiple });
    return new Promise((resolve) => {
      listen(input, "change", () => resolve([...input.files!].map(readOnlyHandle)));
      input.click();
    });
  });
}

// --- The isolated world's questions

function answer(event: Event) {
  event.preventDefault();
  const question = (event as CustomEvent<Question>).detail;
  if (question === "begin") {
    first = startOf(first.action + 1);
    limits = ON_ACTION;
    pending = new Set();
  } else if (question === "upload" || question === "uploaded") {
    uploading = question === "upload";
  } else if (question === "notes") {
    const taken = notes;
    notes = [];
    for (let i = 0; i < taken.length; i++) {
      const node = taken[i].node.deref();
      if (node) send(new FocusEvent(`${CHANNEL}:${taken[i].kind}`, { relatedTarget: node }));
    }
  } else if (question === "status") {
    let requests = 0;
    pending.forEach((work) => (requests += +(work.kind === "requests")));
    const status: WorkStatus = { pending: pending.size, requests, watchesLayout, ticking: performance.now() - lastTick < 60, hearsKeys: hearsKeys() };
    send(new CustomEvent(`${CHANNEL}:status`, { detail: stringify(status) }));
  }
}

// A copy that is in this document already cancels the ping.
if (send(new CustomEvent<Question>(CHANNEL, { detail: "ping", cancelable: true }))) {
  hideWrappers();
  noteListenersAndRoots();
  trackWork();
  redirectFilePicker();
  listen(performance, CHANNEL, answer);
}
