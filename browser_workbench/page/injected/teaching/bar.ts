// The recording's own controls, drawn over the page. The page gets none of their events, and no snapshot shows them.

import type { Box } from "../util.ts";

export type Mode = "record" | "read" | "collect";
export type Button = Mode | "finish" | "move";

const LABELS: Record<Mode, [string, [Button, string][]]> = {
  record: ["Recording", [["read", "Read a value"], ["collect", "Collect a list"], ["finish", "Finish"], ["move", "⇅"]]],
  read: ["Click the value to read", [["record", "Cancel"], ["move", "⇅"]]],
  collect: ["Click a row of the list", [["record", "Cancel"], ["move", "⇅"]]],
};
const LAYER = "all:initial;position:fixed;inset:auto;box-sizing:border-box;";
// It grows to the left, so that its buttons stay where they are.
const BAR = `${LAYER}right:max(8px,50% - 230px);display:flex;gap:6px;align-items:center;padding:5px 6px 5px 12px;border-radius:20px;background:#1f2430;color:#fff;
  font:13px/20px system-ui,sans-serif;white-space:nowrap;box-shadow:0 0 0 1px #fff6,0 2px 10px #0006;user-select:none;cursor:default;`;
const BUTTON = "padding:3px 10px;border-radius:14px;cursor:pointer;";
const OUTLINE = `${LAYER}pointer-events:none;border:2px solid #e5484d;border-radius:3px;background:#e5484d22;`;

function part(style: string, text = "") {
  const element = Object.assign(document.createElement("span"), { textContent: text });
  element.style.cssText = style;
  return element;
}

let drawn: { host: HTMLElement; bar: HTMLElement; outline: HTMLElement; buttons: Map<Button, Element> } | null = null;
let isAtTop = false;

/** In the top layer they stand above the page's dialogs, and take no room in it. */
function layers() {
  if (!drawn) {
    const [host, bar, outline] = [document.createElement("span"), part(""), part("")];
    host.style.cssText = "display:contents!important";
    bar.popover = outline.popover = "manual";
    host.attachShadow({ mode: "closed" }).append(outline, bar);
    drawn = { host, bar, outline, buttons: new Map() };
  }
  if (!drawn.host.isConnected) document.documentElement.append(drawn.host);
  return drawn;
}

function raise(layer: HTMLElement) {
  layer.togglePopover(false);
  layer.togglePopover(true);
}

export function drawBar(mode: Mode, news: string) {
  const { bar, buttons } = layers();
  const [label, offered] = LABELS[mode];
  buttons.clear();
  for (const [name, text] of offered) buttons.set(name, part(`${BUTTON}background:${name === "finish" ? "#c62f35" : "#3a4152"}`, text));
  const said = part("max-width:30vw;overflow:hidden;text-overflow:ellipsis;margin-right:4px", (mode === "record" && news) || label);
  bar.style.cssText = `${BAR}${isAtTop ? "top" : "bottom"}:8px`;
  bar.replaceChildren(part("color:#ff6369", "●"), said, ...buttons.values());
  raise(bar);
}

export const moveBar = () => void (isAtTop = !isAtTop);

export function drawOutline(box: Box | null) {
  if (!box) return void (drawn && (drawn.outline.style.cssText = "display:none"));
  const { outline } = layers();
  outline.style.cssText = `${OUTLINE}left:${box.left - 2}px;top:${box.top - 2}px;width:${box.right - box.left + 4}px;height:${box.bottom - box.top + 4}px`;
  raise(outline);
}

export function removeBar() {
  drawn?.host.remove();
  drawn = null;
}

/** By where they are drawn, since under a modal dialog no event is aimed at them. "" is the rest of the bar. */
export function buttonAt(x: number, y: number): Button | "" | null {
  const covers = (element: Element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return x >= left && x < right && y >= top && y < bottom;
  };
  if (!drawn?.host.isConnected || !covers(drawn.bar)) return null;
  return [...drawn.buttons].find(([, element]) => covers(element))?.[0] ?? "";
}
