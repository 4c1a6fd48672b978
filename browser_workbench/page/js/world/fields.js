// @ts-check
// Fields that take text, dates and files.

const PICKED_TYPES = {
  __proto__: null,
  date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www",
  color: "#rrggbb", range: "a number in its range",
};
const UNTYPED = /^(checkbox|radio|button|submit|reset|image|file)$/;

/** @type {any} An input, a text area or an editor. */
let typingInto = null;
let focusedBeforeClick = null;

function takesText(element) {
  if (element.localName === "input") return !UNTYPED.test(element.type);
  return element.localName === "textarea" || element.isContentEditable || !!element.editContext;
}

const innerField = (element) =>
  [element, rootOf(element)].flatMap((root) => [...(root?.querySelectorAll("input, textarea, [contenteditable]") ?? [])]).find(takesText);

function requireEditable(element) {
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

function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Short boxes in a row, as for a code or a card number, from this one on. */
function boxesFrom(field) {
  if (field.localName !== "input") return [field];
  for (const wrapper of [...lineage(field)].slice(1, 4)) {
    const boxes = [...wrapper.querySelectorAll("input")].filter((each) => takesText(each) && isShown(each));
    const following = boxes.slice(boxes.indexOf(field));
    const isShort = (box) => (box.maxLength > 0 ? box.maxLength <= 4 : boxOf(box).width < 70);
    const end = following.findIndex((box) => !isShort(box));
    if (following.length > 1) return following.slice(0, Math.max(1, end < 0 ? following.length : end));
  }
  return [field];
}

/** An unseen text area that passes keys on to an editor, and holds none of its text. */
const isRelay = (field) => field.localName === "textarea" && (!isShown(field) || boxOf(field).width < 4);

function relayFor(element) {
  const area = element.parentElement !== document.body && element.parentElement?.querySelector(":scope > * > textarea");
  return area && isRelay(area) && isBlock(element) && area.checkVisibility() ? area : undefined;
}

const fieldIn = (element) => (takesText(element) ? element : (innerField(element) ?? relayFor(element)));

function fieldFacts(field) {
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

function typedValue() {
  if (!typingInto.isConnected || isRelay(typingInto)) return null;
  const values = boxesFrom(typingInto).map((box) => rawValue(box) ?? box.textContent);
  return { value: values[0], across: values.join(""), concealed: isConcealed(typingInto), problem: typingInto.validationMessage ?? "" };
}

/** After the click: the field that will get the keys, which a page may have swapped for another. */
function focusField(ref, replaces) {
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

expose({
  focusField,
  /** The field that keys would go to, if any. */
  focusedField() {
    const field = focusedElement();
    if (!field || !takesText(field)) return null;
    typingInto = field;
    return { ...fieldFacts(field), selected: false, hearsKeys: workStatus().hearsKeys };
  },
  concealField() {
    for (const box of boxesFrom(typingInto)) concealed.add(box);
  },
  /** A row of boxes that does not move the focus by itself. */
  focusBox(index) {
    const box = boxesFrom(typingInto)[index];
    box?.focus({ preventScroll: true });
    return box ? Math.max(box.maxLength, 1) : null;
  },
  typedValue,

  /** Keys would go by the browser's locale here, so the value is set as the picker would set it. */
  pick(text) {
    const field = typingInto;
    const probe = field.cloneNode();
    probe.value = field.type === "datetime-local" ? text.trim().replace(" ", "T") : text.trim();
    const fits = field.type === "range" ? text.trim() && !isNaN(text) : field.type === "color" ? /^#[\da-f]{6}$/i.test(text) : probe.value || !text;
    if (!fits) throw new Refusal("invalid_arguments", `this ${field.type} field takes ${PICKED_TYPES[field.type]}.`);
    field.focus({ preventScroll: true });
    field.value = probe.value;
    announceChange(field);
  },

  isFileInput(ref) {
    const element = resolve(ref);
    if (element.type === "file") requireEnabled(element);
    return element.localName === "input" && element.type === "file" ? { multiple: element.multiple } : null;
  },
  expectChooser: (expected) => tellEarlyScript(expected ? "upload" : "uploaded"),
  takesDrops: (ref) => !!closest(elementOf(ref), (each) => listeners.get(each)?.has("drop") || each.hasAttribute("ondrop")),
});
