// @ts-nocheck
// Runs in the page's own world before its scripts. It notes what an isolated world cannot see
// (listeners, closed shadow roots) and counts the work that the current action has caused.
// It leaves no global behind, and answers only to events named CHANNEL on `performance`.

(() => {
const { apply, construct, getOwnPropertyDescriptor, defineProperty } = Reflect;
const { setTimeout, queueMicrotask, performance, CustomEvent, FocusEvent, Proxy, WeakRef, Element } = window;
const { MessagePort, WebSocket, EventSource, Worker, Set, Request } = window;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const { then } = Promise.prototype;
const { stringify } = JSON;
const currentEvent = getOwnPropertyDescriptor(window, "event").get;
const listen = (target, type, listener) => apply(addEventListener, target, [type, listener]);
const send = (event) => apply(dispatchEvent, performance, [event]);

if (!send(new CustomEvent(CHANNEL, { detail: "ping", cancelable: true }))) return;

// Wrappers are proxies that print as the originals, so a page cannot tell them apart.
const originals = new WeakMap();
function disguised(original, traps) {
  const wrapper = new Proxy(original, traps);
  originals.set(wrapper, original);
  return wrapper;
}
function wrap(owner, name, call) {
  if (owner?.[name]) owner[name] = disguised(owner[name], { apply: call });
}
function after(owner, name, react) {
  wrap(owner, name, (original, self, args) => {
    const result = apply(original, self, args);
    react(self, args, result);
    return result;
  });
}
wrap(Function.prototype, "toString", (original, self, args) => apply(original, originals.get(self) ?? self, args));

// --- Listeners and closed roots

const MAX_NOTES = 200000;
const NOTED = /^(click|dblclick|contextmenu|(mouse|pointer)(down|up|enter|over)|touchstart|dragstart|dragover|drop)$/;
const KEY_EVENTS = ["keydown", "keypress", "keyup", "beforeinput", "input"];
let listensToKeys = document.readyState !== "loading"; // we came too late to know
let notes = [];
function note(kind, node) {
  if (notes.length < MAX_NOTES) notes[notes.length] = { kind, node: new WeakRef(node) };
}
after(EventTarget.prototype, "addEventListener", (self, args) => {
  if (typeof args[0] !== "string") return;
  if (self instanceof Element && NOTED.test(args[0])) note(args[0], self);
  listensToKeys ||= KEY_EVENTS.includes(args[0]);
});
after(Element.prototype, "attachShadow", (self, args, root) => note("root", root));

/** Whether the page could tell single keys from one insertion. */
function hearsKeys() {
  let node = document.activeElement;
  if (listensToKeys || node?.localName !== "input") return true;
  for (; node; node = node.parentNode ?? node.defaultView) {
    for (let i = 0; i < KEY_EVENTS.length; i++) if (node[`on${KEY_EVENTS[i]}`]) return true;
  }
  return false;
}
for (const owner of [HTMLElement.prototype, SVGElement.prototype]) {
  for (const name of Object.getOwnPropertyNames(owner)) {
    if (!name.startsWith("on") || !NOTED.test(name.slice(2))) continue;
    const descriptor = getOwnPropertyDescriptor(owner, name);
    const set = (original, self, args) => {
      apply(original, self, args);
      if (args[0]) note(name.slice(2), self);
    };
    defineProperty(owner, name, { ...descriptor, set: disguised(descriptor.set, { apply: set }) });
  }
}

// --- Causes. Work inherits the cause of the callback that began it, and a chain of work is
// followed only so far, so that a poll or an animation loop does not hold an action for ever.

const OLD = { action: -1 };
const ON_LOAD = { timer: 500, waited: 600, requests: 5, frames: 10 };
const ON_ACTION = { timer: 1100, waited: 1600, requests: 8, frames: 45 };
const REPLY_PATIENCE_MS = 500;
let limits = ON_LOAD;
let first = { action: 0, waited: 0, requests: 0, frames: 0 };
let running = null;
let portCause = OLD;
let pending = new Set();
let lastTick = -Infinity;
let watchesLayout = false;
const causes = new WeakMap();

function cause() {
  if (running) return running;
  const source = apply(currentEvent, window, [])?.target;
  if (source instanceof MessagePort) return portCause;
  const streams = source instanceof WebSocket || source instanceof EventSource || source instanceof Worker;
  return causes.get(source) ?? (streams ? OLD : first);
}

// The cause must outlast the callback's promise continuations, and end before the next task.
function enter(next) {
  running = next;
  let hops = 32;
  const leave = () => {
    if (running !== next) return;
    if (hops--) queueMicrotask(leave);
    else running = null;
  };
  queueMicrotask(leave);
}

function begin(kind, amount, parent = cause()) {
  if (parent.action !== first.action) return OLD;
  const work = { ...parent, kind, [kind]: parent[kind] + amount };
  if (work[kind] > limits[kind] || (kind === "waited" && amount > limits.timer)) return OLD;
  pending.add(work);
  return work;
}
const finish = (work) => pending.delete(work);

function holdFor(ms) {
  const work = begin("waited", 4);
  if (work !== OLD) setTimeout(() => finish(work), ms);
  return work;
}

function trackTimers(start, stops, open, repeats) {
  const live = new Map();
  wrap(window, start, (original, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(original, self, args);
    const delay = +args[1] || 0;
    let work = open(delay);
    args[0] = function (...given) {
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
    after(window, stop, (self, args) => {
      finish(live.get(args[0]));
      live.delete(args[0]);
    });
  }
}
const CLEARS = ["clearTimeout", "clearInterval"];
trackTimers("setTimeout", CLEARS, (delay) => begin("waited", delay > 16 ? delay : 16));
// An interval is more often a clock than a job, so it uses up its chain twice as fast.
trackTimers("setInterval", CLEARS, (delay, last) => begin("waited", 2 * (delay > 8 ? delay : 8), last), true);
trackTimers("requestAnimationFrame", ["cancelAnimationFrame"], () => begin("frames", 1));
trackTimers("requestIdleCallback", ["cancelIdleCallback"], () => begin("frames", 5));

function trackPromise(owner, name, open) {
  wrap(owner, name, (original, self, args) => {
    const promise = apply(original, self, args);
    const work = open(args);
    const end = () => (finish(work), enter(work));
    const failed = (error) => {
      end();
      throw error;
    };
    return apply(then, promise, [(value) => (end(), value), failed]);
  });
}
const isBeacon = (options) => options?.keepalive || options?.mode === "no-cors";
trackPromise(window, "fetch", (args) =>
  isBeacon(args[1] ?? (args[0] instanceof Request ? args[0] : null)) ? OLD : begin("requests", 1),
);
for (const name of ["text", "json", "blob", "bytes", "arrayBuffer", "formData"]) {
  trackPromise(Response.prototype, name, () => begin("requests", 0));
  trackPromise(Blob.prototype, name, () => begin("requests", 0));
}
trackPromise(ReadableStreamDefaultReader.prototype, "read", () => begin("requests", 0));
for (const name of ["digest", "deriveBits", "deriveKey", "generateKey", "importKey", "encrypt", "decrypt", "sign", "verify"]) {
  trackPromise(window.SubtleCrypto?.prototype, name, () => begin("waited", 16));
}
trackPromise(window, "createImageBitmap", () => begin("waited", 16));
trackPromise(window.Scheduler?.prototype, "postTask", (args) => begin("waited", args[1]?.delay ?? 4));
trackPromise(window.Scheduler?.prototype, "yield", () => begin("waited", 4));

function trackUntil(target, ...endings) {
  const work = begin("requests", 1);
  causes.set(target, work);
  if (work !== OLD) for (let i = 0; i < endings.length; i++) listen(target, endings[i], () => finish(work));
}
after(XMLHttpRequest.prototype, "send", (request) => request.readyState !== 4 && trackUntil(request, "loadend"));
after(IDBDatabase.prototype, "transaction", (self, args, transaction) => trackUntil(transaction, "complete", "abort"));
after(IDBFactory.prototype, "open", (self, args, request) => trackUntil(request, "success", "error", "blocked"));
for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
  after(FileReader.prototype, name, (reader) => trackUntil(reader, "loadend"));
}

function awaitReply(channel) {
  const work = holdFor(REPLY_PATIENCE_MS);
  if (work === OLD) return;
  causes.set(channel, work);
  const answered = () => setTimeout(() => (finish(work), causes.get(channel) === work && causes.delete(channel)));
  apply(addEventListener, channel, ["message", answered, { once: true }]);
}
after(WebSocket.prototype, "send", awaitReply);
after(Worker.prototype, "postMessage", awaitReply);
for (const original of [EventSource, WebSocket]) {
  const open = (target, args, newTarget) => {
    const stream = construct(target, args, newTarget);
    if (limits === ON_ACTION) awaitReply(stream);
    return stream;
  };
  window[original.name] = original.prototype.constructor = disguised(original, { construct: open });
}

// The page changes some frames later, and takes no clicks until the transition is over.
after(Document.prototype, "startViewTransition", (self, args, transition) => {
  const work = begin("frames", 1);
  apply(then, transition.finished, [() => finish(work), () => finish(work)]);
});

// React and others schedule their rendering through a MessageChannel.
after(MessagePort.prototype, "postMessage", () => {
  const work = holdFor(1);
  if (work !== OLD || !pending.has(portCause)) portCause = work;
});
for (const name of ["back", "forward", "go"]) after(History.prototype, name, () => holdFor(100));

for (const observer of [IntersectionObserver, ResizeObserver]) {
  after(observer.prototype, "observe", () => (watchesLayout = true));
}

// --- Uploads. CDP can answer a file input's chooser only, so during `upload` the newer picker opens one.

let uploading = false;
function readOnlyHandle(file) {
  const granted = async (options) => (options?.mode === "readwrite" ? "denied" : "granted");
  const parts = { kind: "file", name: file.name, getFile: async () => file, queryPermission: granted, requestPermission: granted };
  return Object.setPrototypeOf(parts, FileSystemFileHandle.prototype);
}
wrap(window, "showOpenFilePicker", (original, self, args) => {
  if (!uploading) return apply(original, self, args);
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: !!args[0]?.multiple });
  return new Promise((resolve) => {
    listen(input, "change", () => resolve([...input.files].map(readOnlyHandle)));
    input.click();
  });
});

// --- The isolated world's questions

listen(performance, CHANNEL, (event) => {
  event.preventDefault();
  if (event.detail === "begin") {
    first = { action: first.action + 1, waited: 0, requests: 0, frames: 0 };
    limits = ON_ACTION;
    pending = new Set();
  } else if (event.detail === "upload" || event.detail === "uploaded") {
    uploading = event.detail === "upload";
  } else if (event.detail === "notes") {
    const taken = notes;
    notes = [];
    for (let i = 0; i < taken.length; i++) {
      const node = taken[i].node.deref();
      if (node) send(new FocusEvent(`${CHANNEL}:${taken[i].kind}`, { relatedTarget: node }));
    }
  } else if (event.detail === "status") {
    let requests = 0;
    pending.forEach((work) => (requests += work.kind === "requests"));
    const ticking = performance.now() - lastTick < 60;
    const status = { pending: pending.size, requests, watchesLayout, ticking, hearsKeys: hearsKeys() };
    send(new CustomEvent(`${CHANNEL}:status`, { detail: stringify(status) }));
  }
});
})();
