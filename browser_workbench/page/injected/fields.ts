// @ts-nocheck
// Password fields, and typing secrets into them.

import { allRoots, boxOf, holdsValue, imageOf, isBlock, isEditingHost, isShown, lineage, rootOf, styleOf } from "./dom.ts";
import { labelsOf } from "./names.ts";

const passwordFields = new WeakSet();
// A "show password" switch may build a new, plain field under the same id or name.
const passwordKeys = new Set();
const PASSWORD_KEY = /(^|[^a-z])(pass(word|wd|phrase)|pwd)[^a-z]*(confirm(ation)?|again|repeat)?$/;
const PASSWORD_LABEL = /^((your|current|old|new|confirm|repeat|retype|enter) )*pass(word|phrase|code)( again)?\W*$/i;
// What a browser's autofill knows a field by. Sites mark such fields `new-password` to keep its suggestions away.
const AUTOFILLED =
  /\b(e ?mail|(user|first|last|full|sur)?name|user|company|organi[sz]ation|address|street|city|town|state|country|zip|post(al|code)|phone|mobile|tel|date|birthday|search|title|amount)\b/;

export function isPasswordField(element) {
  if (passwordFields.has(element)) return true;
  if (!/^(input|textarea)$/.test(element.localName) ? !isEditingHost(element) : !takesText(element)) return false;
  const keys = [element.id, element.name].filter(Boolean);
  const isMasked = element.type === "password" || /^(disc|circle|square)$/.test(styleOf(element).webkitTextSecurity);
  if (!isMasked && !isShownPassword(element, keys)) return false;
  passwordFields.add(element);
  if (isMasked) for (const key of keys) passwordKeys.add(key);
  return true;
}

function isShownPassword(field, keys) {
  // Search and address boxes say `new-password` to keep the browser's suggestions off their own.
  if (field.localName !== "input" || field.type === "search" || field.role === "combobox" || field.ariaAutoComplete) return false;
  const mark = /\b(current|new)-password\b/.exec(field.getAttribute("autocomplete")?.toLowerCase() ?? "")?.[1];
  const labels = [field.ariaLabel, field.placeholder, ...labelsOf(field).map((label) => label.textContent)];
  const naming = wordsOfKey([...keys, ...labels].join(" ")).replace(/[^a-z]+/g, " ");
  const isAutofilled = /^(email|url)$/.test(field.type) || AUTOFILLED.test(naming);
  if (mark === "current" || (mark && (!isAutofilled || /\b(pass|pwd?\b|pin\b|secret|key\b|token)/.test(naming)))) return true;
  return (
    keys.some((key) => passwordKeys.has(key) || PASSWORD_KEY.test(wordsOfKey(key))) ||
    labels.some((label) => PASSWORD_LABEL.test(label?.trim() ?? ""))
  );
}

function wordsOfKey(key) {
  return key.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
}

export function filledPasswords() {
  const fields = [...allRoots()].flatMap((root) => [...root.querySelectorAll("input")]);
  return fields.filter((field) => field.value && isPasswordField(field)).map((field) => [self.origin, field.value]);
}

const MASK = "••••••";

export const VALUE_LIMIT = 1000;

export const concealed = new WeakSet();

/** A password stays hidden after the page's "show password" switch has made its field plain. */
export function isConcealed(element) {
  if (isPasswordField(element)) concealed.add(element);
  return concealed.has(element);
}

export function rawValue(element) {
  return isEditingHost(element) ? element.innerText.replace(/\n+$/, "") : element.value;
}

export function shownValue(element) {
  const tag = element.localName;
  if (tag === "select") return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (tag === "progress" || tag === "meter") return String(element.value);
  if (tag === "input" && element.type === "file") return [...element.files].map((file) => file.name).join(", ");
  if (tag === "input" && /^(checkbox|radio|button|submit|reset|image)$/.test(element.type)) return "";
  if (!holdsValue(element)) return element.ariaValueText ?? element.ariaValueNow ?? "";
  const value = rawValue(element);
  return isConcealed(element) && value ? MASK : value.slice(0, VALUE_LIMIT + 1).replace(/\n+/g, "\\n");
}

export function checkedState(element) {
  if (element.localName !== "input" || !/^(checkbox|radio)$/.test(element.type)) return element.ariaChecked;
  // Where no click can reach the box, a page may keep its state in ARIA alone.
  if (element.ariaChecked && dressOf(element) && !labelsOf(element).length) return element.ariaChecked;
  return element.indeterminate ? "mixed" : String(element.checked);
}

export function isTucked(element) {
  const box = boxOf(element);
  return box.width < 3 || box.height < 3 || box.right + scrollX < 0 || styleOf(element).clip !== "auto" || !isShown(element);
}

/** What is drawn in place of a tucked switch, or of the text area that passes keys on to an editor. */
export function dressOf(element) {
  const isDressed = element.localName === "input" ? /^(checkbox|radio)$/.test(element.type) : isRelay(element);
  if (!isDressed || !isTucked(element) || !isShown(element)) return null;
  const dress = [...lineage(element)].slice(1, 3).find((each) => !isTucked(each));
  const fields = dress ? [...dress.querySelectorAll("input, textarea, select")].filter(isShown) : [];
  return fields.length === 1 && !/^(body|form)$/.test(dress.localName) ? dress : null;
}

/** What a person clicks to work this element: a label stands in for its hidden control. */
export function surfaceOf(element) {
  if (element.localName === "area") return imageOf(element) ?? element;
  const takesNoClicks = isTucked(element) || styleOf(element).pointerEvents === "none";
  return (takesNoClicks && (labelsOf(element).find(isShown) ?? dressOf(element))) || element;
}

const UNTYPED = /^(checkbox|radio|button|submit|reset|image|file)$/;

export function takesText(element) {
  if (element.localName === "input") return !UNTYPED.test(element.type);
  return element.localName === "textarea" || element.isContentEditable || !!element.editContext;
}

const innerField = (element) =>
  [element, rootOf(element)].flatMap((root) => [...(root?.querySelectorAll("input, textarea, [contenteditable]") ?? [])]).find(takesText);

/** Short boxes in a row, as for a code or a card number, from this one on. */
export function boxesFrom(field) {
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
export const isRelay = (field) => field.localName === "textarea" && (!isShown(field) || boxOf(field).width < 4);

export function relayFor(element) {
  const area = element.parentElement !== document.body && element.parentElement?.querySelector(":scope > * > textarea");
  return area && isRelay(area) && isBlock(element) && area.checkVisibility() ? area : undefined;
}

export const fieldIn = (element) => (takesText(element) ? element : (innerField(element) ?? relayFor(element)));
