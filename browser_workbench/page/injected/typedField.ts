// The field that is being typed into. It is followed when the page rebuilds it, and read back afterwards.

import { type DomElement, focusedElement, hasTag, queryAll, refresh } from "./dom.ts";
import { editedText, editingHosts, editorKind } from "./editors.ts";
import { boxesFrom, conceal, isConcealed, isPasswordField, rawValue, takesText, wasConcealed } from "./fields.ts";
import { labelsOf } from "./names.ts";
import { successorOf } from "./refs.ts";
import { tidy } from "./util.ts";

type Typing = {
  field: DomElement;
  identity: string;
  /** Keys are on their way to it. */
  expectsKeys: boolean;
  wasRebuilt: boolean;
  lostKeys: boolean;
  /** The editors that were there before a paste that may make one for each line. */
  olderHosts: Set<Element> | null;
};

let typing: Typing | null = null;

export const focusOn = (field: Element) => (field as HTMLElement).focus({ preventScroll: true });
export const typedField = () => typing!.field;
export const typedBoxes = () => (typing ? boxesFrom(typing.field) : []);
export const textIn = (field: DomElement) => (field.isContentEditable ? editedText(field) : String(rawValue(field) ?? field.textContent));

/** What a field has in common with its like in a new drawing of the page. */
export function identityOf(field: DomElement) {
  const labels = labelsOf(field).map((label) => tidy(label.textContent));
  return JSON.stringify([field.localName, field.type, field.name, field.placeholder, field.ariaLabel, labels]);
}

const fieldsLike = (identity: string) => queryAll("input, textarea, [contenteditable]").filter((each) => identityOf(each) === identity);
const sole = <T>(found: T[]) => (found.length === 1 ? found[0] : null);

export function setTypedField(field: DomElement | null) {
  typing = field && { field, identity: identityOf(field), expectsKeys: false, wasRebuilt: false, lostKeys: false, olderHosts: null };
}

/** Until the field is read back, keys go to whatever the page builds in its place. */
export function expectKeys() {
  typing!.expectsKeys = true;
  for (const type of ["keydown", "keyup"] as const) addEventListener(type, steerKey, true);
}

export function expectMoreBlocks() {
  typing!.olderHosts = new Set(editingHosts());
}

function rebuilt({ field, identity }: Typing) {
  const focused = focusedElement();
  if (focused && takesText(focused) && (field.isContentEditable || identityOf(focused) === identity)) return focused;
  return successorOf(field) ?? sole(fieldsLike(identity).filter((each) => textIn(each) === textIn(field)));
}

function moveCaretToEnd(field: DomElement) {
  // Fields for numbers and addresses have no selection range to set.
  if (hasTag(field, "input") || hasTag(field, "textarea")) field.select();
  getSelection()?.modify("move", "forward", "documentboundary");
}

/** False if the field has gone, and nothing stands in its place. */
function follow(now: Typing) {
  if (now.field.isConnected) return true;
  refresh();
  const next = rebuilt(now);
  if (!next || (isPasswordField(now.field) && !isPasswordField(next))) return false;
  if (wasConcealed(now.field)) conceal(next);
  const focused = focusedElement();
  const keepsItsCaret = focused === next && (next.isContentEditable || (next as HTMLInputElement).selectionStart);
  if (now.expectsKeys && !keepsItsCaret && (focused === next || focused === document.body)) {
    focusOn(next);
    moveCaretToEnd(next);
  }
  Object.assign(now, { field: next, wasRebuilt: true });
  return true;
}

/** A key that reaches no field may be one of the page's shortcuts, so the page does not hear of it. */
function steerKey(event: KeyboardEvent) {
  if (!typing?.expectsKeys || !event.isTrusted) return;
  const isStray = !typing.field.isConnected && event.target === document.body;
  const isFollowed = follow(typing);
  if (!isStray || event.type === "keyup") return;
  event.stopImmediatePropagation();
  if (isFollowed) return;
  event.preventDefault();
  typing.lostKeys = true;
}

function valueOf(field: DomElement, texts = boxesFrom(field).map(textIn)) {
  return { value: texts[0], across: texts.join(""), concealed: isConcealed(field), problem: field.validationMessage ?? "", rebuilt: false, spread: false };
}

/** Null if the field has left the page with all its text, or only passes keys on. */
export function typedValue() {
  if (!typing) return null;
  const { olderHosts, field: first } = typing;
  const blocks = olderHosts ? editingHosts().filter((each) => each === first || !olderHosts.has(each)) : [];
  const isThere = blocks.length > 0 || (typing.expectsKeys ? follow(typing) : first.isConnected);
  typing.expectsKeys = false;
  const { field, lostKeys, wasRebuilt } = typing;
  if (blocks.some((each) => each !== first)) return { ...valueOf(blocks[0], [blocks.map(editedText).join("\n")]), spread: true };
  if (!isThere) return lostKeys ? { ...valueOf(field, [textIn(field)]), spread: true } : null;
  return editorKind(field) && !field.isContentEditable ? null : { ...valueOf(field), rebuilt: wasRebuilt };
}

/** After a reload, the one field that is like the one typed into. */
export function reloadedValue(identity: string) {
  const field = sole(fieldsLike(identity));
  return field && (!editorKind(field) || field.isContentEditable) ? valueOf(field) : null;
}
