// @ts-nocheck
// Fields that take text, dates and files.

import { listeners, tellEarlyScript, workStatus } from "./bridge.ts";
import { closest, focusedElement, holds } from "./dom.ts";
import { boxesFrom, concealed, fieldIn, isConcealed, isPasswordField, isRelay, rawValue, takesText } from "./fields.ts";
import { isDisabled } from "./interactive.ts";
import { byRef, called, elementOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { nextTask, Refusal } from "./util.ts";

/** Keys go to whichever frame has the focus, and any frame can take it. An edit made here cannot leave this document. */
function insertInto(field, text, append) {
  field.focus({ preventScroll: true });
  document.execCommand("selectAll");
  if (append) getSelection()?.modify("move", "forward", "documentboundary");
  document.execCommand("insertText", false, text);
}

export async function insertSecret(text, append, acrossBoxes) {
  if (!acrossBoxes) return insertInto(typingInto, text, append);
  let rest = text.replace(/[\s/.-]/g, "");
  for (const box of boxesFrom(typingInto)) {
    const room = Math.max(box.maxLength, 1);
    if (rest) insertInto(box, rest.slice(0, room), false);
    rest = rest.slice(room);
    await nextTask();
  }
}

export function requireEnabled(element) {
  if (isDisabled(element)) {
    throw new Refusal("disabled", `${called(element)} is disabled. Something else on the page must be done first.`);
  }
}
const PICKED_TYPES = {
  __proto__: null,
  date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www",
  color: "#rrggbb", range: "a number in its range",
};

/** @type {any} An input, a text area or an editor. */
export let typingInto = null;
export let focusedBeforeClick = null;

export function prepareForPress(field) {
  focusedBeforeClick = focusedElement();
  typingInto = field;
}

export function requireEditable(element) {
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

export function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

export function fieldFacts(field) {
  return {
    origin: self.origin,
    password: isPasswordField(field),
    multiline: field.localName !== "input",
    picked: field.localName === "input" && field.type in PICKED_TYPES,
    rich: field.isContentEditable,
    relay: isRelay(field),
    counts: roleOf(field) === "spinbutton",
    maxLength: field.maxLength > 0 ? field.maxLength : null,
    boxes: boxesFrom(field).length,
    value: rawValue(field) ?? "",
  };
}

export function typedValue() {
  if (!typingInto.isConnected || isRelay(typingInto)) return null;
  const values = boxesFrom(typingInto).map((box) => rawValue(box) ?? box.textContent);
  return { value: values[0], across: values.join(""), concealed: isConcealed(typingInto), problem: typingInto.validationMessage ?? "" };
}

/** After the click: the field that will get the keys, which a page may have swapped for another. */
export function focusField(ref, replaces) {
  const element = byRef.get(ref)?.element.deref();
  const own = element?.isConnected && fieldIn(element);
  const active = focusedElement();
  const tookOver = active && takesText(active) && active !== focusedBeforeClick && !(own && boxesFrom(active).includes(own));
  if (own && !tookOver) own.focus({ preventScroll: true });
  typingInto = /** @type {any} */ (focusedElement());
  if (!typingInto || !(takesText(typingInto) || (element && holds(element, typingInto)))) {
    throw new Refusal("not_editable", "the click gave no text field the focus. Call `observe` to see what it did.");
  }
  const selected = replaces && !!typingInto.select && !isRelay(typingInto);
  if (selected) typingInto.select();
  return { ...fieldFacts(typingInto), selected, hearsKeys: workStatus().hearsKeys };
}

/** The field that keys would go to, if any. */
export function focusedField() {
  const field = focusedElement();
  if (!field || !takesText(field)) return null;
  typingInto = field;
  return { ...fieldFacts(field), selected: false, hearsKeys: workStatus().hearsKeys };
}

export function concealField() {
  for (const box of boxesFrom(typingInto)) concealed.add(box);
}

/** A row of boxes that does not move the focus by itself. */
export function focusBox(index) {
  const box = boxesFrom(typingInto)[index];
  box?.focus({ preventScroll: true });
  return box ? Math.max(box.maxLength, 1) : null;
}

/** Keys would go by the browser's locale here, so the value is set as the picker would set it. */
export function pick(text) {
  const field = typingInto;
  const probe = field.cloneNode();
  probe.value = field.type === "datetime-local" ? text.trim().replace(" ", "T") : text.trim();
  const fits = field.type === "range" ? text.trim() && !isNaN(text) : field.type === "color" ? /^#[\da-f]{6}$/i.test(text) : probe.value || !text;
  if (!fits) throw new Refusal("invalid_arguments", `this ${field.type} field takes ${PICKED_TYPES[field.type]}.`);
  field.focus({ preventScroll: true });
  field.value = probe.value;
  announceChange(field);
}

export function isFileInput(ref) {
  const element = resolve(ref);
  if (element.type === "file") requireEnabled(element);
  return element.localName === "input" && element.type === "file" ? { multiple: element.multiple } : null;
}

export const expectChooser = (expected) => tellEarlyScript(expected ? "upload" : "uploaded");

export const takesDrops = (ref) => !!closest(elementOf(ref), (each) => listeners.get(each)?.has("drop") || each.hasAttribute("ondrop"));
