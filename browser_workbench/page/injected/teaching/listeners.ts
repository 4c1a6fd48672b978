// Hears what a person does in this document, before the page does. Only events that the browser made count.

import { focusedElement, isA, refresh, rootOf } from "../dom.ts";
import { ignoreApproach, onPointerOver, onScroll, watchApproach } from "./approach.ts";
import { type Button, buttonAt, drawBar, drawOutline, type Mode, moveBar, removeBar } from "./bar.ts";
import { currentGesture, cut, filesOf, forgetGestures, rewind, tell } from "./gestures.ts";
import { onEdit, onKeyDown, onKeyedClick, resolveKey } from "./keys.ts";
import { mark, outline, readSelection } from "./marking.ts";
import { hitBy, onDragStart, onDrop, onPointerDown, onPointerMove, onPointerUp } from "./pointer.ts";
import { currentTyping, noteAutofill, noteText, takesKeys } from "./typing.ts";
import { announcesValue, isFileField, noteChooser, onValue } from "./values.ts";

declare const CHANNEL: string;

/** `busy` is for while the workbench itself works the page. */
type State = { mode: Mode | "busy" | "off"; hasBar: boolean; news: string };

const PRESS_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

let state: State = { mode: "off", hasBar: false, news: "" };
/** The press in hand is ours, to its last event. */
let ownsPress = false;
let hasToldOfFrame = false;

function targetOf(event: Event) {
  const told = event.composedPath()[0] as Element;
  return (rootOf(told) && focusedElement()) || told;
}

function onInput(event: Event) {
  const [element, typing] = [targetOf(event), currentTyping()];
  if (announcesValue(element)) onValue(element);
  // A script can cause a trusted `input` in a text field, so that alone begins no step.
  else if (typing?.boxes.includes(element)) noteText(typing);
  else if (takesKeys(element) && isA(element, ":autofill")) noteAutofill(element);
}

function enterFrame() {
  if (window !== top && !hasToldOfFrame) tell({ kind: "entered" });
  hasToldOfFrame = true;
}

const HANDLERS: { [Type in keyof WindowEventMap]?: (event: WindowEventMap[Type]) => unknown } = {
  pointerover: (event) => (enterFrame(), event.buttons || onPointerOver(hitBy(event))),
  pointerdown: (event) => (resolveKey(), onPointerDown(event)),
  pointermove: onPointerMove,
  pointerup: onPointerUp,
  // The browser's own menu takes the release of the button.
  contextmenu: onPointerUp,
  click: (event) => event.detail || onKeyedClick(targetOf(event)),
  dragstart: onDragStart,
  dragover: onPointerMove,
  drop: onDrop,
  dragend: onPointerUp,
  scroll: (event) => onScroll(event.target as Node),
  focusin: enterFrame,
  keydown: onKeyDown,
  keyup: resolveKey,
  beforeinput: onEdit,
  paste: onEdit,
  compositionstart: onEdit,
  input: onInput,
};

function choose(mode: Mode) {
  obey({ ...state, mode });
  tell({ kind: "mode", mode });
}

function onButton(button: Button) {
  if (button === "move") {
    moveBar();
    draw();
  } else if (button === "finish") {
    tell({ kind: "finish" });
    removeBar();
  } else if (!(button === "read" && readSelection())) choose(button);
}

/** True if the event was for the bar, or for marking something. */
function takeForOurselves(event: Event) {
  const { mode } = state;
  const isMarking = mode === "read" || mode === "collect";
  if (isMarking && event instanceof KeyboardEvent && event.key === "Escape") return (choose("record"), true);
  if (!(event instanceof MouseEvent) || (event.type === "click" && !event.detail)) return false;
  const button = buttonAt(event.clientX, event.clientY);
  if (event.type === "pointerdown") {
    ownsPress = button !== null || isMarking;
    if (button) onButton(button);
    else if (isMarking && button === null && mark(mode, hitBy(event))) choose("record");
  } else if (event.type === "pointermove" && isMarking) {
    if (button === null) outline(mode, hitBy(event));
    else drawOutline(null);
  }
  return ownsPress && PRESS_EVENTS.includes(event.type);
}

function hear(event: Event) {
  // A page opens the chooser of its hidden file field with a click of its own.
  if (event.type === "click" && isFileField(targetOf(event))) noteChooser(targetOf(event));
  if (!event.isTrusted || state.mode === "busy") return;
  if (takeForOurselves(event)) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (!/^(pointermove|scroll)$/.test(event.type)) refresh();
  (HANDLERS[event.type as keyof WindowEventMap] as ((event: Event) => unknown) | undefined)?.(event);
}

function onNavigate(event: NavigateEvent) {
  // The key that sent the page away never comes up.
  if (event.isTrusted && !event.destination.sameDocument) resolveKey();
}

const onTraversal = () => tell({ kind: "traversing" });

/** `document.open` takes every listener away, and a page may sweep the bar out with its own markup. */
const rewriting = new MutationObserver(() => obey(state));

function listen(isOn: boolean) {
  const set = isOn ? "addEventListener" : "removeEventListener";
  for (const type of new Set([...PRESS_EVENTS, ...Object.keys(HANDLERS)])) window[set](type, hear, true);
  performance[set](`${CHANNEL}:traversal`, onTraversal);
  window[set]("pagehide", leave);
  document[set]("DOMContentLoaded", draw);
  window.navigation?.[set]("navigate", onNavigate as EventListener);
}

/** A document that the browser keeps for Back may return after the recording has ended. */
function leave(event: Event) {
  if (event.isTrusted) obey({ ...state, mode: "off" });
}

function draw() {
  const { mode, hasBar, news } = state;
  if (mode === "off" || mode === "busy") return removeBar();
  if (mode === "record") drawOutline(null);
  if (hasBar && window === top && document.body) drawBar(mode, news);
}

function obey(wanted: State) {
  const isOn = wanted.mode !== "off";
  state = wanted;
  listen(isOn);
  if (isOn) {
    rewriting.observe(document, { childList: true });
    watchApproach();
  } else {
    rewriting.disconnect();
    ignoreApproach();
    forgetGestures();
  }
  draw();
  tell();
}

/** The person has gone on elsewhere. Null if they are back here already. */
function cutShort(id: number) {
  if (id && currentGesture()?.id !== id) return null;
  resolveKey();
  return cut();
}

/** What `page/teaching/documents.py` calls. */
export const teaching = { obey, rewind, filesOf, noteChooser, cut: cutShort };
