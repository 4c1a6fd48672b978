// What a person would call a value in a card, where no heading says.

import { attributeOf, type DomElement, isText, measured } from "./dom.ts";
import { HINT_NOISE } from "./names.ts";
import { roleOf } from "./roles.ts";
import type { Part, PartKind } from "./rowParts.ts";
import { stableClasses } from "./rows.ts";
import { clip, splitIdentifiers, tidy, words } from "./util.ts";

const DECLARING = ["itemprop", "data-label", "data-field", "data-colname", "data-th"];
/** Words for looks and layout that CSS itself does not have. */
const LAYOUT_WORDS = words(
  "align badge base bg body box card cell chip css dark fw gap gt header info inner items justify leading line list main muted nowrap outer part " +
    "pill rounded sans sc secondary semibold shadow shrink subtle success danger warning tracking trailing truncate tw typography mui value wrap root clamp mod",
);
const KEYWORD_PROPERTIES = ["display", "color", "font-size", "font-weight", "font-style", "text-decoration", "text-overflow", "text-align", "text-transform", "white-space", "position", "vertical-align", "overflow", "cursor"];
/** Both CSS's words and a record's. */
const ALSO_DATA = words("order size page content caption");
const LONG_TEXT = 50;

const isStyleWord = measured(
  (word: string) => !ALSO_DATA.has(word) && (HINT_NOISE.has(word) || LAYOUT_WORDS.has(word) || CSS.supports(word, "inherit") || KEYWORD_PROPERTIES.some((name) => CSS.supports(name, word))),
);

export function declaredName({ way, label }: Pick<Part, "way" | "label">) {
  for (const each of way.toReversed()) {
    const declared = DECLARING.map((name) => attributeOf(each, name)).find(Boolean);
    if (declared) return clip(tidy(declared), 40);
  }
  return label?.replace(/\s*[:：]$/, "") ?? "";
}

/** A class such as `issue-title` or `Card_price__x1f`, less what it shares with the row's own and what only tells of looks. */
function wordsOfClass(name: string, common: string[]) {
  const own = name.replace(/__(?=\w*\d)\w{4,6}$|--.*/, "").split("__").pop()!;
  return /[\d:[/]/.test(own) ? [] : splitIdentifiers([own]).filter((word) => /^[a-z]{3,20}$|^id$/.test(word) && /[aeiouy]/.test(word) && !common.includes(word) && !isStyleWord(word));
}

/**
 * The name that the markup gives to one column's parts, or "". Only a class that they all have counts, so not one
 * that tells a state, and only on an element that holds no other value.
 */
export function markupName(parts: Part[], holdsOthers: (element: DomElement, part: Part) => boolean, root: DomElement, otherClasses: Set<string>) {
  const [first] = parts;
  const declared = declaredName(first);
  if (declared) return declared;
  if (first.kind === "image") return "image";
  const common = splitIdentifiers(stableClasses(root).filter((name) => /[-_]/.test(name)));
  const way = first.way.length ? first.way.filter((each) => each === first.element || !holdsOthers(each, first)).reverse() : /^(dt|dd|td)$/.test(root.localName) ? [root] : [];
  // An icon's own classes tell its state, and are its value unless the page names it.
  const sources = first.kind === "icon" ? [...way.slice(1), ...(first.isDoubtful ? [] : way.slice(0, 1))] : way;
  for (const element of sources) {
    if (roleOf(element) === "heading" && first.kind !== "icon") return "title";
    if (element.localName === "time" || element.hasAttribute("datetime")) return "date";
    const shared = stableClasses(element).filter((name) => !otherClasses.has(name) && parts.every((part) => part.classes.includes(name) || !part.way.length));
    const isValue = (word: string) => parts.some(({ value }) => value.toLowerCase() === word) && new Set(parts.map(({ value }) => value)).size > 1;
    const said = shared.map((name) => wordsOfClass(name, first.way.length ? common : []).filter((word) => !isValue(word))).find((each) => each.length);
    if (said) return said.slice(-2).join("_");
  }
  return parts.every((part) => wordBefore(part) === wordBefore(first)) && parts.length > 1 ? wordBefore(first) : "";
}

/** Such as the "by" in a line that reads "opened yesterday by Ann". */
function wordBefore({ way }: Part) {
  const before = way.findLast((each) => each.previousSibling)?.previousSibling;
  return (before && isText(before) && /^\p{Ll}{2,20}$/u.exec(tidy(before.data))?.[0]) || "";
}

/** For a column that the markup does not name. `isFirst` among those with words. */
export function kindName(kind: PartKind, parts: Part[], isFirst: boolean) {
  if (kind === "tick") return "checked";
  if (kind === "link") return "url";
  if (kind !== "text") return kind;
  if (parts.some(({ url }) => url)) return isFirst ? "title" : "link";
  const isLong = parts.reduce((sum, { value }) => sum + value.length, 0) > LONG_TEXT * parts.length;
  return isLong ? "description" : isFirst ? "name" : "detail";
}
