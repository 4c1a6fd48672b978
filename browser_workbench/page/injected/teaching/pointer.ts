// A person's presses of the pointer: clicks and drags.

import { listenersOf } from "../bridge.ts";
import { ancestorsOf, boxOf, closest, type DomElement, elementAt, hasTag, holds, isScroller, isShown, lineage, refresh, rootOf, styleOf } from "../dom.ts";
import { editorKind } from "../editors.ts";
import { fieldIn, isPasswordField, relayFor } from "../fields.ts";
import { isActionable, isDisabled, takesRef } from "../interactive.ts";
import { declaredLabelOf } from "../labels.ts";
import { isControl, roleOf } from "../roles.ts";
import { isCell, isMarkedRow } from "../rows.ts";
import type { Point } from "../util.ts";
import { isListeningPanel } from "../wrappers.ts";
import { approach } from "./approach.ts";
import { surfaceOfEditor } from "./editorText.ts";
import { type Action, actionOn, amend, begin, currentGesture, type Gesture, modifiersOf } from "./gestures.ts";
import { currentTyping, noteEditorText, takesKeys } from "./typing.ts";
import { announcesValue, followSliders, isFileField, upload } from "./values.ts";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 4;
const SHORTEST_DRAG = 8;
const SHORTEST_HOLD_MS = 1000;
const LARGE_ZONE = 200;
const BUTTONS = ["left", "middle", "right"];

interface Press {
  gesture: Gesture;
  at: Point;
  /** Where its element stood. */
  box: DOMRect;
  time: number;
  button: number;
  count: number;
  isDown: boolean;
  /** The browser's own drag has begun. */
  isCarried?: boolean;
  hasMovedSlider: () => boolean;
  zone?: Zone;
  /** What the pointer was last over, and where that stood. */
  under?: { elements: Element[]; boxes: DOMRect[] };
}

/** What is under a carried thing, described before the drop changes it. */
type Zone = { element: DomElement; action: Action };

let press: Press | null = null;

const currentPress = () => (press?.gesture === currentGesture() ? press : null);
const pointOf = ({ clientX: x, clientY: y }: MouseEvent) => ({ x, y });
const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** The window is told only of the host of a closed shadow root. */
export function hitBy(event: MouseEvent) {
  const told = event.composedPath().find((each) => each instanceof Element) ?? document.documentElement;
  return (rootOf(told) && elementAt(event.clientX, event.clientY)) || told;
}

/** The element that a page tool would be given for a press on `hit`. Null where nothing has words to go by. */
function pressedAt(hit: DomElement): DomElement | null {
  const control = closest(hit, (each) => isControl(each) || each.control);
  if (control && hasTag(control, "label")) return control.control;
  if (control && hasTag(control, "canvas")) return null;
  const [part, list] = [closest(hit, (each) => isActionable(each) && !isListeningPanel(each)), closest(hit, (each) => hasTag(each, "select"))];
  // An icon in a tab or a tree's item has a meaning of its own, and one in a button has not.
  const isOwnPart = part && control && /^(tab|treeitem|option|listbox|combobox)$/.test(roleOf(control)) && (roleOf(control) === "listbox" || !part.textContent.trim());
  const found = list ?? (isOwnPart ? part : (control ?? part));
  const worded = closest(hit, (each) => (isCell(each) || /^(heading|listitem|img)$/.test(roleOf(each))) && !!declaredLabelOf(each));
  return worded && (!found || (!isControl(found) && found !== worded && holds(found, worded) && !declaredLabelOf(found))) ? worded : found;
}

/** The unseen field of a code editor or a terminal whose lines were hit. */
function editorAt(hit: DomElement) {
  const fields = [...lineage(hit)].slice(0, 10).map((each) => (each.isContentEditable ? undefined : (relayFor(each) ?? (each.childElementCount < 20 ? fieldIn(each) : undefined))));
  return fields.find((field) => field && editorKind(field) && editorKind(field) !== "prose" && holds(surfaceOfEditor(field), hit));
}

function isOnScrollbar(event: MouseEvent, hit: DomElement) {
  const isBox = hit === document.documentElement || isScroller(hit);
  const [x, y] = hit === document.documentElement ? [event.clientX, event.clientY] : [event.offsetX, event.offsetY];
  return isBox && (x >= hit.clientWidth || y >= hit.clientHeight) && hit.scrollHeight + hit.scrollWidth > hit.clientHeight + hit.clientWidth;
}

function clickOn(element: DomElement | null, event: MouseEvent): Action {
  const modifiers = modifiersOf(event);
  const given = { ...(event.button && { button: BUTTONS[event.button] }), ...(modifiers.length && { modifiers }) };
  if (element) return actionOn(element, "click", given);
  return { tool: "click", arguments: { x: Math.round(event.clientX), y: Math.round(event.clientY), ...given }, targets: [] };
}

function isRepeat(last: Press, event: MouseEvent, element: DomElement) {
  const isSoon = last.button === event.button && event.timeStamp - last.time < DOUBLE_CLICK_MS && distance(last.at, pointOf(event)) <= DOUBLE_CLICK_PIXELS;
  const { gesture } = last;
  const isRedrawn = () => !gesture.element.isConnected && JSON.stringify(actionOn(element, "click").targets) === JSON.stringify(gesture.action.targets);
  return isSoon && last.count < 3 && gesture.action.tool === "click" && (holds(gesture.element, element) || isRedrawn());
}

/** Answers with a function that says whether a password field nearby has since been shown or masked. */
function maskingNear(hit: DomElement) {
  const fields = ancestorsOf(hit, 4).flatMap((each) => (each.childElementCount < 20 ? [...each.querySelectorAll("input")].slice(0, 10) : []));
  const passwords = fields.filter(isPasswordField).map((field) => ({ field, type: field.type }));
  return () => passwords.some(({ field, type }) => field.type !== type);
}

export function onPointerDown(event: PointerEvent) {
  refresh();
  const hit = hitBy(event);
  if (event.button > 2 || isOnScrollbar(event, hit)) return;
  const [typing, last, pressed] = [currentTyping(), currentPress(), pressedAt(hit)];
  const editor = pressed && isControl(pressed) && !takesKeys(pressed) ? undefined : editorAt(hit);
  const element = editor ?? pressed ?? hit;
  const [typedInto] = typing?.boxes ?? [];
  // It only moves the caret, or takes one of the editor's suggestions.
  if (typedInto && (typing!.boxes.includes(element) || (editorKind(typedInto) === "code" && holds(surfaceOfEditor(typedInto), hit)))) return;
  if (isDisabled(element)) return;
  if (last && isRepeat(last, event, element)) {
    Object.assign(last, { time: event.timeStamp, isDown: true, count: last.count + 1 });
    if (!takesKeys(last.gesture.element)) amend(last.gesture, { arguments: { ...last.gesture.action.arguments, count: last.count }, isOpen: true });
    return;
  }
  const isSure = !!pressed && isActionable(pressed) && !takesKeys(element) && !announcesValue(element) && event.button !== 2;
  const isInFrame = window !== top;
  const gesture = begin(element, () => ({ ...clickOn(editor ?? pressed ?? (isInFrame ? hit : null), event), isOpen: true, needsEffect: !isSure }), () => approach(element));
  if (editorKind(element) === "code" && !event.shiftKey && !event.button) noteEditorText(element);
  const hasMovedSlider = announcesValue(element) || takesKeys(element) ? () => false : followSliders(gesture, hit);
  const masking = maskingNear(hit);
  // A "show password" switch is for the person's eyes alone.
  gesture.conclude = () => hasMovedSlider() || (masking() && amend(gesture, { isVoid: true }));
  press = { gesture, at: pointOf(event), box: boxOf(element), time: event.timeStamp, button: event.button, count: 1, isDown: true, hasMovedSlider };
}

/** A press in a field or on a list is as a rule only the start of a step. */
const awaitsMore = ({ element, action }: Gesture) => action.tool === "click" && (takesKeys(element) || (announcesValue(element) && !isFileField(element)));

export function onPointerUp(event: MouseEvent) {
  const now = currentPress();
  if (!now?.isDown) return;
  refresh();
  now.isDown = false;
  const { gesture } = now;
  const isSelecting = !now.isCarried && (takesKeys(gesture.element) || (!!getSelection()?.toString() && gesture.action.needsEffect));
  const isDragged = distance(now.at, pointOf(event)) > SHORTEST_DRAG && !announcesValue(gesture.element) && !isSelecting;
  if (now.hasMovedSlider()) return amend(gesture, { isOpen: false });
  if (isDragged && (now.isCarried || !isSloppyClick(now, event))) return drop(now, event);
  const seconds = (event.timeStamp - now.time) / 1000;
  const isHeld = gesture.action.tool === "click" && seconds * 1000 > SHORTEST_HOLD_MS && event.type === "pointerup" && !isSelecting && !awaitsMore(gesture);
  amend(gesture, { isOpen: awaitsMore(gesture), ...(isHeld && { arguments: { ...gesture.action.arguments, hold: Math.min(30, +seconds.toFixed(1)) } }) });
  // The page has yet to hear of the click, which may move a slider's handle.
  requestAnimationFrame(() => currentPress() === now && gesture.action.tool === "click" && !takesKeys(gesture.element) && gesture.conclude?.());
}

const hasMoved = (element: Element, was: DOMRect) => distance(boxOf(element), was) > 1;

/** The pointer slid a little, but came up on the same button. */
const isSloppyClick = ({ gesture: { element }, box }: Press, event: MouseEvent) =>
  /^(button|link|checkbox|radio|switch|menuitem|option|tab)/.test(roleOf(element)) && holds(element, hitBy(event)) && !hasMoved(element, box);

const takesDrops = (element: DomElement) => !!listenersOf(element)?.has("drop") || element.hasAttribute("ondrop");

/** The copies of carried things, which follow the pointer. */
const followers = new WeakSet<Element>();

function zoneAt(now: Press, { x, y }: Point) {
  const elements = document.elementsFromPoint(x, y);
  const floats = (each: Element) => /absolute|fixed/.test(styleOf(each).position);
  now.under?.elements.forEach((each, index) => elements.includes(each) && floats(each) && hasMoved(each, now.under!.boxes[index]) && followers.add(each));
  now.under = { elements, boxes: elements.map(boxOf) };
  const under = elements.find((each) => !closest(each, (part) => part === now.gesture.element || followers.has(part)));
  const isZone = (each: DomElement) => isShown(each) && (takesRef(each) || ((isMarkedRow(each) || takesDrops(each)) && roleOf(each) !== "generic"));
  return under ? closest(under, isZone) : null;
}

/** Lists make room under a carried thing, so the last other thing that it was over counts. */
export function onPointerMove(event: MouseEvent) {
  const now = currentPress();
  if (!now?.isDown || announcesValue(now.gesture.element) || (takesKeys(now.gesture.element) && !now.isCarried)) return;
  if (distance(now.at, pointOf(event)) <= SHORTEST_DRAG) return;
  refresh();
  const element = zoneAt(now, pointOf(event));
  const isMakingRoom = element && holds(element, now.gesture.element) && now.zone && isMarkedRow(now.zone.element);
  if (element !== now.zone?.element && !isMakingRoom) now.zone = element ? { element, action: actionOn(element, "drag") } : undefined;
}

export function onDragStart() {
  const now = currentPress();
  if (now) now.isCarried = true;
}

function drop(now: Press, event: MouseEvent) {
  now.isDown = true;
  onPointerMove(event);
  now.isDown = false;
  const { gesture, zone, at } = now;
  const { x, y } = pointOf(event);
  const { ref, modifiers, ...point } = gesture.action.arguments;
  const start = { ...(ref ? { ref } : { x: point.x, y: point.y }), ...(!!modifiers && { modifiers }) };
  const offset = (from: Point) => ({ dx: Math.round(x - from.x), dy: Math.round(y - from.y) });
  const done = { tool: "drag", isOpen: false, needsEffect: !ref };
  if (!ref || !zone || holds(zone.element, gesture.element)) return amend(gesture, { ...done, arguments: { ...start, ...offset(at) } });
  const box = boxOf(zone.element);
  const isSheet = Math.min(box.width, box.height) > LARGE_ZONE && !!zone.element.querySelector(":scope > svg, :scope > canvas, :scope:is(svg, canvas) > *");
  const place = isSheet ? offset({ x: box.left + box.width / 2, y: box.top + box.height / 2 }) : {};
  amend(gesture, { ...done, arguments: { ...start, to: zone.action.arguments.ref, ...place }, targets: [gesture.action.targets[0], ...zone.action.targets] });
}

/** The end of the browser's own drag, which may have brought files from the desktop. */
export function onDrop(event: DragEvent) {
  const [now, files] = [currentPress(), [...(event.dataTransfer?.files ?? [])]];
  if (now?.isCarried && now.isDown) return drop(now, event);
  refresh();
  const zone = closest(hitBy(event), takesDrops) ?? pressedAt(hitBy(event));
  if (files.length && zone && !isFileField(zone)) upload(begin(zone, () => actionOn(zone, "click")), files);
}
