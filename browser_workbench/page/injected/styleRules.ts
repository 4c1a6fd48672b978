// What the page's style sheets say, for states that an element's present looks do not tell.

type Finder<Found> = (selectors: string, style: CSSStyleDeclaration) => Iterable<Found>;

/** Gives a function that lists what `find` makes of each sheet's rules. Another site's sheet cannot be read, and gives null. */
export function sheetReader<Found>(find: Finder<Found>) {
  const known = new WeakMap<CSSStyleSheet, { count: number; found: Found[] }>();

  /** `outer` is the selector that `&` stands for. */
  function* foundIn(rules: CSSRuleList, outer = ""): Generator<Found> {
    for (const rule of rules) {
      const { selectorText, style, cssRules, styleSheet }: Partial<CSSStyleRule & Pick<CSSImportRule, "styleSheet">> = rule;
      const list = selectorText === undefined ? outer : outer ? selectorText.replaceAll("&", `:is(${outer})`) : selectorText;
      if (style && list) yield* find(list, style);
      if (cssRules?.length) yield* foundIn(cssRules, list);
      if (styleSheet) yield* read(styleSheet) ?? [];
    }
  }

  function read(sheet: CSSStyleSheet) {
    try {
      const count = sheet.cssRules.length;
      if (known.get(sheet)?.count !== count) known.set(sheet, { count, found: [...foundIn(sheet.cssRules)] });
      return known.get(sheet)!.found;
    } catch {
      return null;
    }
  }

  return (root: DocumentOrShadowRoot) => [...root.styleSheets, ...root.adoptedStyleSheets].map(read);
}
