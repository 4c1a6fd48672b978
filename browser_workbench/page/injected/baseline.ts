// A snapshot as it is kept for comparison. The page may rebuild any element, so all that counts is held as text.

import { type Entry, type PageSnapshot, sizeOfEntry, snapshotPage, sourcesOf, take, WHOLE_PAGE_CHARS } from "./ariaSnapshot.ts";
import { boxOf, type DomElement, isElement, measured, parentOf, styleOf, type Test, textsOf, viewport } from "./dom.ts";
import { isHovered, revealsOnHover } from "./hover.ts";
import { hasWords } from "./labels.ts";
import { type AriaNode, wordsOfNode } from "./nodes.ts";
import { isControl, roleOf } from "./roles.ts";
import { isMarkedRow, rowOf } from "./rows.ts";
import { tidy } from "./util.ts";

/** More is compared than a reply can hold, so that a change is found wherever it is. */
const COMPARED_CHARS = 40000;
/** A page with more elements is compared only as far as a snapshot's first part goes. */
const MOST_ELEMENTS = 4000;
const LARGEST_RECORD = 1000;
/** The panels of an application stand side by side like cards. */
const TALLEST_RECORD = 480;
const POPUP_ROLES = /^(dialog|alertdialog|menu|tooltip)$/;

/** A row, a card or a popup. */
export interface Group {
  /** The same for the group that is drawn in its place. */
  key: string;
  /** The same for the records of one list. */
  list: string;
  /** For a popup: the element that it stands in. */
  holder?: Element | null;
  /** For a record that has the pointer, or would show more with it: which of the two, and all its words, shown or not. */
  hover?: { isOn: boolean; text: string };
}

export interface Line extends Entry {
  parent?: Line;
  source: DomElement | Text;
  /** Empty for a remark. */
  node: AriaNode;
  words: string;
  /** Equal for lines that say the same, whatever their refs. */
  content: string;
  record: Group | null;
  layer: Group | null;
  /** The model has been given it. */
  isTold: boolean;
}

export interface Baseline {
  lines: Line[];
  extent: PageSnapshot["extent"];
  /** What a dialog in front has covered. */
  behind?: Baseline;
}

export const elementOfLine = ({ source }: Line) => (isElement(source) ? source : parentOf(source)!);

export const hasName = ({ words }: Line) => /\p{L}{3}/u.test(words);

const signatureOf = (element: Element | null) => `${element?.localName}.${element?.classList[0] ?? ""}`;
export const isSmall = (element: Element) => element.textContent.length < LARGEST_RECORD * 10 && tidy(element.textContent).length < LARGEST_RECORD;

/** The first words may be a control's that every row has. */
const asRecord = measured((row): Group | null => {
  if (!isMarkedRow(row) && !(isSmall(row) && boxOf(row).height <= TALLEST_RECORD)) return null;
  const isOn = isHovered(row);
  const hover = isOn || revealsOnHover(row) ? { isOn, text: row.textContent } : undefined;
  const firstWords = (skips?: Test) => textsOf(row, 4, skips).find(hasWords);
  return { key: `${firstWords()}\n${firstWords(isControl)}`, list: `${signatureOf(parentOf(row))} ${row.localName}`, hover };
});

function recordOf(element: DomElement, { role }: AriaNode) {
  const row = role === "row" || isMarkedRow(element) ? element : rowOf(element);
  return row && asRecord(row);
}

function floats(element: DomElement) {
  if (POPUP_ROLES.test(roleOf(element)) || element.hasAttribute("popover")) return true;
  const { position } = styleOf(element);
  if (position !== "fixed" && position !== "absolute") return false;
  const [{ width, height }, view] = [boxOf(element), viewport()];
  if (position === "absolute" && /^(complementary|main|region|tabpanel|toolbar)$/.test(roleOf(element))) return false;
  if (position === "absolute") return (parseInt(styleOf(element).zIndex) > 1 || roleOf(element) === "listbox") && width * height < (view.right * view.bottom) / 2;
  // Many an application fixes itself to the window.
  return width * height < 0.9 * view.right * view.bottom || !!element.previousElementSibling?.checkVisibility();
}

/** The innermost box around an element that floats over the page. */
const layerOf = measured((element): Group | null => {
  if (element === document.body || element === document.documentElement) return null;
  if (!floats(element)) return layerOf(parentOf(element) ?? document.documentElement);
  const title = POPUP_ROLES.test(roleOf(element)) || isSmall(element) ? textsOf(element, 1)[0] : "";
  return { key: `${signatureOf(element)}\n${title}`, list: "", holder: parentOf(element) };
});

/** What a line says, less its ref and the two states that follow our pointer and our scrolling. */
export function contentOf(item: Entry["item"]) {
  if (!("role" in item)) return JSON.stringify(item);
  const { role, name, url, value, text, states } = item;
  return JSON.stringify([role, name, url, value, text, { ...states, scrolls: undefined, more_on_hover: undefined }]);
}

export function linesOf(entries: Entry[], isTold: (entry: Entry) => boolean) {
  const lines = new Map<Entry | undefined, Line>();
  for (const entry of entries) {
    const { item, source } = entry;
    if (!source) continue;
    const [node, parent] = ["role" in item ? item : { role: "" }, lines.get(entry.parent)];
    const element = isElement(source) ? source : parentOf(source)!;
    const [record, layer] = [recordOf(element, node) ?? parent?.record ?? null, layerOf(element)];
    // A card with a line of its own is part of the record that it holds.
    if (parent && record && record !== parent.record && isElement(parent.source) && record === asRecord(parent.source)) parent.record = record;
    lines.set(entry, { ...entry, source, parent, node, words: wordsOfNode(node), content: contentOf(item), record, layer, isTold: isTold(entry) });
  }
  return [...lines.values()];
}

/** Fewer, once a page has proved too wordy for its number of elements. */
let mostElements = MOST_ELEMENTS;
const elements = () => document.getElementsByTagName("*");
const hasFewElements = () => !elements()[mostElements];

function wideSnapshot() {
  const triesWhole = hasFewElements();
  const snapshot = snapshotPage(triesWhole ? COMPARED_CHARS : undefined, COMPARED_CHARS);
  if (triesWhole && snapshot.extent === "view") mostElements = Math.floor(elements().length * 0.9);
  return snapshot;
}


/** The page as it is now, of which nothing has been told. */
export function survey(): Baseline {
  const { first, extent } = wideSnapshot();
  return { lines: linesOf(first, () => false), extent };
}

/** The page of which the model is given this snapshot. */
export function baselineOf({ first, extent }: PageSnapshot): Baseline {
  const { taken, done } = take(first.values(), WHOLE_PAGE_CHARS, sizeOfEntry);
  if (extent === "whole" || (done && (extent === "front" || !hasFewElements()))) return { lines: linesOf(first, () => true), extent };
  const [wide, given] = [wideSnapshot(), new Set(sourcesOf(taken))];
  return { lines: linesOf(wide.first, ({ source }) => given.has(source!)), extent: wide.extent };
}

export const titleOf = ({ lines }: Baseline) => lines.find((line) => line.words);

/**
 * What `now` is to be compared with: the last sight of the same dialog, or of the page behind the dialogs.
 * A dialog that `isNew` has only what it covers to be compared with.
 */
export function earlierSight(last: Baseline | null, now: Baseline) {
  const isSameDialog = (earlier: Baseline) => {
    const [before, after] = [titleOf(earlier), titleOf(now)];
    return before?.words === after?.words || earlier.lines[0]?.source === now.lines[0]?.source;
  };
  for (let earlier = last ?? undefined; earlier; earlier = earlier.behind) {
    const isSame = now.extent === "front" ? earlier.extent === "front" && isSameDialog(earlier) : earlier.extent !== "front";
    if (isSame) return { earlier, behind: earlier.behind, isNew: false };
  }
  if (now.extent !== "front") return { earlier: null, behind: undefined, isNew: false };
  // A dialog that gave way to this one will not be back.
  const behind = last?.extent === "front" && !last.lines[0]?.source.isConnected ? last.behind : (last ?? undefined);
  let page = behind;
  while (page?.extent === "front") page = page.behind;
  return { earlier: page ?? null, behind, isNew: true };
}
