// Styles that last for one picture or one print. They go in a sheet of our own, so no element is touched.

import { elementsIn, treeOf } from "./dom.ts";

export type Rule = [Element, string];

const sheets = new Map<Document | ShadowRoot, CSSStyleSheet>();

function pathOf(element: Element): string {
  const parent = element.parentNode;
  if (parent instanceof Document) return ":root";
  const siblings = parent instanceof Element ? elementsIn(parent) : parent!.children;
  return `${parent instanceof Element ? pathOf(parent) : ":host"} > :nth-child(${[...siblings].indexOf(element) + 1})`;
}

/** Takes the place of the earlier rules. Each holds declarations with `;` between them. */
export function restyle(rules: Rule[], media = "all") {
  for (const [root, sheet] of sheets) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  sheets.clear();
  for (const [element, declarations] of rules.filter(([each]) => each.isConnected)) {
    const root = treeOf(element);
    if (!sheets.has(root)) {
      sheets.set(root, new CSSStyleSheet({ media }));
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheets.get(root)!];
    }
    // In a layer, an important declaration beats the page's own, whatever their selectors.
    sheets.get(root)!.insertRule(`@layer { ${pathOf(element)} { ${`${declarations};`.replaceAll(";", " !important;")} } }`);
  }
}

/** The function that it gives puts them back where they are scrolled to now. */
export function rememberScrolling(elements: Iterable<Element>) {
  const places = [...elements].map((element) => ({ element, left: element.scrollLeft, top: element.scrollTop }));
  return () => places.forEach(({ element, left, top }) => element.scrollTo({ left, top, behavior: "instant" }));
}
