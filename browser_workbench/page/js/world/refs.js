// A ref stands for one element with one meaning: the name that it had, in the row where it stood.

const ROW_TEXTS = 12;
const REFS_BEFORE_SWEEP = 20000;

let refPrefix = "e";
let nextRef = 1;
let byRef = new Map();
let byElement = new WeakMap();
let sweepAt = REFS_BEFORE_SWEEP;

const rowTexts = measured((row) => textsOf(row, ROW_TEXTS));

/** The table row, list item or card around an element, if it has words besides the element's own. */
const rowOf = measured((element) => {
  const own = rowTexts(element).length;
  const isField = holdsValue(element) && !/^(checkbox|radio|button|submit|image)$/.test(element.type);
  let steps = 0;
  for (const ancestor of lineage(element)) {
    if (ancestor === element) continue;
    if (ancestor === document.body || ++steps > 8 || isScroller(ancestor)) break;
    const role = roleOf(ancestor);
    if (/^(cell|gridcell|paragraph)$/.test(role)) continue;
    const isRow = /^(row|listitem|article|option|treeitem)$/.test(role) || (!isField && isRepeatedCard(ancestor));
    if (isRow && hasOtherWords(ancestor, own)) return ancestor;
    if (REGION_ROLES.has(role) && !/^(group|toolbar)$/.test(role)) break;
  }
  return null;
});

// In a cluster of buttons, the other buttons' words do not tell one row from the next.
function hasOtherWords(row, ownCount) {
  const count = rowTexts(row).length;
  return count > ownCount && (count >= ROW_TEXTS || count > row.querySelectorAll("button").length || roleOf(row) !== "generic");
}

const isRepeatedCard = measured((element) => {
  if (!isBlock(element) || !hasTwin(element)) return false;
  const shape = (each) => each && `${each.localName} ${each.firstElementChild?.localName} ${each.lastElementChild?.localName}`;
  return [element.previousElementSibling, element.nextElementSibling].some((other) => shape(other) === shape(element));
});

function meaningOf(element) {
  const name = nameOf(element);
  const isHolder = name || isControl(element) || isScroller(element) || REGION_ROLES.has(roleOf(element));
  const row = isScroller(element) ? null : rowOf(element);
  return { name: name || (isHolder ? "" : (textsOf(element, 1, isActionable)[0] ?? "")), row: row ? rowTexts(row) : [] };
}

function everyText(element, found = new Set()) {
  for (const child of childrenOf(element)) {
    if (found.size > ROW_TEXTS * 8) break;
    if (isText(child)) found.add(clip(tidy(child.data), RUN_LIMIT));
    else if (isElement(child)) everyText(child, found);
  }
  return found;
}

/** A row that gained words, or hid some as the pointer left it, is still the same row. */
function standsInSameRow(element, entry) {
  if (!entry.row.length) return true;
  const known = entry.rowElement.deref();
  const row = known && holds(known, element) ? known : rowOf(element);
  const now = row && everyText(row);
  return !!now && (entry.row.every((text) => now.has(text)) || String(entry.row) === String(rowTexts(row)));
}

function refOf(element) {
  const meaning = meaningOf(element);
  const known = byElement.get(element);
  const isSame = known?.name === meaning.name && (String(known.row) === String(meaning.row) || standsInSameRow(element, known));
  if (isSame) return known.ref;
  const rowElement = meaning.row.length ? new WeakRef(rowOf(element)) : null;
  const entry = { ...meaning, ref: refPrefix + nextRef++, element: new WeakRef(element), rowElement };
  byElement.set(element, entry);
  byRef.set(entry.ref, entry);
  if (byRef.size > sweepAt) {
    for (const [ref, each] of byRef) if (!each.element.deref()) byRef.delete(ref);
    sweepAt = byRef.size + REFS_BEFORE_SWEEP;
  }
  return entry.ref;
}

function stale(ref, what) {
  return new Refusal("stale_ref", `${ref} ${what}. Call \`observe\` and choose again.`);
}

/** The element, whatever has become of its meaning. */
function elementOf(ref) {
  const element = byRef.get(ref)?.element.deref();
  if (!element?.isConnected) throw stale(ref, byRef.has(ref) ? "has left the page" : "is not a ref of this page");
  return element;
}

function resolve(ref) {
  const element = elementOf(ref);
  const [before, now] = [byRef.get(ref), meaningOf(element)];
  if (before.name !== now.name) throw stale(ref, `was ${quote(before.name)} and is now ${quote(now.name)}`);
  if (!standsInSameRow(element, before)) throw stale(ref, `stands in a row that now reads ${quote(now.row.join(" | "))}`);
  return element;
}

function targetOf(element) {
  const { name, row } = meaningOf(element);
  const section = closest(element, (each) => each !== element && REGION_ROLES.has(roleOf(each)) && nameOf(each));
  const hint = name ? "" : hintOf(element);
  return { role: roleOf(element), name, hint, row, section: section ? nameOf(section) : "", url: location.href, place: placeOf(element) };
}

function called(element) {
  const name = nameOf(element) || textsOf(element, 3).join(" ");
  return `${roleOf(element)} ${quote(clip(name || hintOf(element) || element.localName, 80))}`;
}

expose({
  /** A document that comes back from the browser's cache starts afresh. */
  start(prefix) {
    [refPrefix, byRef, byElement] = [prefix, new Map(), new WeakMap()];
    forgetBaseline();
  },
  describe: (ref) => targetOf(resolve(ref)),
  describeFocused: () => targetOf(focusedElement() ?? document.documentElement),
  describeAt: (x, y) => targetOf(closest(elementAt(x, y) ?? document.documentElement, isActionable) ?? document.documentElement),
});
