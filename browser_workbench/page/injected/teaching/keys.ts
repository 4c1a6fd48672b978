// A person's keys: those that edit a field's text, and those that command the page.

import { attributeOf, type DomElement, focusedElement, hasTag, holds, isShown, treeOf } from "../dom.ts";
import { editorKind } from "../editors.ts";
import { isConcealed } from "../fields.ts";
import { isActionable } from "../interactive.ts";
import { isSlider } from "../sliders.ts";
import { textIn } from "../typedField.ts";
import { approach } from "./approach.ts";
import { hidesText } from "./editorText.ts";
import { actionOn, amend, begin, currentGesture, type Gesture, modifiersOf } from "./gestures.ts";
import { addToTerminal, beginTyping, currentTyping, endTyping, isPicked, noteText, takesKeys } from "./typing.ts";
import { watchValue } from "./values.ts";

const COMMAND_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|ContextMenu|F([1-9]|1[0-2]))$/;
const CARET_KEY = /^(Home|End|Page(Up|Down)|Arrow\w+|Insert)$/;
/** The browser's own, unless a page takes them. What they do to the tab is recorded from the browser's side. */
const BROWSERS_CHORD = /^((Control|Meta)\+(Shift\+)?([defhjklnoprstw\d=+[\]-]|Tab|Page(Up|Down)|F5)|Alt\+(Arrow(Left|Right)|Home|d)|F([356]|1[12]))$/;

/** The last key, until it is known what the page made of it. */
let pending: (() => void) | null = null;

export function resolveKey() {
  const resolve = pending;
  pending = null;
  resolve?.();
}

const isCharacter = (event: KeyboardEvent) => [...event.key].length === 1;
/** AltGr comes as Control and Alt, and a Mac's Option key makes characters. */
const isShortcut = (event: KeyboardEvent) =>
  event.metaKey || (!event.getModifierState("AltGraph") && (event.ctrlKey || (event.altKey && !navigator.platform.startsWith("Mac"))));

function chordOf(event: KeyboardEvent) {
  const isPlain = isCharacter(event) && event.key !== " " && !isShortcut(event);
  if (isPlain) return event.key;
  // A shortcut goes by the key's place, whatever the layout writes there.
  const key = event.key === " " ? "Space" : /^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
  return [...modifiersOf(event), key.length === 1 ? key.toLowerCase() : key].join("+");
}

function roleOfKey(event: KeyboardEvent, field: DomElement): "edit" | "caret" | "command" {
  const [{ key }, kind] = [event, editorKind(field)];
  const isOneLine = hasTag(field, "input");
  if (event.isComposing || /^(Dead|Process|Unidentified|Backspace|Delete)$/.test(key)) return "edit";
  if (isCharacter(event) && !isShortcut(event)) return "edit";
  if (kind === "terminal") return /^v$/i.test(key) ? "caret" : "command";
  if (isCharacter(event) && !event.altKey) return /^[vxzy]$/i.test(key) ? "edit" : /^[ac]$/.test(key) ? "caret" : "command";
  if (key === "Enter") return isOneLine || isShortcut(event) || (event.shiftKey && kind === "code") ? "command" : "edit";
  if (key === "Tab" && kind === "code") return "edit";
  if (/^Arrow(Up|Down)$/.test(key) && (isOneLine || activeOption(field))) return field.type === "number" ? "edit" : kind === "code" ? "caret" : "command";
  return CARET_KEY.test(key) ? "caret" : "command";
}

/** The choice that Enter would take in an open list. */
function activeOption(list: DomElement) {
  const option = treeOf(list).getElementById(attributeOf(list, "aria-activedescendant"));
  return option && /^(option|menuitem)/.test(option.role ?? "") && isShown(option) && isActionable(option) ? option : null;
}

export function onKeyDown(event: KeyboardEvent) {
  if (!event.key || /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock)$/.test(event.key)) return;
  resolveKey();
  const focused = focusedElement() ?? document.documentElement;
  const role = takesKeys(focused) ? roleOfKey(event, focused) : "command";
  const setsValue = (isPicked(focused) || hasTag(focused, "select") || isSlider(focused)) && !/^(Tab|Enter|Escape)$/.test(event.key) && !isShortcut(event);
  if (setsValue) watchValue(focused);
  else if (role === "edit") edit(event, focused);
  else if (role === "command" && ((isCharacter(event) && (isShortcut(event) || !isConcealed(focused))) || COMMAND_KEY.test(event.key))) command(event, focused);
}

function edit(event: KeyboardEvent, field: DomElement) {
  const typing = beginTyping(field);
  if (editorKind(field) === "terminal") return isCharacter(event) || event.key === "Backspace" ? addToTerminal(typing, isCharacter(event) ? event.key : null) : undefined;
  if (hidesText(field)) return;
  const before = typing.boxes.map(textIn).join("");
  const mayCommit = !isConcealed(field) && !event.isComposing && (event.key === "Enter" || (isCharacter(event) && !isShortcut(event) && !!before));
  // Enter may send a message or begin another block, and a comma may turn the text into a tag.
  pending = () => {
    if (currentTyping() !== typing) return;
    const hasLeft = !field.isConnected || !holds(field, focusedElement() ?? document.documentElement);
    const isTaken = event.key === "Enter" ? hasLeft || !textIn(field) || (event.defaultPrevented && textIn(field) === before) : !hasLeft && !textIn(field);
    if (!(mayCommit && isTaken)) return noteText(typing);
    endTyping(typing, before, { submits: event.key === "Enter" });
    if (event.key !== "Enter") begin(field, () => actionOn(field, "press", { keys: chordOf(event) }));
  };
}

const isBrowsing = (gesture: Gesture | null): gesture is Gesture => gesture?.action.tool === "press" && /^(Arrow\w+ ?)+$/.test(String(gesture.action.arguments.keys));

function command(event: KeyboardEvent, focused: DomElement) {
  const [keys, last, typing] = [chordOf(event), currentGesture(), currentTyping()];
  const option = keys === "Enter" && activeOption(focused);
  if (option) {
    // The arrows that led to it would lead to another next time.
    if (isBrowsing(last)) amend(last, { ...actionOn(option, "click"), isOpen: false, needsEffect: false });
    else begin(option, () => actionOn(option, "click"));
    return;
  }
  if (keys === "Enter" && typing?.boxes.includes(focused)) {
    noteText(typing);
    if (typing.gesture.action.tool === "type") return endTyping(typing, typing.text, { submits: true });
  }
  const isArrow = /^Arrow\w+$/.test(keys);
  if (isArrow && isBrowsing(last)) return amend(last, { arguments: { keys: `${last.action.arguments.keys} ${keys}` } });
  const isBrowsers = BROWSERS_CHORD.test(keys);
  const needsEffect = !(keys === "Enter" ? takesKeys(focused) : isShortcut(event) && editorKind(focused));
  const describe = () => ({ ...actionOn(focused, "press", { keys }), isOpen: isArrow, needsEffect, isVoid: isBrowsers });
  const gesture = begin(focused, describe, () => (isBrowsers ? [] : approach(focused, event)));
  const noteTaken = () => event.defaultPrevented && amend(gesture, { needsEffect: false, isVoid: false });
  pending = noteTaken;
  setTimeout(noteTaken);
}

/** A click that the browser makes of Enter, Space or an arrow. Enter in a field also clicks its form's button, which is no step. */
export function onKeyedClick(clicked: DomElement) {
  const [gesture, focused] = [currentGesture(), focusedElement()];
  if (gesture?.action.tool !== "press" || clicked !== focused) return;
  const { targets, ...action } = actionOn(clicked, "click");
  // By now a box has been turned, so its earlier description stands.
  amend(gesture, { ...action, ...(gesture.element !== clicked && { targets }), isOpen: false, needsEffect: false });
  gesture.element = clicked;
}

/** An edit that needs no key: a paste from a menu, dictation, an input method or a spelling fix. */
export function onEdit(event: Event) {
  const field = focusedElement();
  if (!field || !takesKeys(field) || (event instanceof InputEvent && !/^(insert|delete|history)/.test(event.inputType))) return;
  // What a key that was a command does to the text belongs to that step.
  const isCommands = event instanceof InputEvent && /^insert(LineBreak|Paragraph)$/.test(event.inputType) && !currentTyping();
  if (isCommands || (pending && currentGesture()?.action.tool === "press" && currentGesture()?.element === field)) return;
  const typing = beginTyping(field);
  if (editorKind(field) === "terminal" && event instanceof ClipboardEvent) addToTerminal(typing, event.clipboardData?.getData("text/plain") ?? "");
  else if (event instanceof ClipboardEvent) setTimeout(() => currentTyping() === typing && noteText(typing));
}
