// What a list shows while it is closed: its value, or a chip for each choice.

import { ancestorsOf, attributeOf, boxOf, type DomElement, holds, holdsValue, isShown, lineage, runsIn, textsOf } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { foldLabel, floatingBoxOf, hasOptionRole, isChosen, kindOf, popupOf } from "./options.ts";
import { roleOf } from "./roles.ts";

const WIDGET_HEIGHT = 120;
const CROSS = /^[×✕✖⨯✗xX]$/;
const REMOVES = /remove|delete|close|clear|cancel|dismiss/i;

/** The runs of text in the small widget around a list. */
function runsAround(list: DomElement, options: Element[]) {
  const isOwn = (each: Element) => each !== document.body && boxOf(each).height <= WIDGET_HEIGHT && each.querySelectorAll("[role=combobox]").length <= 1;
  const around = ancestorsOf(list, 5);
  const outside = around.findIndex((each) => !isOwn(each));
  const widget = around.slice(0, outside < 0 ? around.length : outside).at(-1) ?? list;
  const offers = new Set([popupOf(list), ...options]);
  const isOffer = (each: Element) => holdsValue(each) || offers.has(each) || (each !== list && hasOptionRole(each) && !isChosen(each));
  return runsIn(widget, 100, isOffer);
}

/** The labels that it shows, folded. `options` are on offer, and no part of it. */
export function faceOf(list: Element | null, options: Element[] = []) {
  const texts = list?.isConnected ? [shownValue(list), ...runsAround(list, options).map((run) => run.text)] : [];
  return texts.flatMap((text) => [text, ...text.split(", ")]).map(foldLabel);
}

function removerIn(chip: Element, label: string) {
  const parts = [...chip.querySelectorAll("*")].filter((each) => isShown(each) && !textsOf(each, 3).includes(label));
  const marks = (each: Element) => ["aria-label", "title", "class", "data-testid"].map((name) => attributeOf(each, name)).join(" ");
  return parts.find((each) => REMOVES.test(marks(each)) || CROSS.test(each.textContent.trim())) ?? parts.find((each) => roleOf(each) === "button");
}

/** The choices that stand beside the list, each with a control that takes it back. */
export function chipsOf(list: DomElement, options: Element[]) {
  return runsAround(list, options).flatMap(({ text, holder }) => {
    const isAlone = (each: Element) =>
      !holds(each, list) && !each.querySelector("input:not([type=hidden])") && textsOf(each, 4).every((other) => other === text || CROSS.test(other) || REMOVES.test(other));
    const around = [...lineage(holder)].slice(0, 4);
    const chip = CROSS.test(text) || floatingBoxOf(holder, list) ? null : around.find((each) => isAlone(each) && removerIn(each, text));
    return chip ? { label: text, kind: kindOf(chip), remover: removerIn(chip, text)! } : [];
  });
}
