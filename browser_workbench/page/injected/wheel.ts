// Whether the page takes the mouse wheel for itself, as a map does.

import { boxOf, closest, elementAt, holdsValue, isFrame, isScroller, lineage } from "./dom.ts";
import { elementOf } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { until } from "./util.ts";
import { isReachable } from "./viewport.ts";

const EVENT_TIMEOUT_MS = 300;
const LOWEST_MAP = 100;

type Offsets = [Element, number, number][];

let probe: { event?: WheelEvent; wasLeft?: boolean; offsets: Offsets } | null = null;

function noteWheel(event: WheelEvent) {
  if (probe && event.isTrusted) probe.event = event;
}

/** Runs after the page's own listeners. What they leave to the browser is done exactly by `scroll` instead. */
function holdBack(event: WheelEvent) {
  if (!probe || event !== probe.event || event.defaultPrevented) return;
  probe.wasLeft = true;
  event.preventDefault();
}

const offsetsAround = (element: Element): Offsets => [...lineage(element)].map((each) => [each, each.scrollLeft, each.scrollTop]);

/** As they were before the element was scrolled into view. */
let firstOffsets: Offsets = [];

/** Not a list that scrolls, an item that has scrolled away, or a field, whose value the wheel might change. */
export function mayTakeWheel(ref: string) {
  const element = elementOf(ref);
  const isField = (each: Element) => holdsValue(each) || /^(slider|spinbutton|combobox)$/.test(roleOf(each));
  firstOffsets = offsetsAround(element);
  return !isScroller(element) && !isFrame(element) && !closest(element, isField) && (boxOf(element).height >= LOWEST_MAP || isReachable(element));
}

export function watchWheel(x: number, y: number) {
  probe = { offsets: offsetsAround(elementAt(x, y) ?? document.documentElement) };
  addEventListener("wheel", noteWheel, { capture: true, passive: false });
  addEventListener("wheel", holdBack, { passive: false });
}

/** False also if the page only scrolled a list with it. All that was scrolled is then put back. */
export async function tookWheel() {
  const { offsets } = probe!;
  await until(() => !!probe?.event, performance.now() + EVENT_TIMEOUT_MS);
  const wasHandled = !!probe?.event?.defaultPrevented && !probe.wasLeft;
  probe = null;
  removeEventListener("wheel", noteWheel, true);
  removeEventListener("wheel", holdBack);
  const hasScrolled = offsets.some(([each, left, top]) => each.scrollLeft !== left || each.scrollTop !== top);
  // A drawing that zooms may scroll too, to keep the same place under the pointer.
  if (wasHandled && (!hasScrolled || document.querySelector("canvas:hover, svg:hover"))) return true;
  for (const [each, left, top] of [...offsets, ...firstOffsets]) each.scrollTo({ left, top, behavior: "instant" });
  return false;
}
