// The rules of a page's style sheets by which the pointer on one element shows another.

import { measured } from "./dom.ts";

/** Two selectors: what the pointer must be on, and what that shows. */
export type HoverRule = { host: string; shows: string };

const HOVER = /:not\(:hover\)|(?<!\\):hover\b/;
const REVEALING = /^(display|visibility|opacity|position|left|right|top|bottom|transform|translate|scale|clip|clip-path|(max-)?(width|height))$/;
const rulesBySheet = new WeakMap<CSSStyleSheet, { count: number; rules: HoverRule[] }>();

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

/** `outer` is the selector that `&` stands for. */
function* hoverRulesIn(rules: CSSRuleList, outer = ""): Generator<HoverRule> {
  for (const rule of rules) {
    const { selectorText, style, cssRules, styleSheet }: Partial<CSSStyleRule & Pick<CSSImportRule, "styleSheet">> = rule;
    const list = selectorText === undefined ? outer : outer ? selectorText.replaceAll("&", `:is(${outer})`) : selectorText;
    if (style && list.includes(":hover") && [...style].some((name) => REVEALING.test(name))) yield* splitList(list).flatMap(ruleFor);
    if (cssRules?.length) yield* hoverRulesIn(cssRules, list);
    if (styleSheet) yield* rulesOf(styleSheet) ?? [];
  }
}

/** Null for another site's sheet, which cannot be read. */
function rulesOf(sheet: CSSStyleSheet) {
  try {
    const count = sheet.cssRules.length;
    let known = rulesBySheet.get(sheet);
    if (known?.count !== count) rulesBySheet.set(sheet, (known = { count, rules: [...hoverRulesIn(sheet.cssRules)] }));
    return known.rules;
  } catch {
    return null;
  }
}

/** `hosts` is one selector for them all. */
export const hoverRules = measured((root: DocumentOrShadowRoot) => {
  const bySheet = [...root.styleSheets, ...root.adoptedStyleSheets].map(rulesOf);
  const rules = bySheet.flatMap((each) => each ?? []);
  return { rules, hosts: [...new Set(rules.map(({ host }) => host))].join(), areAll: !bySheet.includes(null) };
});
