// Pointing out a value to read or a list to collect.

import { columnAt } from "../cells.ts";
import { boxOf, closest, type DomElement, holdsValue, isElement, refresh } from "../dom.ts";
import { isConcealed } from "../fields.ts";
import { holdsText, saidBy, textBefore } from "../locator.ts";
import { nameOf } from "../names.ts";
import { refOf } from "../refs.ts";
import { listRowOf } from "../rowShapes.ts";
import { findValue } from "../selectorGenerator.ts";
import { tidy } from "../util.ts";
import { drawOutline, type Mode } from "./bar.ts";
import { actionOn, begin } from "./gestures.ts";

const LONGEST_VALUE = 10000;

function markable(mode: Mode, hit: DomElement) {
  refresh();
  if (mode === "collect") return listRowOf(hit);
  const element = closest(hit, (each) => holdsValue(each) || holdsText(each));
  return element && element !== document.body && !isConcealed(element) && saidBy(element).length <= LONGEST_VALUE ? element : null;
}

export function outline(mode: Mode, hit: DomElement) {
  const element = markable(mode, hit);
  drawOutline(element && boxOf(element));
}

function read(element: DomElement, text: string) {
  const around = saidBy(element).split(text)[0];
  const label = holdsValue(element) ? nameOf(element) : around || columnAt(element) || textBefore(element);
  begin(element, () => ({ tool: "read_value", arguments: { name: label, text }, targets: [findValue(text, null, refOf(element))[0].target!] }));
}

/** False if there is nothing to mark there. */
export function mark(mode: Mode, hit: DomElement) {
  const element = markable(mode, hit);
  if (element && mode === "read") read(element, saidBy(element));
  else if (element) begin(element, () => actionOn(element, "collect"));
  return !!element;
}

/** Words that the person has selected are the value, and the rest of their sentence says where it stands. */
export function readSelection() {
  const selection = getSelection();
  const [text, node] = [tidy(selection?.toString() ?? ""), selection?.rangeCount ? selection.getRangeAt(0).commonAncestorContainer : null];
  const element = text && node && markable("read", isElement(node) ? node : node.parentElement!);
  if (!element || !saidBy(element).includes(text)) return false;
  read(element, text);
  selection!.removeAllRanges();
  return true;
}
