// The whole text of a code editor, which draws only the lines in view.

import { ancestorsOf, boxOf, type DomElement } from "../dom.ts";
import { copyFrom, editorKind } from "../editors.ts";
import { textIn } from "../typedField.ts";

const TALLEST_LINE = 60;

/** Room that is kept for lines which are not drawn. */
const hasGap = (field: DomElement) => [...field.children].some((line) => !line.textContent && boxOf(line).height > TALLEST_LINE);

export const hidesText = (field: DomElement) => editorKind(field) === "code" && (!field.isContentEditable || hasGap(field));

function sendKey(field: Element, key: string, code: string, keyCode: number, held: KeyboardEventInit = {}) {
  for (const type of ["keydown", "keyup"]) {
    field.dispatchEvent(new KeyboardEvent(type, { key, code, keyCode, bubbles: true, cancelable: true, composed: true, ...held }));
  }
}

/** For an editor that hides its text, this moves the caret to the end. Null if it does not say. */
export function wholeText(field: DomElement) {
  if (!hidesText(field)) return textIn(field);
  sendKey(field, "a", "KeyA", 65, navigator.platform.startsWith("Mac") ? { metaKey: true } : { ctrlKey: true });
  const text = copyFrom(field);
  sendKey(field, "ArrowRight", "ArrowRight", 39);
  return text;
}

/** What a person takes for the editor: the field itself, or the box around the unseen one that gets its keys. */
export const surfaceOfEditor = (field: DomElement) =>
  (!field.isContentEditable && editorKind(field) && ancestorsOf(field, 4).find((each) => boxOf(each).height > 16 && boxOf(each).width > 100)) || field;
