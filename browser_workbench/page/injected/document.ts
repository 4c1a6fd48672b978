// The document as a whole, for scripts and for research.

import { drawnChildren, focusedElement, isGone, isShown, queryAll, shownFrames, textsOf } from "./dom.ts";
import { drawnText } from "./drawnText.ts";
import { nameOf } from "./names.ts";
import { destination, linkedAddress } from "./nodes.ts";
import { refOf } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { clip, isPresent, quote, Refusal, tidy } from "./util.ts";

export const hasLoaded = () => document.readyState === "complete";

export const pageTitle = () => document.title;

export const source = () => ({ title: document.title, html: document.documentElement.outerHTML, text: document.body?.innerText ?? "" });

export const shownLines = () => (document.body?.innerText ?? "").split(/[\n\t]/).map(tidy).filter((line) => line && line.length < 200).slice(0, 3000);

export const frameElements = () => shownFrames(document).map((frame) => ({ ref: refOf(frame), name: nameOf(frame) }));

export function pageInfo() {
  const { scrollWidth: pw, scrollHeight: ph } = document.documentElement;
  return { url: location.href, title: document.title, w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY, pw, ph };
}

/** Two are enough to show that a selector is ambiguous. What is shown wins over what is not. */
export function refsMatching(selector: string) {
  if (selector === ":focus") return [focusedElement()].filter(isPresent).map(refOf);
  let found;
  try {
    found = queryAll(selector);
  } catch {
    throw new Refusal("invalid_arguments", `${quote(selector)} is not a CSS selector.`);
  }
  const shown = found.filter((each) => isShown(each));
  return (shown.length ? shown : found).slice(0, 2).map((each) => refOf(each));
}

const EVIDENCE_LIMITS = { text: 6000, headings: 30, links: 60 };

/** What a page shows, in brief. */
export function evidence() {
  const main = [...document.querySelectorAll("main, [role=main]")].find((each) => isShown(each) && textsOf(each, 1).length);
  const scope = main ?? document.body ?? document.documentElement;
  const headings: string[] = [];
  const links = new Map<string, { text: string; href: string }>();
  const isFurniture = (element: Element) => /^(navigation|banner|contentinfo)$/.test(roleOf(element));
  const search = (parent: Element) => {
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
}

/** CDP reloads only a whole tab. */
export const reload = () => location.reload();

