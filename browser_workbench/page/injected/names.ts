// Accessible names, and hints for controls that have none.

import {
  childrenOf, type DomElement, hasTag, holdsValue, isBlock, isElement, isFrame, isGone, isPainted, isText, measured, styleOf,
  textsOf, treeOf, UNDRAWN,
} from "./dom.ts";
import { isControl, listens, roleOf } from "./roles.ts";
import { clip, NAME_LIMIT, splitIdentifiers, tidy, words } from "./util.ts";

export const NAMED_BY_CONTENT = words("button checkbox heading link menuitem menuitemcheckbox menuitemradio option radio switch tab treeitem");

const DEFAULT_LABELS: Record<string, string> = { submit: "Submit", reset: "Reset" };

function generatedText(element: DomElement, pseudo: string) {
  const content = getComputedStyle(element, pseudo).content;
  return /^"[^"]*"$/.test(content) ? content.slice(1, -1) : "";
}

export function contentText(element: DomElement, skipped?: Element, hiddenToo = false) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (text.length > NAME_LIMIT * 8) break;
    if (isText(child)) text += hiddenToo || isPainted(element) ? child.data : "";
    if (!isElement(child) || child === skipped || holdsValue(child) || UNDRAWN.has(child.localName)) continue;
    if ((!hiddenToo && isGone(child)) || child.ariaHidden === "true" || /^(group|menu|listbox)$/.test(child.role ?? "")) continue;
    const own = child.getAttribute("aria-label") || child.getAttribute("alt") || svgTitle(child);
    const part = own || contentText(child, skipped, hiddenToo);
    text += own || isBlock(child) ? ` ${part} ` : part;
  }
  return text;
}

const svgTitle = (element: DomElement) => (element instanceof SVGElement && element.querySelector(":scope > title")?.textContent) || "";

// `element.labels` searches the whole document each time that it is asked.
const labelsByControl = measured((root: ParentNode) => Map.groupBy(root.querySelectorAll("label"), (label): Element | null => label.control));
export const labelsOf = (element: DomElement) => ("labels" in element && labelsByControl(treeOf(element)).get(element)) || [];

/** A dot or an icon that cannot be clicked, and whose title is all that it says. */
export const isTitledSign = (element: DomElement) =>
  element.hasAttribute("title") && !element.firstElementChild && !tidy(element.textContent) && styleOf(element).cursor !== "pointer" && !listens(element);

function* nameSources(element: DomElement) {
  const labelText = (label: Element) => label.getAttribute("aria-label") || contentText(label, element, isGone(label));
  yield (element.ariaLabelledByElements ?? []).map(labelText).join(" ");
  yield element.getAttribute("aria-label");
  yield labelsOf(element).map(labelText).join(" ");
  if (hasTag(element, "input") && /^(button|submit|reset)$/.test(element.type)) {
    yield element.value || DEFAULT_LABELS[element.type];
  }
  yield element.getAttribute("alt") || svgTitle(element);
  const caption = element.localName === "fieldset" ? element.querySelector(":scope > legend") : hasTag(element, "table") && element.caption;
  if (caption) yield contentText(caption);
  if (NAMED_BY_CONTENT.has(roleOf(element)) && !holdsValue(element)) {
    yield contentText(element);
    yield /\w/.test(element.textContent) ? textsOf(element, 5).join(" ") : "";
    yield generatedText(element, "::before") + generatedText(element, "::after");
  }
  if (roleOf(element) !== "generic" || isTitledSign(element)) yield element.getAttribute("title");
  for (const attribute of ["placeholder", "aria-placeholder", "data-placeholder"]) yield element.getAttribute(attribute);
  if (isFrame(element)) yield element.name;
}

export const nameOf = measured((element) => {
  for (const source of nameSources(element)) {
    const name = source && tidy(source);
    if (name) return clip(name, NAME_LIMIT);
  }
  return "";
});

export const HINT_NOISE = words(
  "a action active all bi btn button col container control corner default div el fa fab far fas flex form glyphicon ico icon icons img " +
    "inner input item js lg light link lucide material md mdi outline outlined png primary regular secondary sm " +
    "solid span svg symbols text ui widget wrapper xl xs",
);

/** The colour of a plain swatch or shape, which is all that tells it from the next. */
export function colorOf(element: DomElement) {
  if (element.firstElementChild || (isControl(element) && !element.style?.backgroundColor)) return "";
  const { fill, backgroundColor } = styleOf(element);
  const parts = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(element instanceof SVGGeometryElement ? fill : backgroundColor);
  return parts ? `#${parts.slice(1).map((part) => (+part).toString(16).padStart(2, "0")).join("")}` : "";
}

/** A few words from the title, the classes, the id and the icon. */
export function hintOf(element: DomElement, isNoise: (word: string) => boolean = () => false) {
  const sources: (string | null | undefined)[] = element instanceof SVGGeometryElement && element.localName !== "path" ? [element.localName] : [];
  for (const part of [element, ...[...element.querySelectorAll("*")].slice(0, 4)]) {
    const picture = part.getAttribute("src") ?? (part instanceof SVGUseElement ? part.href.baseVal : null);
    const file = picture?.startsWith("data:") ? "" : picture?.split("?")[0].split(/[/#]/).pop();
    const attributes = ["title", "data-icon", "data-action", "data-testid", "name", "id", "class"];
    sources.push(...attributes.map((name) => part.getAttribute(name)), file);
  }
  const drawn = styleOf(element).backgroundImage + styleOf(element).content;
  sources.push(/url\("(?!data:)[^"]*\/([^"/?]+)/.exec(drawn)?.[1]);
  return splitIdentifiers(sources).filter((word) => word.length < 20 && !HINT_NOISE.has(word) && !isNoise(word)).slice(0, 4).join("-");
}
