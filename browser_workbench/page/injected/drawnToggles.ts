// Switches, boxes and radio buttons that a page draws by hand, known by their shape.

import { contrastIn, isClear } from "./colors.ts";
import { boxOf, type DomElement, drawnChildren, isGone, isPainted, measured, parentOf, styleOf } from "./dom.ts";
import { roleOf } from "./roles.ts";
import { tidy } from "./util.ts";
import { fadedBy } from "./visibility.ts";

export type DrawnToggle = { role: "switch" | "checkbox" | "radio"; checked: boolean };

/** A descendant, or a box that a style sheet generates. `middle` is its distance from the left edge of the whole. */
type Part = { style: CSSStyleDeclaration; width: number; height: number; middle: number; isPicture: boolean };

const MOST_PARTS = 6;
const TICK = /^[✓✔✅☑√]\ufe0f?$/;
const LONGEST_WORDS = 40;
const SOLID_CONTRAST = 90;

const pixels = (length: string) => parseFloat(length) || 0;
const hasBorder = (style: CSSStyleDeclaration) => pixels(style.borderBottomWidth) > 0 && !isClear(style.borderBottomColor);
const isAboutSquare = ({ width, height }: { width: number; height: number }) => Math.abs(width - height) <= Math.max(2, height * 0.15);

/** A generated box has no rectangle to ask for. One in the flow stands where its holder aligns it. */
function alignedLeft(holder: Element, part: CSSStyleDeclaration) {
  if (/absolute|fixed/.test(part.position)) return 0;
  const { display, justifyContent, flexDirection, textAlign, paddingLeft, paddingRight } = styleOf(holder);
  const isFlex = /flex|grid/.test(display);
  const isAtEnd = isFlex ? /end|right/.test(justifyContent) !== (flexDirection === "row-reverse") : part.float === "right" || (part.display !== "block" && /end|right/.test(textAlign));
  return isAtEnd ? boxOf(holder).width - pixels(paddingRight) - pixels(part.width) - pixels(part.marginLeft) - pixels(part.marginRight) : pixels(paddingLeft);
}

function generatedParts(element: Element, origin: number): Part[] {
  return ["::before", "::after"].flatMap((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    if (style.content === "none" || style.display === "none" || style.visibility !== "visible" || style.opacity === "0") return [];
    const { a, b, e } = new DOMMatrix(style.transform);
    if (Math.hypot(a, b) < 0.05 || style.scale === "0") return [];
    const [width, height] = [pixels(style.width), pixels(style.height)];
    const shift = style.translate.split(" ")[0].endsWith("%") ? (pixels(style.translate) * width) / 100 : pixels(style.translate);
    const middle = boxOf(element).left - origin + alignedLeft(element, style) + pixels(style.left) + pixels(style.marginLeft) + e + shift + width / 2;
    return { style, width, height, middle, isPicture: style.content !== '""' || style.backgroundImage !== "none" };
  });
}

function partsOf(element: Element, origin = boxOf(element).left): Part[] {
  const inner = drawnChildren(element).flatMap((child) => {
    const { left, width, height } = boxOf(child);
    if (isGone(child) || !isPainted(child) || fadedBy(child) !== fadedBy(element)) return [];
    const own = { style: styleOf(child), width, height, middle: left - origin + width / 2, isPicture: /^(svg|img)$/.test(child.localName) };
    return [...(width && height ? [own] : []), ...(own.isPicture ? [] : partsOf(child, origin))];
  });
  return [...generatedParts(element, origin), ...inner];
}

/** A track with a knob at one end. */
function asSwitch(element: Element, { width, height }: DOMRect): DrawnToggle | null {
  if (height < 10 || height > 48 || width < height * 1.4 || width > height * 3.2) return null;
  // An ordinary button has a track's outline, and words where the knob would be.
  if (!element.firstElementChild && tidy(element.textContent)) return null;
  const parts = partsOf(element);
  const isFilled = (style: CSSStyleDeclaration) => !isClear(style.backgroundColor) || style.backgroundImage.includes("gradient");
  const knobs = parts.filter((part) => isAboutSquare(part) && part.height >= height * 0.45 && part.height <= height * 1.6 && isFilled(part.style));
  const hasTrack = [styleOf(element), ...parts.filter((part) => part.width > width * 0.7).map((part) => part.style)].some((each) => isFilled(each) || hasBorder(each));
  const offsets = knobs.map(({ middle }) => (middle - width / 2) / width);
  if (!hasTrack || !knobs.length || offsets.some((offset) => Math.abs(offset) < 0.08 || offset * offsets[0] < 0)) return null;
  // A swatch beside an arrow is a colour picker.
  if (parts.some((part) => part.isPicture && (part.middle - width / 2) * offsets[0] < 0) && pixels(styleOf(element).borderTopLeftRadius) < height / 3) return null;
  return { role: "switch", checked: offsets[0] > 0 === (styleOf(element).direction === "ltr") };
}

/** Nothing, a solid fill, a tick or dot, or some other picture. Null for what is no small square or circle. */
const markOf = measured((element): "empty" | "fill" | "tick" | "picture" | null => {
  const [box, style] = [boxOf(element), styleOf(element)];
  if (box.height < 12 || box.height > 28 || !isAboutSquare(box) || style.backgroundImage !== "none") return null;
  const contrast = contrastIn(element, style.backgroundColor);
  const isOutlined = hasBorder(style) && pixels(style.borderTopWidth) > 0;
  const said = tidy(element.textContent);
  if ((!isOutlined && contrast < SOLID_CONTRAST) || (said && !TICK.test(said))) return null;
  const parts = partsOf(element).filter((part) => part.isPicture || hasBorder(part.style) || !isClear(part.style.backgroundColor));
  const isInked = (part: Part) => !part.isPicture || !isClear(part.style.color);
  const saysTick = said && !isClear(style.color) && tidy(element.innerText ?? "") && [...element.children].every((each) => !fadedBy(each));
  if (saysTick || pixels(style.borderTopWidth) > box.height / 5) return "tick";
  const [mark] = parts.filter(isInked);
  if (mark) return mark.isPicture && !TICK.test(mark.style.content.slice(1, -1)) ? "picture" : "tick";
  return contrast >= SOLID_CONTRAST ? "fill" : contrast < 30 ? "empty" : null;
});

/** A few elements of the same tag and first class, wherever they stand. */
export function peersOf(element: Element) {
  return element.classList.length ? peersByKind(`${CSS.escape(element.localName)}.${CSS.escape(element.classList[0])}`) : drawnChildren(parentOf(element)!).slice(0, 60);
}

const peersByKind = measured((selector: string): DomElement[] => [...document.querySelectorAll(selector)].slice(0, 60));

function asBox(element: DomElement, box: DOMRect): DrawnToggle | null {
  const mark = markOf(element);
  // A swatch is given its colour one by one.
  if (!mark || (mark !== "tick" && element.style?.backgroundColor && peersOf(element).some((each) => markOf(each) === "fill"))) return null;
  const style = styleOf(element);
  const radius = style.borderTopLeftRadius.endsWith("%") ? (pixels(style.borderTopLeftRadius) * box.width) / 100 : pixels(style.borderTopLeftRadius);
  const role = radius >= box.width * 0.45 ? "radio" : "checkbox";
  // Handles and ports are pinned to the edge of something.
  if (mark === "empty" && style.position === "absolute") return null;
  if (mark === "empty" && roleOf(element) !== "button") return { role, checked: false };
  const peers = peersOf(element).filter(markOf);
  // A button with no face is as often an icon that failed to load.
  if (mark === "empty") return peers.some((each) => /fill|tick/.test(markOf(each)!)) ? { role, checked: false } : null;
  const fills = new Set(peers.filter((each) => markOf(each) !== "empty").map((each) => styleOf(each).backgroundColor));
  if (fills.size > 1) return null; // swatches
  const hasEmptyPeer = peers.some((each) => markOf(each) === "empty");
  // With no empty one to compare, a fill or an icon counts only where a further class has put it in an outline.
  const isModified = hasBorder(style) && element.classList.length > 1 && contrastIn(element, style.backgroundColor) >= SOLID_CONTRAST;
  return hasEmptyPeer || (roleOf(element) !== "button" && (isModified || (mark === "tick" && hasBorder(style)))) ? { role, checked: true } : null;
}

/** Null for all else, and for what declares a role or a state of its own or dresses a real input. */
export const drawnToggleOf = measured((element): DrawnToggle | null => {
  if (!/^(generic|button)$/.test(roleOf(element)) || element.childElementCount > MOST_PARTS || !(element instanceof HTMLElement)) return null;
  if (element.ariaChecked || element.ariaPressed || element.ariaExpanded || element.localName === "input") return null;
  if (element.textContent.trim().length > LONGEST_WORDS) return null;
  const box = boxOf(element);
  // A switch may say ON and OFF, or have words for screen readers.
  if (box.height > 48 || box.width > box.height * 3.2 || element.querySelector("input, img")) return null;
  return asSwitch(element, box) ?? asBox(element, box);
});
