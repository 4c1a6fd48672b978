// Finding elements from a description in words, which new wrappers, classes and order do not change.

import {
  allRoots, attributeOf, childrenOf, closest, type DomElement, focusedElement, holds, holdsValue, isBlock, isElement, isGone,
  isShown, isText, lineage, measured, parentOf, queryAll, treeOf, UNDRAWN,
} from "./dom.ts";
import { checkedState, isConcealed, rawValue, shownValue } from "./fields.ts";
import { isDisabled, takesRef } from "./interactive.ts";
import { declaredLabelOf, labelOf, shownHintOf, shownRoleOf } from "./labels.ts";
import { hintOf, labelsOf, nameOf } from "./names.ts";
import { overlayAround } from "./overlays.ts";
import { paintedLines, PAINTERS } from "./painted.ts";
import { refOf } from "./refs.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { isButton, isCell, isDataRow, isTableRow, ROW_RUNS, rowWords } from "./rows.ts";
import { columnOf } from "./table.ts";
import { clip, isPresent, NAME_LIMIT, patternOf, quote, Refusal, tidy } from "./util.ts";
import { fadedBy, sightOf } from "./visibility.ts";

export const SHOWN_LOOKALIKES = 5;
const MOST_FOUND = 5000;
const ERROR_MESSAGES = "[role=alert], [class*=error i], [class*=invalid-feedback], [class*=alert-danger]";

/** A whole text, or a regular expression for one. Case does not count. */
type TextMatcher = string | { pattern: string; compiled?: RegExp };

/** What an element is. */
interface Kind {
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
export interface Qualifiers<Text = TextMatcher | null> {
  row?: NonNullable<Text>[];
  section?: Text;
  column?: Text;
  heading?: Text;
  after?: Text;
  /** Counts from 1. */
  nth?: number | null;
}

type Locator = Kind & Qualifiers;

export function locate(locator: Locator, limit: number) {
  const candidates = elementsOfKind(locator).filter((each) => !locator.overlay || overlayAround(each));
  const all = narrowed(candidates, locator);
  const found = locator.nth ? all.slice(locator.nth - 1, locator.nth) : all;
  const others = found.length === 1 ? [] : (found.length ? found : candidates).slice(0, 10 * SHOWN_LOOKALIKES);
  const places = new Set(others.map((each) => clip(rowWords(each).join(" | ") || headingAbove(each) || saidBy(each), 100)));
  return {
    count: found.length,
    found: found.slice(0, Math.min(limit, MOST_FOUND)).map(matchOf),
    lookalikes: [...places].slice(0, SHOWN_LOOKALIKES),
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
    focused: holds(element, focusedElement() ?? document.documentElement),
  };
}

function fits(wanted: TextMatcher, text: string) {
  if (typeof wanted === "string") return wanted.toLowerCase() === text.toLowerCase();
  return (wanted.compiled ??= new RegExp(`^(?:${wanted.pattern})$`, "i")).test(text);
}

const isFindable = (element: DomElement) => isShown(element) || (holdsValue(element) && (labelsOf(element).some(isShown) || element.type === "file"));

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

function elementsCalled({ css, role, name, hint, text, hidden, asList }: Kind, pool: DomElement[], naming: typeof AS_DECLARED | typeof AS_SHOWN) {
  const isNamed = name != null || hint != null;
  const found = pool.filter((element) => {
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
export function narrowed(candidates: DomElement[], { css, role, row = [], section, column, heading, after }: Locator) {
  const found = candidates.filter(
    (element) =>
      row.every((wanted) => rowWords(element).some((text) => fits(wanted, text))) &&
      (!section || sectionsAround(element).some((each) => fits(section, nameOf(each)))) &&
      (!column || fits(column, columnOf(element))) &&
      (!heading || fits(heading, headingAbove(element))) &&
      (!after || fits(after, textBefore(element))),
  );
  return css || role ? found : outermost(found);
}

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

export const textBefore = measured((element) => {
  for (const node of backwardsFrom(element)) if (isText(node) && /[\p{L}\d]/u.test(node.data)) return clip(tidy(node.data), NAME_LIMIT);
  return "";
});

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
