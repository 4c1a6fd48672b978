// What a page shows, in brief, for research.

const EVIDENCE_LIMITS = { text: 6000, headings: 30, links: 60 };

expose({
  evidence() {
    const main = [...document.querySelectorAll("main, [role=main]")].find((each) => isShown(each) && textsOf(each, 1).length);
    const scope = main ?? document.body ?? document.documentElement;
    const [headings, links] = [[], new Map()];
    const isFurniture = (element) => /^(navigation|banner|contentinfo)$/.test(roleOf(element));
    const search = (parent) => {
      for (const element of drawnChildren(parent).filter((each) => !isGone(each) && !isFurniture(each))) {
        const role = roleOf(element);
        if (role === "heading" && headings.length < EVIDENCE_LIMITS.headings && nameOf(element)) headings.push(nameOf(element));
        const href = role === "link" && links.size < EVIDENCE_LIMITS.links && !destination(element).startsWith("#") && linkedAddress(element);
        if (href && nameOf(element) && !links.has(href)) links.set(href, { text: nameOf(element).toWellFormed(), href });
        search(element);
      }
    };
    search(scope);
    return {
      title: tidy(document.title).toWellFormed(),
      text: clip(drawnText(scope, isFurniture), EVIDENCE_LIMITS.text).toWellFormed(),
      headings: headings.map((text) => text.toWellFormed()),
      links: [...links.values()],
    };
  },
});
