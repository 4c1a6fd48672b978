// Putting text, dates and files into fields.

import { listenersOf, tellEarlyScript, workStatus } from "./bridge.ts";
import { formatHints, segmentsAround } from "./dates.ts";
import { closest, type DomElement, focusedElement, hasTag, holds } from "./dom.ts";
import { copyFrom, editorKind, isOneBlock, pasteInto } from "./editors.ts";
import { boxesFrom, conceal, fieldIn, isConcealed, isPasswordField, takesText } from "./fields.ts";
import { isDisabled } from "./interactive.ts";
import { called, elementOf, lastElementOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { isSlider, sliderIn } from "./sliders.ts";
import { expectKeys, expectMoreBlocks, focusOn, identityOf, setTypedField, textIn, typedBoxes, typedField } from "./typedField.ts";
import { nextTask, Refusal } from "./util.ts";

const PICKED_TYPES = new Map([
  ["date", "YYYY-MM-DD"], ["time", "HH:MM"], ["datetime-local", "YYYY-MM-DDTHH:MM"], ["month", "YYYY-MM"], ["week", "YYYY-Www"],
  ["color", "#rrggbb"],
]);

let focusedBeforeClick: Element | null = null;

const roomIn = (box: DomElement) => Math.max(box.maxLength ?? 1, 1);

export function requireEnabled(element: Element) {
  if (isDisabled(element)) throw new Refusal("disabled", `${called(element)} is disabled. Something else on the page must be done first.`);
}

export function requireEditable(element: DomElement) {
  const name = called(element);
  if (element.readOnly || element.ariaReadOnly === "true") {
    throw new Refusal("not_editable", `${name} is read-only. Click it: it may open a picker.`);
  }
  if (fieldIn(element) || sliderIn(element) || /^(textbox|searchbox|spinbutton)$/.test(roleOf(element))) return;
  if (roleOf(element) === "combobox" && element.localName !== "select") return;
  const tool = element.localName === "select" ? "select" : element.type === "file" ? "upload" : "click";
  throw new Refusal("not_editable", `${name} takes no text. Use \`${tool}\`, or choose a text field.`);
}

export function announceChange(element: Element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

type FieldKind = "plain" | "number" | "picked" | "slider" | "prose" | "code" | "terminal";

function kindOf(field: DomElement): FieldKind {
  if (isSlider(field)) return "slider";
  if (hasTag(field, "input") && PICKED_TYPES.has(field.type)) return "picked";
  return roleOf(field) === "spinbutton" ? "number" : (editorKind(field) ?? "plain");
}

/** Makes this the field that the other functions here work on, and tells how it takes text. */
function typeInto(field: DomElement, selected = false) {
  setTypedField(field);
  const kind = kindOf(field);
  return {
    kind,
    origin: self.origin,
    identity: identityOf(field),
    password: isPasswordField(field),
    multiline: field.localName !== "input",
    picked: kind === "picked" || kind === "slider",
    editable: !!field.isContentEditable,
    oneBlock: isOneBlock(field),
    segmented: segmentsAround(field).length > 0,
    formatHints: formatHints(field),
    maxLength: field.maxLength && field.maxLength > 0 ? field.maxLength : null,
    boxes: boxesFrom(field).length,
    value: textIn(field),
    selected,
    hearsKeys: workStatus().hearsKeys,
  };
}

/** Just before a click. `field` is the one that is to be typed into, if any. */
export function prepareInput(field: Element | null) {
  focusedBeforeClick = focusedElement();
  setTypedField(null);
  return field && typeInto((!takesText(field) && sliderIn(field)) || field);
}

/** A text field that has taken the focus since the last click was aimed. */
export function newlyFocusedField() {
  const active = focusedElement();
  return active && takesText(active) && active !== focusedBeforeClick ? active : null;
}

/** After the click: the field that will get the keys, which a page may have swapped for another. */
export function focusField(ref: string, replaces: boolean) {
  const element = lastElementOf(ref);
  const own = element?.isConnected && fieldIn(element);
  const other = newlyFocusedField();
  if (own && (!other || boxesFrom(other).includes(own))) focusOn(own);
  const field = focusedElement();
  if (!field || !(takesText(field) || (element && holds(element, field)))) {
    throw new Refusal("not_editable", "the click gave no text field the focus. Call `observe` to see what it did.");
  }
  const selects = replaces && !editorKind(field) && (hasTag(field, "input") || hasTag(field, "textarea"));
  if (selects) field.select();
  const described = typeInto(field, selects);
  expectKeys();
  return described;
}

/** The field that keys would go to, if any. */
export function focusedField() {
  const field = focusedElement();
  return field && takesText(field) ? typeInto(field) : null;
}

export function paste(text: string, asParagraphs: boolean) {
  if (asParagraphs && isOneBlock(typedField())) expectMoreBlocks();
  pasteInto(typedField(), text, asParagraphs);
}

export const copiedText = () => copyFrom(typedField());

export const isTypedFieldConcealed = () => isConcealed(typedField());
/** Many a date field takes its text only then. */
export const leaveField = () => (focusedElement() as HTMLElement | null)?.blur();
export const concealField = () => typedBoxes().forEach(conceal);

/** A secret may have waited for a prompt, while the page or the user moved the focus. */
export function regainFocus() {
  const field = typedField();
  if (focusedElement() !== field) focusOn(field);
  if (focusedElement() !== field) {
    throw new Refusal("not_editable", "the field lost the focus, so the secret was not typed. Call `observe`.");
  }
}

/** For a row of boxes that does not move the focus by itself. Answers with the box's room, or null past the last. */
export function focusBox(index: number) {
  const box = typedBoxes().at(index);
  if (!box) return null;
  focusOn(box);
  expectKeys();
  return roomIn(box);
}

/** Keys would go by the browser's locale here, so the value is set as the picker would set it. */
export function pick(text: string) {
  const field = typedField() as HTMLInputElement;
  const probe = field.cloneNode() as HTMLInputElement;
  probe.value = field.type === "datetime-local" ? text.trim().replace(" ", "T") : text.trim();
  const fits = field.type === "color" ? /^#[\da-f]{6}$/i.test(text) : probe.value || !text;
  if (!fits) throw new Refusal("invalid_arguments", `this ${field.type} field takes ${PICKED_TYPES.get(field.type)}.`);
  focusOn(field);
  field.value = probe.value;
  announceChange(field);
}

function insertInto(field: Element, text: string, append: boolean) {
  focusOn(field);
  document.execCommand("selectAll");
  if (append) getSelection()?.modify("move", "forward", "documentboundary");
  document.execCommand("insertText", false, text);
}

/** Keys go to whichever frame has the focus, and any frame can take it. An edit made here cannot leave this document. */
export async function insertSecret(text: string, append: boolean, acrossBoxes: boolean) {
  if (!acrossBoxes) return insertInto(typedField(), text, append);
  let rest = text.replace(/[\s/.-]/g, "");
  for (const box of typedBoxes()) {
    const room = roomIn(box);
    if (rest) insertInto(box, rest.slice(0, room), false);
    rest = rest.slice(room);
    await nextTask();
  }
}

/** How many files the element takes. Null if it is no file input. */
export function fileInputKind(ref: string) {
  const element = resolve(ref);
  if (!hasTag(element, "input") || element.type !== "file") return null;
  requireEnabled(element);
  return element.multiple ? "multiple" : "single";
}

export const expectChooser = (expected: boolean) => tellEarlyScript(expected ? "upload" : "uploaded");
export const takesDrops = (ref: string) => !!closest(elementOf(ref), (each) => listenersOf(each)?.has("drop") || each.hasAttribute("ondrop"));
