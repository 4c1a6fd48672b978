// @ts-nocheck
// Finding elements from a description. Each text in one is `{pattern}` or, from `placeOf`, a plain string.

import { isDataRow, isTableRow } from "./collect-columns.ts";
import {
  allRoots, childrenOf, closest, focusedElement, holds, holdsValue, isBlock, isElement, isGone, isScroller, isShown, isText,
  lineage, measured, shownFrames, textsOf, UNDRAWN,
} from "./dom.ts";
import { checkedState, isConcealed, rawValue, shownValue } from "./fields.ts";
import { isActionable, isDisabled, takesRef } from "./interactive.ts";
import { columnOf, headingAbove, isButton, isCell, MOST_ROW_RUNS, rowWords, sectionsAround, textBefore } from "./locate-rows.ts";
import { hintOf, labelsOf, nameOf } from "./names.ts";
import { refOf } from "./refs.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { clip, patternOf, quote, Refusal, tidy } from "./util.ts";

export const SHOWN_LOOKALIKES = 5;
const MOST_FOUND = 5000;
const COMPLAINTS = "[role=alert], [class*=error i], [class*=invalid-feedback], [class*=alert-danger]";

function fits(wanted, text) {
  if (typeof wanted === "string") return wanted.toLowerCase() === text.toLowerCase();
  return (wanted.compiled ??= new RegExp(`^(?:${wanted.pattern})$`, "i")).test(text);
}

const isFindable = (element) => isShown(element) || (holdsValue(element) && (labelsOf(element).some(isShown) || element.type === "file"));
export const everyElement = (selector = "*") => [...allRoots()].flatMap((root) => [...root.querySelectorAll(selector)]);

/** The name that a Target gives it. */
export function labelOf(element) {
  const isHolder = isControl(element) || isScroller(element) || REGION_ROLES.has(roleOf(element));
  return nameOf(element) || (isHolder ? "" : (textsOf(element, 1, isActionable)[0] ?? ""));
}

export const saidBy = measured((element) => (holdsValue(element) ? shownValue(element) : tidy(element.innerText ?? element.textContent)));

export function holdsText(element) {
  const nodes = [...childrenOf(element)];
  if (isCell(element) || nodes.some((node) => isText(node) && node.data.trim())) return true;
  const parts = nodes.filter(isElement);
  return parts.length > 1 && parts.every((part) => !isBlock(part) && part.textContent.trim() && !isControl(part));
}

const without = (elements, relatives) => {
  const dropped = new Set(relatives);
  return elements.filter((element) => !dropped.has(element));
};
export const innermost = (elements) => without(elements, elements.flatMap((element) => [...lineage(element)].slice(1)));
export function outermost(elements) {
  const all = new Set(elements);
  return elements.filter((element) => !closest(element, (each) => each !== element && all.has(each)));
}

/** CSS, or Playwright's `css=`, `xpath=`, `//` and `text=`. */
function selected(selector) {
  const [, engine, body] = /^(?:(css|xpath|text)=)?(.*)$/s.exec(selector.trim());
  try {
    if (engine === "xpath" || (!engine && /^\(*\/\//.test(body))) {
      const found = document.evaluate(body, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)).filter(isElement);
    }
    const says = (words) => (element) => !UNDRAWN.has(element.localName) && patternOf(words).test(element.textContent);
    if (engine === "text") {
      const exact = /^(["'])(.*)\1$/.exec(body)?.[2];
      return innermost(everyElement("body *").filter(exact ? (each) => tidy(each.textContent) === exact : says(body)));
    }
    const [, css, , words] = /^(.*):has-text\((["'])(.*)\2\)$/.exec(body) ?? [];
    return words ? everyElement(css || "*").filter(says(words)) : everyElement(body);
  } catch {
    throw new Refusal("invalid_arguments", `${quote(selector)} is not a selector that this browser knows.`);
  }
}

/** The elements of the described kind, wherever they stand. */
export function ofKind({ css, role, name, hint, text, hidden, asList }, pool) {
  const isWorded = name != null || hint != null;
  let found = (pool ?? (css ? selected(css) : everyElement())).filter((element) => {
    if (role ? roleOf(element) !== role : !css && isWorded && !isControl(element)) return false;
    if (!css && !isWorded && (!role || role === "generic") && !holdsText(element)) return false;
    if (!css && !isWorded && !role && text == null && closest(element, (each) => isButton(each) || !!each.control)) return false;
    if (asList && isTableRow(element) && !isDataRow(element)) return false;
    if (name != null && !fits(name, labelOf(element))) return false;
    if (hint != null && (nameOf(element) || !fits(hint, hintOf(element)))) return false;
    if (role === "generic" && isWorded && !takesRef(element)) return false;
    return (hidden || isFindable(element)) && (text == null || fits(text, saidBy(element)));
  });
  if (text != null && !css) found = innermost(found);
  return found;
}

function standsAt(element, { row = [], section, heading, after, column }) {
  return (
    row.every((wanted) => rowWords(element).some((text) => fits(wanted, text))) &&
    (!section || sectionsAround(element).some((each) => fits(section, nameOf(each)))) &&
    (!column || fits(column, columnOf(element))) &&
    (!heading || fits(heading, headingAbove(element))) &&
    (!after || fits(after, textBefore(element)))
  );
}

export function narrowed(kind, description) {
  const found = kind.filter((element) => standsAt(element, description));
  return description.css || description.role ? found : outermost(found);
}

function foundAs(element) {
  const checked = checkedState(element);
  const value = element.type === "password" ? shownValue(element) : holdsValue(element) && element.localName !== "select" && !isConcealed(element) ? rawValue(element) : saidBy(element);
  return {
    ref: refOf(element),
    row: rowWords(element).slice(0, MOST_ROW_RUNS),
    value: value.slice(0, 10000),
    checked: checked == null ? null : checked === "true",
    disabled: isDisabled(element),
    focused: holds(element, focusedElement() ?? document.documentElement),
  };
}

export function locate(description, limit) {
  const kind = ofKind(description);
  const all = narrowed(kind, description);
  const found = description.nth ? all.slice(description.nth - 1, description.nth) : all;
  const others = found.length === 1 ? [] : (found.length ? found : kind).slice(0, 10 * SHOWN_LOOKALIKES);
  const places = new Set(others.map((each) => clip(rowWords(each).join(" | ") || headingAbove(each) || saidBy(each), 100)));
  return {
    count: found.length,
    found: found.slice(0, Math.min(limit, MOST_FOUND)).map(foundAs),
    lookalikes: [...places].slice(0, SHOWN_LOOKALIKES),
  };
}

export const frameElements = () => shownFrames(document).map((frame) => ({ ref: refOf(frame), name: nameOf(frame) }));

/** `bare` is the pattern without its word boundaries, which neighbours on one line run over: "SaveSaved". */
export function saysText(pattern, bare) {
  const [wanted, loosely] = [new RegExp(pattern, "i"), new RegExp(bare, "i")];
  function says(node) {
    if (isText(node)) return isShown(node) && wanted.test(tidy(node.data));
    if (!isElement(node) || !loosely.test(saidBy(node)) || isGone(node)) return false;
    return wanted.test(saidBy(node)) || [...node.childNodes].some(says);
  }
  return [...allRoots()].some((root) => [...(root === document ? [document.body ?? document.documentElement] : root.childNodes)].some(says));
}

/** Alerts, error messages, and what invalid fields say of themselves. */
export function complaints() {
  const described = (field) => ["aria-errormessage", "aria-describedby"].flatMap((name) => field.getAttribute(name)?.split(/\s+/) ?? []);
  const invalid = everyElement("[aria-invalid=true]").flatMap((field) => described(field).map((id) => field.getRootNode().getElementById(id)));
  const marked = everyElement(COMPLAINTS).filter((each) => !isControl(each) && !each.querySelector("input, select, textarea") && isShown(each));
  // A field's description is as often its help text, so those that are marked as errors come first.
  const said = innermost(marked.length ? marked : invalid.filter((each) => each && isShown(each))).map(saidBy);
  const refused = everyElement(":user-invalid").filter(isShown).map((field) => [nameOf(field), field.validationMessage].filter(Boolean).join(": "));
  return [...said, ...refused].filter((text) => text.length > 1).map((text) => clip(text, 300)).slice(0, 10);
}

export const shownLines = () => (document.body?.innerText ?? "").split(/[\n\t]/).map(tidy).filter((line) => line && line.length < 200).slice(0, 3000);

export const source = () => ({ title: document.title, html: document.documentElement.outerHTML, text: document.body?.innerText ?? "" });

export const pageTitle = () => document.title;
