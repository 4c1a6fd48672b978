// The rules of a page's style sheets by which the pointer on one element shows another.

import { measured } from "./dom.ts";
import { sheetReader } from "./styleRules.ts";

/** Two selectors: what the pointer must be on, and what that shows. */
export type HoverRule = { host: string; shows: string };

const HOVER = /:not\(:hover\)|(?<!\\):hover\b/;
const REVEALING = /^(display|visibility|opacity|position|left|right|top|bottom|transform|translate|scale|clip|clip-path|(max-)?(width|height))$/;

/** How far each character stands inside brackets. */
function depthsIn(selector: string) {
  let depth = 0;
  return selector.split("").map((char, index) => (selector[index - 1] === "\\" ? depth : char === "(" ? ++depth : char === ")" ? depth-- : depth));
}

function splitList(list: string) {
  const depths = depthsIn(list);
  const cuts = depths.flatMap((depth, index) => (!depth && list[index] === "," && list[index - 1] !== "\\" ? index : []));
  return [-1, ...cuts].map((cut, index) => list.slice(cut + 1, cuts[index]).trim());
}

/** From the part of a selector before `:hover`, which may end inside `:is(` or `:where(`. */
function hostBefore(start: string): string {
  const depths = depthsIn(`${start} `);
  const depth = depths.at(-1);
  if (!depth) return start;
  const opening = depths.findLastIndex((each, index) => each === depth && start[index] === "(" && (depths[index - 1] ?? 0) < depth);
  return splitList(start.slice(opening + 1)).at(-1) || hostBefore(start.slice(0, opening).replace(/:[\w-]+$/, ""));
}

function ruleFor(selector: string): HoverRule[] {
  const at = selector.search(HOVER);
  const stylesAnother = at > 0 && /[^\s,]\s/.test(selector.slice(at)) && !selector.includes("::");
  if (!stylesAnother) return [];
  const rule = { host: hostBefore(selector.slice(0, at)), shows: selector.replace(new RegExp(HOVER, "g"), ":is(*)") };
  return /\S$/.test(rule.host) && Object.values(rule).every((each) => CSS.supports(`selector(${each})`)) ? [rule] : [];
}

const rulesBySheet = sheetReader((list, style) =>
  list.includes(":hover") && [...style].some((name) => REVEALING.test(name)) ? splitList(list).flatMap(ruleFor) : [],
);

/** `hosts` is one selector for them all. */
export const hoverRules = measured((root: DocumentOrShadowRoot) => {
  const bySheet = rulesBySheet(root);
  const rules = bySheet.flatMap((each) => each ?? []);
  return { rules, hosts: [...new Set(rules.map(({ host }) => host))].join(), areAll: !bySheet.includes(null) };
});
