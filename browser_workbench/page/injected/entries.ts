// A snapshot as the walk gives it, and as a tree.

import { type DomElement, isText } from "./dom.ts";
import type { AriaNode, Remark } from "./nodes.ts";

type Source = DomElement | Text;

/** A node or a remark at its place in the tree. Entries come in document order, each after its parent. */
export interface Entry {
  item: AriaNode | Remark;
  depth: number;
  parent?: Entry;
  /** What it was made from. A remark about the whole page has none. */
  source?: Source;
  /** What else its line stands for: the cells of a row, the wrappers of a control. */
  parts?: Source[];
}

/** A node with all that is under it. */
export interface Branch {
  node: AriaNode;
  source: Source;
  parts: Source[];
  children: Branch[];
  /** It follows the children. */
  remark?: Entry;
  /** Its text is joined with no other. */
  isFinal?: boolean;
}

export const sourcesIn = (branch: Branch): Source[] => [branch.source, ...branch.parts, ...branch.children.flatMap(sourcesIn)];

export const hasStates = ({ states }: AriaNode) => !!states && Object.keys(states).length > 0;

/** Words, with no state and no layout of their own to tell. */
export const isPlainText = ({ node, source, isFinal }: Branch) =>
  node.role === "text" && isText(source) && !isFinal && !hasStates(node) && !/^ |\\n/.test(node.text ?? "");

export const wordsOf = ({ name, text }: AriaNode) => [name, text].filter(Boolean).join(" ");
