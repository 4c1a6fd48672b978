// Whether the page looks as if it were still at work: it is blank, or shows a spinner or a placeholder that was not there before.

import { latestRoots } from "./bridge.ts";
import { attributeOf, boxOf, childrenOf, isElement, isGone, isPainted, isShown, isText, viewport } from "./dom.ts";
import { showsNewProgressText, watchForProgressText } from "./progressText.ts";
import { hasArea, overlap, tidy } from "./util.ts";

const DECLARED = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:indeterminate";
const CONTENT = /^(a|button|input|select|textarea|canvas|i?frame|embed|object|video)$/;
/** Such as "Loading…", in any language. */
const PLACEHOLDER = /^([^.!]{0,30}(…|\.\.\.))?$/;
const SLOWEST_TURN_MS = 3000;
const SMALLEST_PLACEHOLDER_PX = 20;

/** A `spinner` says that work is under way. A `placeholder` only pulses, shimmers or promises, as an ornament may too. */
export type Indicator = "spinner" | "placeholder";

function indicatorOf(animation: Animation): [Element, Indicator] | null {
  const { effect } = animation;
  if (animation.playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return null;
  const { iterations, duration } = effect.getComputedTiming();
  if (iterations !== Infinity || Number(duration) > SLOWEST_TURN_MS) return null;
  const turns = effect.getKeyframes().some((frame) => /\b(3[56]\d|720)deg|1turn/.test(`${frame.transform} ${frame.rotate}`));
  if (turns) return [effect.target, "spinner"];
  const isPlaceholder = !effect.target.textContent.trim() && boxOf(effect.target).width >= SMALLEST_PLACEHOLDER_PX;
  return isPlaceholder ? [effect.target, "placeholder"] : null;
}

/** Those in sight, counted by their looks, since a page that is drawn again has new elements for the same ones. */
function indicators() {
  const found = [document, ...latestRoots()].flatMap((root) => [
    ...[...root.querySelectorAll(DECLARED)].map((element): [Element, Indicator] => [element, "spinner"]),
    ...root.getAnimations().flatMap((animation) => [indicatorOf(animation)].filter((each) => each !== null)),
  ]);
  const inSight = found.filter(([element]) => isShown(element) && element.checkVisibility({ opacityProperty: true }) && hasArea(overlap(boxOf(element), viewport())));
  return Map.groupBy(inSight, ([element, kind]) => `${kind} ${element.localName} ${attributeOf(element, "class")}`);
}

let older: ReturnType<typeof indicators> = new Map();

export function noteOlderIndicators() {
  older = indicators();
  watchForProgressText();
}

export function newIndicator(): Indicator | null {
  const kinds = [...indicators()].filter(([looks, all]) => all.length > (older.get(looks)?.length ?? 0)).map(([, [[, kind]]]) => kind);
  return kinds.includes("spinner") ? "spinner" : (kinds[0] ?? (showsNewProgressText() ? "placeholder" : null));
}

/** It has no control and no words yet, but for a line that promises some. A logo is not content. */
export function isBlank() {
  let said = "";
  const stack: Element[] = document.documentElement ? [document.documentElement] : [];
  for (let element; (element = stack.pop()); ) {
    if (isGone(element)) continue;
    if (CONTENT.test(element.localName) && isPainted(element)) return false;
    for (const child of childrenOf(element)) {
      if (isElement(child)) stack.push(child);
      else if (isText(child) && child.data.trim() && isPainted(element) && (said += child.data.trim()).length > 40) return false;
    }
  }
  return PLACEHOLDER.test(tidy(said));
}
