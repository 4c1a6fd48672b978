// Lists of choices, native and scripted: what they offer, and what they hold.

import { snapshotPage, sourcesOf } from "./ariaSnapshot.ts";
import { forgetMessages } from "./diff.ts";
import {
  ancestorsOf, attributeOf, boxOf, closest, type DomElement, encloses, holds, holdsValue, isElement, isShown, queryAll, runsIn,
  styleOf, textsOf,
} from "./dom.ts";
import { checkedState, isTucked, shownValue, surfaceOf, takesText } from "./fields.ts";
import { announceChange, newlyFocusedField } from "./input.ts";
import { isActionable } from "./interactive.ts";
import { nameOf } from "./names.ts";
import { called, elementOf, lastElementOf, refOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { clip, isPresent, quote, Refusal, tidy } from "./util.ts";

const OPTION_ROLES = /^(option|menuitem|menuitemradio|menuitemcheckbox|treeitem|radio)$/;
const WIDGET_HEIGHT = 120;

export const foldLabel = (text: string) => tidy(text).toLowerCase();
export const optionLabel = (option: DomElement) => nameOf(option) || tidy(option.innerText ?? "");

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

/** The runs of text in the small widget around a list. */
function runsAround(list: DomElement) {
  const isOwn = (each: Element) => each !== document.body && boxOf(each).height <= WIDGET_HEIGHT && each.querySelectorAll("[role=combobox]").length <= 1;
  const around = ancestorsOf(list, 5);
  const outside = around.findIndex((each) => !isOwn(each));
  const widget = around.slice(0, outside < 0 ? around.length : outside).at(-1) ?? list;
  const popup = popupOf(list);
  const isOffer = (each: Element) => holdsValue(each) || each === popup || (each !== list && OPTION_ROLES.test(roleOf(each)) && !isChosen(each));
  return runsIn(widget, 100, isOffer);
}

/** The labels that a list shows while it is closed: its value, or a chip for each choice. */
function faceOf(list: Element | null) {
  const texts = list?.isConnected ? [shownValue(list), ...runsAround(list).map((run) => run.text)] : [];
  return texts.flatMap((text) => [text, ...text.split(", ")]).map(foldLabel);
}

export const ownedBy = (list: DomElement) =>
  [...(list.ariaControlsElements ?? []), document.getElementById(attributeOf(list, "aria-owns"))].filter(isPresent);

/** The floating box of an open list. What the list declares may be an unseen copy inside it. */
function popupOf(list: DomElement) {
  const [owned] = list.ariaExpanded === "true" ? ownedBy(list) : [];
  return owned ? closest(owned, (each) => !holds(each, list) && /absolute|fixed/.test(styleOf(each).position)) : null;
}

let seenBeforeOpening = new WeakSet<Element>();

const elementsInSight = () => sourcesOf(snapshotPage().first).filter(isElement);

/** The choices that a scripted list shows now: those that it declares, else whatever appeared when it opened. */
function offeredOptions(list: DomElement) {
  const isOption = (each: Element) => OPTION_ROLES.test(roleOf(each)) || (roleOf(list) === "group" && roleOf(each) === "checkbox");
  const declared = [list, ...ownedBy(list)]
    .flatMap((root) => queryAll("[role], input", root))
    .filter((each) => isOption(each) && isShown(surfaceOf(each)));
  if (declared.length > 1 || (declared.length && !holds(list, declared[0]))) return declared;
  const appeared = elementsInSight().filter((each) => !seenBeforeOpening.has(each));
  const options = appeared.filter((each) => OPTION_ROLES.test(roleOf(each)));
  const innermost = (each: Element) => !appeared.some((other) => other !== each && encloses(each, other) && isActionable(other));
  const unnamed = () => appeared.filter((each) => isActionable(each) && !holdsValue(each) && innermost(each));
  return options.length ? options : [...declared, ...unnamed()];
}

export function optionCalled(options: DomElement[], value: string) {
  const starting = options.filter((each) => foldLabel(textsOf(each, 1)[0] ?? "") === foldLabel(value));
  return (
    options.find((each) => optionLabel(each) === tidy(value)) ??
    options.find((each) => foldLabel(optionLabel(each)) === foldLabel(value)) ??
    options.find((each) => (each.dataset?.value ?? each.getAttribute("value")) === value) ??
    (starting.length === 1 ? starting[0] : null)
  );
}

/** Null for an option that does not say. In many a list, this marks only the option under the arrow keys. */
function isChosen(option: DomElement) {
  const box = option.querySelector("input[type=checkbox]");
  const state = checkedState(option) ?? (box && checkedState(box)) ?? option.ariaSelected;
  return state ? state === "true" : null;
}

/** A click on a chosen option would take the choice back. */
function takesSeveral(options: DomElement[]) {
  const says = (option: Element) => /checkbox$/.test(roleOf(option)) || closest(option, (each) => each.ariaMultiSelectable === "true");
  return options.filter(isChosen).length > 1 || (options.length > 0 && !!says(options[0]));
}

export function listKind(ref: string) {
  const list = resolve(ref);
  if (list.localName === "select") return "native";
  if (takesText(list) && list.list) return "suggested";
  const [popup, isOpen] = [popupOf(list), list.ariaExpanded === "true"];
  const isOffered = (each: Element) => isOpen && (popup ? holds(popup, each) : roleOf(each) === "option");
  seenBeforeOpening = new WeakSet(elementsInSight().filter((each) => !isOffered(each)));
  const isGroup = /^(radiogroup|menu|tree)$/.test(roleOf(list)) || (roleOf(list) === "group" && offeredOptions(list).length > 0);
  if (!isActionable(list) && !isGroup) throw new Refusal("not_editable", `${called(list)} is not a list of choices. Use \`click\`.`);
  return takesText(list) && !list.readOnly ? "searchable" : "scripted";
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

export function findOption(ref: string, value: string) {
  const list = lastElementOf(ref) ?? elementOf(ref);
  const options = offeredOptions(list);
  const option = optionCalled(options, value);
  const alike = options.filter((each) => option && roleOf(each) === roleOf(option));
  forgetMessages(); // the list that we opened is no message
  return {
    ref: option && refOf(option),
    label: option ? optionLabel(option) : "",
    chosen: option && isChosen(option),
    several: takesSeveral(alike),
    // A menu's ticks are settings, each with a meaning of its own.
    others: alike.filter((each) => each !== option && isChosen(each) && !roleOf(each).startsWith("menu")).map(optionLabel),
    isOpen: list.ariaExpanded ? list.ariaExpanded === "true" : options.length > 0,
    complaint: noSuchOption(value, options.map(optionLabel)).message,
  };
}

/** For each label, what its option says if that is still drawn, whether the closed list shows it, and in what kind of chip. */
export function choicesHeld(ref: string, labels: string[]) {
  const list = lastElementOf(ref);
  if (!list?.isConnected) return labels.map(() => ({ chosen: null, shown: false, chip: null }));
  const options = list.ariaExpanded !== "false" ? offeredOptions(list) : [];
  const face = options.some((each) => holds(list, each)) ? [] : faceOf(list);
  return labels.map((label) => {
    const option = options.find((each) => optionLabel(each) === label);
    const holder = face.length > 0 && runsAround(list).find((run) => run.text === label)?.holder;
    const chip = holder ? `${holder.localName}.${holder.className}` : null;
    return { chosen: option ? isChosen(option) : null, shown: face.includes(foldLabel(label)), chip };
  });
}

/** A list that shows its choice as its name has a new ref after each one. */
export const freshRef = (ref: string) => refOf(elementOf(ref));

/** Some lists open with a search box of their own. */
export function searchBox() {
  const active = newlyFocusedField();
  return active && !active.readOnly ? refOf(active) : null;
}

/** Long lists draw only the options in view, and open at the one that is chosen. True if it moved. */
export function scrollOptions(ref: string, toTop: boolean) {
  const [first] = offeredOptions(lastElementOf(ref) ?? elementOf(ref));
  // Such a list often hides its overflow and draws its own scroll bar.
  const overflows = (each: Element) => styleOf(each).overflowY !== "visible" && each.scrollHeight > each.clientHeight + 4;
  const scroller = first && closest(first, (each) => each !== document.body && overflows(each));
  if (!scroller) return false;
  const before = scroller.scrollTop;
  scroller.scrollTo({ top: toTop ? 0 : before + scroller.clientHeight, behavior: "instant" });
  return scroller.scrollTop !== before;
}
