// Two sights of a page, compared by what their lines say and by the record or popup in which each stands.

import type { Group, Line } from "./baseline.ts";

export interface Comparison {
  /** For a present line, the earlier one that stood for the same thing. */
  earlier: Map<Line, Line>;
  /** Those of them that stand elsewhere among the others. */
  moved: Set<Line>;
  /** Earlier lines for which there is none now. A line that was only reworded is not among them. */
  lost: Line[];
  /** The records and popups of which no line is left. */
  emptied: Set<Group>;
}

/** The index pairs of a longest common subsequence. */
function commonSubsequence(a: number[], b: number[]) {
  let [start, end] = [0, 0];
  const shortest = Math.min(a.length, b.length);
  while (start < shortest && a[start] === b[start]) start++;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [rows, columns] = [a.length - start - end, b.length - start - end];
  const lengths = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      lengths[i][j] = a[start + i] === b[start + j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const pairs = Array.from({ length: start }, (_, index) => [index, index]);
  for (let i = 0, j = 0; i < rows && j < columns; ) {
    if (a[start + i] === b[start + j]) pairs.push([start + i++, start + j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  for (let back = end; back > 0; back--) pairs.push([a.length - back, b.length - back]);
  return pairs;
}

/** Equal numbers for lines that may stand for the same thing: a control goes by its ref, where that has lasted. */
function keysOf(before: Line[], now: Line[]) {
  const [oldRefs, newRefs] = [before, now].map((lines) => new Set(lines.map(({ node }) => node.ref)));
  const numbers = new Map<string, number>();
  const keyOf = ({ node: { ref }, content, record, layer }: Line) => {
    const key = ref && oldRefs.has(ref) && newRefs.has(ref) ? ref : `${layer?.key}\0${record?.key}\0${content}`;
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    return numbers.get(key)!;
  };
  return [before.map(keyOf), now.map(keyOf)];
}

/** The share of the longer text's words that the other has too. */
function likeness(a: string, b: string) {
  const [first, second] = [a, b].map((text) => new Set(text.match(/[\p{L}\d]+/gu)));
  return first.intersection(second).size / Math.max(first.size, second.size, 1);
}

function groupsWithout(lines: Line[], isKept: (line: Line) => boolean) {
  const groupsOf = (some: Line[]) => new Set(some.flatMap(({ record, layer }) => [record, layer]).filter((group) => group !== null));
  return groupsOf(lines).difference(groupsOf(lines.filter(isKept)));
}

export function compare(before: Line[], now: Line[]): Comparison {
  const [oldKeys, newKeys] = keysOf(before, now);
  const [oldPlaces, newPlaces] = [oldKeys, newKeys].map((keys) => Map.groupBy(keys.keys(), (index) => keys[index]));
  const [a, b] = [[...oldKeys.keys()].filter((i) => newPlaces.has(oldKeys[i])), [...newKeys.keys()].filter((j) => oldPlaces.has(newKeys[j]))];
  const pairs = commonSubsequence(a.map((i) => oldKeys[i]), b.map((j) => newKeys[j])).map(([i, j]) => [a[i], b[j]]);
  const earlier = new Map(pairs.map(([i, j]) => [now[j], before[i]]));

  const kept = new Set(earlier.values());
  const moved = new Set<Line>();
  for (const j of b) {
    const [line, places] = [now[j], oldPlaces.get(newKeys[j])!];
    // Loose words that went in one place and came in another are more likely two things.
    if (earlier.has(line) || !(line.record || line.node.ref) || places.length !== newPlaces.get(newKeys[j])!.length) continue;
    const old = before[places.find((i) => !kept.has(before[i]))!];
    earlier.set(line, old);
    kept.add(old);
    moved.add(line);
  }

  const emptied = groupsWithout(before, (line) => kept.has(line));
  const lost: Line[] = [];
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [...pairs, [before.length, now.length]]) {
    const added = now.slice(j, nextJ).filter((line) => !earlier.has(line));
    const removed = before.slice(i, nextI).filter((line) => !kept.has(line));
    lost.push(...removed.filter((old) => !takeRewording(old, added, removed.length, emptied)));
    [i, j] = [nextI + 1, nextJ + 1];
  }
  return { earlier, moved, lost, emptied };
}

const FEW_LINES = 4;

/** Takes from `added` the line that says anew what `old` said, if there is one. */
function takeRewording(old: Line, added: Line[], removedCount: number, emptied: Set<Group>) {
  const staysInPlace = removedCount <= FEW_LINES && !(old.record && emptied.has(old.record));
  const index = added.findIndex(({ node, words, layer }) =>
    node.role === old.node.role && !layer === !old.layer && (staysInPlace || likeness(words, old.words) >= 0.5));
  return index >= 0 && !!added.splice(index, 1);
}
