// Runs in the page's own world before its scripts. It notes what an isolated world cannot see
// (listeners, closed shadow roots) and counts the work that the current action has caused.
// It leaves no global behind, and answers only to events named CHANNEL on `performance`.

import type { Question, WorkStatus } from "./bridge.ts";
import { holdBrowserPrompts } from "./browserPrompts.ts";
import { conversationSoFar, trackChannels } from "./channels.ts";
import { awaitDistantWork, beginAction, trackWork, workSoFar } from "./work.ts";
import { after, disguised, hideWrappers, type Method, type Trap, wrap } from "./wrapping.ts";

declare const CHANNEL: string;

// The page may replace any of these later.
const { apply, getOwnPropertyDescriptor, defineProperty } = Reflect;
const { performance, CustomEvent, FocusEvent, WeakRef, Element } = window;
const { addEventListener, dispatchEvent } = EventTarget.prototype;
const { stringify } = JSON;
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

/** The browser does not say whether a page or its user went back, and only the user's move is a step to record. */
function noteTraversals() {
  for (const name of ["back", "forward", "go"]) after(History.prototype, name, () => send(new CustomEvent(`${CHANNEL}:traversal`)));
}

/** `page/first_input.py` sends this key, to learn whether the page gets input yet. */
function noteProbe(event: Event) {
  if (!event.isTrusted || (event as KeyboardEvent).key !== "F22") return;
  event.stopImmediatePropagation();
  send(new CustomEvent(`${CHANNEL}:probe`));
}

// --- The isolated world's questions

function answer(event: Event) {
  event.preventDefault();
  const question = (event as CustomEvent<Question>).detail;
  if (question === "begin") {
    beginAction();
  } else if (question === "follow") {
    awaitDistantWork();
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
    const status: WorkStatus = { ...workSoFar(), ...conversationSoFar(), hearsKeys: hearsKeys() };
    send(new CustomEvent(`${CHANNEL}:status`, { detail: stringify(status) }));
  }
}

// A copy that is in this document already cancels the ping.
if (send(new CustomEvent<Question>(CHANNEL, { detail: "ping", cancelable: true }))) {
  hideWrappers();
  noteListenersAndRoots();
  trackWork();
  trackChannels();
  redirectFilePicker();
  noteTraversals();
  listen(performance, CHANNEL, answer);
  apply(addEventListener, window, ["keyup", noteProbe, true]);
  holdBrowserPrompts();
}
