// What the early script and CDP know, and an isolated world cannot see by itself.

/** The name of the events through which the two worlds talk. Python defines it around each bundle. */
declare const CHANNEL: string;

export type Question = "ping" | "begin" | "follow" | "notes" | "status" | "upload" | "uploaded";

/** The work that the current action has caused. */
export interface WorkStatus {
  pending: number;
  requests: number;
  messages: number;
  /** Work that is too far off to await for its own sake, such as a long timer or a poll. */
  distant: number;
  hasRequested: boolean;
  /** It has called on a server, and cares for the answer. */
  hasSent: boolean;
  /** The paths of those calls that were no GET. One that could not be read is empty. */
  written: string[];
  /** Since the last message to or from a worker or a socket, if there was one. */
  msSinceMessage: number | null;
  /** One of those was asked something, and did not answer in time. */
  isUnanswered: boolean;
  watchesLayout: boolean;
  /** A timer or an animation frame has just run. */
  ticking: boolean;
  /** The page could tell single keys from one insertion. */
  hearsKeys: boolean;
}

const PRESS_EVENTS = ["click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart"];
export const NOTED_EVENTS = [...PRESS_EVENTS, "mouseenter", "mouseover", "pointerenter", "pointerover", "dragstart", "dragover", "drop"];
const MOST_SUSPECTS = 60;
const KEPT_ROOTS = 300;

const listeners = new WeakMap<Element, Set<string>>();
const closedRoots = new WeakMap<Node, ShadowRoot>();
const roots: WeakRef<ShadowRoot>[] = [];
const probedHosts = new WeakSet<Element>();
const suspectedHosts: Element[] = [];
let status: WorkStatus = {
  pending: 0, requests: 0, messages: 0, distant: 0, hasRequested: false, hasSent: false, written: [], msSinceMessage: null, isUnanswered: false,
  watchesLayout: false, ticking: false, hearsKeys: true,
};

let hasHeardProbe = false;

/** Also true where the probe cannot tell: it goes to the frame that has the focus, and only the early script hears it. */
export function getsInput() {
  const lacksEarlyScript = () => performance.dispatchEvent(new CustomEvent<Question>(CHANNEL, { detail: "ping", cancelable: true }));
  return hasHeardProbe || /^(i?frame|embed|object)$/.test(document.activeElement?.localName ?? "") || lacksEarlyScript();
}

export function tellEarlyScript(detail: Question) {
  performance.dispatchEvent(new CustomEvent(CHANNEL, { detail }));
}

export function workStatus() {
  tellEarlyScript("status");
  return status;
}

export function noteListener(element: Element, type: string) {
  listeners.set(element, (listeners.get(element) ?? new Set<string>()).add(type));
}

export const listenersOf = (element: Element): ReadonlySet<string> | undefined => listeners.get(element);

export function noteRoot(root: ShadowRoot) {
  closedRoots.set(root.host, root);
  if (roots.push(new WeakRef(root)) > 2 * KEPT_ROOTS) roots.splice(0, KEPT_ROOTS);
}

/** The shadow roots that were attached last, found without a walk. */
export const latestRoots = () => roots.flatMap((root) => root.deref() ?? []).filter((root) => root.isConnected);

export const closedRootOf = (host: Node) => closedRoots.get(host);

/** A closed root that came from markup, or before we attached, shows only as room that nothing explains. */
export function suspectHost(element: Element & Partial<Pick<HTMLElement, "offsetHeight" | "offsetWidth">>) {
  if (probedHosts.has(element) || suspectedHosts.length >= MOST_SUSPECTS) return;
  const custom = element.localName.includes("-");
  if (!custom && (element.firstElementChild || !/^(div|span|section|article|main|p)$/.test(element.localName))) return;
  if (!custom && element.textContent.trim()) return;
  probedHosts.add(element);
  if (custom || ((element.offsetHeight ?? 0) > 12 && (element.offsetWidth ?? 0) > 32)) suspectedHosts.push(element);
}

/** A terminal's text is out of our reach too, until CDP has connected to it. True while that has yet to be tried. */
export function suspectTerminal(element: Element) {
  if (!probedHosts.has(element)) suspectedHosts.push(element);
  probedHosts.add(element);
  return suspectedHosts.includes(element);
}

export const hasSuspectedHosts = () => suspectedHosts.length > 0;
export const takeSuspectedHosts = () => suspectedHosts.splice(0);

function onNote<T extends EventTarget>(kind: string, note: (node: T) => void) {
  performance.addEventListener(`${CHANNEL}:${kind}`, (event) => note((event as FocusEvent).relatedTarget as T));
}

for (const type of NOTED_EVENTS) onNote(type, (element: Element) => noteListener(element, type));
onNote("root", noteRoot);
onNote("probe", () => (hasHeardProbe = true));
performance.addEventListener(`${CHANNEL}:status`, (event) => (status = JSON.parse((event as CustomEvent<string>).detail)));
