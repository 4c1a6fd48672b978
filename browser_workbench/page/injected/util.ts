// @ts-nocheck
// Small helpers that know nothing of the page.

export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const words = (text) => new Set(text.split(" "));

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });

// A frame that is out of view is never painted.
export const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(60)]);

// Icon fonts draw private-use characters, which mean nothing as text.
export const tidy = (text) => text.replace(/[\u00ad\u200b\ue000-\uf8ff]/g, "").replace(/[\s\p{Cc}]+/gu, " ").trim();

export const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

// Page text cannot start a line; this keeps it from imitating a marker inside one as well.
export const defused = (text) => text.replace(/\[(ref|tab|more cursor)=/g, "[$1 =");

export const quote = (text) => JSON.stringify(defused(text));

export function* chain(...sequences) {
  for (const sequence of sequences) yield* sequence;
}

export function patternOf(query) {
  const escaped = tidy(query).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(escaped.replace(/ /g, "\\s*"), "i");
}

const POLL_MS = 4;

export async function until(condition, deadline) {
  while (!condition() && performance.now() < deadline) await sleep(POLL_MS);
}
