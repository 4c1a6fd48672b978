// White space that matters: indentation, columns and blank lines. A node's text writes a line break as \n.

import { boxOf, drawnChildren, isGone, styleOf } from "./dom.ts";
import { tidy } from "./util.ts";

// Code points that Unicode keeps out of text stand in for the spaces and breaks that `tidy` must leave.
const [KEPT_SPACE, KEPT_TAB, KEPT_BREAK] = ["\ufdd0", "\ufdd1", "\ufdd2"];
const BLANK = "[ \\ufdd0\\ufdd1]";
const AT_LINE_END = new RegExp(`${BLANK}+(?=\\ufdd2|$)|(?<=\\ufdd2) +`, "g");
const MOST_BLANK_LINES = 3;

const kept = (text: string) => text.replace(/[ \u00a0]/g, KEPT_SPACE).replaceAll("\t", KEPT_TAB).replace(/\r?\n/g, KEPT_BREAK);

/** Text that its element draws as it is written, made safe from `tidy`. */
export function withKeptSpace(text: string, holder: Element) {
  if (!/[\n\t]|\s\s/.test(text)) return text;
  const collapses = styleOf(holder).whiteSpaceCollapse;
  if (collapses === "preserve-breaks") return text.replaceAll("\n", KEPT_BREAK);
  return collapses === "collapse" ? text.replaceAll("\n", " ") : kept(text);
}

export const isPreformatted = (element: Element) => /^(preserve|break-spaces)$/.test(styleOf(element).whiteSpaceCollapse);

/** White space with which a line of code begins. */
export const isIndent = (text: Text, holder: Element) => !text.data.includes("\n") && isPreformatted(holder);

/** Tidies text, and gives back the white space that was kept in it. */
export function restoreSpace(text: string) {
  const line = tidy(text);
  if (!/[\ufdd0-\ufdd2]/.test(line)) return line;
  const lines = line.replace(AT_LINE_END, "").replace(/^\ufdd2+|\ufdd2+$/g, "").replace(new RegExp(`\\ufdd2{${MOST_BLANK_LINES + 2},}`, "g"), KEPT_BREAK.repeat(MOST_BLANK_LINES + 1));
  return lines.replaceAll(KEPT_SPACE, " ").replaceAll(KEPT_TAB, "\\t").replaceAll(KEPT_BREAK, "\\n");
}

/** A value or a screen, with all its white space. */
export const verbatim = (text: string) => restoreSpace(kept(text));

/** The lines of a code editor that draws each in a box of its own, in whatever order it built them. */
export function drawnLines(element: Element) {
  const first = element.firstElementChild;
  if (!first || styleOf(first).position !== "absolute" || !/mono|courier|consol|menlo/i.test(styleOf(element).fontFamily)) return null;
  const lines = drawnChildren(element).filter((each) => !isGone(each));
  const isLine = (each: Element) => styleOf(each).position === "absolute" && styleOf(each).whiteSpace !== "normal" && boxOf(each).width >= boxOf(element).width / 2;
  const holdsOnlyText = (line: Element) => [...line.querySelectorAll("*")].every((each) => each.localName === "span");
  if (!lines.every(isLine) || !lines.every(holdsOnlyText) || !tidy(element.textContent)) return null;
  return lines.sort((a, b) => boxOf(a).top - boxOf(b).top).map((line) => line.textContent).join("\n");
}
