// @ts-nocheck
// For scripts, which name elements by selector.

import { forgetBaseline } from "./diff.ts";
import { allRoots, drawnChildren, focusedElement, isGone, isShown, textsOf } from "./dom.ts";
import { nameOf } from "./names.ts";
import { destination, drawnText, linkedAddress } from "./nodes.ts";
import { refOf, resetRefs } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { clip, quote, Refusal, tidy } from "./util.ts";

export const hasLoaded = () => document.readyState === "complete";

export function pageInfo() {
  const { scrollWidth: pw, scrollHeight: ph } = document.documentElement;
  return { url: location.href, title: document.title, w: innerWidth, h: innerHeight, sx: scrollX, sy: scrollY, pw, ph };
}

/** Two are enough to show that a selector is ambiguous. What is shown wins over what is not. */
export function refsMatching(selector) {
  if (selector === ":focus") return focusedElement() ? [refOf(focusedElement())] : [];
  let found;
  try {
    found = [...allRoots()].flatMap((root) => [...root.querySelectorAll(selector)]);
  } catch {
    throw new Refusal("invalid_arguments", `${quote(selector)} is not a CSS selector.`);
  }
  const shown = found.filter((each) => isShown(each));
  return (shown.length ? shown : found).slice(0, 2).map((each) => refOf(each));
}
const EVIDENCE_LIMITS = { text: 6000, headings: 30, links: 60 };

export function evidence() {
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
}

export const reload = () => location.reload();

/** A document that comes back from the browser's cache starts afresh. */
export function start(prefix) {
  resetRefs(prefix);
  forgetBaseline();
}
