// Putting text, dates and files into fields.

import { listenersOf, tellEarlyScript, workStatus } from "./bridge.ts";
import { closest, type DomElement, focusedElement, hasTag, holds } from "./dom.ts";
import { boxesFrom, conceal, fieldIn, isConcealed, isPasswordField, isRelay, rawValue, takesText } from "./fields.ts";
import { isDisabled } from "./interactive.ts";
import { called, elementOf, lastElementOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { nextTask, Refusal } from "./util.ts";

const PICKED_TYPES = new Map([
  ["date", "YYYY-MM-DD"], ["time", "HH:MM"], ["datetime-local", "YYYY-MM-DDTHH:MM"], ["month", "YYYY-MM"], ["week", "YYYY-Www"],
  ["color", "#rrggbb"], ["range", "a number in its range"],
]);

/** An input, a text area or an editor. */
let typingInto: DomElement | null = null;
let focusedBeforeClick: Element | null = null;

const focusOn = (field: Element) => (field as HTMLElement).focus({ preventScroll: true });
const typedBoxes = () => (typingInto ? boxesFrom(typingInto) : []);
const roomIn = (box: DomElement) => Math.max(box.maxLength ?? 1, 1);

export function requireEnabled(element: Element) {
  if (isDisabled(element)) throw new Refusal("disabled", `${called(element)} is disabled. Something else on the page must be done first.`);
}

export function requireEditable(element: DomElement) {
  const name = called(element);
  if (element.readOnly || element.ariaReadOnly === "true") {
    throw new Refusal("not_editable", `${name} is read-only. Click it: it may open a picker.`);
  }
  if (fieldIn(element) || /^(textbox|searchbox|spinbutton)$/.test(roleOf(element))) return;
  if (roleOf(element) === "combobox" && element.localName !== "select") return;
  if (roleOf(element) === "slider") throw new Refusal("not_editable", `${name} takes no text. \`drag\` it, or click it and \`press\` arrows.`);
  const tool = element.localName === "select" ? "select" : element.type === "file" ? "upload" : "click";
  throw new Refusal("not_editable", `${name} takes no text. Use \`${tool}\`, or choose a text field.`);
}

export function announceChange(element: Element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Makes this the field that the other functions here work on, and tells how it takes text. */
function typeInto(field: DomElement, selected = false) {
  typingInto = field;
  return {
    origin: self.origin,
    password: isPasswordField(field),
    multiline: field.localName !== "input",
    picked: hasTag(field, "input") && PICKED_TYPES.has(field.type),
    rich: !!field.isContentEditable,
    relay: isRelay(field),
    counts: roleOf(field) === "spinbutton",
    maxLength: field.maxLength && field.maxLength > 0 ? field.maxLength : null,
    boxes: boxesFrom(field).length,
    value: String(rawValue(field) ?? ""),
    selected,
    hearsKeys: workStatus().hearsKeys,
  };
}

/** Just before a click. `field` is the one that is to be typed into, if any. */
export function prepareInput(field: Element | null) {
  focusedBeforeClick = focusedElement();
  typingInto = null;
  return field && typeInto(field);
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
  const selects = replaces && !isRelay(field) && (hasTag(field, "input") || hasTag(field, "textarea"));
  if (selects) field.select();
  return typeInto(field, selects);
}

/** The field that keys would go to, if any. */
export function focusedField() {
  const field = focusedElement();
  return field && takesText(field) ? typeInto(field) : null;
}

/** Null if the field has left the page, or does not hold what was typed into it. */
export function typedValue() {
  if (!typingInto?.isConnected || isRelay(typingInto)) return null;
  const values = typedBoxes().map((box) => String(rawValue(box) ?? box.textContent));
  return { value: values[0], across: values.join(""), concealed: isConcealed(typingInto), problem: typingInto.validationMessage ?? "" };
}

export const concealField = () => typedBoxes().forEach(conceal);

/** For a row of boxes that does not move the focus by itself. Answers with the box's room, or null past the last. */
export function focusBox(index: number) {
  const box = typedBoxes().at(index);
  if (!box) return null;
  focusOn(box);
  return roomIn(box);
}

/** Keys would go by the browser's locale here, so the value is set as the picker would set it. */
export function pick(text: string) {
  const field = typingInto as HTMLInputElement;
  const probe = field.cloneNode() as HTMLInputElement;
  probe.value = field.type === "datetime-local" ? text.trim().replace(" ", "T") : text.trim();
  const fits = field.type === "range" ? text.trim() && !isNaN(+text) : field.type === "color" ? /^#[\da-f]{6}$/i.test(text) : probe.value || !text;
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
  if (!acrossBoxes) return insertInto(typingInto!, text, append);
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
