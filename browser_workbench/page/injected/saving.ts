// A document as something to keep: ready for printing, as HTML, or as the file that it shows.

import { boxOf, childrenOf, closest, type DomElement, drawnChildren, hasTag, holds, holdsValue, isFrame, isScroller, isShown, lineage, parentOf, queryAll, shownFrames, styleOf } from "./dom.ts";
import { isConcealed } from "./fields.ts";
import { refOf, resolve } from "./refs.ts";
import { rememberScrolling, restyle, type Rule } from "./restyling.ts";
import { mainPanel, shareOfView } from "./tiling.ts";

const isPlaced = (element: DomElement) => /absolute|fixed/.test(styleOf(element).position);
const hiddenHeight = (element: Element) => element.scrollHeight - element.clientHeight;

/** It grows with what it holds, and so runs on over as many pages as that needs. */
function unrolled(element: DomElement): Rule {
  const outer = parentOf(element);
  const inColumn = outer && styleOf(outer).display.includes("flex") && styleOf(outer).flexDirection.startsWith("column");
  const placing = isPlaced(element) ? "; position: relative; inset: auto; transform: none" : "";
  return [element, `height: auto; max-height: none; overflow: visible; contain: none${inColumn ? "; flex: none" : ""}${placing}`];
}

/** A virtualised list keeps room for all its rows, and draws those in view. */
function drawsOnlyAPart(scroller: Element) {
  const boxes = queryAll("*", scroller).filter((each) => [...childrenOf(each)].some((node) => node instanceof Text && node.data.trim())).map(boxOf);
  const drawn = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity) - boxes.reduce((most, box) => Math.min(most, box.top), Infinity);
  return boxes.length > 3 && scroller.scrollHeight - drawn > Math.max(2 * scroller.clientHeight, scroller.scrollHeight / 3);
}

let endPrint = () => {};

/** The frame that takes up most of the view, if one takes up at least that share. */
export function mainFrame(leastShare: number) {
  const [largest] = shownFrames(document).sort((a, b) => shareOfView(b) - shareOfView(a));
  return largest && shareOfView(largest) >= leastShare ? refOf(largest) : null;
}

/**
 * On paper, what scrolls is unrolled and secrets are masked. With `only`, all else is left out.
 * `frames` are those that need another height, by their refs. Answers with the height that this document needs.
 */
export function preparePrint(only: string | null, frames: (readonly [string, number])[]) {
  const subject = only ? resolve(only) : null;
  const sized = frames.map(([ref, height]) => [resolve(ref), height] as const);
  const main = subject ?? mainPanel();
  // A menu or a side bar that floats would push the page's own content down.
  const flows = (element: Element) => !closest(element, (each) => isPlaced(each) && !(main && (holds(each, main) || holds(main, each))));
  const scrolls = (element: DomElement) => isScroller(element) && hiddenHeight(element) > 4 && !holdsValue(element) && isShown(element);
  const scrollers = queryAll("*").filter((each) => (each === main && !isFrame(each) && hiddenHeight(each) > 4) || (scrolls(each) && flows(each)));
  const grown = new Set([...scrollers, ...sized.map(([frame]) => frame), ...(subject ? [subject] : [])].flatMap((each) => [...lineage(each)]));
  const rules = [...grown].filter((each) => !/^(i?frame|img|canvas|svg|video)$/.test(each.localName)).map(unrolled);
  for (const [frame, height] of sized) {
    rules.push([frame, `${unrolled(frame)[1].replace("height: auto", `height: ${height}px`)}; width: ${frame.clientWidth}px; max-width: none`]);
  }
  for (const kept of subject ? lineage(subject) : []) {
    const outer = parentOf(kept);
    if (outer) rules.push([outer, "display: block"]);
    for (const other of outer ? drawnChildren(outer) : []) if (other !== kept) rules.push([other, "display: none"]);
  }
  for (const field of queryAll("input, textarea, [contenteditable]").filter(isConcealed)) rules.push([field, "-webkit-text-security: disc"]);

  const page = document.scrollingElement ?? document.documentElement;
  const putBack = rememberScrolling([...grown, page]);
  const apply = () => restyle(rules, "print");
  apply();
  addEventListener("beforeprint", apply); // the page's own listeners may move things
  endPrint = () => {
    removeEventListener("beforeprint", apply);
    restyle([]);
    putBack();
  };
  return {
    height: page.scrollHeight + scrollers.reduce((sum, each) => sum + hiddenHeight(each), 0),
    isPartial: scrollers.some((each) => (!subject || holds(subject, each)) && drawsOnlyAPart(each)),
  };
}

export function finishPrint() {
  endPrint();
  endPrint = () => {};
}

/** As it stands now, with what its fields hold. Its scripts are left out: they would draw it anew. */
export function staticHtml() {
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  const copies = copy.querySelectorAll("input, textarea, option, [contenteditable]");
  document.querySelectorAll("input, textarea, option, [contenteditable]").forEach((field, index) => {
    const [twin, isSecret] = [copies[index], isConcealed(field)];
    if (hasTag(field, "option")) twin.toggleAttribute("selected", field.selected);
    else if (hasTag(field, "input") && /^(checkbox|radio)$/.test(field.type)) twin.toggleAttribute("checked", field.checked);
    else if (hasTag(field, "input")) twin.setAttribute("value", isSecret || field.type === "hidden" ? "" : field.value);
    else if (isSecret || hasTag(field, "textarea")) twin.textContent = isSecret ? "" : (field as HTMLTextAreaElement).value;
  });
  copy.querySelectorAll("script, noscript, base, meta[http-equiv], meta[charset]").forEach((each) => each.remove());
  const base = copy.ownerDocument.createElement("base");
  base.setAttribute("href", document.baseURI);
  const charset = copy.ownerDocument.createElement("meta");
  charset.setAttribute("charset", "utf-8");
  copy.querySelector("head")?.prepend(charset, base);
  return ((document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>\n" : "") + copy.outerHTML).toWellFormed();
}

/** The text of a file that the browser shows in a page of its own making. */
export function fileText() {
  const xml = document.getElementById("webkit-xml-viewer-source-xml") ?? (document instanceof XMLDocument ? document : null);
  if (xml) return [...xml.childNodes].map((node) => new XMLSerializer().serializeToString(node)).join("\n");
  return document.querySelector("body > pre")?.textContent ?? null;
}

/** Where the picture comes from, if the element is one or holds nothing else. */
export function pictureAddress(ref: string) {
  const element = resolve(ref);
  const pictures = hasTag(element, "img") ? [element] : element.textContent.trim() ? [] : [...element.querySelectorAll("img")];
  return pictures.length === 1 && pictures[0].naturalWidth ? pictures[0].currentSrc : null;
}

/** The ref, if its element is a frame. */
export const asFrame = (ref: string) => (isFrame(resolve(ref)) ? ref : null);
