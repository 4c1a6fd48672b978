// Holds a navigation that the page itself begins and objects to, until `dialog` answers. `unloading.ts` says why.

import { copyForm } from "./formCopies.ts";
import { isInBackground, listen, onCommand, send } from "./notices.ts";
import { afterPopups } from "./popups.ts";
import { allowLeaving, objectsToLeaving } from "./unloading.ts";
import { after } from "./wrapping.ts";

const intercepted = new WeakSet<object>();
let isAccepted = false;
let isLeaving = false;

/** Gives what makes the same navigation again, if that can be done. */
function repeatOf({ navigationType, destination: { url }, formData, sourceElement }: NavigateEvent) {
  if (navigationType === "reload") return () => location.reload();
  if (sourceElement instanceof HTMLAnchorElement) {
    const { rel, referrerPolicy } = sourceElement;
    return () => Object.assign(document.createElement("a"), { href: url, target: "_self", rel, referrerPolicy }).click();
  }
  if (!formData) return () => (navigationType === "replace" ? location.replace(url) : location.assign(url));
  const form = sourceElement instanceof HTMLFormElement ? sourceElement : (sourceElement as HTMLButtonElement | null)?.form;
  const sendCopy = form && copyForm(form, form === sourceElement ? null : sourceElement, formData, url);
  return sendCopy && (() => sendCopy("_self"));
}

function check(heard: Event) {
  const event = heard as NavigateEvent;
  const staysHere = event.destination.sameDocument || event.downloadRequest !== null || intercepted.has(event);
  if (!isInBackground() || staysHere || event.defaultPrevented || !event.cancelable || event.navigationType === "traverse") return;
  if (isAccepted) return (isAccepted = false), allowLeaving();
  const repeat = repeatOf(event);
  if (repeat && afterPopups(repeat)) return event.preventDefault(); // a page that is leaving can open none
  if (!repeat || !objectsToLeaving()) return;
  event.preventDefault();
  send({ notice: { kind: "beforeunload" }, answered: ({ verdict }) => verdict !== "dismiss" && ((isAccepted = verdict === "accept"), repeat()) });
}

function swallow(event: Event) {
  if (!event.isTrusted || !isLeaving) return;
  isLeaving = false;
  event.stopImmediatePropagation();
}

/** Listeners to these two targets run in the order in which they were added. `check` must be last, and `swallow` first. */
function checkLast() {
  if (!isInBackground()) return;
  navigation.removeEventListener("navigate", check);
  listen(navigation, "navigate", check);
}

export function holdLeaving() {
  if (!window.navigation) return;
  after(NavigateEvent.prototype, "intercept", (event) => intercepted.add(event));
  // A page may object only once it has had one of these.
  for (const type of ["pointerdown", "keydown"]) listen(window, type, checkLast, true);
  onCommand(({ name }) => {
    if (name === "stay_behind") listen(window, "beforeunload", swallow);
    isLeaving ||= name === "leave";
  });
}
