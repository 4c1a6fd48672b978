// Finding elements from a description in words, which new wrappers, classes and order do not change.

import { ATTRIBUTE_NAMES, type Attribute, ATTRIBUTES } from "./attributes.ts";
import { captionOf } from "./captions.ts";
import { cellNumberOf, cellsAround, columnAt, runsAround, runsInLine } from "./cells.ts";
import {
  allRoots, attributeOf, childrenOf, closest, type DomElement, focusedElement, holds, holdsValue, isBlock, isElement, isGone,
  isShown, isText, lineage, measured, parentOf, queryAll, type Run, runsIn, treeOf, UNDRAWN,
} from "./dom.ts";
import { checkedState, isConcealed, rawValue, shownValue } from "./fields.ts";
import { isDisabled, takesRef } from "./interactive.ts";
import { declaredLabelOf, labelOf, shownHintOf, shownRoleOf } from "./labels.ts";
import { contentText, hintOf, labelsOf, nameOf } from "./names.ts";
import { latestOf } from "./opened.ts";
import { overlayAround } from "./overlays.ts";
import { paintedLines, PAINTERS } from "./painted.ts";
import { called, refOf } from "./refs.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { isButton, isCell, isDataRow, isMarkedRow, isTableRow, ROW_RUNS, rowWords, wordedRowOf } from "./rows.ts";
import { saysNear, wordsNear } from "./surroundings.ts";
import { clip, isPresent, NAME_LIMIT, patternOf, quote, Refusal, tidy } from "./util.ts";
import { fadedBy, sightOf } from "./visibility.ts";

export const SHOWN_LOOKALIKES = 5;
const SHOWN_INSTEAD = 3;
export const OWN_TEXTS = 6;
const MOST_FOUND = 5000;
const ERROR_MESSAGES = "[role=alert], [class*=error i], [class*=invalid-feedback], [class*=alert-danger]";

/** A whole text, or a regular expression for one. Case does not count. */
export type TextMatcher = string | { pattern: string; compiled?: RegExp };

/** Each is a description by itself. */
type Clues = Partial<Record<Attribute | "name" | "label" | "hint" | "heading" | "after", TextMatcher | null>>;

/** What an element is. */
interface Kind extends Partial<Record<Attribute, TextMatcher | null>> {
  css?: string | null;
  role?: string | null;
  name?: TextMatcher | null;
  hint?: TextMatcher | null;
  text?: TextMatcher | null;
  /** Also finds what is not shown. */
  hidden?: boolean;
  /** Leaves out a table's headings and totals. */
  asList?: boolean;
  /** Only in a dialog, a menu or a bar that lies over the page. */
  overlay?: boolean;
}

/** Where it stands. */
interface Qualifiers {
  row?: TextMatcher[];
  /** The column in which the first text of `row` stands, if the row has such a column. */
  rowColumn?: TextMatcher | null;
  section?: TextMatcher | null;
  column?: TextMatcher | null;
  cell?: number | null;
  heading?: TextMatcher | null;
  after?: TextMatcher | null;
  label?: TextMatcher | null;
  has?: TextMatcher | null;
  opened?: boolean;
  focused?: boolean;
  anyOf?: Clues | null;
  /** Counts from 1. */
  nth?: number | null;
}

/** What must not speak against it. */
interface Conditions {
  also?: Clues | null;
  under?: { pattern: string }[];
  beside?: { pattern: string }[];
}

export type Locator = Kind & Qualifiers & Conditions;

export function locate(locator: Locator, limit: number) {
  const candidates = elementsOfKind(locator).filter((each) => !locator.overlay || overlayAround(each));
  const all = narrowed(candidates, locator);
  const { found, objection } = cleared(locator.nth ? all.slice(locator.nth - 1, locator.nth) : all, locator);
  const others = found.length === 1 ? [] : (found.length ? found : candidates).slice(0, 10 * SHOWN_LOOKALIKES);
  const places = new Set(others.map((each) => clip(rowWords(each).join(" | ") || headingAbove(each) || saidBy(each), 100)));
  return {
    count: found.length,
    found: found.slice(0, Math.min(limit, MOST_FOUND)).map(matchOf),
    lookalikes: [...places].slice(0, SHOWN_LOOKALIKES),
    objection,
  };
}

function matchOf(element: DomElement) {
  const checked = checkedState(element);
  const isReadable = holdsValue(element) && element.localName !== "select" && element.type !== "password" && !isConcealed(element);
  return {
    ref: refOf(element),
    row: rowWords(element).slice(0, ROW_RUNS),
    value: (isReadable ? (rawValue(element) ?? "") : saidBy(element)).slice(0, 10000),
    checked: checked == null ? null : checked === "true",
    disabled: isDisabled(element),
    focused: hasFocus(element),
  };
}

function fits(wanted: TextMatcher, text: string) {
  if (typeof wanted === "string") return wanted.toLowerCase() === text.toLowerCase();
  return (wanted.compiled ??= new RegExp(`^(?:${wanted.pattern})$`, "i")).test(text);
}

const hasFocus = (element: Element) => holds(element, focusedElement() ?? document.documentElement);

export const isFindable = (element: DomElement) => isShown(element) || (holdsValue(element) && (labelsOf(element).some(isShown) || element.type === "file"));

export const saidBy = measured((element) => (holdsValue(element) ? shownValue(element) : tidy(element.innerText ?? element.textContent)));

export function holdsText(element: Element) {
  const nodes = [...childrenOf(element)];
  if (isCell(element) || nodes.some((node) => isText(node) && node.data.trim())) return true;
  const parts = nodes.filter(isElement);
  return parts.length > 1 && parts.every((part) => !isBlock(part) && part.textContent.trim() && !isControl(part));
}

export function innermost(elements: DomElement[]) {
  const outer = new Set(elements.flatMap((element) => [...lineage(element)].slice(1)));
  return elements.filter((element) => !outer.has(element));
}

function outermost(elements: DomElement[]) {
  const all = new Set(elements);
  return elements.filter((element) => !closest(element, (each) => each !== element && all.has(each)));
}

/** CSS, or Playwright's `css=`, `xpath=`, `//` and `text=`. */
function querySelector(selector: string): DomElement[] {
  const [, engine, body] = /^(?:(css|xpath|text)=)?(.*)$/s.exec(selector.trim())!;
  const says = (text: string) => (element: Element) => !UNDRAWN.has(element.localName) && patternOf(text).test(element.textContent);
  try {
    if (engine === "xpath" || (!engine && /^\(*\/\//.test(body))) {
      const found = document.evaluate(body, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)!).filter(isElement);
    }
    if (engine === "text") {
      const exact = /^(["'])(.*)\1$/.exec(body)?.[2];
      return innermost(queryAll("body *").filter(exact ? (each) => tidy(each.textContent) === exact : says(body)));
    }
    const [, css, , text] = /^(.*):has-text\((["'])(.*)\2\)$/.exec(body) ?? [];
    return text ? queryAll(css || "*").filter(says(text)) : queryAll(body);
  } catch {
    throw new Refusal("invalid_arguments", `${quote(selector)} is not a selector that this browser knows.`);
  }
}

const AS_DECLARED = { role: roleOf, name: declaredLabelOf, hint: hintOf };
const AS_SHOWN = { role: shownRoleOf, name: labelOf, hint: shownHintOf };

/** The elements of a kind, wherever they stand. What the markup declares comes first, so that a saved routine keeps its meaning. */
export function elementsOfKind(kind: Kind, pool = kind.css ? querySelector(kind.css) : queryAll("*")) {
  const declared = elementsCalled(kind, pool, AS_DECLARED);
  return declared.length || (kind.name == null && kind.hint == null) ? declared : elementsCalled(kind, pool, AS_SHOWN);
}

const attributesOf = (kind: Kind) => ATTRIBUTE_NAMES.filter((key) => kind[key] != null);

function elementsCalled(kind: Kind, pool: DomElement[], naming: typeof AS_DECLARED | typeof AS_SHOWN) {
  const { role, name, hint, text, hidden, asList } = kind;
  const [isNamed, attributes] = [name != null || hint != null, attributesOf(kind)];
  const css = kind.css || attributes.length > 0;
  const found = pool.filter((element) => {
    if (!attributes.every((key) => fits(kind[key]!, ATTRIBUTES[key](element)))) return false;
    if (role ? roleOf(element) !== role && naming.role(element) !== role : !css && isNamed && !isControl(element)) return false;
    if (!css && !isNamed && (!role || role === "generic") && !holdsText(element)) return false;
    if (!css && !isNamed && !role && text == null && closest(element, (each) => isButton(each) || each.control)) return false;
    if (asList && isTableRow(element) && !isDataRow(element)) return false;
    if (name != null && !fits(name, naming.name(element))) return false;
    if (hint != null && (nameOf(element) || !fits(hint, naming.hint(element)))) return false;
    if (role === "generic" && isNamed && !takesRef(element)) return false;
    return (hidden || isFindable(element)) && (text == null || fits(text, saidBy(element)));
  });
  return text != null && !css ? innermost(found) : found;
}

/** Those of the candidates that stand where the locator says. */
export function narrowed(candidates: DomElement[], locator: Locator): DomElement[] {
  const { css, role, section, column, cell, heading, after, label, has, opened, focused, anyOf } = locator;
  let found = candidates.filter(
    (element) =>
      (!focused || hasFocus(element)) &&
      (!has || ownTexts(element).some((text) => fits(has, text))) &&
      standsInRow(element, locator) &&
      (!section || sectionsAround(element).some((each) => fits(section, nameOf(each)))) &&
      (!column || fits(column, columnAt(element))) &&
      (!cell || cell === cellNumberOf(element)) &&
      (!label || fits(label, captionFor(element))) &&
      (!heading || fits(heading, headingAbove(element))) &&
      (!after || fits(after, textBefore(element))),
  );
  if (anyOf) found = agreedOn(found, anyOf, role) ?? [];
  if (opened) found = latestOf(found);
  return css || role || attributesOf(locator).length ? found : outermost(found);
}

const matching = (locator: Locator, pool?: DomElement[]) => {
  const isOnlyPlaced = !!pool && locator.name == null && locator.hint == null && !attributesOf(locator).length;
  return narrowed(isOnlyPlaced ? pool : elementsOfKind(locator, pool), locator);
};

const entriesOf = (clues?: Clues | null) => Object.entries(clues ?? {}).filter(([, wanted]) => wanted != null);

/** Those of the elements on which the clues agree. A clue that holds of none says nothing, and if all do so, this is null. */
function agreedOn(elements: DomElement[], clues: Clues, role?: string | null) {
  const votes = entriesOf(clues).map(([key, wanted]) => matching({ role, [key]: wanted }, elements)).filter((each) => each.length);
  return votes.length ? elements.filter((element) => votes.every((each) => each.includes(element))) : null;
}

/** Those that nothing speaks against. An attribute does if it has passed to another element of the role, whatever that is called. */
function cleared(found: DomElement[], locator: Locator) {
  const objecting = (key: string, instead: string[], index = 0) => ({ found: [], objection: { key, index, instead: instead.slice(0, SHOWN_INSTEAD) } });
  const { role, row, rowColumn, column, cell, also, anyOf } = locator;
  if (!found.length) return { found, objection: null };
  let left = agreedOn(found, also ?? {}, role) ?? found;
  if (!left.length) return objecting("also", []);
  for (const [key, wanted] of [...entriesOf(also), ...entriesOf(anyOf)]) {
    if (!(key in ATTRIBUTES) || matching({ role, [key]: wanted }, left).length) continue;
    const others = matching({ role, row, rowColumn, column, cell, [key]: wanted }).filter((other) => !left.some((each) => holds(other, each) || holds(each, other)));
    if (others.length) return objecting(key, others.map(called));
  }
  for (const key of ["under", "beside"] as const) {
    for (const [index, { pattern }] of (locator[key] ?? []).entries()) {
      const meeting = left.filter((element) => saysNear(element, key, pattern));
      if (!meeting.length) return objecting(key, wordsNear(left[0], key), index);
      left = meeting;
    }
  }
  return { found: left, objection: null };
}

function standsInRow(element: Element, { name, row = [], rowColumn, column, cell }: Locator) {
  if (!row.length) return true;
  // An item with one text would otherwise borrow its neighbours'.
  const isItem = name == null && isMarkedRow(element) && wordedRowOf(element).kind === "lone";
  const runs = isItem ? runsIn(element, ROW_RUNS) : column || cell ? runsInLine(element) : runsAround(element);
  if (!row.every((wanted) => runs.some(({ text }) => fits(wanted, text)))) return false;
  const isKeyColumn = (part: Element) => fits(rowColumn!, columnAt(part));
  return !rowColumn || runs.some(({ text, holder }) => fits(row[0], text) && isKeyColumn(holder)) || !cellsAround(element).some(isKeyColumn);
}

export const ownTexts = measured((element) => runsIn(element, OWN_TEXTS).map((run) => run.text));

/** The words that say what a field or a picker is for, apart from what it shows. */
export const captionFor = measured((element) => {
  const labels = [...(element.ariaLabelledByElements ?? []), ...labelsOf(element)].filter((label) => !holds(element, label));
  return tidy(labels.map((label) => contentText(label, element)).join(" ")) || (captionOf(element, false)?.text ?? "");
});

function* backwardsFrom(element: Element) {
  function* within(node: Node): Generator<Node> {
    if (isElement(node) && (isGone(node) || holdsValue(node))) return;
    if (isElement(node)) for (const child of [...childrenOf(node)].reverse()) yield* within(child);
    yield node;
  }
  for (const each of lineage(element)) {
    for (let node = each.previousSibling; node; node = node.previousSibling) yield* within(node);
  }
}

export const runBefore = measured((element): Run | null => {
  for (const node of backwardsFrom(element)) if (isText(node) && /[\p{L}\d]/u.test(node.data)) return { text: clip(tidy(node.data), NAME_LIMIT), holder: parentOf(node)! };
  return null;
});

export const textBefore = (element: Element) => runBefore(element)?.text ?? "";

const shownHeadings = measured((root: ParentNode) => [...root.querySelectorAll("h1, h2, h3, h4, h5, h6, [role=heading]")].filter(isShown));

export const headingAbove = measured((element): string => {
  const root = treeOf(element);
  const heading = shownHeadings(root).findLast((each) => element.compareDocumentPosition(each) === Node.DOCUMENT_POSITION_PRECEDING);
  return heading ? nameOf(heading) : root instanceof ShadowRoot ? headingAbove(root.host) : "";
});

/** The named dialogs, forms and regions around an element, innermost first. */
export const sectionsAround = (element: Element) => [...lineage(element)].slice(1).filter((each) => REGION_ROLES.has(roleOf(each)) && nameOf(each));

/** Words for screen readers count: an application announces what it has done in them, and saved routines expect them. */
const isFaded = (node: Node) => !!fadedBy(isElement(node) ? node : parentOf(node)!) && sightOf(node) === "absent";

/** `bare` is the pattern without its word boundaries, which neighbours on one line run over: "SaveSaved". */
export function saysText(pattern: string, bare: string) {
  const [wanted, loosely] = [new RegExp(pattern, "i"), new RegExp(bare, "i")];
  function says(node: Node): boolean {
    if (isText(node)) return isShown(node) && wanted.test(tidy(node.data)) && !isFaded(node);
    if (!isElement(node) || !loosely.test(saidBy(node)) || isGone(node)) return false;
    if (holdsValue(node)) return wanted.test(saidBy(node));
    const inner = [...node.childNodes].filter((each) => loosely.test(isElement(each) ? saidBy(each) : tidy(each.textContent ?? "")));
    return inner.some(says) || (wanted.test(saidBy(node)) && !isFaded(node) && !inner.some((each) => isFaded(each) || (isElement(each) && isBlock(each))));
  }
  const paints = (each: Element) => isShown(each) && paintedLines(each)?.some(({ text }) => wanted.test(text));
  return [...document.querySelectorAll(PAINTERS)].some(paints) || [...allRoots()].some((root) => (root === document ? says(document.body ?? document.documentElement) : [...root.childNodes].some(says)));
}

/** Alerts, error messages, and what invalid fields say of themselves. */
export function errorMessages() {
  const descriptionsOf = (field: Element) =>
    ["aria-errormessage", "aria-describedby"].flatMap((name) => attributeOf(field, name).split(/\s+/)).map((id) => treeOf(field).getElementById(id));
  const described = queryAll("[aria-invalid=true]").flatMap(descriptionsOf).filter(isPresent).filter(isShown);
  const marked = queryAll(ERROR_MESSAGES).filter((each) => !isControl(each) && !each.querySelector("input, select, textarea") && isShown(each) && !fadedBy(each));
  // A field's description is as often its help text, so those that are marked as errors come first.
  const said = innermost(marked.length ? marked : described).map(saidBy);
  const invalid = queryAll(":user-invalid").filter(isShown).map((field) => [nameOf(field), field.validationMessage].filter(Boolean).join(": "));
  return [...said, ...invalid].filter((text) => text.length > 1).map((text) => clip(text, 300)).slice(0, 10);
}
