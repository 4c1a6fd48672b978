// The early script's line to `page/browser_prompts.py`, for the browser's own prompts and the clipboard.
// A notice goes out through the isolated world, once that has started. Commands come back as events.

import { msSinceAction } from "./work.ts";
import { wrap } from "./wrapping.ts";

declare const CHANNEL: string;

// The page may replace any of these later.
const { apply, getOwnPropertyDescriptor } = Reflect;
const { setTimeout, clearTimeout, performance, CustomEvent, DOMException, Map, Promise } = window;
const { addEventListener, removeEventListener, dispatchEvent } = EventTarget.prototype;
const { parse, stringify } = JSON;
const detailOf = getOwnPropertyDescriptor(CustomEvent.prototype, "detail")!.get!;

export type Notice = { kind: string } & Record<string, unknown>;
/** `real` leaves the call to the browser. */
export type Answer = { verdict: "accept" | "dismiss" | "real"; value?: unknown };
/** The text of each type. A picture is a `data:` address. */
export type Clip = Record<string, string>;
export type Command =
  | { name: "relay" | "heard" | "agent" | "stay_behind" | "leave" }
  | { name: "person"; replay: boolean }
  | { name: "paste"; clip: Clip | null }
  | ({ name: "answer"; id: number } & Answer);
/** `update` is set by the document that sends it. */
type Letter = { notice: Notice; answered?: (answer: Answer) => void; update?: (kind: string) => void };

/** A workbench that is silent for this long has gone, and left the page to its user. */
const SILENCE_MS = 10000;
const ACTION_MS = 30000;
/** These would start by themselves, so they are not put to a person who did not ask. */
const NOT_REPLAYED = ["print", "app_link", "save_picker", "folder_picker"];

const waiting = new Map<number, Letter>();
const commandListeners: ((command: Command) => void)[] = [];
let unsent: string[] | null = [];
let lastId = 0;
let silence: number | undefined;
let isWithPerson = false;
let staysBehind = false;

export const personHasPage = () => isWithPerson;
/** The user may be working beside this tab, so it must not come to the front. A click long after any action is their own. */
export const isInBackground = () => staysBehind && !isWithPerson && msSinceAction() < ACTION_MS;
export const onCommand = (listener: (command: Command) => void) => void (commandListeners[commandListeners.length] = listener);
export const listen = (target: EventTarget, type: string, listener: EventListener, capture = false) =>
  apply(addEventListener, target, [type, listener, capture]);

function post(notice: Notice) {
  if (unsent) return void (unsent[unsent.length] = stringify(notice));
  apply(dispatchEvent, performance, [new CustomEvent(`${CHANNEL}:notice`, { detail: stringify(notice) })]);
  silence ??= setTimeout(() => obey({ name: "person", replay: true }), SILENCE_MS);
}

/** A frame or a popup that is made only to be printed is gone again before anyone could read it. */
function passUp(letter: Letter) {
  try {
    const above: Window | null = window.parent !== window ? window.parent : unsent && letter.notice.kind === "print" ? window.opener : null;
    const event = new CustomEvent(`${CHANNEL}:letter`, { detail: letter, cancelable: true });
    return !!above && !apply(dispatchEvent, above.performance, [event]);
  } catch {
    return false; // it is another site's
  }
}

/** With `answered`, the notice is a prompt. Its `update` tells that it is `withdrawn` or `outdated`. */
export function send(letter: Letter) {
  if (passUp(letter)) return letter;
  const id = ++lastId;
  if (letter.answered) waiting.set(id, letter);
  letter.update = (kind) => {
    if (waiting.has(id)) post({ kind, id });
    if (kind === "withdrawn") waiting.delete(id);
  };
  post({ ...letter.notice, id });
  return letter;
}

export function ask(notice: Notice, signal?: AbortSignal | null) {
  return new Promise<Answer>((answered, reject) => {
    const letter = send({ notice, answered });
    if (signal) listen(signal, "abort", () => (letter.update!("withdrawn"), reject(signal.reason)));
  });
}

export interface Holding {
  /** Null for a call that would raise no prompt. */
  notice: (args: unknown[]) => Notice | null | Promise<Notice | null>;
  /** The name of the error by which the browser says no, or a function that says it. */
  dismissed: string | (() => unknown);
  accepted?: (value: unknown, args: unknown[]) => unknown;
}

/** Holds a method that returns a promise until its prompt is answered. */
export function hold(owner: object | undefined, name: string, { notice, dismissed, accepted }: Holding) {
  async function held(real: () => unknown, args: unknown[], asked: Notice | Promise<Notice | null>) {
    const prompt = await asked;
    const { verdict, value } = prompt ? await ask(prompt) : ({ verdict: "real" } as Answer);
    if (verdict === "real") return real();
    if (verdict === "accept" && accepted) return accepted(value, args);
    if (typeof dismissed === "string") throw new DOMException("The user dismissed the prompt.", dismissed);
    return dismissed();
  }
  wrap(owner, name, (original, self, args) => {
    const real = () => apply(original, self, args);
    const asked = isWithPerson ? null : notice(args);
    return asked ? held(real, args, asked) : real();
  });
}

/** Without a click or a key just before, the browser turns such a call down by itself. */
export const afterGesture = (notice: Notice) => (navigator.userActivation.isActive ? notice : null);

/** For an event that is being captured at the window: runs once the page's own listeners have, before the default action. */
export function afterListeners(event: Event, react: () => void) {
  const path = event.composedPath();
  const stop = () => path.forEach((node) => apply(removeEventListener, node, [event.type, check]));
  function check(heard: Event) {
    if (heard !== event || !(event.cancelBubble || event.currentTarget === window)) return;
    stop();
    react();
  }
  path.forEach((node) => listen(node, event.type, check));
  setTimeout(stop);
}

function answer(id: number, given: Answer) {
  const letter = waiting.get(id);
  waiting.delete(id);
  letter?.answered!(given);
}

function obey(command: Command) {
  clearTimeout(silence);
  silence = undefined;
  if (command.name === "relay") {
    const queued = unsent ?? [];
    unsent = null;
    for (let i = 0; i < queued.length; i++) post(parse(queued[i]));
  } else if (command.name === "answer") {
    answer(command.id, command);
  } else if (command.name === "person") {
    isWithPerson = true;
    unsent &&= [];
    waiting.forEach(({ notice }, id) => answer(id, { verdict: command.replay && !NOT_REPLAYED.includes(notice.kind) ? "real" : "dismiss" }));
  } else if (command.name === "stay_behind") {
    staysBehind = true;
  } else if (command.name !== "paste" && command.name !== "leave") {
    isWithPerson = false;
  }
  for (let i = 0; i < commandListeners.length; i++) commandListeners[i](command);
}

export function openNotices() {
  listen(performance, `${CHANNEL}:command`, (event) => obey(parse(apply(detailOf, event, []))));
  listen(performance, `${CHANNEL}:letter`, (event) => {
    event.preventDefault();
    const letter: Letter = apply(detailOf, event, []);
    letter.notice.isPassedUp = true;
    send(letter);
  });
}
