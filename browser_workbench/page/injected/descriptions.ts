// Every way to describe an element, and which of them its lookalikes share. Saving a routine chooses among them.

import { ATTRIBUTES, type Attribute, lastingAttributes, sharersOf } from "./attributes.ts";
import { cellNumberOf, cellsAround, columnAt, runsInLine, standsInGridLine } from "./cells.ts";
import { ancestorsOf, closest, type DomElement, holds, holdsValue, isEditingHost, isShown, queryAll, type Run, runsIn, treeOf } from "./dom.ts";
import { isRelay, takesText } from "./fields.ts";
import { isActionable } from "./interactive.ts";
import { declaredLabelOf, isDrawnSelect, labelOf } from "./labels.ts";
import { captionFor, elementsOfKind, headingAbove, isFindable, OWN_TEXTS, ownTexts, runBefore, sectionsAround, textBefore } from "./locator.ts";
import { hintOf, labelsOf, nameOf } from "./names.ts";
import { floats, lateness, popupOf, wasGivenFocus } from "./opened.ts";
import { isControl, roleOf } from "./roles.ts";
import { isCard, isCell, isMarkedRow, wordedRowOf } from "./rows.ts";
import { changeOf, counterpartIn, recordOf, rowsLike, rowTextsOf, usualWords, withoutFarRows } from "./rowTexts.ts";
import { headingsOver, NEAR, textsBeside } from "./surroundings.ts";
import { isPresent } from "./util.ts";

const MOST_LOOKALIKES = 200;
const MOST_IN_ROW = 40;
const MOST_WRAPPERS = 6;

/** What its name is made of. `Descriptions.shows` in the protocol explains each. */
type Showing = "name" | "caption" | "choice" | "setting" | "value" | "entry" | "content";
type Test = (other: DomElement) => boolean;

/** The nearest few elements that might bear the same name. This runs on every action, so it measures little. */
export function possibleLookalikes(element: Element, words = "") {
  const text = element.textContent.trim();
  const label = element.getAttribute("aria-label");
  const isSmall = (other: Element) => other.childElementCount <= element.childElementCount + 2;
  const isNameless = isControl(element) && !!text && !nameOf(element);
  const alike = (other: Element) =>
    label ? other.getAttribute("aria-label") === label : holdsValue(element) || (isNameless && other.role === element.role) || (isSmall(other) && (words ? other.textContent.includes(words) : other.textContent.trim() === text));
  const tag = CSS.escape(element.localName);
  const all = (treeOf(element) === document ? [...document.querySelectorAll(tag)] : queryAll(tag)).filter((each) => each === element || alike(each));
  const start = Math.max(0, all.indexOf(element) - MOST_LOOKALIKES / 2);
  return all.slice(start, start + MOST_LOOKALIKES);
}

/** An editor that draws its text itself, and takes the keys in a field that is out of sight. */
function isInEditor(element: DomElement) {
  const isCatcher = (each: DomElement) => (isRelay(each) && each.checkVisibility()) || ("editContext" in each && !!each.editContext);
  const catches = (box: Element) => box !== document.body && [...box.querySelectorAll(":scope > *, :scope > * > textarea")].slice(0, 30).some(isCatcher);
  const holdsOne = [...element.querySelectorAll("textarea, [contenteditable], [role=textbox]")].slice(0, 3).some((each) => isCatcher(each) || isEditingHost(each));
  return !!element.isContentEditable || isCatcher(element) || holdsOne || ancestorsOf(element, MOST_WRAPPERS - 2).some(catches);
}

/** It opens a list, and reads as what was chosen there. */
function showsChoice(element: DomElement) {
  if (holdsValue(element) || labelsOf(element).length) return false;
  const isPicker = roleOf(element) === "combobox" || element.ariaHasPopup === "listbox" || isDrawnSelect(element);
  const labels = element.ariaLabelledByElements ?? [];
  return isPicker && (!!nameOf(element) || roleOf(element) === "generic") && (labels.length ? labels.some((label) => holds(element, label)) : !element.ariaLabel);
}

function showingOf(element: DomElement, name: string, peers: string[], isListed: boolean): Showing {
  if (!name) return "name";
  if (holdsValue(element)) return nameOf(element) ? "name" : "caption";
  const isPlain = !isControl(element);
  if (changeOf({ text: name, holder: element }) === "by_itself" && isPlain && runsIn(element, 2).length > 1) return "content";
  if (roleOf(element) === "generic" && !nameOf(element) && isInEditor(element)) return "content";
  if (showsChoice(element)) return "choice";
  const term = /^[^:]+: (?=\S)/.exec(name)?.[0];
  const sharesTerm = (other: DomElement) => other !== element && nameOf(other).startsWith(term!);
  if (term && !isListed && (element.ariaExpanded || element.ariaHasPopup) && !queryAll("[aria-expanded], [aria-haspopup]").some(sharesTerm)) return "setting";
  if (!isListed || wordedRowOf(element).row === element || element.ariaLabel) return "name";
  const fillsCell = isCell(element) || (isPlain && !!columnAt(element) && runsIn(cellsAround(element)[cellNumberOf(element) - 1] ?? element, 2).length === 1);
  const differs = peers.length >= (isPlain ? 2 : 3) && new Set([name, ...peers]).size > (peers.length + 1) * 0.7;
  const isFigure = /\d/.test(name) && changeOf({ text: name, holder: element }) !== "seldom";
  if (isPlain && !peers.includes(name) && (fillsCell || (isFigure && runsIn(element, 2).length === 1))) return "value";
  return differs || (isFigure && peers.some((each) => each !== name)) || (roleOf(element) === "link" && !peers.length && /\d|\s.+\s/.test(name)) ? "entry" : "name";
}

/** "Inbox" for "Inbox (3)", for "Inbox" with a badge, and for the link "3 Inbox". */
function stemOf(element: DomElement, name: string) {
  const runs = runsIn(element, 4).map((run) => run.text);
  const isBadge = (text?: string) => runs.length > 1 && /^\d{1,4}\+?$|^\d[\d.]*[kK]$/.test(text ?? "");
  const isLeading = /^(link|tab)$/.test(roleOf(element)) && /^\d+ \p{L}+$/u.test(name);
  const stem = isBadge(runs.at(-1)) ? name.replace(/\s*[\d.]+[+kK]?$/, "") : isLeading ? name.replace(/^\d+ /, "") : name.replace(/\s*[([]\d{1,3}\+?[)\]]$/, "");
  return /\p{L}/u.test(stem) ? stem : name;
}

/** The text before it, unless that is a figure or belongs to a neighbour. */
function lastingTextBefore(element: DomElement) {
  const run = runBefore(element);
  if (!run || !/\p{L}/u.test(run.text) || changeOf(run) !== "seldom" || run.holder.isContentEditable) return "";
  const owner = closest(run.holder, (each) => holds(each, element) || isMarkedRow(each) || (isActionable(each) && !holdsValue(element)));
  return !owner || holds(owner, element) ? run.text : "";
}

/** The name of a page's main part, of a document's panel or of a post is that of the record on show. */
function lastingSection(element: Element) {
  const isDialog = (each: Element) => roleOf(each).endsWith("dialog");
  const isLasting = (each: Element) => isDialog(each) || (!/^(main|article|application)$/.test(roleOf(each)) && !/\d/.test(nameOf(each)));
  const [section] = sectionsAround(element);
  return { name: section ? nameOf(section) : "", lasts: !!section && isLasting(section) && (isDialog(section) || !document.title.includes(nameOf(section))) };
}

/** Each description but those of its name and its row, with the test of whether another element has it too. */
function partsOf(element: DomElement, name: string, showing: Showing) {
  const parts: Record<string, string> = {};
  const tests: Record<string, Test> = {};
  const offer = (key: string, value: string, test: Test) => value && ([parts[key], tests[key]] = [value, test]);
  const offerBy = (key: string, measure: (each: DomElement) => string, value = measure(element)) => offer(key, value, (other) => measure(other) === value);
  const section = lastingSection(element).name;
  offer("section", section, (other) => sectionsAround(other).some((each) => nameOf(each) === section));
  offerBy("column", columnAt);
  offerBy("cell", (each) => String(cellNumberOf(each) || ""));
  offerBy("heading", headingAbove);
  offerBy("after", textBefore, lastingTextBefore(element));
  if (showing === "choice" || (!name && holdsValue(element) && !wordedRowOf(element).kind.startsWith("marked"))) offerBy("label", captionFor);
  if (!nameOf(element) && (!name || showing === "content")) offerBy("hint", hintOf);
  for (const [key, value] of lastingAttributes(element)) offerBy(key, ATTRIBUTES[key as Attribute], value);
  const late = lateness(element);
  offer("opened", late ? (floats(element) ? "floating" : "in place") : "", (other) => lateness(other) >= late);
  offer("focused", takesText(element) && wasGivenFocus(element) ? (isInEditor(element) ? "editor" : "field") : "", () => false);
  return { parts, tests };
}

/** A section of a form or of a side bar may begin as its neighbour does, and still be no record. */
function standsInList(element: DomElement, name: string) {
  const { row, kind } = wordedRowOf(element);
  if (!row || !recordOf(element) || kind === "marked") return kind === "marked";
  const isOnlyOne = () => !rowsLike(row).some((other) => counterpartIn(other, row, element));
  const isNamedField = holdsValue(element) && !/^(button|submit|image)$/.test(element.type ?? "") && !!name;
  return !isNamedField && !(name && (element.ariaExpanded || element.ariaChecked)) && (isCard(row) || !isOnlyOne() || rowsLike(row).length > 1);
}

/** `lookalikes` are in the page's order. They stand in for those of the same name, for an element that is read. */
export function descriptionsOf(element: DomElement, role: string, name: string, lookalikes?: DomElement[]) {
  const { row } = wordedRowOf(element);
  const isInRow = !!recordOf(element) || standsInGridLine(element);
  const counterparts = row && recordOf(element) ? rowsLike(row).map((other) => counterpartIn(other, row, element)).filter(isPresent).filter(isShown) : [];
  const nameFor = name && name === declaredLabelOf(element) ? declaredLabelOf : labelOf;
  const showing = lookalikes ? "value" : showingOf(element, name, counterparts.map(nameFor), isInRow);
  const stem = name && stemOf(element, name);
  const isInName = ({ text, holder }: Run) => (isControl(element) ? name.includes(text) : popupOf(holder) === popupOf(element));
  const texts = ownTexts(element).length > 1 && !holdsValue(element) && row !== element ? runsIn(element, OWN_TEXTS).filter(isInName) : [];
  const { parts, tests } = partsOf(element, name, showing);

  const sought = stem !== name ? stem : texts.find((run) => changeOf(run) === "seldom")?.text;
  const pool = withoutFarRows(lookalikes ?? possibleLookalikes(element, sought), element);
  const named = new Set(lookalikes ? pool : elementsOfKind({ role, name }, pool));
  const inRow = isInRow && name ? cellsAround(element).flatMap((cell) => [cell, ...cell.querySelectorAll(CSS.escape(element.localName))]).slice(0, MOST_IN_ROW) : [];
  const isAkin = (other: DomElement) => other.localName === element.localName && roleOf(other) === role && isFindable(other) && (role !== "generic" || isActionable(other));
  const sameClass = showing === "content" && element.classList[0] ? queryAll(`.${CSS.escape(element.classList[0])}`).slice(0, MOST_LOOKALIKES) : [];
  const akin = lookalikes ? [] : [...sameClass, ...(sought || showing === "caption" ? pool : []), ...counterparts, ...inRow, ...withoutFarRows(sharersOf(element).slice(0, MOST_LOOKALIKES), element)].filter(isAkin);
  const rivals = [...new Set([...named, ...akin])].filter((each) => each !== element);

  const wordsOf = (other: DomElement) => new Set(runsInLine(other).map((run) => run.text));
  const isElsewhere = (other: DomElement) => wordedRowOf(other).row !== row || (standsInGridLine(element) && cellsAround(other)[0] !== cellsAround(element)[0]);
  const theirWords = new Map(row || isInRow ? rivals.map((other) => [other, wordsOf(other)]) : []);
  const rivalRows = [...named].filter((other) => other !== element && isElsewhere(other)).map((other) => theirWords.get(other)).filter(isPresent);
  const ofRow = row || isInRow ? rowTextsOf(element, row ?? element, rivalRows) : { texts: [], usual: null };

  const byShares = Map.groupBy(rivals, (other) => {
    const shares = Object.keys(tests).filter((key) => tests[key](other));
    if (named.has(other)) shares.push("name");
    if (stem !== name && stemOf(other, nameFor(other)) === stem) shares.push("stem");
    texts.forEach((run, index) => ownTexts(other).includes(run.text) && shares.push(`text ${index}`));
    ofRow.texts.forEach(({ text }, index) => theirWords.get(other)?.has(text) && shares.push(`row ${index}`));
    return shares.join();
  });
  const precedes = (other: Element) => (named.has(other) ? pool.indexOf(other) < pool.indexOf(element) : !!(element.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_PRECEDING));
  const neighbours = name.includes(" ") ? rowsLike(element).map((each) => [each.textContent]) : [];
  return {
    shows: showing,
    stem: stem === name ? "" : stem,
    texts: texts.map((run) => ({ text: run.text, changes: changeOf(run) })),
    parts,
    section_lasts: lastingSection(element).lasts,
    row: ofRow.texts,
    standing: row === element && isInRow ? ("row" as const) : standsInList(element, name) ? ("listed" as const) : isInRow ? ("repeated" as const) : ("alone" as const),
    needs_cell: standsInGridLine(element),
    usual: isInRow ? ofRow.usual && [...new Set([...ofRow.usual, ...(usualWords([name], counterparts.map((each) => [nameFor(each)])) ?? [])])] : usualWords([name], neighbours),
    rivals: [...byShares].map(([shares, group]) => ({ shares: shares.split(",").filter(Boolean), before: group.filter(precedes).length })),
    under: headingsOver(element),
    ...textsBeside(element, NEAR),
  };
}
