// One thing that a person does, from its first event to its last, as notices to `page/teaching/documents.py`.

import { workStatus } from "../bridge.ts";
import { accountForChanges, changes, pinBaseline, restoreBaseline } from "../diff.ts";
import { type DomElement, refresh } from "../dom.ts";
import { messages, reaction } from "../messages.ts";
import { read } from "../reader.ts";
import { refOf, resolve } from "../refs.ts";
import { targetOf } from "../selectorGenerator.ts";
import { abandonWaits, beginAction } from "../settle.ts";

/** A binding that only the isolated world has, so a page cannot send a notice. */
declare const tellRecorder: ((notice: string) => void) | undefined;

/** The call that would do the same. `page/teaching/notices.py` explains each part. */
export interface Action {
  tool: string;
  arguments: Record<string, unknown>;
  targets: ReturnType<typeof targetOf>[];
  isOpen?: boolean;
  needsEffect?: boolean;
  isVoid?: boolean;
  secret?: { kind: "password" | "code"; origin: string };
}

export interface Gesture {
  id: number;
  element: DomElement;
  action: Action;
  /** Its last word, before the next gesture begins. */
  conclude?: () => void;
  /** The files that were chosen or dropped. Only CDP can learn their paths. */
  files?: File[];
}

const unsent: string[] = [];
const withFiles = new Map<number, File[]>();
let current: Gesture | null = null;
let lastId = 0;
let isFirst = true;

export const currentGesture = () => current;
export const filesOf = (id: number) => withFiles.get(id) ?? [];

export function tell(notice?: { kind: string } & Record<string, unknown>) {
  if (notice) unsent.push(JSON.stringify({ ...notice, isTop: window === top }, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)));
  if (typeof tellRecorder === "function") for (const each of unsent.splice(0)) tellRecorder(each);
}

export function forgetGestures() {
  [current, isFirst] = [null, true];
  withFiles.clear();
}

/** A call on this element, which is described as the page tools describe it. */
export function actionOn(element: DomElement, tool: string, given: Action["arguments"] = {}): Action {
  const ref = refOf(element);
  return { tool, arguments: tool === "press" ? given : { ref, ...given }, targets: [targetOf(element)] };
}

/** The next changes are all those since the gesture began, whatever has been read meanwhile. */
export function rewind() {
  accountForChanges(true);
  restoreBaseline();
  pinBaseline();
}

/** Ends the gesture in hand, and answers with what the page made of it. A document that is new is told whole. */
export function cut() {
  refresh();
  current?.conclude?.();
  current = null;
  abandonWaits();
  rewind();
  const seen = isFirst ? { read: read(null, null, "tree"), messages: messages(true) } : { changes: changes(), reaction: reaction() };
  isFirst = false;
  pinBaseline();
  return seen;
}

/** Called before the page hears of the event. `leadIns` are the steps that brought the element within reach. */
export function begin(element: DomElement, describe: () => Action, leadIns: () => Action[] = () => []): Gesture {
  const seen = cut();
  const wasBusy = document.readyState !== "complete" || workStatus().requests > 0;
  const gesture = { id: ++lastId, element, action: describe() };
  tell({ kind: "began", id: gesture.id, action: gesture.action, leadIns: leadIns(), wasBusy, seen });
  resolve(refOf(element));
  beginAction();
  return (current = gesture);
}

/** The gesture has gone on, or has turned out to be something else. */
export function amend(gesture: Gesture, change: Partial<Action>) {
  const action = { ...gesture.action, ...change };
  if (JSON.stringify(action) === JSON.stringify(gesture.action)) return;
  gesture.action = action;
  if (gesture.files) withFiles.set(gesture.id, gesture.files);
  tell({ kind: "amended", id: gesture.id, action });
}

/** The same element, worked with another tool. */
export function recast(gesture: Gesture, tool: string, given: Action["arguments"], rest: Partial<Action> = {}) {
  const ref = gesture.action.arguments.ref ?? refOf(gesture.element);
  amend(gesture, { tool, arguments: { ref, ...given }, isOpen: false, needsEffect: false, ...rest });
}

const MODIFIERS = ["Control", "Alt", "Meta", "Shift"] as const;

export const modifiersOf = (event: KeyboardEvent | MouseEvent) => MODIFIERS.filter((name) => event.getModifierState(name));
