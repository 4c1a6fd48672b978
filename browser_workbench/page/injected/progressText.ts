// Words that an action brought up to say that work is under way, such as "Saving…", in any language.

import { attributeOf, closest, isA, isElement, isShown, isText, parentOf } from "./dom.ts";
import { isControl } from "./roles.ts";
import { isMarkedRow } from "./rows.ts";
import { tidy } from "./util.ts";

const PROGRESS = /^\p{L}+( \p{L}+){0,2} ?(…|\.\.\.)$/u;
const MOST_RECORDS = 300;
const MOST_NODES = 2000;
const WATCH_MS = 6000;

let records: MutationRecord[] = [];
let timer = 0;
const observer = new MutationObserver((latest) => (records = records.concat(latest).slice(-MOST_RECORDS)));

export function watchForProgressText() {
  records = [];
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  clearTimeout(timer);
  timer = setTimeout(() => (observer.disconnect(), (records = [])), WATCH_MS);
}

const wordsOf = (node: Node) => tidy(isText(node) ? node.data : isElement(node) ? attributeOf(node, "aria-label") || attributeOf(node, "alt") : "");

/** Latest first. */
function* progressNodesIn(roots: Node[]) {
  let left = MOST_NODES;
  for (const root of roots.toReversed()) {
    const walker = document.createTreeWalker(root);
    for (let node: Node | null = root; node && left-- > 0; node = walker.nextNode()) if (PROGRESS.test(wordsOf(node))) yield node;
  }
}

/** "Save as…" on a control that works, and a text that its row cuts short, end the same way. */
function standsAlone(node: Node) {
  const element = isElement(node) ? node : parentOf(node);
  if (!element) return false;
  const holder = closest(element, (each) => isControl(each) || isMarkedRow(each));
  return holder ? isA(holder, ":disabled, [aria-disabled=true]") : getComputedStyle(element).cursor !== "pointer";
}

const shownProgressNodesIn = (roots: Node[]) => [...progressNodesIn(roots)].filter((node) => isShown(node) && standsAlone(node));

export const showsProgressText = () => !!document.body && shownProgressNodesIn([document.body]).length > 0;

export function showsNewProgressText() {
  const added = records.flatMap((record) => (record.type === "childList" ? [...record.addedNodes] : [record.target]));
  const shown = shownProgressNodesIn(added.filter((node) => node.isConnected));
  if (!shown.length) return false;
  const removed = records.flatMap((record) => [...record.removedNodes]).filter((node) => !added.includes(node));
  const redrawn = new Set([...progressNodesIn(removed)].map(wordsOf));
  return shown.some((node) => !redrawn.has(wordsOf(node)));
}
