// For scripts, which name elements by selector.

expose({
  hasLoaded: () => document.readyState === "complete",
  pageInfo() {
    const { scrollWidth: pw, scrollHeight: ph } = document.documentElement;
    return { url: location.href, title: document.title, w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY, pw, ph };
  },
  /** Two are enough to show that a selector is ambiguous. What is shown wins over what is not. */
  refsMatching(selector) {
    if (selector === ":focus") return focusedElement() ? [refOf(focusedElement())] : [];
    let found;
    try {
      found = [...allRoots()].flatMap((root) => [...root.querySelectorAll(selector)]);
    } catch {
      throw new Refusal("invalid_arguments", `${quote(selector)} is not a CSS selector.`);
    }
    const shown = found.filter((each) => isShown(each));
    return (shown.length ? shown : found).slice(0, 2).map((each) => refOf(each));
  },
});
