// @ts-nocheck
// Accessible names, and hints for controls that have none.

import {
  childrenOf, holdsValue, isBlock, isElement, isFrame, isGone, isPainted, isText, measured, NAME_LIMIT, styleOf, textsOf,
  UNDRAWN,
} from "./dom.ts";
import { isControl, listens, roleOf } from "./roles.ts";
import { clip, tidy, words } from "./util.ts";

export const NAMED_BY_CONTENT = words("button checkbox heading link menuitem menuitemcheckbox menuitemradio option radio switch tab treeitem");

function generatedText(element, pseudo) {
  const content = getComputedStyle(element, pseudo).content;
  return /^"[^"]*"$/.test(content) ? content.slice(1, -1) : "";
}

export function contentText(element, skipped, hiddenToo = false) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (text.length > NAME_LIMIT * 8) break;
    if (isText(child)) text += hiddenToo || isPainted(element) ? child.data : "";
    if (!isElement(child) || child === skipped || holdsValue(child) || UNDRAWN.has(child.localName)) continue;
    if ((!hiddenToo && isGone(child)) || child.ariaHidden === "true" || /^(group|menu|listbox)$/.test(child.role)) continue;
    const own = child.getAttribute("aria-label") || child.getAttribute("alt") || svgTitle(child);
    const part = own || contentText(child, skipped, hiddenToo);
    text += own || isBlock(child) ? ` ${part} ` : part;
  }
  return text;
}

const svgTitle = (element) => (element instanceof SVGElement && element.querySelector(":scope > title")?.textContent) || "";

// `element.labels` searches the whole document each time that it is asked.
const labelsByControl = measured((root) => Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
export const labelsOf = (element) => ("labels" in element && labelsByControl(element.getRootNode()).get(element)) || [];

/** A dot or an icon that cannot be clicked, and whose title is all that it says. */
export const isTitledSign = (element) =>
  element.hasAttribute("title") && !element.firstElementChild && !tidy(element.textContent) && styleOf(element).cursor !== "pointer" && !listens(element);

function* nameSources(element) {
  const labelText = (label) => label.getAttribute("aria-label") || contentText(label, element, isGone(label));
  const tag = element.localName;
  yield (element.ariaLabelledByElements ?? []).map(labelText).join(" ");
  yield element.getAttribute("aria-label");
  yield labelsOf(element).map(labelText).join(" ");
  if (tag === "input" && /^(button|submit|reset)$/.test(element.type)) {
    yield element.value || { submit: "Submit", reset: "Reset" }[element.type];
  }
  yield element.getAttribute("alt") || svgTitle(element);
  const caption = tag === "fieldset" ? element.querySelector(":scope > legend") : tag === "table" && element.caption;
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
export function colorOf(element) {
  if (element.firstElementChild || isControl(element)) return "";
  const { fill, backgroundColor } = styleOf(element);
  const parts = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(element instanceof SVGGeometryElement ? fill : backgroundColor);
  return parts ? `#${parts.slice(1).map((part) => (+part).toString(16).padStart(2, "0")).join("")}` : "";
}

/** A few words from the title, the classes, the id and the icon. */
export function hintOf(element) {
  const sources = element instanceof SVGGeometryElement && element.localName !== "path" ? [element.localName] : [];
  for (const part of [element, ...[...element.querySelectorAll("*")].slice(0, 4)]) {
    const picture = part.getAttribute("src") ?? (part.localName === "use" ? part.href.baseVal : null);
    const file = picture?.startsWith("data:") ? "" : picture?.split("?")[0].split(/[/#]/).pop();
    const attributes = ["title", "data-icon", "data-action", "data-testid", "name", "id", "class"];
    sources.push(...attributes.map((name) => part.getAttribute(name)), file);
  }
  const drawn = styleOf(element).backgroundImage + styleOf(element).content;
  sources.push(/url\("(?!data:)[^"]*\/([^"/?]+)/.exec(drawn)?.[1]);
  const tokens = sources.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^\p{L}\d]+/u);
  const telling = tokens.filter((token) => token.length > 1 && token.length < 20 && !/\d/.test(token) && !HINT_NOISE.has(token));
  return [...new Set(telling)].slice(0, 4).join("-");
}
