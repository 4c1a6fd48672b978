// Elements that show controls only while the pointer is on them, as the rows of an inbox do.

const HOVER_THEN_OTHER = /^(.*?[^\s>+~]):hover[^\s>+~]*[\s>+~]+\S/;
const HOVERED_GROUP = /:where\((\.[^\s)]+)\):hover/;
const hostsBySheet = new WeakMap();

function* hoverSelectors(rules) {
  for (const rule of rules) {
    const reveals = () => rule.style.visibility === "visible" || !/^(none)?$/.test(rule.style.display);
    if (rule.selectorText?.includes(":hover") && (rule.cssRules.length || reveals())) {
      for (const selector of rule.selectorText.split(",")) {
        const host = (HOVERED_GROUP.exec(selector) ?? HOVER_THEN_OTHER.exec(selector))?.[1].trim();
        const unnested = host === "&" ? rule.parentRule?.selectorText : host;
        if (unnested && !unnested.includes("&") && CSS.supports(`selector(${unnested})`)) yield unnested;
      }
    }
    if (rule.cssRules?.length) yield* hoverSelectors(rule.cssRules);
  }
}

function hoverHostsIn(sheet) {
  try {
    const count = sheet.cssRules.length;
    if (hostsBySheet.get(sheet)?.count !== count) hostsBySheet.set(sheet, { count, hosts: [...hoverSelectors(sheet.cssRules)] });
    return hostsBySheet.get(sheet).hosts;
  } catch {
    return []; // another site's sheet cannot be read
  }
}

const hoverHosts = measured((root) => [...new Set([...root.styleSheets, ...root.adoptedStyleSheets].flatMap(hoverHostsIn))].join());

/** One that a visible control would stand for just as well is left out. */
const revealsOnHover = measured((element) => {
  const hosts = element.firstElementChild && element.isConnected && hoverHosts(element.getRootNode());
  if (!hosts || !isA(element, hosts) || element.textContent.length > 2000) return false;
  const controls = [...element.querySelectorAll("*")].filter((each) => isControl(each) || respondsItself(each));
  // A link that leads back to its own heading is no loss.
  const isWorthShowing = (control) => !/^#./.test(control.getAttribute("href")) && (!isShown(control) || isA(element, ":hover"));
  return controls.some(isWorthShowing) && textsOf(element, 1, isControl).length > 0;
});
