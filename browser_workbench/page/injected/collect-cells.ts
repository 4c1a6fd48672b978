// @ts-nocheck
// A row as cells. A cell is [key, name, value]: its key says which column it belongs to on every page.

import { isTableRow, spannedGrid, spannedRows } from "./collect-columns.ts";
import { cardStepOf, steadyClasses, tailOf, titleAbove } from "./collect-rows.ts";
import { childrenOf, drawnChildren, holdsValue, isBlock, isGone, isText, lineage, parentOf } from "./dom.ts";
import { checkedState, shownValue } from "./fields.ts";
import { isDecoration } from "./interactive.ts";
import { HINT_NOISE, nameOf } from "./names.ts";
import { drawnText, linkedAddress } from "./nodes.ts";
import { roleOf } from "./roles.ts";
import { clip, tidy, words } from "./util.ts";

const LIST_STYLE_WORDS = words(
  "align base block bold border center color css font gray grey grid hidden items justify large leading left medium mb ml " +
    "mr mt muted mx my normal pb pl pr pt px py right rounded row sc semibold small truncate white",
);

/** What a cell without words shows. */
function wordlessValue(cell) {
  const part = cell.querySelector("input[type=checkbox], [role=checkbox], img[alt], [aria-label]:not(button, a), [title]:not(button, a)");
  return part ? (checkedState(part) ?? (nameOf(part) || tidy(part.getAttribute("title") ?? ""))) : "";
}

function* tableCells(row, headings, prefix) {
  const cells = isTableRow(row) ? (spannedRows(parentOf(row)).get(row) ?? spannedGrid([row])[0]) : drawnChildren(row);
  for (const [x, cell] of cells.entries()) {
    if (!cell || cell === cells[x - 1]) continue;
    const name = headings[x] || `column_${x + 1}`;
    const value = drawnText(cell) || wordlessValue(cell);
    if (headings[x] || (value && !/^(true|false)$/.test(value))) yield [`${prefix}${x}`, name, value];
    const url = linkedAddress(cell.querySelector("a[href]"));
    if (url) yield [`${prefix}${x} url`, `${name}_url`, url];
  }
}

function cardFieldName(element, row) {
  for (const each of lineage(element)) {
    if (each === row) break;
    const declared = ["itemprop", "data-label", "data-field"].map((name) => each.getAttribute(name)).find(Boolean);
    if (declared) return clip(tidy(declared), 40);
    if (roleOf(each) === "heading") return "title";
    if (each.localName === "time") return "date";
    const own = steadyClasses(each)[0]?.split("__").pop().replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase() ?? "";
    const telling = own.split(/[^a-z\d]+/).filter((word) => /^[a-z]{3,20}$/.test(word) && !HINT_NOISE.has(word) && !LIST_STYLE_WORDS.has(word));
    if (telling.length && !/\d/.test(own)) return telling.join("_");
  }
  return "text";
}

/** `steps` is the way from the row to the element, and `key` is the same with positions. */
function* cardCells(element, row, joined, steps, key) {
  const name = () => cardFieldName(element, row);
  if (element.localName === "img") {
    const source = URL.parse(element.dataset.src ?? element.getAttribute("src") ?? "data:", document.baseURI);
    if (source?.protocol.startsWith("http")) yield [key, "image", source.href];
    return;
  }
  if (holdsValue(element)) return yield [key, name(), shownValue(element)];
  const children = drawnChildren(element).filter((each) => !isGone(each) && !isDecoration(each) && !/^(button|svg)$/.test(each.localName));
  const hasWords = [...childrenOf(element)].some((each) => isText(each) && /[\p{L}\p{N}\p{Sc}]/u.test(each.data));
  const isPhrase = hasWords || roleOf(element) === "heading" || children.every((each) => /^(b|i|em|mark|br)$/.test(each.localName));
  const standsApart = (each) => !isPhrase || each.localName === "img" || (isBlock(each) && each.localName !== "br" && roleOf(element) !== "heading");
  const text = isPhrase ? drawnText(element, (each) => each.localName === "button" || (children.includes(each) && standsApart(each))) : "";
  if (text) yield [key, name(), text];
  const url = linkedAddress(element.localName === "a" ? element : text && element.querySelector("a[href]"));
  if (url) yield [`${key} url`, text && name() !== "text" ? `${name()}_url` : "url", url];
  for (const [step, group] of Map.groupBy(children.filter(standsApart), cardStepOf)) {
    const inner = `${steps}/${step}`;
    if (step.startsWith("li.") || joined.includes(inner)) {
      yield [`${key}/${step}`, cardFieldName(group[0], row), group.map((each) => drawnText(each)).filter(Boolean).join("; ")];
    } else for (const [index, each] of group.entries()) yield* cardCells(each, row, joined, inner, `${key}/${step}${index}`);
  }
}

export function cellsOfRow(row, pattern) {
  const cells = [row, ...tailOf(row, pattern.tail)].flatMap((part, index) =>
    isTableRow(part) || (!index && pattern.headings) ? [...tableCells(part, index ? [] : pattern.headings ?? [], `${index}:`)] : [...cardCells(part, index ? parentOf(part) : part, pattern.joined, "", `${index}`)],
  );
  if (!cells.some(([, , value]) => value)) return [];
  return pattern.grouped ? [["group", "group", titleAbove(parentOf(row))], ...cells] : cells;
}
