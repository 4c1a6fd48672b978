// What a person types into a field, as one step with its final text.

import { attributeOf, type DomElement, hasTag } from "../dom.ts";
import { editorKind } from "../editors.ts";
import { boxesFrom, conceal, isConcealed, takesText } from "../fields.ts";
import { nameOf } from "../names.ts";
import { identityOf, textIn } from "../typedField.ts";
import { splitIdentifiers } from "../util.ts";
import { approach } from "./approach.ts";
import { hidesText, wholeText } from "./editorText.ts";
import { type Action, actionOn, begin, currentGesture, type Gesture, recast } from "./gestures.ts";

const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;
const NAMES_A_CODE = /\b(t?otp|2fa|mfa)\b|\b(one.?time|two.?(factor|step)|authenticat\w+|verification) (code|pass|token|pin)/i;
const FEWEST_CODE_BOXES = 4;

interface Typing {
  gesture: Gesture;
  /** The field, or the row of short boxes that it begins. */
  boxes: DomElement[];
  identity: string;
  /** What it held before, for as long as the person has only added to that. */
  kept: string | null;
  text: string;
  isCode: boolean;
  isSubmitted?: boolean;
}

let typing: Typing | null = null;
const codeFields = new WeakSet<Element>();
/** What an editor that hides its text held when it was last clicked into or left. */
const editorTexts = new WeakMap<Element, string | null>();

/** The browser's own picker sets it, so its value is a choice and not keys. */
export const isPicked = (element: DomElement) => hasTag(element, "input") && PICKED.test(element.type);
export const takesKeys = (element: DomElement) => takesText(element) && !isPicked(element) && !element.readOnly;

export const currentTyping = () => (typing?.gesture === currentGesture() && !typing.isSubmitted ? typing : null);

function takesOneTimeCode(field: DomElement, boxes: DomElement[]) {
  const isRowOfDigits = boxes.length >= FEWEST_CODE_BOXES && boxes.every((box) => box.maxLength === 1);
  const naming = [nameOf(field), ...splitIdentifiers([field.name, field.id])].join(" ");
  return codeFields.has(field) || (hasTag(field, "input") && (isRowOfDigits || /one-time-code/.test(attributeOf(field, "autocomplete")) || NAMES_A_CODE.test(naming) || /\b2fa/i.test(field.name + field.id)));
}

/** Before a click puts the caret somewhere, reading the text disturbs nothing. */
export function noteEditorText(field: DomElement) {
  if (hidesText(field)) editorTexts.set(field, wholeText(field));
}

/** A page may build the field anew at each key. */
function goesOnIn(field: DomElement) {
  const now = currentTyping();
  if (now && !now.boxes[0].isConnected && identityOf(field) === now.identity) now.boxes = [field];
  return now?.boxes.includes(field) ? now : null;
}

/** Called before an edit reaches the field. The click that gave it the focus becomes part of the step. */
export function beginTyping(field: DomElement) {
  const earlier = goesOnIn(field);
  if (earlier) return earlier;
  const last = currentGesture();
  const isFocusingClick = last?.element === field && last.action.tool === "click" && last.action.isOpen;
  const row = boxesFrom(field);
  const isCode = takesOneTimeCode(field, row);
  const boxes = isCode || row.every((box) => box.maxLength === 1) ? row : [field];
  const gesture = isFocusingClick ? last : begin(field, () => ({ ...actionOn(field, "click"), isOpen: true, needsEffect: true }), () => approach(field));
  for (const box of isCode ? boxes : []) {
    codeFields.add(box);
    conceal(box);
  }
  const held = hidesText(field) ? (editorTexts.get(field) ?? "") : editorKind(field) === "terminal" ? "" : textIn(field);
  // In a grid, the first key opens the cell's editor and is its first letter.
  const isOwnKey = last?.action.arguments.keys === held;
  const now: Typing = { gesture, boxes, identity: identityOf(field), kept: isOwnKey ? null : held, text: held, isCode };
  gesture.conclude = () => now.isSubmitted || noteText(now, { isFinal: true });
  return (typing = now);
}

function textOf({ boxes, text }: Typing, isFinal: boolean) {
  const [field] = boxes;
  if (editorKind(field) === "terminal" || !field.isConnected || (hidesText(field) && !isFinal)) return text;
  if (!hidesText(field)) return boxes.map(textIn).join("");
  editorTexts.set(field, wholeText(field));
  return editorTexts.get(field) ?? text;
}

/** Reads the field, and tells what it now holds. */
export function noteText(now: Typing, { isFinal = false } = {}) {
  const text = textOf(now, isFinal);
  // A field that the page has emptied has handed its text on.
  if (text || !isFinal || hidesText(now.boxes[0])) now.text = text;
  if (!now.text.startsWith(now.kept ?? "")) now.kept = null;
  report(now);
}

function report({ gesture, boxes: [field], kept, text, isCode, isSubmitted }: Typing) {
  const secret: Action["secret"] = isCode || isConcealed(field) ? { kind: isCode ? "code" : "password", origin: self.origin } : undefined;
  const appends = !!kept && !secret;
  const isUnchanged = text === kept && !(secret && text);
  if (isUnchanged && gesture.action.tool === "click" && !isSubmitted) return;
  const given = { text: appends ? text.slice(kept.length) : text, ...(appends && { append: true }), ...(isSubmitted && { submit: true }) };
  recast(gesture, "type", given, { isOpen: !isSubmitted, needsEffect: isUnchanged && !isSubmitted, secret });
}

/** The step ends with this text, and perhaps with Enter. */
export function endTyping(now: Typing, text: string, { submits }: { submits: boolean }) {
  Object.assign(now, { text, isSubmitted: submits, kept: text.startsWith(now.kept ?? "") ? now.kept : null });
  now.gesture.conclude = undefined;
  report(now);
  typing = null;
}

/** A terminal holds no text to read back, so its keys are the text. */
export function addToTerminal(now: Typing, added: string | null) {
  now.text = added === null ? now.text.slice(0, -1) : now.text + added;
  report(now);
}

/** The browser has filled the field in, at the person's choice or for a saved login. */
export function noteAutofill(field: DomElement) {
  const now = beginTyping(field);
  now.kept = null;
  noteText(now);
}
