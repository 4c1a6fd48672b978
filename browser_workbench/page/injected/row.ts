// @ts-nocheck
// The row or record that an element belongs to.

import { holdsValue, isBlock, isScroller, lineage, measured, textsOf } from "./dom.ts";
import { hasTwin, REGION_ROLES, roleOf } from "./roles.ts";

export const ROW_TEXTS = 12;

export const rowTexts = measured((row) => textsOf(row, ROW_TEXTS));

/** The table row, list item or card around an element, if it has words besides the element's own. */
export const rowOf = measured((element) => {
  const own = rowTexts(element).length;
  const isField = holdsValue(element) && !/^(checkbox|radio|button|submit|image)$/.test(element.type);
  let steps = 0;
  for (const ancestor of lineage(element)) {
    if (ancestor === element) continue;
    if (ancestor === document.body || ++steps > 8 || isScroller(ancestor)) break;
    const role = roleOf(ancestor);
    if (/^(cell|gridcell|paragraph)$/.test(role)) continue;
    const isRow = /^(row|listitem|article|option|treeitem)$/.test(role) || (!isField && isRepeatedCard(ancestor));
    if (isRow && hasOtherWords(ancestor, own)) return ancestor;
    if (REGION_ROLES.has(role) && !/^(group|toolbar)$/.test(role)) break;
  }
  return null;
});

// In a cluster of buttons, the other buttons' words do not tell one row from the next.
function hasOtherWords(row, ownCount) {
  const count = rowTexts(row).length;
  return count > ownCount && (count >= ROW_TEXTS || count > row.querySelectorAll("button").length || roleOf(row) !== "generic");
}

const isRepeatedCard = measured((element) => {
  if (!isBlock(element) || !hasTwin(element)) return false;
  const shape = (each) => each && `${each.localName} ${each.firstElementChild?.localName} ${each.lastElementChild?.localName}`;
  return [element.previousElementSibling, element.nextElementSibling].some((other) => shape(other) === shape(element));
});
