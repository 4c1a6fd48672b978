// Whether the page takes the mouse wheel for itself, as a map does.

import { closest, elementAt, holdsValue, isFrame, isScroller, lineage } from "./dom.ts";
import { elementOf } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { until } from "./util.ts";

const EVENT_TIMEOUT_MS = 300;

let probe: { event?: WheelEvent; wasLeft?: boolean; offsets: [Element, number, number][] } | null = null;

function noteWheel(event: WheelEvent) {
  if (probe && event.isTrusted) probe.event = event;
}

/** Runs after the page's own listeners. What they leave to the browser is done exactly by `scroll` instead. */
function holdBack(event: WheelEvent) {
  if (!probe || event !== probe.event || event.defaultPrevented) return;
  probe.wasLeft = true;
  event.preventDefault();
}

/** Not a list that scrolls, and not a field, whose value the wheel might change. */
export function mayTakeWheel(ref: string) {
  const element = elementOf(ref);
  const isField = (each: Element) => holdsValue(each) || /^(slider|spinbutton|combobox)$/.test(roleOf(each));
  return !isScroller(element) && !isFrame(element) && !closest(element, isField);
}

export function watchWheel(x: number, y: number) {
  const around = [...lineage(elementAt(x, y) ?? document.documentElement)];
  probe = { offsets: around.map((each) => [each, each.scrollLeft, each.scrollTop]) };
  addEventListener("wheel", noteWheel, { capture: true, passive: false });
  addEventListener("wheel", holdBack, { passive: false });
}

/** False also if the page only scrolled a list with it. That is then undone. */
export async function tookWheel() {
  const { offsets } = probe!;
  await until(() => !!probe?.event, performance.now() + EVENT_TIMEOUT_MS);
  const took = !!probe?.event?.defaultPrevented && !probe.wasLeft;
  probe = null;
  removeEventListener("wheel", noteWheel, true);
  removeEventListener("wheel", holdBack);
  const scrolled = offsets.filter(([each, left, top]) => each.scrollLeft !== left || each.scrollTop !== top);
  const zoomed = document.querySelector("canvas:hover, svg:hover");
  if (took && zoomed) return true;
  for (const [each, left, top] of scrolled) each.scrollTo({ left, top, behavior: "instant" });
  return took && !scrolled.length;
}
