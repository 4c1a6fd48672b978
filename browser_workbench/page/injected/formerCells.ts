// A row's cells under the names that a routine without `list` may hold in its `columns`. Stored files count on them.

import { attributeOf, childrenOf, drawnChildren, hasTag, holdsValue, isBlock, isGone, isText, lineage, parentOf, textsOf } from "./dom.ts";
import { drawnText } from "./drawnText.ts";
import { checkedState, shownValue } from "./fields.ts";
import { isDecoration } from "./interactive.ts";
import { HINT_NOISE, nameOf } from "./names.ts";
import { linkedAddress } from "./nodes.ts";
import { roleOf } from "./roles.ts";
import { isTableRow, stableClasses } from "./rows.ts";
import { gridLineOf, headingsOver } from "./table.ts";
import { clip, tidy, words } from "./util.ts";

const STYLE_WORDS = words(
  "align base block bold border center color css font gray grey grid hidden items justify large leading left medium mb ml " +
    "mr mt muted mx my normal pb pl pr pt px py right rounded row sc semibold small truncate white",
);

type Cell = [key: string, name: string, value: string];

/** `pieces` are the row and the siblings that belong to it, and `joined` is what `varyingParts` gave for the list. */
export function formerCells(pieces: Element[], joined: string[]) {
  const headings = headingsOver(pieces[0]);
  return pieces.flatMap((part, index) => {
    if (isTableRow(part) || (!index && headings)) return [...tableCells(part, index ? [] : (headings ?? []), `${index}:`)];
    return [...cardCells(part, index ? parentOf(part)! : part, joined, "", `${index}`)];
  });
}

function* tableCells(row: Element, headings: string[], prefix: string): Generator<Cell> {
  const cells = isTableRow(row) ? gridLineOf(row) : drawnChildren(row);
  for (const [x, cell] of cells.entries()) {
    if (!cell || cell === cells[x - 1]) continue;
    const name = headings[x] || `column_${x + 1}`;
    const value = drawnText(cell) || wordlessValue(cell);
    if (headings[x] || (value && !/^(true|false)$/.test(value))) yield [`${prefix}${x}`, name, value];
    const url = linkedAddress(cell.querySelector("a[href]"));
    if (url) yield [`${prefix}${x} url`, `${name}_url`, url];
  }
}

/** What a cell without words shows. */
function wordlessValue(cell: Element) {
  const part = cell.querySelector("input[type=checkbox], [role=checkbox], img[alt], [aria-label]:not(button, a), [title]:not(button, a)");
  return part ? (checkedState(part) ?? (nameOf(part) || tidy(attributeOf(part, "title")))) : "";
}

/** `path` is the way from the row to the element, and `key` is the same with positions. */
function* cardCells(element: Element, row: Element, joined: string[], path: string, key: string): Generator<Cell> {
  const name = () => fieldName(element, row);
  if (hasTag(element, "img")) {
    const source = URL.parse(element.dataset.src ?? element.getAttribute("src") ?? "data:", document.baseURI);
    if (source?.protocol.startsWith("http")) yield [key, "image", source.href];
    return;
  }
  if (holdsValue(element)) return yield [key, name(), shownValue(element)];
  const children = drawnChildren(element).filter((each) => !isGone(each) && !isDecoration(each) && !/^(button|svg)$/.test(each.localName));
  const hasWords = [...childrenOf(element)].some((each) => isText(each) && /[\p{L}\p{N}\p{Sc}]/u.test(each.data));
  const isHeading = roleOf(element) === "heading";
  const isPhrase = hasWords || isHeading || children.every((each) => /^(b|i|em|mark|br)$/.test(each.localName));
  const standsApart = (each: Element) => !isPhrase || each.localName === "img" || (isBlock(each) && each.localName !== "br" && !isHeading);
  const text = isPhrase ? drawnText(element, (each) => each.localName === "button" || (children.includes(each) && standsApart(each))) : "";
  if (text) yield [key, name(), text];
  const url = linkedAddress(element.localName === "a" ? element : text ? element.querySelector("a[href]") : null);
  if (url) yield [`${key} url`, text && name() !== "text" ? `${name()}_url` : "url", url];
  for (const [part, group] of Map.groupBy(children.filter(standsApart), partName)) {
    const inner = `${path}/${part}`;
    if (part.startsWith("li.") || joined.includes(inner)) {
      yield [`${key}/${part}`, fieldName(group[0], row), group.map((each) => drawnText(each)).filter(Boolean).join("; ")];
    } else for (const [index, each] of group.entries()) yield* cardCells(each, row, joined, inner, `${key}/${part}${index}`);
  }
}

function fieldName(element: Element, row: Element) {
  for (const each of lineage(element)) {
    if (each === row) break;
    const declared = ["itemprop", "data-label", "data-field"].map((name) => each.getAttribute(name)).find(Boolean);
    if (declared) return clip(tidy(declared), 40);
    if (roleOf(each) === "heading") return "title";
    if (each.localName === "time") return "date";
    const own = stableClasses(each)[0]?.split("__").pop()?.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase() ?? "";
    const meaningful = own.split(/[^a-z\d]+/).filter((word) => /^[a-z]{3,20}$/.test(word) && !HINT_NOISE.has(word) && !STYLE_WORDS.has(word));
    if (meaningful.length && !/\d/.test(own)) return meaningful.join("_");
  }
  return "text";
}

/** What a part of a card has in common with the same part of the other cards. */
const partName = (element: Element) => `${element.localName}.${element.getAttribute("itemprop") ?? stableClasses(element)[0] ?? ""}`;

export function varyingParts(rows: Element[]) {
  const counts = new Map<string, Set<number>>();
  const count = (element: Element, path: string) => {
    for (const [name, group] of Map.groupBy(drawnChildren(element), partName)) {
      const inner = `${path}/${name}`;
      const sizes = (counts.get(inner) ?? new Set()).add(group.length);
      counts.set(inner, sizes);
      // Plain boxes are more often different fields, of which one is optional.
      if (/^(div|p)\.$/.test(name) || group.some((each) => textsOf(each, 2).length > 1)) sizes.add(0);
      for (const each of group) count(each, inner);
    }
  };
  for (const row of rows) if (!isTableRow(row)) count(row, "");
  return [...counts].filter(([, sizes]) => sizes.size > 1 && !sizes.has(0)).map(([path]) => path);
}
