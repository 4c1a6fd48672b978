// What is different since the model last saw the page.

import { CHUNK_CHARS, type Entry, headed, isOutside, type PageSnapshot, remark, sizeOfEntry, sourcesOf, take, walk } from "./ariaSnapshot.ts";
import { type Baseline, baselineOf, earlierSight, hasName, type Line, survey, titleOf } from "./baseline.ts";
import { hasSuspectedHosts } from "./bridge.ts";
import { compare, type Comparison } from "./comparison.ts";
import { isElement, isShown, viewport } from "./dom.ts";
import { appearedElements, flashedMessages, putBackSightings, showsWords, type Sightings, takeSightings, withoutScreens } from "./flashes.ts";
import { crowdedOut, MOST_GONE, News } from "./news.ts";
import { lastElementOf, reconcileRefs } from "./refs.ts";
import { sightOf } from "./visibility.ts";

const OUT_OF_VIEW_CHARS = 1486;

let baseline: Baseline | null = null;
/** Where several actions began that share one reply, and what has been seen since. */
let pinned: { baseline: Baseline | null; sightings: Sightings[] } | null = null;
/** What has scrolled since the baseline, other than by our aiming, and by how many of its screens. */
let scrolled = new Map<Node, number>();
const offsets = new WeakMap<Node, number>();
addEventListener("scroll", ({ target }) => noteScroll(target as Node), { capture: true, passive: true });

function noteScroll(target: Node) {
  const box = isElement(target) ? target : (document.scrollingElement ?? document.documentElement);
  const offset = box.scrollTop / box.clientHeight + box.scrollLeft / box.clientWidth;
  scrolled.set(target, (scrolled.get(target) ?? 0) + offset - (offsets.get(target) ?? 0));
  offsets.set(target, offset);
}

function startFrom(seen: Baseline, sightings: Sightings) {
  reconcileRefs({ retires: seen.extent !== "front" });
  pinned?.sightings.push(withoutScreens(sightings));
  [baseline, scrolled] = [seen, new Map()];
}

/** Answers with the popups and the focus that a crowded snapshot would not get to, which are to go before it. */
export function setBaseline(snapshot: PageSnapshot) {
  const seen = baselineOf(snapshot);
  startFrom({ ...seen, behind: earlierSight(baseline, seen).behind }, takeSightings());
  return crowdedOut(seen.lines);
}

export function forgetBaseline() {
  baseline = pinned = null;
}

export function pinBaseline() {
  pinned = { baseline, sightings: [] };
}

/** The next changes are all those since `pinBaseline`. */
export function restoreBaseline() {
  if (!pinned) return;
  baseline = pinned.baseline;
  for (const sightings of pinned.sightings.reverse()) putBackSightings(sightings);
  pinned = null;
}

/** After we scrolled to aim, a large page has other lines in view, which are not the action's doing. */
export function rebaseIfPartial() {
  scrolled = new Map();
  if (baseline?.extent !== "view") return;
  const [earlier, now] = [Map.groupBy(baseline.lines, (line) => line.source), survey()];
  if (now.extent === "view") baseline = { ...now, lines: now.lines.map((line) => earlier.get(line.source)?.shift() ?? line) };
}

/** Where only a part of the page was compared, a line may just have left that part. */
function isElsewhere({ source, node, words }: Line) {
  if (source.isConnected) return isShown(source) && (!!node.ref || sightOf(source) !== "absent");
  const element = node.ref && lastElementOf(node.ref);
  return element && element.isConnected ? isShown(element) : words.split(/\n| \| /).every(showsWords);
}

/** One line for each thing that is missed. A record or a popup that went whole is one thing. */
function goneLines({ lost, emptied }: Comparison, now: Baseline) {
  const unhovered = new Set(now.lines.map(({ record }) => record?.hover?.isOn === false && record.hover.text));
  const followsPointer = ({ record }: Line) => record?.hover?.isOn && !emptied.has(record) && unhovered.has(record.hover.text);
  const missed = lost.filter((line) => line.node.role && !followsPointer(line) && (now.extent !== "view" || !isElsewhere(line)));
  const things = Map.groupBy(missed, (line) => [line.layer, line.record].find((group) => group && emptied.has(group)) ?? line);
  const present = new Set(now.lines.map(({ node, words }) => `${node.role} ${words}`));
  const isTelling = (line: Line) => hasName(line) && !present.has(`${line.node.role} ${line.words}`);
  return [...things.values()].flatMap((lines) => lines.find(isTelling) ?? lines.find((line) => line.words) ?? lines.find(({ node }) => node.ref) ?? []);
}

/** What appeared on a large page, outside the part that is compared. */
function* appearedElsewhere(sightings: Sightings, compared: Line[]) {
  const shown = new WeakSet<Node>(sourcesOf(compared));
  const holders = new Set(compared.map(({ source }) => source));
  for (const element of appearedElements(sightings)) {
    if (isOutside(element, viewport()) || ![...holders].some((source) => element.contains(source))) yield* walk(element, { shown });
  }
}

/** What comes with every part of a snapshot. `suspects` means that there may be closed shadow roots to look for. */
export const documentFacts = () => ({ title: document.title, suspects: hasSuspectedHosts() });

export const portable = ({ item, depth }: Entry) => ({ ...item, depth });

function changesGiven(sightings: Sightings) {
  const now = survey();
  const { earlier, behind, isNew } = earlierSight(baseline, now);
  const comparison = compare(earlier?.lines ?? [], now.lines);
  const closed = baseline?.extent === "front" && earlier !== baseline && behind !== baseline ? titleOf(baseline) : undefined;
  const lost = isNew ? [] : goneLines(comparison, now);

  const news = new News(now.lines, comparison);
  const hasMoved = comparison.moved.size > 0 || lost.length > MOST_GONE;
  news.addRemainder(lost);
  news.addUntoldFocus();
  // A page that makes room for a message scrolls a little, which is not what the action was for.
  const scrollers = [...scrolled].filter(([, screens]) => !news.told.size || Math.abs(screens) > 0.4).map(([target]) => target);
  news.addUntoldInView(hasMoved ? [document] : scrollers);
  const { first, later } = news.arranged({ inFull: scrollers.length > 0 && !hasMoved });
  const entries = [...(isNew ? [remark("in_front")] : []), ...news.remarks, ...first];
  if (now.extent === "view") {
    const elsewhere = appearedElsewhere(sightings, now.lines);
    entries.push(...headed(remark("out_of_view"), take(elsewhere, OUT_OF_VIEW_CHARS, sizeOfEntry).taken));
    later.push(...take(elsewhere, CHUNK_CHARS, sizeOfEntry).taken);
  }

  const worded = lost.filter((line) => line.words);
  const gone = [...(closed ? [closed] : []), ...(worded.length || entries.length ? worded : lost)].map(({ node }) => node);
  const named = gone.slice(0, gone.length > MOST_GONE ? 2 : MOST_GONE);
  const flashes = flashedMessages(sightings, baseline?.lines ?? [], now.lines);
  startFrom({ ...now, behind }, sightings);
  return { items: entries.map(portable), later: later.map(portable), flashes, gone: named, moreGone: gone.length - named.length, ...documentFacts() };
}

export const changes = () => changesGiven(takeSightings());

let undoChangesAhead: (() => void) | null = null;

/** Sent along with the end of a wait, since it is nearly always the next question. */
export function changesAhead() {
  const [earlier, sightings] = [{ baseline, scrolled }, takeSightings()];
  undoChangesAhead = () => {
    [baseline, scrolled] = [earlier.baseline, new Map([...earlier.scrolled, ...scrolled])];
    putBackSightings(sightings);
  };
  return changesGiven(sightings);
}

/** Unless they were used, those changes have yet to be told. */
export function accountForChanges(wereUsed: boolean) {
  if (!wereUsed) undoChangesAhead?.();
  undoChangesAhead = null;
}
