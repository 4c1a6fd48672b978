// @ts-nocheck
// What the early script and CDP know, and an isolated world cannot see by itself.

const PRESS_EVENTS = ["click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart"];
export const NOTED_EVENTS = [...PRESS_EVENTS, "mouseenter", "mouseover", "pointerenter", "pointerover", "dragstart", "dragover", "drop"];

export const listeners = new WeakMap();
export const closedRoots = new WeakMap();
const probedHosts = new WeakSet();
export const suspectedHosts = [];
export let lastStatus = { pending: 0, requests: 0, watchesLayout: false, ticking: false, hearsKeys: true };

export const tellEarlyScript = (detail) => performance.dispatchEvent(new CustomEvent(CHANNEL, { detail }));

export function noteListener(element, type) {
  if (!listeners.has(element)) listeners.set(element, new Set());
  listeners.get(element).add(type);
}

export function noteRoot(root) {
  closedRoots.set(root.host, root);
}

export function workStatus() {
  tellEarlyScript("status");
  return lastStatus;
}

// A closed root that came from markup, or before we attached, shows only as room that nothing explains.
export function suspectHost(element) {
  if (probedHosts.has(element) || suspectedHosts.length >= 60) return;
  const custom = element.localName.includes("-");
  if (!custom && (element.firstElementChild || !/^(div|span|section|article|main|p)$/.test(element.localName))) return;
  if (!custom && element.textContent.trim()) return;
  probedHosts.add(element);
  if (custom || (element.offsetHeight > 12 && element.offsetWidth > 32)) suspectedHosts.push(element);
}

export const takeSuspectedHosts = () => suspectedHosts.splice(0);

for (const type of NOTED_EVENTS) {
  performance.addEventListener(`${CHANNEL}:${type}`, (event) => noteListener(event.relatedTarget, type));
}
performance.addEventListener(`${CHANNEL}:root`, (event) => noteRoot(event.relatedTarget));
performance.addEventListener(`${CHANNEL}:status`, (event) => (lastStatus = JSON.parse(event.detail)));
