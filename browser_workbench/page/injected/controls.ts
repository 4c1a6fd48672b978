// Which controls a press, a key, a choice or a drop would set off, with the facts by which the user is asked first.
// `Control` in `protocol/elements.py` says what each fact means.

import { findSpot, SPOTS } from "./actionability.ts";
import {
  ancestorsOf, attributeOf, boxOf, childrenOf, closest, type DomElement, elementAt, encloses, focusedElement, hasTag, holds,
  holdsValue, isA, isElement, isFrame, isGone, isModal, isShown, isText, lineage, measured, parentOf, styleOf, type Test,
  textsOf, treeOf,
} from "./dom.ts";
import { fieldIn, isToggle, rawValue, shownValue, takesText } from "./fields.ts";
import { isActionable, onlyWrapsControl, respondsItself } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { resolve } from "./refs.ts";
import { isControl, REGION_ROLES, roleOf } from "./roles.ts";
import { rowOf } from "./rows.ts";
import { foldLabel, optionCalled, optionLabel, ownedBy } from "./options.ts";
import { targetOf } from "./selectorGenerator.ts";
import { clip, isPresent, splitIdentifiers, tidy } from "./util.ts";

type Gesture = "press" | "enter" | "control_enter" | "delete_key" | "choice" | "drop";

const BUTTONS = "button, [role=button], input:is([type=submit], [type=button], [type=image])";
const FIELDS = "input:not([type=hidden], [type=submit], [type=button], [type=image], [type=reset]), textarea, select, [contenteditable], iframe";
const DISCLOSURES =
  "summary, [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded], [popovertarget]:not([popovertargetaction=hide]), [command=show-modal], " +
  ["modal", "dropdown", "collapse", "offcanvas", "tab"].map((kind) => `[data-toggle=${kind}], [data-bs-toggle=${kind}]`).join();
const CURRENCY = String.raw`\p{Sc}|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|RMB|KRW|INR|BRL|MXN|RUB|SEK|NOK|DKK|PLN|CZK|TRY|BTC|ETH|Rs|kr|[Ee]uros?|dollars?)\b|zł|Kč|руб|円|元|원`;
const PRICE = new RegExp(String.raw`(?:${CURRENCY})\.? ?\d|\d(?:[.,]-)? ?(?:${CURRENCY})|\d[.,] ?\d\d ?[A-Z]{3}\b|\b[A-Z]{3} ?[\d,.]+[.,]\d\d\b`, "u");
const FACT_LIMITS = { fields: 24, prices: 6, pageRuns: 3000, before: 240, dialog: 400, groupDepth: 7, searched: 20000 };

export const submitsForm = (element: DomElement) => !!element.form && /^(submit|image)$/.test(element.type ?? "");
const isPressable = (element: DomElement) => isA(element, BUTTONS) || /^(link|menuitem)$/.test(roleOf(element));

/** The shown elements of a kind, through shadow roots. */
function shownWithin(root: Element, selector: string) {
  const found: DomElement[] = [];
  let budget = FACT_LIMITS.searched;
  const visit = (element: Element) => {
    for (const child of childrenOf(element)) {
      if (!isElement(child) || budget-- <= 0 || isGone(child)) continue;
      if (isA(child, selector)) found.push(child);
      else visit(child);
    }
  };
  visit(root);
  return found;
}

const identifierWords = (identifiers: string[], most: number) =>
  splitIdentifiers(identifiers).filter((word) => word.length < 24).slice(0, most).join(" ");

function controlHint(element: DomElement) {
  const icons = [...element.querySelectorAll("svg, use, img, i, span, [icon]")].slice(0, 4);
  const attributes = ["data-icon", "icon", "data-action", "data-command", "data-testid", "name", "id", "class"];
  const picture = (part: Element) => attributeOf(part, "src") || (part instanceof SVGUseElement ? part.href.baseVal : "");
  const file = (part: Element) => /(?<!data:.*)[^/#]+$/.exec(picture(part).slice(0, 300).split("?")[0])?.[0] ?? "";
  const own = [element, ...icons].flatMap((part) => [...attributes.map((name) => attributeOf(part, name)), file(part)]);
  const value = hasTag(element, "button") ? element.value : "";
  // Utility classes can crowd out the one word that tells, so the short hint comes first.
  return identifierWords([hintOf(element), value, ...icons.map((icon) => attributeOf(icon, "class")), ...own], 24);
}

/** The words of the element itself, without those of the controls in it. */
const controlName = (element: DomElement) =>
  nameOf(element) || (holdsValue(element) ? "" : textsOf(element, 3, (each) => isControl(each) || respondsItself(each)).join(" "));

const liesOverPage = (element: Element | null) => !!element && /fixed|absolute/.test(styleOf(element).position) && !encloses(element, document.body);

/** Many a dialog declares no role. It lies over the page, and is known by its class or by its short question. */
const dialogOf = measured((element) => {
  const isMarked = (each: Element) => /modal|dialog|popup|popover|confirm/i.test(attributeOf(each, "class") + attributeOf(each, "id"));
  const asks = (runs: string[]) => runs.length < 9 && /[?？]/.test(runs.join(""));
  return (
    closest(element, (each) => isModal(each) || /dialog$/.test(roleOf(each))) ??
    [...lineage(element)].findLast((each) => isMarked(each) && (liesOverPage(each) || liesOverPage(parentOf(each)))) ??
    closest(element, (each) => liesOverPage(each) && asks(textsOf(each, 9, isPressable)))
  );
});

const fieldsWithin = measured((root) => shownWithin(root, FIELDS).filter((each) => holdsValue(each) || isFrame(each)));

/** The form of a control or, lacking one, the nearest wrapper that holds fields. */
function fieldGroupOf(element: DomElement) {
  const dialog = dialogOf(element);
  const form = element.form instanceof HTMLFormElement ? element.form : closest(element, (each) => each.localName === "form");
  if (form && (!dialog || holds(dialog, form) || submitsForm(element))) return form;
  for (const wrapper of ancestorsOf(element, FACT_LIMITS.groupDepth)) {
    if (fieldsWithin(wrapper).length) return wrapper;
    if (wrapper === dialog || /^(row|article|navigation|menu|menubar|banner|main)$/.test(roleOf(wrapper))) break;
  }
  return null;
}

function fieldType(field: DomElement) {
  if (isFrame(field)) return "frame";
  if (field.localName === "select") return "select";
  if (hasTag(field, "input")) return roleOf(field) === "searchbox" ? "search" : field.type;
  return closest(field, (each) => isA(each, ".cm-editor, .CodeMirror, .monaco-editor, .ace_editor, .xterm")) ? "code" : "multiline";
}

const formFieldOf = (field: DomElement) => ({
  type: fieldType(field),
  label: clip(nameOf(field) || textLeadingTo(field, 1), 60),
  hint: identifierWords(["autocomplete", "name", "id"].map((name) => attributeOf(field, name)), 8),
  filled: !isFrame(field) && !!rawValue(field)?.trim(),
});

/** The last runs of text before an element, without those of other controls. */
function textLeadingTo(element: DomElement, most: number, outermost: Element = document.body) {
  const runs: string[] = [];
  for (const each of lineage(element)) {
    const parent = parentOf(each);
    if (each === outermost || !parent || runs.length >= most) break;
    const siblings = [...childrenOf(parent)];
    for (const node of siblings.slice(0, siblings.indexOf(each)).slice(-60).reverse()) {
      if (runs.length >= most) break;
      if (isText(node)) runs.unshift(...[tidy(node.data)].filter(Boolean));
      else if (isElement(node) && !isGone(node) && !isControl(node)) runs.unshift(...textsOf(node, 200, isControl));
    }
  }
  return runs.slice(-most).join(" ");
}

const pricesWithin = measured((root) => {
  const runs = textsOf(root, FACT_LIMITS.pageRuns);
  // A currency sign often has an element of its own.
  const isPrice = (run: string, i: number) => PRICE.test(run) || (/^[\d.,\s]+$/.test(run) && PRICE.test(runs.slice(Math.max(i - 1, 0), i + 2).join(" ")));
  const found = runs.flatMap((run, i) => (isPrice(run, i) ? [clip(runs.slice(Math.max(i - 2, 0), i + 2).map((each) => clip(each, each === run ? 120 : 40)).join(" "), 160)] : []));
  // Totals come last.
  return found.slice(-FACT_LIMITS.prices);
});

function headingOver(element: DomElement, outermost: Element) {
  for (const wrapper of ancestorsOf(element, 30)) {
    const headings = [...wrapper.querySelectorAll("h1, h2, h3, h4, legend, [role=heading]")];
    const heading = headings.findLast((each) => each.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING && isShown(each));
    if (heading) return clip(textsOf(heading, 4).join(" "), 80);
    if (wrapper === outermost) break;
  }
  return "";
}

function regionsAround(element: DomElement) {
  const wrappers = ancestorsOf(element, 30).filter((each) => !encloses(each, document.body));
  const landmarks = wrappers.filter((each) => REGION_ROLES.has(roleOf(each))).slice(0, 3);
  const marks = wrappers.slice(0, 3).flatMap((each) => [attributeOf(each, "class"), attributeOf(each, "id")]);
  return identifierWords([...landmarks.flatMap((each) => [roleOf(each), clip(nameOf(each), 40)]), ...marks], 24);
}

/** The small wrapper in which a list stands with the button that carries out its choice. */
const barAround = (element: DomElement, holdsPartner: Test) =>
  ancestorsOf(element, 3).find((each) => fieldsWithin(each).length <= 4 && holdsPartner(each));

function chosenBeside(element: DomElement, group: Element | null) {
  const listsIn = (wrapper: Element) => shownWithin(wrapper, "select, [role=combobox]");
  const isSmall = group && fieldsWithin(group).filter((each) => each.type !== "checkbox").length <= 2;
  const bar = barAround(element, (each) => listsIn(each).length) ?? (isSmall ? group : null);
  return (bar ? listsIn(bar) : []).map((list) => clip(shownValue(list) || textsOf(list, 1).join(), 80)).filter(Boolean);
}

/** The first of an element's attributes whose name fits, as frameworks spell them in many ways. */
const attributeLike = (element: DomElement, pattern: RegExp) =>
  [...Reflect.get(Element.prototype, "attributes", element)].find(({ name }) => pattern.test(name));

function requestOf(element: DomElement) {
  const form = submitsForm(element) ? element.form : null;
  const scripted = attributeLike(element, /^(data-)?hx-(post|put|patch|delete)$/);
  const override = form && Element.prototype.querySelector.call(form, "input[type=hidden][name=_method]")?.getAttribute("value");
  const declared = attributeLike(element, /^data-(turbo-|request-)?method$/)?.value || scripted?.name.split("-").pop();
  const method = (declared || override || attributeOf(element, "formmethod") || (form ? attributeOf(form, "method") : "")).toLowerCase();
  const href = isA(element, "a[href], area[href]") && !/^\s*(javascript:|#?!?$|#[^/!])/i.test(attributeOf(element, "href")) ? attributeOf(element, "href") : "";
  const given = scripted?.value || href || attributeOf(element, "formaction") || attributeOf(element, "data-url") || (form ? attributeOf(form, "action") : "");
  const url = given ? URL.parse(given, document.baseURI) : null;
  // A long value is a token or an id: that there is one tells, and the value does not.
  const address = url ? (url.pathname + url.search + url.hash).replace(/=[^&#]{25,}|=(?=[a-f]*\d)[\da-f]{8,}/g, "=…") : "";
  const writes_to = url && !/^(get|dialog|)$/.test(method) ? url.origin : "";
  return { method, address: clip(address, 200), writes_to, is_link: !!href && (!method || method === "get") };
}

function confirmationOf(element: DomElement) {
  const holders = element.form && submitsForm(element) ? [element, element.form] : [element];
  const question = holders.map((each) => attributeLike(each, /(^|[-:])confirm(-(message|text|content))?$/)?.value).find(Boolean);
  return clip(tidy(question ?? ""), 200);
}

function closesGroup(element: DomElement, group: Element | null) {
  if (!group || !isA(element, BUTTONS)) return false;
  const parts = shownWithin(group, `${FIELDS}, ${BUTTONS}`);
  return parts.at(-1) === element && !parts.some(submitsForm);
}

/** `focused` is the field that a key goes to, whose text may be yet to come. */
function factsOf(element: DomElement, gesture: Gesture = "press", focused: Element | null = null) {
  const [dialog, group] = [dialogOf(element), fieldGroupOf(focused ?? element)];
  const scope = dialog ?? document.body ?? document.documentElement;
  const all = group ? fieldsWithin(group) : [];
  const [boxes, others] = [true, false].map((wanted) => all.filter((each) => isToggle(each) === wanted));
  // In a long form, the fields that tell are those just before its button.
  const last = others.findLastIndex((each) => each.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING);
  const near = others.slice(Math.max(last + 5 - FACT_LIMITS.fields, 0)).slice(0, FACT_LIMITS.fields);
  const fields = element === focused ? [element, ...near.filter((each) => each !== element)] : near;
  const [name, row] = [controlName(element), rowOf(element)];
  const title = tidy(["title", "data-tooltip", "data-tooltip-content", "data-original-title", "data-bs-original-title"].map((each) => attributeOf(element, each)).find(Boolean) ?? "");
  return {
    role: /^(object|embed)$/.test(element.localName) ? "iframe" : roleOf(element),
    name,
    gesture,
    title: title === name ? "" : clip(title, 120),
    hint: controlHint(element),
    ...requestOf(element),
    opens: isA(element, DISCLOSURES) && !(submitsForm(element) && !element.popoverTargetElement),
    submits: submitsForm(element) || closesGroup(element, group),
    confirmation: confirmationOf(element),
    fields: fields.map((each) => ({ ...formFieldOf(each), ...(each === focused && { filled: true }) })),
    chosen: isA(element, BUTTONS) ? chosenBeside(element, group) : [],
    ticked: boxes.filter((each) => each.checked).slice(0, 8).map((each) => clip(nameOf(each), 80)).filter(Boolean),
    row: row ? clip(textsOf(row, 6, isPressable).join(" "), 160) : "",
    regions: regionsAround(element),
    dialog: dialog ? clip([...new Set([nameOf(dialog), ...textsOf(dialog, 20, isControl)])].filter(Boolean).join("\n"), FACT_LIMITS.dialog) : "",
    heading: headingOver(element, scope),
    before: textLeadingTo(element, 8, scope).slice(-FACT_LIMITS.before).toWellFormed(),
    prices: pricesWithin(scope),
  };
}
// --- The controls that an input works

const MOST_BUTTONS_BESIDE = 12;

/** A press works the nearest thing that listens, the control that a label stands for, and a button or link around both. */
function workedFrom(hit: DomElement) {
  const label = closest(hit, (each) => each.localName === "label" || isControl(each));
  return [closest(hit, isActionable) ?? (textsOf(hit, 2).length < 2 ? hit : null), label?.control, closest(hit, isPressable)];
}

/** Aiming avoids the controls inside an element, unless they leave no room. */
function unavoidableWithin(element: DomElement) {
  const inner = shownWithin(element, `${BUTTONS}, a, label, iframe, [role=menuitem], [onclick]`);
  const { left, top, width, height } = boxOf(element);
  const covering = SPOTS.map(([across, down]) => {
    const [x, y] = [left + width * across, top + height * down];
    return inner.find((each) => [...each.getClientRects()].some((box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom));
  });
  return covering.every(Boolean) || (inner.length === 1 && onlyWrapsControl(element)) ? (covering[0] ?? inner[0]) : null;
}

function workedByPress(element: DomElement) {
  const { spot } = findSpot(element, "click");
  const hit = spot ? elementAt(spot.x, spot.y) : unavoidableWithin(element);
  return [...workedFrom(element), ...(hit ? workedFrom(hit) : [])];
}

const factsOfEach = (elements: (Element | null | undefined)[], gesture?: Gesture, focused?: Element) =>
  [...new Set(elements)].filter(isPresent).map((each) => factsOf(each, gesture, focused));

/** The button that Enter presses in a form, even if hidden. Otherwise those that stand nearest, one of which a script may press. */
function buttonsFor(field: DomElement, gesture: Gesture) {
  const candidates: DomElement[] = field.form ? [...treeOf(field.form).querySelectorAll("button, input")] : [];
  const submitters = candidates.filter((each) => each.form === field.form && submitsForm(each));
  if (submitters.length) return submitters.slice(0, field.localName === "input" && gesture === "enter" ? 1 : MOST_BUTTONS_BESIDE);
  const dialog = dialogOf(field);
  const wrappers = ancestorsOf(field, 5).filter((each) => !dialog || holds(dialog, each));
  const isBeside = (button: Element) => !ancestorsOf(button, 2).some((each) => /^(toolbar|menu)$/.test(roleOf(each)) && !holds(each, field));
  const buttonsIn = (wrapper: Element | null) => (wrapper ? shownWithin(wrapper, BUTTONS).filter(isBeside) : []);
  return [...(wrappers.map(buttonsIn).find((buttons) => buttons.length) ?? []).slice(0, MOST_BUTTONS_BESIDE), ...buttonsIn(dialog).slice(-3)];
}

export function controlsKeyed(ref: string | null, gesture: Gesture) {
  const element: DomElement = (ref ? resolve(ref) : focusedElement()) ?? document.documentElement;
  const isPage = encloses(element, document.body) && !element.isContentEditable;
  const field = takesText(element) ? element : ref && !isPage && !isPressable(element) ? fieldIn(element) : null;
  if (gesture === "delete_key") return field ? [] : [{ ...factsOf(element, gesture), ...(isPage && { name: "" }) }];
  // Enter on a check box or a list submits its form, as in a text field.
  const entered = field ?? (holdsValue(element) && !isPressable(element) ? element : null);
  if (entered) return gesture === "press" ? [] : factsOfEach([entered, ...buttonsFor(entered, gesture)], gesture, entered);
  if (isPage) return [];
  // A dialog that has the focus itself often passes Enter on to one of its buttons.
  const isHolder = gesture !== "press" && !isControl(element) && dialogOf(element);
  const pressed = [element.ariaActiveDescendantElement, ...workedFrom(element), ...(isHolder ? shownWithin(isHolder, BUTTONS).slice(-3) : [])];
  const composer = gesture === "control_enter" && fieldGroupOf(element);
  return [...factsOfEach(pressed), ...(composer ? factsOfEach(shownWithin(composer, BUTTONS).filter(submitsForm), gesture) : [])];
}

function chosenControls(list: DomElement, values: string[]) {
  const isNative = hasTag(list, "select");
  const labelled = (value: string) => (isNative ? [...list.options].filter((each) => each.value === value || foldLabel(each.label) === foldLabel(value)) : []);
  const offered = isNative ? [] : [list, ...ownedBy(list)].flatMap((each) => shownWithin(each, "[role=option], [role^=menuitem]"));
  const isAwaited = isNative && !list.hasAttribute("onchange") && !list.hasAttribute("oninput");
  const bar = isAwaited && barAround(list, (each) => shownWithin(each, BUTTONS).some((button) => submitsForm(button) && button.form === list.form));
  const around = { ...factsOf(list, "choice"), role: "option", title: nameOf(list), opens: false, awaits_button: !!bar };
  const options = values.flatMap((value) => {
    const drawn = optionCalled(offered, value);
    const names = drawn ? [optionLabel(drawn)] : labelled(value).map((each) => tidy(each.label));
    return (names.length ? names : [value]).map((name) => ({ ...around, name }));
  });
  return isNative ? options : [...factsOfEach(workedByPress(list)), ...options];
}

export const controlsPressed = (ref: string) => factsOfEach(workedByPress(resolve(ref)));

export function controlsAt(x: number, y: number) {
  const hit = elementAt(x, y);
  return hit ? factsOfEach(/^(object|embed)$/.test(hit.localName) ? [hit] : workedFrom(hit)) : [];
}

export const controlsChosen = (ref: string, values: string[]) => chosenControls(resolve(ref), values);

/** Arrows and letters change a native list's choice at once. */
export function controlsSteppedTo() {
  const list = focusedElement();
  return list instanceof HTMLSelectElement ? chosenControls(list, [...list.options].map((each) => each.label)) : [];
}

export const controlsDroppedOn = (ref: string) => factsOfEach([resolve(ref), closest(resolve(ref), isPressable)], "drop");

export function describeAimedAt(x: number, y: number) {
  const hit = elementAt(x, y) ?? document.documentElement;
  if (/^(i?frame|object|embed)$/.test(hit.localName)) return { ...targetOf(hit), role: "iframe" };
  return targetOf(closest(hit, isActionable) ?? document.documentElement);
}
