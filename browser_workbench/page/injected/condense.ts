// The walk's entries on as few lines as say the same. It looks only a little ahead, so a reader can still stop early.

import { isIdleAddress } from "./addresses.ts";
import { parentOf } from "./dom.ts";
import { type Branch, type Entry, isPlainText } from "./entries.ts";
import { inLines, onFewLines, saysNothing } from "./lines.ts";
import { isFullOfControls, onlyGroups, unwrapped, withoutEchoes, withoutLooks } from "./wrappers.ts";

/** A node with more entries under it is passed on before they have all been seen. */
const LARGEST_BRANCH = 120;
const SIBLINGS_AT_ONCE = 150;
const PROSE_CHARS = 150;

type Entries = Generator<Entry, void>;

class Lookahead {
  private readonly entries: Iterator<Entry>;
  private readonly ahead: Entry[] = [];

  constructor(entries: Iterator<Entry>) {
    this.entries = entries;
  }

  peek(index = 0): Entry | undefined {
    while (this.ahead.length <= index) {
      const { value, done } = this.entries.next();
      if (done) return undefined;
      this.ahead.push(value);
    }
    return this.ahead[index];
  }

  take() {
    this.peek();
    return this.ahead.shift()!;
  }

  isUnder(depth: number, index = 0) {
    return (this.peek(index)?.depth ?? -1) > depth;
  }

  /** The next entry is a node with few enough under it. */
  hasSmallBranch() {
    const { item, depth } = this.peek()!;
    if (!("role" in item)) return false;
    for (let index = 1; index <= LARGEST_BRANCH; index++) if (!this.isUnder(depth, index)) return true;
    return false;
  }

  takeBranch(): Branch {
    const { item, source, depth } = this.take();
    const branch = { node: item, source, parts: [], children: [] } as unknown as Branch;
    while (this.isUnder(depth)) {
      if ("role" in this.peek()!.item) branch.children.push(this.takeBranch());
      else branch.remark = this.take();
    }
    return branch;
  }
}

/** What stands in the branch's place. */
function condensed(given: Branch): Branch[] {
  const children = withoutEchoes(given.children.flatMap(condensed));
  if (children.length && !given.remark && (onlyGroups(given.node, given.source) || isFullOfControls({ ...given, children }))) {
    if (given.node.role === "generic") return children;
    // The last text of a page's header is not to be joined with the first that follows.
    return inLines(children, given.source).map((each) => ({ ...each, isFinal: true }));
  }
  const branch = onFewLines(unwrapped(withoutLooks({ ...given, children })));
  const { node, source } = branch;
  if (node.url && node.name && isIdleAddress(source as Element, node.url)) node.url = undefined;
  if (saysNothing(branch) && !/cell$|header$|^option$/.test(node.role)) return [];
  const isBareItem = /^(listitem|paragraph)$/.test(node.role) && saysNothing({ ...branch, children: [] });
  return isBareItem && (branch.children.length === 1 || node.role === "paragraph") ? branch.children : [branch];
}

function* entriesOf({ node, source, parts, children, remark }: Branch, parent?: Entry): Entries {
  const entry: Entry = { item: node, depth: parent ? parent.depth + 1 : 0, parent, source, parts };
  yield entry;
  for (const child of children) yield* entriesOf(child, entry);
  if (remark) yield { ...remark, depth: entry.depth + 1, parent: entry };
}

/** A long paragraph of a long text is on no line with what follows it, so that need not be read yet. */
function endsProse(branch?: Branch) {
  if (branch?.node.role !== "paragraph") return false;
  return branch.source.textContent.length > PROSE_CHARS && parentOf(branch.source)!.textContent.length > 10 * PROSE_CHARS;
}

/** The entries that the walk gave under `depth`, as children of `parent`. */
function* level(ahead: Lookahead, depth: number, parent?: Entry): Entries {
  let siblings: Branch[] = [];
  function* flush() {
    const lines = inLines(withoutEchoes(siblings), parent?.source);
    siblings = [];
    for (const each of lines) yield* entriesOf(each, parent);
  }
  while (ahead.isUnder(depth)) {
    if (ahead.hasSmallBranch()) {
      const isBetweenRecords = siblings.length >= SIBLINGS_AT_ONCE && !isPlainText(siblings.at(-1)!) && ahead.isUnder(ahead.peek()!.depth, 1);
      if (isBetweenRecords || endsProse(siblings.at(-1)) || siblings.length >= 2 * SIBLINGS_AT_ONCE) yield* flush();
      siblings.push(...condensed(ahead.takeBranch()));
      continue;
    }
    yield* flush();
    const given = ahead.take();
    const isLeftOut = "role" in given.item && onlyGroups(given.item, given.source!);
    const entry = isLeftOut ? parent : { ...given, depth: parent ? parent.depth + 1 : 0, parent };
    if (!isLeftOut) yield entry!;
    yield* level(ahead, given.depth, entry);
  }
  yield* flush();
}

export const condense = (entries: Iterator<Entry>) => level(new Lookahead(entries), -1);
