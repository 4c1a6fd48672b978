// What a person would call an element. `nameOf` is what its markup calls it, which saved routines go by.

import { type Caption, captionOf } from "./captions.ts";
import { isClear } from "./colors.ts";
import { nameInDiagram } from "./diagrams.ts";
import {
  ancestorsOf, attributeOf, boxOf, type DomElement, drawnChildren, holdsValue, isEditingHost, isGone, isScroller, measured, type Run, RUN_LIMIT,
  runsIn, styleOf, textsOf,
} from "./dom.ts";
import { isDrawnSlider } from "./drawnSliders.ts";
import { drawnToggleOf } from "./drawnToggles.ts";
import { isActionable } from "./interactive.ts";
import { contentText, HINT_NOISE, hintOf, NAMED_BY_CONTENT, nameOf } from "./names.ts";
import { hasOwnLabel, isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { clip, NAME_LIMIT, splitIdentifiers, tidy } from "./util.ts";
import { fadedBy, seenText, sightOf } from "./visibility.ts";

const LEADING_RUNS = 6;
const TOOLTIP = /^(title|data-([a-z]+-)*(title|tooltip|tip)(-content|-text)?)$/;
const SEPARATOR = /^[|·•,;:/\s]+$/;
const CARET = /^[▾▼▿▽⌄˅⏷⇅↕]$/;

export const hasWords = (text: string) => /[\p{L}\d]/u.test(text);

/** The switch or box that a click on the element turns: itself, or the one drawn beside its words. */
export const toggleOf = measured((element) => {
  if (!/^(generic|button|listitem|menuitem|option)$/.test(roleOf(element)) || !isActionable(element)) return null;
  const own = drawnToggleOf(element);
  if (own || element.childElementCount > 4 || element.textContent.length > NAME_LIMIT * 2 || element.querySelector("input")) return own;
  const parts = drawnChildren(element).flatMap((child) => (drawnToggleOf(child) || child.childElementCount > 2 ? child : [child, ...drawnChildren(child)]));
  const [only, second] = parts.filter((each) => !isGone(each) && drawnToggleOf(each));
  return only && !second ? drawnToggleOf(only) : null;
});

/** A switch that is drawn by hand is a switch to the eye. */
export const shownRoleOf = (element: Element) => (toggleOf(element) && drawnToggleOf(element)?.role) || (isDrawnSlider(element) ? "slider" : roleOf(element));

// --- An item's own words

/** A sign, a position, an avatar's initials, or a word that an icon font draws as one glyph. */
function isIcon({ text, holder }: Run) {
  if (!hasWords(text) || /^\d{1,3}\.?$/.test(text)) return true;
  if (!/^(\p{Lu}{1,3}|[a-z_]{3,})$/u.test(text)) return false;
  const [{ width, height }, style] = [boxOf(holder), styleOf(holder)];
  if (/^[a-z]/.test(text)) return width <= parseFloat(style.fontSize) * 1.3 && text.length > 3;
  return Math.abs(width - height) <= 2 && height <= 72 && (text.length === 1 || !isClear(style.backgroundColor) || style.backgroundImage !== "none");
}

const isSeen = ({ holder }: Run) => [...holder.childNodes].some((node) => node instanceof Text && node.data.trim() && sightOf(node) !== "absent");

/** Its first words, passing over icons and what cannot be seen. */
function leadingWords(element: Element, skips: (part: DomElement) => boolean) {
  const runs = runsIn(element, LEADING_RUNS, skips).filter(({ text }) => !SEPARATOR.test(text));
  const seen = runs.filter(isSeen);
  // An element that is out of sight as a whole is marked so, and keeps its words.
  const shown = seen.length || sightOf(element) === "seen" ? seen : runs;
  return clip((shown.find((run) => !isIcon(run)) ?? shown.find((run) => hasWords(run.text)) ?? shown[0])?.text ?? "", RUN_LIMIT);
}

/** A name that comes from content, less what has faded out. Words for screen readers still tell one link from the next. */
function withoutUnseen(element: DomElement, name: string) {
  if (!NAMED_BY_CONTENT.has(roleOf(element)) || hasOwnLabel(element) || holdsValue(element) || sightOf(element) !== "seen") return name;
  if (roleOf(element) === "heading" && !element.querySelector("img, svg, [aria-label]")) {
    const seen = tidy(seenText(element));
    return seen.replaceAll(" ", "").length < name.replaceAll(" ", "").length && name === tidy(contentText(element)) ? seen : name;
  }
  if (!element.firstElementChild || ![...element.querySelectorAll("*")].some(fadedBy)) return name;
  const faded = runsIn(element, LEADING_RUNS).filter(({ holder }) => fadedBy(holder));
  return tidy(faded.reduce((rest, { text }) => rest.replace(text, ""), name)) || name;
}

/** The tooltip of a list's item, which says its words again among details that keep changing. */
function onlyRestatesItem(element: Element, name: string) {
  if (!/^(listitem|row)$/.test(roleOf(element)) || hasOwnLabel(element)) return false;
  const [first] = textsOf(element, 1);
  return !!first && name.includes(first);
}

function tooltipOf(element: Element) {
  const parts = [element, ...(element.childElementCount === 1 && !isActionable(element.firstElementChild!) ? element.children : [])];
  const tips = parts.flatMap((part) => [...part.attributes].filter(({ name }) => TOOLTIP.test(name)).map(({ value }) => tidy(value)));
  return clip(tips.find((tip) => /\p{L}{2}/u.test(tip) && !/^(true|false)$|</.test(tip)) ?? "", RUN_LIMIT);
}

// --- Fields

const isBoxed = (element: Element) => parseFloat(styleOf(element).borderBottomWidth) > 0 && !isClear(styleOf(element).borderBottomColor);

/** A box that shows one choice, with an arrow at its end. */
export function isDrawnSelect(element: DomElement) {
  if (roleOf(element) !== "generic" || element.childElementCount > 3 || element.textContent.length > NAME_LIMIT || !isActionable(element)) return false;
  const [box, last] = [boxOf(element), element.lastElementChild];
  if (box.height > 56 || !isBoxed(element) || element.querySelector("input")) return false;
  if (!last) return getComputedStyle(element, "::after").content !== "none";
  const said = tidy(last.textContent);
  return said ? CARET.test(said) : boxOf(last).width <= 24 && boxOf(last).right <= box.right && boxOf(last).right > box.right - 24;
}

const placeholderOf = (field: Element) => tidy(["placeholder", "aria-placeholder", "data-placeholder"].map((name) => attributeOf(field, name)).find(Boolean) ?? "");

/** The words beside it, if they are what it goes by. */
export const usedCaptionOf = measured((element): Caption | undefined => {
  const role = shownRoleOf(element);
  const isToggle = /^(checkbox|radio|switch)$/.test(role);
  const isField = /^(combobox|listbox|searchbox|slider|spinbutton|textbox)$/.test(role) || element.type === "file";
  const isSelect = !isToggle && !isField && isDrawnSelect(element);
  if (!isToggle && !isField && !isSelect) return;
  const name = nameOf(element);
  const isWeak = isField ? name === placeholderOf(element) : !!drawnToggleOf(element) && name.length < 4;
  if ((hasWords(name) && !isWeak) || isPickerButton(element)) return;
  const caption = captionOf(isDrawnSlider(element) ? element.parentElement! : element, isToggle);
  return caption?.isLabel || !((isField && name) || isSelect) ? caption : undefined;
});

/** It opens a list, and its words say what for: it is not drawn as a field that shows a choice. */
const isPickerButton = (element: DomElement) =>
  /^(combobox|menu|listbox)$/.test(roleOf(element)) && !!element.ariaExpanded && !holdsValue(element) && !isBoxed(element) &&
  boxOf(element).height <= 56 && !!pickerWords(element);

const pickerWords = (picker: Element) => leadingWords(picker, (part) => /^(listbox|menu|option|menuitem)$/.test(roleOf(part)) || styleOf(part).position === "absolute");

// --- The name in a snapshot

/** The name on an element's line, where its own words are not shown after the colon. */
export const shownNameOf = measured((element): string => {
  const caption = usedCaptionOf(element);
  if (caption) return caption.text;
  const name = nameOf(element);
  if (name && onlyRestatesItem(element, name)) return "";
  // A picture and its caption, or two labels, may say the same.
  if (hasWords(name)) return withoutUnseen(element, name).replace(/^(\p{L}.{2,}) \1$/u, (both, one: string) => (textsOf(element, 1)[0] === both ? both : one));
  if (!isActionable(element) && !element.ariaExpanded) return name;
  if (!name && isPickerButton(element)) return pickerWords(element);
  if (textsOf(element, LEADING_RUNS).some(hasWords)) return name;
  return tooltipOf(element) || name || (isControl(element) || isDrawnSlider(element) ? "" : nameInDiagram(element));
});

/** Its first words are not its name. */
export const isHolder = (element: Element) => isControl(element) || isScroller(element) || REGION_ROLES.has(roleOf(element));

/** Its name or, for a plain element, its first words. */
export const labelOf = measured((element) => shownNameOf(element) || (isHolder(element) ? "" : leadingWords(element, nameOf(element) ? holdsValue : isActionable)));

/** The same by markup alone. Routines hold these, so what this gives must not change. */
export const declaredLabelOf = (element: Element) => nameOf(element) || (isHolder(element) ? "" : (textsOf(element, 1, isActionable)[0] ?? ""));

/** A hint without the words that the elements around it share, such as the prefix of an application's classes. */
export function shownHintOf(element: DomElement) {
  const around = new Set(splitIdentifiers(ancestorsOf(element, 6).slice(element instanceof SVGElement ? 2 : 1).map((each) => attributeOf(each, "class"))));
  // The classes inside an editor change with its text.
  const own = isEditingHost(element) && new Set(splitIdentifiers(["id", "name", "class"].map((name) => attributeOf(element, name))));
  return hintOf(element, (word) => (own ? !own.has(word) : around.has(word))) || hintOf(element);
}

/** The placeholder of an empty field that goes by its caption: it may tell the format. */
export function displacedPlaceholder(field: Element) {
  const placeholder = usedCaptionOf(field) && placeholderOf(field);
  return placeholder ? splitIdentifiers([placeholder]).filter((word) => !HINT_NOISE.has(word)).slice(0, 5).join("-") : "";
}
