// Form fields: what they hold, which of them hold passwords, and what is drawn in their place.

import {
  ancestorsOf, attributeOf, boxOf, type DomElement, hasTag, holdsValue, imageOf, isBlock, isEditingHost, isShown, queryAll,
  rootOf, styleOf,
} from "./dom.ts";
import { drawnToggleOf } from "./drawnToggles.ts";
import { labelsOf } from "./names.ts";

export const VALUE_LIMIT = 1000;
const MASK = "••••••";
const UNTYPED = /^(checkbox|radio|button|submit|reset|image|file)$/;

export const isToggle = (element: Element): element is HTMLInputElement => hasTag(element, "input") && /^(checkbox|radio)$/.test(element.type);

export function takesText(element: DomElement) {
  if (hasTag(element, "input")) return !UNTYPED.test(element.type);
  return element.localName === "textarea" || !!element.isContentEditable || ("editContext" in element && !!element.editContext);
}

/** An unseen text area that passes keys on to an editor, and holds none of its text. Where lines wrap, it is as wide as one. */
export const isRelay = (field: Element) => field.localName === "textarea" && (!isShown(field) || boxOf(field).width < 4 || boxOf(field).height < 4);

export function relayFor(element: Element) {
  const area = element.parentElement !== document.body && element.parentElement?.querySelector(":scope > * > textarea");
  return area && isRelay(area) && isBlock(element) && area.checkVisibility() ? area : undefined;
}

/** The field that gets the text when one types into this element. */
export function fieldIn(element: Element): DomElement | undefined {
  if (takesText(element)) return element;
  const inner = [element, rootOf(element)].flatMap((root) => [...(root?.querySelectorAll("input, textarea, [contenteditable]") ?? [])]);
  return inner.find(takesText) ?? relayFor(element);
}

/** Short boxes in a row, as for a code or a card number, from this one on. */
export function boxesFrom(field: Element): DomElement[] {
  if (!hasTag(field, "input")) return [field];
  for (const wrapper of ancestorsOf(field, 3)) {
    const boxes = [...wrapper.querySelectorAll("input")].filter((each) => takesText(each) && isShown(each));
    const following = boxes.slice(boxes.indexOf(field));
    const end = following.findIndex((box) => (box.maxLength > 0 ? box.maxLength > 4 : boxOf(box).width >= 70));
    if (following.length > 1) return following.slice(0, Math.max(1, end < 0 ? following.length : end));
  }
  return [field];
}

// --- Hidden controls, and what stands in for them

export function isTucked(element: Element) {
  const box = boxOf(element);
  return box.width < 3 || box.height < 3 || box.right + scrollX < 0 || styleOf(element).clip !== "auto" || !isShown(element);
}

/** What is drawn in place of a tucked switch, or of the text area that passes keys on to an editor. */
export function standInFor(element: Element) {
  if (!(isRelay(element) || isToggle(element)) || !isTucked(element) || !isShown(element)) return null;
  const wrapper = ancestorsOf(element, 2).find((each) => !isTucked(each));
  if (!wrapper || /^(body|form)$/.test(wrapper.localName)) return null;
  return [...wrapper.querySelectorAll("input, textarea, select")].filter(isShown).length === 1 ? wrapper : null;
}

/** What a person clicks to work this element: a label stands in for its hidden control. */
export function surfaceOf(element: Element): DomElement {
  if (element.localName === "area") return imageOf(element) ?? element;
  const takesNoClicks = isTucked(element) || styleOf(element).pointerEvents === "none";
  return (takesNoClicks && (labelsOf(element).find(isShown) ?? standInFor(element))) || element;
}

// --- Values

/** Undefined for an element that is no field. */
export function rawValue(element: DomElement) {
  return isEditingHost(element) ? element.innerText?.replace(/\n+$/, "") : (element as Partial<HTMLInputElement>).value;
}

export function shownValue(element: Element) {
  if (hasTag(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (hasTag(element, "progress") || hasTag(element, "meter")) return String(element.value);
  if (hasTag(element, "input") && UNTYPED.test(element.type)) return [...(element.files ?? [])].map((file) => file.name).join(", ");
  if (!holdsValue(element)) return element.ariaValueText ?? element.ariaValueNow ?? "";
  const value = rawValue(element) ?? "";
  return isConcealed(element) && value ? MASK : value.slice(0, VALUE_LIMIT + 1).replace(/\n+/g, "\\n");
}

/** "true", "false" or "mixed", as in ARIA. Null for what cannot be checked. */
export function checkedState(element: Element) {
  const drawn = drawnToggleOf(element);
  if (drawn && drawn.role !== "radio") return String(drawn.checked);
  if (!isToggle(element)) return element.ariaChecked;
  // Where no click can reach the box, a page may keep its state in ARIA alone.
  if (element.ariaChecked && standInFor(element) && !labelsOf(element).length) return element.ariaChecked;
  return element.indeterminate ? "mixed" : String(element.checked);
}

// --- Passwords

const PASSWORD_KEY = /(^|[^a-z])(pass(word|wd|phrase)|pwd)[^a-z]*(confirm(ation)?|again|repeat)?$/;
const PASSWORD_LABEL = /^((your|current|old|new|confirm|repeat|retype|enter) )*pass(word|phrase|code)( again)?\W*$/i;
// What a browser's autofill knows a field by. Sites mark such fields `new-password` to keep its suggestions away.
const AUTOFILLED =
  /\b(e ?mail|(user|first|last|full|sur)?name|user|company|organi[sz]ation|address|street|city|town|state|country|zip|post(al|code)|phone|mobile|tel|date|birthday|search|title|amount)\b/;

const passwordFields = new WeakSet<Element>();
// A "show password" switch may build a new, plain field under the same id or name.
const passwordKeys = new Set<string>();
const concealed = new WeakSet<Element>();

const wordsOfKey = (key: string) => key.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();

export function isPasswordField(element: DomElement) {
  if (passwordFields.has(element)) return true;
  if (!/^(input|textarea)$/.test(element.localName) ? !isEditingHost(element) : !takesText(element)) return false;
  const keys = [element.id, element.name ?? ""].filter(Boolean);
  const isMasked = element.type === "password" || /^(disc|circle|square)$/.test(styleOf(element).getPropertyValue("-webkit-text-security"));
  if (!isMasked && !isShownPassword(element, keys)) return false;
  passwordFields.add(element);
  if (isMasked) for (const key of keys) passwordKeys.add(key);
  return true;
}

function isShownPassword(field: Element, keys: string[]) {
  // Search and address boxes say `new-password` to keep the browser's suggestions off their own.
  if (!hasTag(field, "input") || field.type === "search" || field.role === "combobox" || field.ariaAutoComplete) return false;
  const mark = /\b(current|new)-password\b/.exec(attributeOf(field, "autocomplete").toLowerCase())?.[1];
  const labels = [field.ariaLabel ?? "", field.placeholder, ...labelsOf(field).map((label) => label.textContent)];
  const naming = wordsOfKey([...keys, ...labels].join(" ")).replace(/[^a-z]+/g, " ");
  const isAutofilled = /^(email|url)$/.test(field.type) || AUTOFILLED.test(naming);
  if (mark === "current" || (mark && (!isAutofilled || /\b(pass|pwd?\b|pin\b|secret|key\b|token)/.test(naming)))) return true;
  return keys.some((key) => passwordKeys.has(key) || PASSWORD_KEY.test(wordsOfKey(key))) || labels.some((label) => PASSWORD_LABEL.test(label.trim()));
}

export const conceal = (field: Element) => concealed.add(field);
export const wasConcealed = (field: Element) => concealed.has(field);

/** A password stays hidden after the page's "show password" switch has made its field plain. */
export function isConcealed(element: Element) {
  if (isPasswordField(element)) conceal(element);
  return wasConcealed(element);
}

/** Each with its origin. */
export function filledPasswords(): [string, string][] {
  return queryAll("input").filter((field) => rawValue(field) && isPasswordField(field)).map((field) => [self.origin, rawValue(field)!]);
}
