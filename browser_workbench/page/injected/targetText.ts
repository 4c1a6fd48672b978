// Where a page says a text whole. Case and spacing do not count, nor do the signs around the words.

import { childrenOf, type DomElement, holdsValue, isBlock, isElement, isGone, isPainted, isShown, isText, measured, queryAll, styleOf } from "./dom.ts";
import { shownValue } from "./fields.ts";
import { isControl } from "./roles.ts";
import { tidy } from "./util.ts";

const LONGEST_TEXT = 2000;
// Icons, arrows, and the marks of a required field or of a command that asks more. A minus or a currency is part of the words.
const SIGNS = "(?:[\\p{So}\\p{Extended_Pictographic}*:…←-⇿›»‹«]|\\ufe0f|\\u200d|\\.{3})+";
const OUTER_SIGNS = new RegExp(`^(?:${SIGNS}|\\+(?=\\p{L}))+|${SIGNS}$`, "gu");

export const squeezed = (text: string) => tidy(text).toLowerCase().replace(/ |~~|\*\*/g, "").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

export class WantedText {
  private readonly whole: string;
  readonly core: string;

  constructor(text: string) {
    this.whole = squeezed(text);
    this.core = this.whole.replace(OUTER_SIGNS, "") || this.whole;
  }

  is(text: string) {
    return squeezed(text) === this.whole;
  }

  /** A long text may be given as a snapshot cut it. */
  fits(text: string) {
    const said = squeezed(text);
    if (!said.includes(this.core)) return false;
    const isCut = this.whole.endsWith("…") && this.core.length > 30;
    return said === this.whole || said.replace(OUTER_SIGNS, "") === this.core || (isCut && said.startsWith(this.whole.slice(0, -1)));
  }
}

/** The visible words, a line for each block or box. With `skipsControls`, what stands beside the controls. */
function wordsIn(element: Element, skipsControls: boolean): string {
  let text = "";
  for (const child of childrenOf(element)) {
    if (text.length > LONGEST_TEXT) break;
    if (isText(child)) text += isPainted(element) ? child.data.replaceAll("\n", " ") : "";
    else if (isElement(child) && !isGone(child)) {
      const inner = holdsValue(child) || (skipsControls && isControl(child)) ? "\n" : wordsIn(child, skipsControls);
      text += isBlock(child) || styleOf(child).display.startsWith("inline-") ? `\n${inner}\n` : inner;
    }
  }
  return text;
}

export const wordsOf = measured((element) => wordsIn(element, false));
export const linesOf = (element: Element) => wordsOf(element).split("\n").map(tidy).filter(Boolean);
export const linesBesideControls = (element: Element) => wordsIn(element, true).split("\n").map(tidy).filter(Boolean);

/** Those whose markup holds the words, innermost first. It spares measuring the rest of a large page. */
function* mentioning(parent: Element, core: string): Generator<DomElement> {
  for (const child of childrenOf(parent)) {
    if (!isElement(child) || !mayHold(child, core) || isGone(child)) continue;
    yield* mentioning(child, core);
    yield child;
  }
}

// `textContent` does not reach into shadow roots or slots.
const hostsOfRoots = measured((root: Document) => {
  const hosts = new Set<Element>();
  for (const each of queryAll("*", root)) {
    if (childrenOf(each) === each.childNodes) continue;
    for (let host: Element | null = each; host && !hosts.has(host); host = host.parentElement ?? (host.getRootNode() as ShadowRoot).host ?? null) hosts.add(host);
  }
  return hosts;
});

const mayHold = (element: Element, core: string) => hostsOfRoots(document).has(element) || squeezed(element.textContent).includes(core);

/** The innermost visible elements that say the text: as all their words, or as a line of them. */
export function elementsSaying(wanted: WantedText, root: Element = document.documentElement) {
  const found: DomElement[] = [];
  const outer = new Set<Element>();
  for (const element of [...mentioning(root, wanted.core), ...(root === document.documentElement ? [] : [root])]) {
    const says = () => wanted.fits(wordsOf(element)) || [...linesOf(element), ...linesBesideControls(element)].some((line) => wanted.fits(line));
    if ([...childrenOf(element)].some((child) => isElement(child) && outer.has(child))) outer.add(element);
    else if (!holdsValue(element) && says()) {
      found.push(element);
      outer.add(element);
    }
  }
  return found;
}

/** The fields whose value is the text. A password's is masked. */
export const fieldsSaying = (wanted: WantedText) => queryAll("input, textarea, select").filter((each) => wanted.fits(shownValue(each)) && isShown(each));
