// Where to put the pointer so that a hidden control shows.

import { workStatus } from "./bridge.ts";
import { boxOf, closest, type DomElement, holds, isShown, lineage, parentOf, queryAll, refresh, textsOf, viewport } from "./dom.ts";
import { surfaceOf } from "./fields.ts";
import { hoverActionsOf, isHovered, isOutOfSight, isStyledHost, namesOfHidden, revealsOnHover } from "./hover.ts";
import { innermost } from "./locator.ts";
import { formerRowOf, refOf, resolve } from "./refs.ts";
import { isWorthAwaiting } from "./settle.ts";
import { nextFrame, nextTask, Refusal, until } from "./util.ts";

export const MOST_TRIED_ROWS = 6;

export const isFitToHover = (element: Element) => element !== document.body && element !== document.documentElement && boxOf(element).height < viewport().bottom;

function hostOfHidden(element: DomElement) {
  const hidden = [...lineage(element)].findLast((each) => isOutOfSight(each) && each !== document.body && each !== document.documentElement && boxOf(each).height < viewport().bottom);
  const beside = hidden?.previousElementSibling;
  if (beside && hoverActionsOf(beside).includes(element)) return beside;
  const around = closest(element, (each) => each !== element && !isOutOfSight(each) && boxOf(each).height > 2);
  const marked = closest(element, (each) => hoverActionsOf(each).includes(element));
  return marked && around && holds(around, marked) ? marked : around;
}

/** Null if the pointer is there already, or the control is not one that it could bring. */
export function hoverHostOf(ref: string) {
  let host: Element | null;
  try {
    const element = resolve(ref);
    const isCovered = () => closest(element, (each) => each !== element && isStyledHost(each));
    host = isOutOfSight(surfaceOf(element)) ? hostOfHidden(element) : isCovered();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A script may have taken it away as the pointer left, or its words may be hidden with it.
    host = formerRowOf(ref);
  }
  return host?.isConnected && isFitToHover(host) && !isHovered(host) && !isOutOfSight(host) ? host : null;
}

export function hoverHost(ref: string) {
  const host = hoverHostOf(ref);
  return host && refOf(host);
}

/** The rows whose hidden controls may include one with a name that fits `name`, and that hold all the `texts`. Both are patterns. */
export function rowsToHover(name: string | null, texts: string[]) {
  const whole = (pattern: string) => new RegExp(`^(?:${pattern})$`, "i");
  const [named, wanted] = [name === null ? null : whole(name), texts.map(whole)];
  const offers = (host: Element) => hoverActionsOf(host).some((action) => !named || namesOfHidden(action).some((each) => named.test(each)));
  const says = (element: Element) => wanted.every((pattern) => textsOf(element, 60).some((text) => pattern.test(text)));
  const all = queryAll("body *").filter((each) => each.textContent.length < 2000);
  let rows = all.filter((each) => revealsOnHover(each) && offers(each) && [each, parentOf(each)!].some((row) => says(row) && (row === each || row.localName === "tr")));
  // What a script makes on hover leaves no trace before, so the words themselves are tried.
  if (!rows.length && wanted.length) rows = all.filter((each) => isShown(each) && says(each));
  const hosts = innermost(rows).filter((each) => isFitToHover(each) && !isOutOfSight(each));
  return hosts.slice(0, MOST_TRIED_ROWS).map(refOf);
}

/** Lets the page answer the pointer, for at most so long. A control that is awaited ends the wait as it shows. */
export async function dwell(capMs: number, awaited: string | null) {
  const hasCome = () => {
    refresh();
    try {
      return !!awaited && !isOutOfSight(surfaceOf(resolve(awaited)));
    } catch {
      return false;
    }
  };
  await nextFrame();
  await until(() => hasCome() || (!workStatus().pending && !document.getAnimations().some(isWorthAwaiting)), performance.now() + capMs);
  await nextTask();
}
