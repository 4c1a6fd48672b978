// Words that are painted and not laid out: a terminal's screen, and the content that stands in for a canvas.

import { suspectTerminal } from "./bridge.ts";
import { childrenOf, hasTag, isA, isElement, isText, measured, UNDRAWN } from "./dom.ts";
import { verbatim } from "./preformatted.ts";
import { roleOf } from "./roles.ts";
import { isCell, isTableRow } from "./rows.ts";
import { tidy } from "./util.ts";

export type PaintedLine = { role: "text" | "row"; text: string };

export const PAINTERS = "canvas, .xterm";
const SCROLLBACK = 2000;
const INLINE = /^(a|abbr|b|code|em|i|mark|small|span|strong|sub|sup|time|u)$/;

/** Null if `page/terminal.py` could not connect to it. */
function terminalLines(element: Element, withScrollback: boolean): PaintedLine[] | null {
  const answers: string[] = [];
  const hear = (event: Event) => answers.push(String((event as CustomEvent).detail));
  element.addEventListener("terminal-text", hear);
  element.dispatchEvent(new CustomEvent("terminal-read", { detail: withScrollback ? SCROLLBACK : 0 }));
  element.removeEventListener("terminal-text", hear);
  if (!answers.length && suspectTerminal(element)) return [];
  return answers[0]?.split("\n").map(verbatim).filter(Boolean).map((text) => ({ role: "text", text })) ?? null;
}

/** Nothing in a canvas has a box, so its tags alone say where a line ends. */
function fallbackLines(canvas: Element) {
  const lines: PaintedLine[] = [];
  let pending = "";
  const endLine = () => {
    if (tidy(pending)) lines.push({ role: "text", text: tidy(pending) });
    pending = "";
  };
  const read = (node: Node) => {
    if (isText(node)) pending += node.data;
    if (!isElement(node) || UNDRAWN.has(node.localName) || isA(node, "[hidden], [aria-hidden=true]")) return;
    if (!INLINE.test(node.localName)) endLine();
    if (isTableRow(node)) return void lines.push({ role: "row", text: [...node.children].filter(isCell).map((cell) => tidy(cell.textContent)).join(" | ") });
    if (!tidy(node.textContent) && roleOf(node) !== "canvas") pending += node.getAttribute("aria-label") ?? node.getAttribute("alt") ?? "";
    for (const child of childrenOf(node)) read(child);
    if (!INLINE.test(node.localName)) endLine();
  };
  for (const child of canvas.childNodes) read(child);
  endLine();
  return lines;
}

function linesOf(element: Element, withScrollback: boolean) {
  if (hasTag(element, "canvas")) return element.firstChild ? fallbackLines(element) : null;
  return element.classList.contains("xterm") ? terminalLines(element, withScrollback) : null;
}

/** What is on show. Null for an element that paints no words. */
export const paintedLines = measured((element) => linesOf(element, false));

/** With what has scrolled out of a terminal. */
export const allPaintedLines = measured((element) => linesOf(element, true));
