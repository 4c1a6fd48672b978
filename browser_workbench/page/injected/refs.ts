// A ref names one control: a role and a name in a row. It stays with that control when the page rebuilds its element.

import { type DomElement, holdsValue, isFrame, isShown, measured, textsOf } from "./dom.ts";
import { isHovered } from "./hover.ts";
import { copiesOf, type Identity, identityOf, kindOf, lookalikesOf, matcherOf, meaningOf, standsInSameRow } from "./identity.ts";
import { labelOf } from "./labels.ts";
import { hintOf, nameOf } from "./names.ts";
import { roleOf } from "./roles.ts";
import { rowOf } from "./rows.ts";
import { hasOtherSubject, noteEdited, noteSubject, popupAround, type Subject, subjectOf } from "./subjects.ts";
import { clip, quote, Refusal } from "./util.ts";

export { labelOf, meaningOf };

const REFS_BEFORE_SWEEP = 20000;
const MOST_TWINS = 8;

interface Registration {
  ref: string;
  element: WeakRef<DomElement>;
  name: string;
  row: string[];
  rowElement: WeakRef<Element> | null;
  /** As it was last seen. Null once the control has gone for good, so that no later one takes its ref. */
  identity: Identity | null;
  /** Some of the elements that could be taken for it. */
  twins: WeakRef<Element>[];
  /** The pointer was on its row, so a script may have made it for that time only. */
  cameOnHover: boolean;
  /** Its element may now stand for one of them. */
  isDoubtful?: boolean;
  /** As it was last seen. */
  subject: Subject | null;
  /** The dialog or menu around it, and the ref that was used last before that showed. */
  popup: { element: WeakRef<Element>; opener?: string; hasClosed?: boolean; wasReopened?: boolean } | null;
}

let prefix = "e";
let nextNumber = 1;
let byRef = new Map<string, Registration>();
let byElement = new WeakMap<Element, Registration>();
/** Those that may yet pass to a rebuilt element, by role and name. */
let heritable = new Map<string, Set<Registration>>();
let lastResolved: Registration | null = null;
let sweepAt = REFS_BEFORE_SWEEP;

export function resetRefs(newPrefix: string) {
  [prefix, byRef, byElement, heritable] = [newPrefix, new Map(), new WeakMap(), new Map()];
}

export const nextRefNumber = () => nextNumber;

/** Those numbers have been used by the task's other documents. */
export function skipRefsBelow(number: number) {
  nextNumber = Math.max(nextNumber, number);
}

const hasLostTwin = ({ twins }: Registration) => twins.some((twin) => !twin.deref()?.isConnected);

/** A list that reuses its elements drops the last of two equal rows, whichever was deleted. */
function isDoubtful(registration: Registration) {
  return (registration.isDoubtful ||= registration === lastResolved && !!registration.rowElement && hasLostTwin(registration));
}

/** One dialog or menu may serve every row. Opened from another control, it is about another record. */
function hasOtherOpener({ popup }: Registration) {
  const element = popup?.element.deref();
  if (popup?.hasClosed && element && isShown(element)) Object.assign(popup, { hasClosed: false, wasReopened: popup.wasReopened || popup.opener !== lastResolved?.ref });
  return !!popup?.wasReopened;
}

const servesOtherRecord = (element: Element, registration: Registration) =>
  hasOtherOpener(registration) || hasOtherSubject(element, registration.subject, lastResolved?.element.deref());

function keepsMeaning(element: Element, registration: Registration) {
  const { name, row, rowElement } = registration;
  if (isDoubtful(registration) || labelOf(element) !== name) return false;
  return (!rowElement || standsInSameRow(element, row, rowElement.deref())) && !servesOtherRecord(element, registration);
}

function isInPlace(registration: Registration) {
  const element = registration.element.deref();
  return !!element?.isConnected && byElement.get(element) === registration && keepsMeaning(element, registration);
}

function bindingTo(element: DomElement) {
  const meaning = meaningOf(element);
  const row = meaning.row.length ? rowOf(element) : null;
  return { ...meaning, element: new WeakRef(element), rowElement: row && new WeakRef(row), cameOnHover: !!row && isHovered(row) };
}

function retire(registration: Registration) {
  const kind = registration.identity?.kind ?? "";
  if (heritable.get(kind)?.delete(registration) && !heritable.get(kind)!.size) heritable.delete(kind);
  registration.identity = null;
}

function noteIdentity(registration: Registration, element: Element) {
  const identity = identityOf(element);
  if (identity.kind !== registration.identity?.kind) {
    retire(registration);
    heritable.set(identity.kind, (heritable.get(identity.kind) ?? new Set()).add(registration));
  }
  registration.identity = identity;
}

function addTwin(registration: Registration | null, twin: Element) {
  const twins = registration?.twins;
  if (twins && twins.length < MOST_TWINS && !twins.some((each) => each.deref() === twin)) twins.push(new WeakRef(twin));
}

/** The elements that were given a ref since the page was last measured, by how they read. */
const sighted = measured<Element[], string>(() => []);

function noteSighting(registration: Registration, element: Element) {
  // A rebuilt frame holds a new document.
  if (isFrame(element)) return;
  const [before, now] = [registration.identity, identityOf(element)];
  const alike = sighted([now.kind, now.row?.shown, now.heading, now.content?.shown].join("\0"));
  const twins = [...alike.values().filter((each) => each !== element && matcherOf(each)(now)).take(MOST_TWINS)];
  // Out of view, twins are looked for only when an element is first met, or when something about it has changed.
  if (!before || hasLostTwin(registration) || before.row?.shown !== now.row?.shown) {
    registration.twins = registration.twins.filter((twin) => twin.deref()?.isConnected && matcherOf(twin.deref()!)(now));
    twins.push(...copiesOf(element).take(MOST_TWINS));
  }
  for (const twin of twins) {
    addTwin(registration, twin);
    addTwin(registrationOf(twin), element);
  }
  alike.push(element);
  noteIdentity(registration, element);
  noteSubject(registration.subject, subjectOf(element));
  registration.subject = subjectOf(element);
}

// --- Passing a ref on

/** Moves the ref to the one element that fits it now, if it was the only one before. */
function passOn(registration: Registration) {
  const { identity, twins } = registration;
  if (!identity || twins.length) return;
  const [heir, rival] = lookalikesOf(identity, registration === lastResolved);
  const holder = heir && registrationOf(heir);
  if (rival || (holder && holder !== registration)) return retire(registration);
  if (!heir) return;
  // Two controls that could be told apart may both fit what is left.
  const fits = matcherOf(heir);
  const isClaimant = (other: Registration) => other !== registration && fits(other.identity!) && !isInPlace(other);
  const claimants = [...heritable.get(identity.kind)!].filter(isClaimant);
  if (claimants.length) return [registration, ...claimants].forEach(retire);
  Object.assign(registration, bindingTo(heir));
  byElement.set(heir, registration);
  noteIdentity(registration, heir);
}

function displaced() {
  return [...heritable.values()].flatMap((each) => [...each]).filter((registration) => {
    const element = registration.element.deref();
    return !element?.isConnected || byElement.get(element) !== registration;
  });
}

/** All at once, so that each ref has only one redraw to bridge. */
const followRedraw = measured<void, void>(() => displaced().forEach(passOn));

function mayReturnOnHover({ cameOnHover, rowElement }: Registration) {
  const row = rowElement?.deref();
  return cameOnHover && !!row?.isConnected && !isHovered(row);
}

/** Once the page has settled, a control that is not back has gone. Behind a dialog it may only be out of reach. */
export function reconcileRefs({ retires }: { retires: boolean }) {
  followRedraw();
  for (const { popup } of heritable.values().flatMap((each) => each)) {
    const element = popup?.element.deref();
    if (element?.isConnected && !isShown(element)) popup!.hasClosed = true;
  }
  if (retires) displaced().filter((each) => !mayReturnOnHover(each)).forEach(retire);
}

/** The element itself while it is on the page, else the one that took its ref, else null. */
export function successorOf(element: DomElement): DomElement | null {
  if (element.isConnected) return element;
  const ref = byElement.get(element)?.ref;
  const successor = ref ? lastElementOf(ref) : null;
  return successor?.isConnected ? successor : null;
}

// --- Giving refs out

export const hasRef = (element: Element) => byElement.has(element);

function registrationOf(element: Element) {
  const known = byElement.get(element);
  return known?.element.deref() === element && keepsMeaning(element, known) ? known : null;
}

function inherit(element: Element) {
  const fits = matcherOf(element);
  for (const registration of heritable.get(kindOf(element)) ?? []) {
    if (fits(registration.identity!, registration === lastResolved) && !isInPlace(registration)) passOn(registration);
  }
  return registrationOf(element);
}

function register(element: Element) {
  const around = popupAround(element);
  const popup = around && { element: new WeakRef(around), opener: lastResolved?.ref };
  const registration = { ...bindingTo(element), ref: prefix + nextNumber++, identity: null, twins: [], subject: null, popup };
  byElement.set(element, registration);
  byRef.set(registration.ref, registration);
  if (byRef.size > sweepAt) {
    for (const [ref, each] of byRef) if (!each.identity && !each.element.deref()) byRef.delete(ref);
    sweepAt = byRef.size + REFS_BEFORE_SWEEP;
  }
  return registration;
}

/** The ref of the control that the element is, which is a new one if its meaning has changed. */
export function refOf(element: Element) {
  const registration = registrationOf(element) ?? inherit(element) ?? register(element);
  noteSighting(registration, element);
  return registration.ref;
}

// --- Taking refs back

const stale = (ref: string, what: string) => new Refusal("stale_ref", `${ref} ${what}. Call \`observe\` and choose again.`);

/** Whether another control could be taken for this one. */
export const hasTwins = (ref: string) => !!byRef.get(ref)?.twins.length;

/** The element, even if it has left the page. */
export function lastElementOf(ref: string) {
  const registration = byRef.get(ref);
  if (registration?.identity && !registration.element.deref()?.isConnected) followRedraw();
  return registration?.element.deref();
}

/** The row that the control stood in when it got its ref. */
export const formerRowOf = (ref: string) => byRef.get(ref)?.rowElement?.deref() ?? null;

/** The element, whatever has become of its meaning. */
export function elementOf(ref: string) {
  const element = lastElementOf(ref);
  if (element?.isConnected) return element;
  if (!byRef.has(ref)) throw stale(ref, "is not a ref of this page");
  throw stale(ref, hasTwins(ref) ? "has left the page, and cannot be told from others like it" : "has left the page");
}

/** The element, if it still means what it did. */
export function resolve(ref: string) {
  const registration = byRef.get(ref);
  // A list that reuses its elements moves a control to another of them.
  if (registration?.element.deref()?.isConnected && !isInPlace(registration)) passOn(registration);
  const element = elementOf(ref);
  const [before, now] = [registration!, meaningOf(element)];
  if (before.isDoubtful) throw stale(ref, "can no longer be told from others like it");
  if (before.name !== now.name) throw stale(ref, `was ${quote(before.name)} and is now ${quote(now.name)}`);
  if (before.rowElement && !standsInSameRow(element, before.row, before.rowElement.deref())) throw stale(ref, `stands in a row that now reads ${quote(now.row.join(" | "))}`);
  if (servesOtherRecord(element, before)) throw stale(ref, "may now belong to another record");
  if (holdsValue(element)) noteEdited(element);
  if (before.identity) noteSighting(before, element);
  lastResolved = before;
  return element;
}

/** The element as a refusal names it. */
export function called(element: Element) {
  const name = nameOf(element) || textsOf(element, 3).join(" ");
  return `${roleOf(element)} ${quote(clip(name || hintOf(element) || element.localName, 80))}`;
}
