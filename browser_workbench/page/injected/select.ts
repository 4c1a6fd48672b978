// Choosing in lists, native and scripted.

import { forgetMessages } from "./flashes.ts";
import {
  ancestorsOf, boxOf, closest, type DomElement, elementAt, focusedElement, holds, isShown, lineage, queryAll, styleOf,
} from "./dom.ts";
import { isTucked, shownValue, takesText } from "./fields.ts";
import { announceChange, newlyFocusedField } from "./input.ts";
import { isActionable } from "./interactive.ts";
import { chipsOf, faceOf } from "./listFace.ts";
import {
  Backdrop, declaredOptions, floatingBoxOf, foldLabel, hasOptionRole, isChosen, kindOf, mayBeHighlighted, offeredOptions,
  optionCalled, optionLabel, ownedBy, takesSeveral,
} from "./options.ts";
import { called, elementOf, lastElementOf, refOf, resolve, successorOf } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { focusOn } from "./typedField.ts";
import { clip, quote, Refusal, tidy } from "./util.ts";

const COMMITS = /^(apply|ok|done)$/i;

// --- Native lists

function chooseOptions(select: HTMLSelectElement, wanted: string[]) {
  const options = [...select.options];
  const chosen = wanted.map((value) => {
    const option =
      options.find((each) => tidy(each.label) === tidy(value)) ??
      options.find((each) => foldLabel(each.label) === foldLabel(value)) ??
      options.find((each) => each.value === value);
    if (!option) throw noSuchOption(value, options.map((each) => tidy(each.label)));
    if (option.matches(":disabled")) throw new Refusal("disabled", `the option ${quote(value)} is disabled. Choose another.`);
    return option;
  });
  if (!select.multiple && chosen.length !== 1) throw new Refusal("invalid_arguments", "this list takes exactly one value.");
  select.focus({ preventScroll: true });
  if (select.multiple) for (const option of options) option.selected = chosen.includes(option);
  else chosen[0].selected = true;
  announceChange(select);
  return options.filter((option) => chosen.includes(option)).map((option) => option.label);
}

function noSuchOption(value: string, labels: string[]) {
  const near = labels.filter((label) => label.toLowerCase().includes(value.toLowerCase()));
  const offered = (near.length ? near : labels).slice(0, 20).map((label) => quote(clip(label, 60)));
  return new Refusal("no_such_option", `the list has no ${quote(value)}. It offers ${offered.join(", ") || "nothing yet"}.`);
}

/** The scripted list that is drawn in place of a native one. */
function widgetFor(select: Element) {
  if (!isTucked(select) && styleOf(select).pointerEvents !== "none") return null;
  const inside = (root: Element | null) => (root ? [root, ...root.querySelectorAll("[role=combobox]")] : []);
  const near = [...ancestorsOf(select, 2), ...inside(select.nextElementSibling)];
  return near.find((each) => each.localName !== "select" && roleOf(each) === "combobox" && isShown(each)) ?? null;
}

/** Sets a native list. `face` is what the widget that stands for it showed before. */
export function choose(ref: string, wanted: string[]) {
  const face = faceOf(widgetFor(elementOf(ref)));
  return { labels: chooseOptions(elementOf(ref) as HTMLSelectElement, wanted), face };
}

/** What a native list holds now, and the ref of the widget that stands for it if that took no notice. */
export function afterChoosing(ref: string, { labels, face }: { labels: string[]; face: string[] }) {
  const list = lastElementOf(ref);
  if (!list?.isConnected) return { holds: null, deaf: null };
  const widget = widgetFor(list);
  const now = faceOf(widget);
  const isDeaf = widget && now.join() === face.join() && !labels.every((label) => now.includes(foldLabel(label)));
  return { holds: shownValue(list), deaf: isDeaf ? refOf(widget) : null };
}

// --- Scripted lists

/** The list that is being chosen in. `optionKind` is known once one of its options has been found, and `labels` are all that it has offered. */
let choosing: { list: DomElement; place: DOMRect; backdrop: Backdrop; optionKind: string | null; labels: Set<string> };

const opensList = (element: DomElement) => roleOf(element) === "combobox" || (element.ariaExpanded !== null && ownedBy(element).length > 0);

/** A ref may name a part of a list, such as its caption or its open box, or the group around it. */
function listOf(element: DomElement) {
  const isPart = !isControl(element) || roleOf(element) === "listbox";
  if (!isPart || opensList(element) || element.localName === "select") return element;
  const inner = queryAll("[role=combobox]", element).filter(isShown);
  return ancestorsOf(element, 3).find(opensList) ?? (inner.length === 1 && !declaredOptions(element).length ? inner[0] : element);
}

export function listKind(ref: string) {
  const named = resolve(ref);
  if (named.localName === "select") return "native";
  if (takesText(named) && named.list) return "suggested";
  const list = listOf(named);
  const isGroup = /^(radiogroup|menu|tree)$/.test(roleOf(list)) || (roleOf(list) === "group" && declaredOptions(list).length > 0);
  if (!isActionable(list) && !isGroup) throw new Refusal("not_editable", `${called(list)} is not a list of choices. Use \`click\`.`);
  choosing = { list, place: boxOf(list), backdrop: new Backdrop(list), optionKind: null, labels: new Set() };
  return takesText(list) && !list.readOnly ? "searchable" : "scripted";
}

/** A list that is rebuilt under the name of its new choice is known by its id, or by its place. */
function currentList() {
  const { list, place } = choosing;
  const inItsPlace = () => {
    const hit = elementAt(place.left + Math.min(place.width / 2, 12), place.top + place.height / 2);
    return hit && [...lineage(hit)].find((each) => kindOf(each) === kindOf(list));
  };
  const now = successorOf(list) ?? (list.id ? document.getElementById(list.id) : inItsPlace());
  if (now) Object.assign(choosing, { list: now, place: boxOf(now) });
  return now ?? null;
}

/** Once the list has been used, what else appeared is its new face, or the page's answer. */
function currentOptions() {
  const list = currentList() ?? choosing.list;
  const options = list.ariaExpanded === "false" && choosing.optionKind ? [] : offeredOptions(list, choosing.backdrop);
  return options.filter((each) => !choosing.optionKind || hasOptionRole(each) || kindOf(each) === choosing.optionKind || floatingBoxOf(each, list));
}

export function findOption(value: string) {
  const list = currentList() ?? choosing.list;
  const options = currentOptions();
  const option = value ? optionCalled(options, value) : null;
  const alike = options.filter((each) => !option || roleOf(each) === roleOf(option));
  if (option) choosing.optionKind = kindOf(option);
  for (const each of options) choosing.labels.add(optionLabel(each));
  forgetMessages(); // the list that we opened is no message
  return {
    ref: option && refOf(option),
    label: option ? optionLabel(option) : "",
    chosen: option && isChosen(option, alike),
    doubtful: !!option && mayBeHighlighted(option, alike, list),
    several: takesSeveral(alike),
    // A menu's ticks are settings, each with a meaning of its own.
    others: alike.filter((each) => each !== option && isChosen(each, alike) && !roleOf(each).startsWith("menu")).map(optionLabel),
    isOpen: list.ariaExpanded ? list.ariaExpanded === "true" : options.length > 0,
    complaint: noSuchOption(value, [...choosing.labels]).message,
  };
}

/** For each label, what its option says if that is still drawn, and whether the closed list shows it. */
export function choicesHeld(labels: string[]) {
  const list = currentList();
  const options = list && list.ariaExpanded !== "false" ? currentOptions() : [];
  const face = list && options.some((each) => holds(list, each)) ? [] : faceOf(list, options);
  return labels.map((label) => {
    const option = options.find((each) => optionLabel(each) === label);
    return { chosen: option ? isChosen(option, options) : null, shown: face.includes(foldLabel(label)) };
  });
}

export function chips() {
  const list = currentList();
  return list ? chipsOf(list, currentOptions()).map(({ label, kind, remover }) => ({ label, kind, remover: refOf(remover) })) : [];
}

function isInReach(element: Element) {
  const { x, y, width, height } = boxOf(element);
  const hit = elementAt(x + width / 2, y + height / 2);
  return !!hit && holds(element, hit);
}

/** Null unless the list floats over the page, with nothing in front of it. Otherwise, what may close it. */
export function openPopup() {
  const list = currentList();
  const options = list && list.ariaExpanded !== "false" ? currentOptions() : [];
  const shown = options.find(isInReach) ?? (list?.ariaExpanded === "true" ? ownedBy(list).find(isInReach) : null);
  const popup = list && shown && floatingBoxOf(shown, list);
  // A list with nothing left to offer is open all the same.
  if (!popup && list?.ariaExpanded === "true" && !options.length && list === focusedElement()) return { declared: true, commit: null, toggle: null };
  if (!popup || options.some((each) => each.ariaExpanded === "true")) return null;
  const commit = queryAll("button, [role=button], [type=submit]", popup).find((each) => isShown(each) && COMMITS.test(optionLabel(each)));
  return {
    declared: list.ariaExpanded === "true",
    commit: commit ? refOf(commit) : null,
    toggle: !takesText(list) && isInReach(list) ? refOf(list) : null,
  };
}

/** So that the list hears the next key. */
export function focusList() {
  const list = currentList();
  if (list && focusedElement() === document.body) focusOn(list);
}

/** A list that shows its choice as its name has a new ref after each one. */
export function freshRef() {
  const list = currentList();
  if (!list) throw new Refusal("stale_ref", "the list has left the page. Call `observe` and choose again.");
  return refOf(list);
}

/** Some lists open with a search box of their own. */
export function searchBox() {
  const list = currentList() ?? choosing.list;
  const [first = ownedBy(list).at(0)] = currentOptions();
  const popup = first && floatingBoxOf(first, list);
  const focused = focusedElement();
  const inner = [...(focused && holds(list, focused) ? [focused] : []), ...(popup ? queryAll("input", popup) : [])];
  const box = newlyFocusedField() ?? inner.find((each) => takesText(each) && isShown(each));
  return box && !box.readOnly ? refOf(box) : null;
}

/** Long lists draw only the options in view, and open at the one that is chosen. True if it moved. */
export function scrollOptions(toTop: boolean) {
  const [first] = currentOptions();
  // Such a list often hides its overflow and draws its own scroll bar.
  const overflows = (each: Element) => styleOf(each).overflowY !== "visible" && each.scrollHeight > each.clientHeight + 4;
  const scroller = first && closest(first, (each) => each !== document.body && overflows(each));
  if (!scroller) return false;
  const before = scroller.scrollTop;
  scroller.scrollTo({ top: toTop ? 0 : before + scroller.clientHeight, behavior: "instant" });
  return scroller.scrollTop !== before;
}
