// Chrome brings a tab to the front to ask "Leave this page?". So the page's listeners are asked beforehand, with an
// event of ours, and `leaving.ts` then keeps the browser's own from them.

import type { Command } from "./notices.ts";

declare const CHANNEL: string;

/** The next navigation asks nothing. */
export function allowLeaving() {
  const command: Command = { name: "leave" };
  performance.dispatchEvent(new CustomEvent(`${CHANNEL}:command`, { detail: JSON.stringify(command) }));
}

/** If the page has no objection, leaving is allowed. */
export function objectsToLeaving() {
  const event = document.createEvent("BeforeUnloadEvent");
  event.initEvent("beforeunload", false, true);
  dispatchEvent(event);
  const objects = (event.defaultPrevented || event.returnValue !== "") && navigator.userActivation.hasBeenActive;
  if (!objects) allowLeaving();
  return objects;
}
