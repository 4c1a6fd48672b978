// Several texts on one line: a table's row, a card, a list's options, a run of short texts.

import { boxOf, closest, type DomElement, holdsValue, isBlock, isElement, isScroller, measured, parentOf, styleOf } from "./dom.ts";
import { type Branch, hasStates, isPlainText, sourcesIn, wordsOf } from "./entries.ts";
import type { AriaNode } from "./nodes.ts";
import { isCard } from "./rows.ts";
import { clip, tidy, words } from "./util.ts";
import { seenText } from "./visibility.ts";

/** `protocol/nodes.py` has it too. */
const SEPARATOR = " | ";
const SHORT_TEXT = 160;
const LINE_LIMIT = 600;
const TABLE_LINE_LIMIT = 1500;
const ROW_HEIGHT = 200;
const CARD_HEIGHT = 420;
const CHIP = { width: 200, height: 36 };
const MOST_STEPS_UP = 8;
const CELL_ROLES = words("cell columnheader gridcell rowheader");
const RECORD_ROLES = words("article generic listitem option row treeitem");
const WORDED_ROLES = words("generic img link listitem paragraph text");

/** A bar in the page's own text must not pass for the end of a cell. */
const joined = (texts: string[]) =>
  texts.map((text) => text.replace(/(?<=^| )\|(?= |$)/g, "\\|")).join(SEPARATOR).replace(/\| {2}(?=\|)/g, "| ").trim();

// --- A table's row

/** What a cell reads as, and the things in it that need a line. Null if it has a structure of its own. */
function contentOf(branch: Branch): { texts: string[]; own: boolean; below: Branch[] } | null {
  const { node, children } = branch;
  const isCell = CELL_ROLES.has(node.role);
  if (node.ref && !isCell) {
    // A link's words are the cell's data, and a button's seldom are.
    const said = isElement(branch.source) && !holdsValue(branch.source) ? tidy(seenText(branch.source)) : "";
    const isData = WORDED_ROLES.has(node.role) || (node.role === "button" && /^\d/.test(said));
    return { texts: isData ? [clip(said, SHORT_TEXT)] : [], own: false, below: [branch] };
  }
  const states = Object.keys(node.states ?? {}).filter((state) => state !== "colspan");
  if (node.value || (!isCell && !WORDED_ROLES.has(node.role)) || (states.length && !node.ref) || states.includes("rowspan")) return null;
  const inner = children.map(contentOf);
  if (!inner.every((each) => each !== null)) return null;
  const texts = [wordsOf(node), ...inner.flatMap((each) => each.texts)];
  const below = inner.flatMap((each) => each.below);
  const own = !!wordsOf(node) || inner.some((each) => each.own);
  if (!node.ref) return { texts, own, below };
  // A cell that only holds a control is worked through that control.
  if (!own && below.length === 1 && states.every((state) => state === "hint")) return { texts, own, below };
  return { texts, own: inner.some((each) => each.own), below: [{ ...branch, children: below }] };
}

function tableRow(row: Branch): Branch {
  const cells = row.children.map(contentOf);
  const cellByCell = () => ({ ...row, children: row.children.map((cell) => ({ ...cell, children: withRunsJoined(cell.children) })) });
  if (!cells.every((cell) => cell !== null)) return cellByCell();
  const texts = cells.flatMap((cell, index) => {
    const span = Math.min(row.children[index].node.states?.colspan ?? 1, 50);
    return [cell.texts.filter((text) => text && text !== "|").join(" "), ...Array<string>(span - 1).fill("")];
  });
  const text = cells.some((cell) => cell.own) ? joined(texts.slice(0, texts.findLastIndex(Boolean) + 1)) : "";
  if (text.length > TABLE_LINE_LIMIT) return cellByCell();
  const children = cells.flatMap((cell) => cell.below);
  const kept = new Set(children.flatMap(sourcesIn));
  const parts = [...row.parts, ...row.children.flatMap(sourcesIn).filter((source) => !kept.has(source))];
  return { ...row, node: { ...row.node, text: text.toWellFormed() || undefined }, parts, children };
}

// --- Texts side by side

const isShort = (branch: Branch) => isPlainText(branch) && (branch.node.text ?? "").length <= SHORT_TEXT;

/** Two boxes that touch and make one small tag, such as a label with its scope. */
function areOneTag(first: Branch, second: Branch) {
  const [left, right] = [parentOf(first.source), parentOf(second.source)];
  const tag = left?.parentElement;
  if (!tag || left.nextElementSibling !== right || tag.childElementCount !== 2) return false;
  const { width, height } = boxOf(tag);
  return width < CHIP.width && height < CHIP.height && Math.abs(boxOf(left).right - boxOf(right!).left) < 1;
}

function lineOf(texts: Branch[]) {
  const parts: string[] = [];
  for (const [index, each] of texts.entries()) {
    parts.push([index > 0 && areOneTag(texts[index - 1], each) && parts.pop(), each.node.text].filter(Boolean).join(" "));
  }
  return parts.length === 1 ? parts[0] : joined(parts);
}

/** The short texts that follow each other, each run as one. */
function withRunsJoined(siblings: Branch[]) {
  const runs: Branch[][] = [];
  let length = 0;
  for (const each of siblings) {
    const size = each.node.text?.length ?? 0;
    const goesOn = runs.length > 0 && isShort(each) && isShort(runs.at(-1)![0]) && length + size <= LINE_LIMIT;
    if (goesOn) runs.at(-1)!.push(each);
    else runs.push([each]);
    length = (goesOn ? length : 0) + size;
  }
  return runs.map(([first, ...rest]): Branch => {
    if (!rest.length) return first;
    const text = lineOf([first, ...rest]);
    return { ...first, node: { ...first.node, text }, parts: [...first.parts, ...rest.flatMap(sourcesIn)] };
  });
}

/** Taking the texts out from between the other things would lose a sentence, or which of them a text belongs to. */
function dependsOnOrder(children: Branch[]) {
  const others = children.filter((each) => !isPlainText(each));
  const looks = others.map(({ node }) => `${node.role} ${wordsOf(node)} ${node.states?.hint}`);
  const isInSentence = (link: Branch, text?: Branch) =>
    !!text && isPlainText(text) && (parentOf(text.source) === parentOf(link.source) || closest(text.source, isBlock) === closest(link.source, isBlock));
  return new Set(looks).size < looks.length || others.some((each) => {
    const { node, source } = each;
    if (/^(heading|row|table|listitem)$/.test(node.role) || each.children.length) return true;
    if (isElement(source) && holdsValue(source) && !/^(checkbox|radio|button)$/.test(node.role)) return true;
    const index = children.indexOf(each);
    return /^(link|generic)$/.test(node.role) && !!wordsOf(node) && (isInSentence(each, children[index - 1]) || isInSentence(each, children[index + 1]));
  });
}

/** The texts go on the branch's own line: all of them where their order tells nothing, or else the first ones. */
function withTextsRaised(branch: Branch): Branch {
  const { children } = branch;
  const firstOther = children.findIndex((each) => !isPlainText(each));
  const texts = firstOther >= 0 && dependsOnOrder(children) ? children.slice(0, firstOther) : children.filter(isPlainText);
  const text = lineOf(texts);
  if (!text || text.length > LINE_LIMIT || branch.node.text || branch.node.value) return { ...branch, children: withRunsJoined(children) };
  return {
    ...branch,
    node: { ...branch.node, text },
    parts: [...branch.parts, ...texts.flatMap(sourcesIn)],
    children: withRunsJoined(children.filter((each) => !texts.includes(each))),
  };
}

// --- Rows that no role marks

export const isRecord = measured((element) => {
  if (!isCard(element)) return false;
  const { width, height } = boxOf(element);
  return width >= CHIP.width || height >= CHIP.height;
});

const floats = (element: DomElement) => styleOf(element).position === "fixed" || element.hasAttribute("aria-live");

/** The records around a branch, and the boxes that float, innermost first and as far as `top`. */
function groupsAround({ source }: Branch, top?: Node) {
  const groups: DomElement[] = [];
  for (let each = parentOf(source), steps = 0; each && each !== top && steps < MOST_STEPS_UP; each = parentOf(each), steps++) {
    if (isRecord(each) || floats(each)) groups.push(each);
  }
  return groups;
}

/** Siblings with a line for each record among them, and their other texts joined. */
export function inLines(siblings: Branch[], top?: Node): Branch[] {
  if (siblings.length < 2 || !siblings.some(isPlainText)) return siblings;
  const around = siblings.map((each) => groupsAround(each, top));
  // A record that holds one thing is only a line of a larger one.
  const holdsSeveral = (group: DomElement, index: number) => floats(group) || around[index - 1]?.includes(group) || around[index + 1]?.includes(group);
  const stretches: { group?: DomElement; members: Branch[] }[] = [];
  for (const [index, each] of siblings.entries()) {
    const group = around[index].find((candidate) => holdsSeveral(candidate, index));
    if (stretches.length && stretches.at(-1)!.group === group) stretches.at(-1)!.members.push(each);
    else stretches.push({ group, members: [each] });
  }
  const counts = Map.groupBy(stretches, ({ group }) => group);
  return stretches.flatMap(({ group, members }) => {
    const isWhole = group && !floats(group) && counts.get(group)!.length === 1 && !members.some(({ node }) => node.role === "heading");
    const row = isWhole && members.length > 1 && boxOf(group).height <= CARD_HEIGHT && withTextsRaised({ node: { role: "row" }, source: group, parts: [], children: members });
    return row && row.node.text ? [row] : withRunsJoined(members);
  });
}

// --- A list's options

const isPlainOption = ({ node }: Branch) => node.role === "option" && !node.ref && !node.states?.disabled;

/** Which are chosen is told by the list's value. */
function withOptionsJoined(list: Branch): Branch {
  const options = list.children.filter(isPlainOption);
  if (options.length < 2) return list;
  const labels = options.map(({ node: { name = '""', text } }) => (text ? `${name} (${text})` : name));
  if (labels.join(SEPARATOR).length > TABLE_LINE_LIMIT) return list;
  const node: AriaNode = { role: "option", text: joined(labels) };
  const line = { node, source: options[0].source, parts: options.slice(1).map(({ source }) => source), children: [] };
  return { ...list, children: [line, ...list.children.filter((each) => !isPlainOption(each))] };
}

/** The branch with as much on its own line as belongs there. Its children are final, but for their texts. */
export function onFewLines(branch: Branch): Branch {
  const { node, source, children } = branch;
  if (!children.length || !isElement(source)) return branch;
  if (children.some(isPlainOption)) return withOptionsJoined(branch);
  if (node.role === "row" && children.some((child) => CELL_ROLES.has(child.node.role))) return tableRow(branch);
  const isOneRecord = RECORD_ROLES.has(node.role) && !isScroller(source) && boxOf(source).height <= ROW_HEIGHT;
  if (isOneRecord) return withTextsRaised(branch);
  if (CELL_ROLES.has(node.role)) return branch;
  const lines = inLines(children, source);
  const [first, ...rest] = lines;
  const takesText = !node.text && !node.value && isPlainText(first) && (!rest.length || /^(paragraph|alert|status|listitem)$/.test(node.role));
  if (!takesText) return { ...branch, children: lines };
  return { ...branch, node: { ...node, text: first.node.text }, parts: [...branch.parts, ...sourcesIn(first)], children: rest };
}

export const saysNothing = ({ node, children, remark }: Branch) => !node.ref && !wordsOf(node) && !node.value && !hasStates(node) && !children.length && !remark;
