// An element's words as plain text, for tables and scripts.

import { attributeOf, childrenOf, holdsValue, isBlock, isElement, isGone, isPainted, isText, type Test } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { isDecoration } from "./interactive.ts";
import { clip, tidy } from "./util.ts";

export const DRAWN_TEXT_LIMIT = 30000;

/** An element's visible words and values on one line. Where the page has cut them short, its title may have them whole. */
export function drawnText(element: Element, skips: Test = () => false) {
  const gather = (parent: Element) => {
    let text = "";
    for (const child of childrenOf(parent)) {
      if (isText(child)) text += isPainted(parent) ? child.data : "";
      if (!isElement(child) || isGone(child) || isDecoration(child) || skips(child)) continue;
      const part = holdsValue(child) ? ` ${shownValue(child)} ` : gather(child);
      text += isBlock(child) ? ` ${part} ` : part;
    }
    return text;
  };
  const text = tidy(gather(element));
  const cut = /^(.+?)\s*(…|\.\.\.)$/.exec(text)?.[1];
  if (!cut) return clip(text, DRAWN_TEXT_LIMIT);
  const titles = [element, ...element.querySelectorAll("[title]")].map((each) => tidy(attributeOf(each, "title")));
  return clip(titles.find((title) => title.startsWith(cut)) ?? text, DRAWN_TEXT_LIMIT);
}
