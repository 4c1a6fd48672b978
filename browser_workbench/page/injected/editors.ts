// Editors of code and of prose. They keep a model of their own, which a paste writes and a copy reads.
// The events carry their own data, so the system's clipboard is never touched.

import { childrenOf, type DomElement, focusedElement, hasTag, isBlock, isEditingHost, isElement, isGone, isText, styleOf } from "./dom.ts";
import { isRelay } from "./fields.ts";

const AS_FROM_BROWSER = { bubbles: true, cancelable: true, composed: true };

const keepsSpaces = (element: Element) => /^(preserve|break-spaces)$/.test(styleOf(element).whiteSpaceCollapse);

/** A text area that is not what one sees, because the page draws the text itself. */
function isDrawnOver(area: HTMLTextAreaElement) {
  const { opacity, color } = styleOf(area);
  return isRelay(area) || opacity === "0" || color === "rgba(0, 0, 0, 0)";
}

export function editorKind(field: DomElement) {
  if (hasTag(field, "textarea")) return !isDrawnOver(field) ? null : field.ariaMultiLine === "false" ? "terminal" : "code";
  if ("editContext" in field && field.editContext) return "code";
  if (!field.isContentEditable) return null;
  const isVerbatim = /mono/i.test(styleOf(field).fontFamily) || (field.getAttribute("spellcheck") === "false" && field.getAttribute("autocapitalize") === "off");
  return isVerbatim && keepsSpaces(field) ? "code" : "prose";
}

/** One paragraph, heading or list item of an editor that has a field for each. */
export const isOneBlock = (field: DomElement) => !!field.isContentEditable && ![...field.children].some((each) => each.localName !== "br" && isBlock(each));

const SOFT_SPACE = "\0";

/** What an editable element holds, with a line for each paragraph and each break. */
export function editedText(host: Element) {
  const lines: string[] = [];
  let line = "";
  const endLine = (evenIfEmpty: boolean) => {
    const text = line.replace(/^\0+|\0+$/g, "").replace(/\0+/g, " ");
    if (text || evenIfEmpty) lines.push(text);
    line = "";
  };
  const visit = (element: Element) => {
    for (const child of childrenOf(element)) {
      if (isText(child)) {
        const text = child.data.replace(/[\u200b\ufeff]/g, "");
        const parts = styleOf(element).whiteSpaceCollapse === "collapse" ? [text] : text.split("\n");
        for (const [index, part] of parts.entries()) {
          if (index) endLine(true);
          line += keepsSpaces(element) ? part : part.replace(/[ \t\r\n]/g, SOFT_SPACE);
        }
      } else if (!isElement(child) || isGone(child) || isPlaceholder(child)) continue;
      else if (child.localName === "br") endLine(true);
      else {
        if (isBlock(child)) endLine(false);
        visit(child);
        if (isBlock(child)) endLine(false);
      }
    }
  };
  visit(host);
  endLine(false);
  return lines.join("\n").replaceAll("\u00a0", " ");
}

const isPlaceholder = (element: DomElement) => !element.isContentEditable && (element.ariaHidden === "true" || styleOf(element).pointerEvents === "none");

export const editingHosts = (): DomElement[] => [...document.querySelectorAll("[contenteditable]")].filter(isEditingHost);

function paragraphsOf(text: string, field: Element) {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const [style, lines] = keepsSpaces(field) && !isOneBlock(field) ? [' style="white-space: pre-wrap"', escaped] : ["", escaped.replace(/(?<=^| ) | $/gm, "&nbsp;")];
  // Without the head that a browser's own copy has, some editors take the markup for plain text.
  return `<meta charset="utf-8">${lines.split("\n").map((line) => `<p${style}>${line || "<br>"}</p>`).join("")}`;
}

/** With `asParagraphs`, it comes as markup too. */
export function pasteInto(field: DomElement, text: string, asParagraphs: boolean) {
  const data = new DataTransfer();
  // An editor of blocks would trim the plain text, and then join a single line to the block before it.
  const startsBlock = asParagraphs && isOneBlock(field) && text.startsWith("\n");
  if (!startsBlock) data.setData("text/plain", text);
  if (asParagraphs) data.setData("text/html", paragraphsOf(text.slice(+startsBlock), field));
  if (!field.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, ...AS_FROM_BROWSER }))) return;
  // The rest is what the browser would do. An editor may have moved the focus to a box that catches the text.
  const catcher = focusedElement() ?? field;
  const content = catcher.isContentEditable ? { dataTransfer: data } : { data: text };
  if (!catcher.dispatchEvent(new InputEvent("beforeinput", { inputType: "insertFromPaste", ...content, ...AS_FROM_BROWSER }))) return;
  document.execCommand("insertText", false, text);
}

/** What is selected in an editor, which draws only the lines in view. Null if it does not say. */
export function copyFrom(field: Element) {
  const clipboardData = new DataTransfer();
  const answered = !field.dispatchEvent(new ClipboardEvent("copy", { clipboardData, ...AS_FROM_BROWSER }));
  // Some editors put the text into their text area, for the browser to copy.
  const text = answered ? clipboardData.getData("text/plain") : (hasTag(field, "textarea") && field.value) || null;
  // With nothing to select, an editor copies the empty line that the caret is on.
  return text?.replace(/\r\n?/g, "\n").replace(/^\n$/, "") ?? null;
}
