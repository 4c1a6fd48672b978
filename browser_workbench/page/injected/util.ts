// Text, time and geometry, with no knowledge of the page.

/** Python raises it as its own `Refusal`. */
export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const NAME_LIMIT = 200;

export const words = (text: string) => new Set(text.split(" "));

// Icon fonts draw private-use characters, which mean nothing as text.
export const tidy = (text: string) => text.replace(/[\u00ad\u200b\ue000-\uf8ff]/g, "").replace(/[\s\p{Cc}]+/gu, " ").trim();
export const clip = (text: string, limit: number) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** Page text that cannot pass for one of a reply's markers. */
export const defused = (text: string) => text.replace(/\[(ref|tab|more cursor)=/g, "[$1 =");
export const quote = (text: string) => JSON.stringify(defused(text));

/** Finds the words in any case, and with any spacing. They may be copied from a row's line, bars and all. */
export function patternOf(query: string) {
  const escaped = tidy(query).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(escaped.replace(/( \\\|)+ /g, "[\\s|]*").replace(/ /g, "\\s*"), "i");
}

/** Identifiers such as `btnDelete fa-trash` as plain words. */
export function splitIdentifiers(identifiers: (string | null | undefined)[]) {
  const parts = identifiers.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^\p{L}\d]+/u);
  return [...new Set(parts.filter((part) => part.length > 1 && !/\d/.test(part)))];
}

export const isPresent = <T>(value: T | null | undefined): value is T => value !== null && value !== undefined;

export function* chain<T>(...sequences: Iterable<T>[]) {
  for (const sequence of sequences) yield* sequence;
}

const POLL_MS = 4;

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

export function nextTask() {
  return new Promise<void>((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve();
    port2.postMessage(0);
  });
}

// A frame that is out of view is never painted.
export const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(60)]);

export async function paint(frames: number) {
  while (frames--) await nextFrame();
}

export async function until(condition: () => boolean, deadline: number) {
  while (!condition() && performance.now() < deadline) await sleep(POLL_MS);
}

export type Point = { x: number; y: number };
export type Box = { left: number; top: number; right: number; bottom: number };

export const hasArea = (box: Box) => box.right > box.left && box.bottom > box.top;

export const overlap = (a: Box, b: Box): Box => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});
