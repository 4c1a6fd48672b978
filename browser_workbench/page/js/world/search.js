// Finding words anywhere on the page without measuring all of it.

const WORDY_ATTRIBUTES = ["aria-label", "placeholder", "title", "alt"];

function patternOf(query) {
  const escaped = tidy(query).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(escaped.replace(/ /g, "\\s*"), "i");
}

/** The innermost elements whose text matches, even where the match spans several of their children. */
function* textMatches(parent, pattern) {
  let deeper = false;
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
    if (!pattern.test(child.textContent)) continue;
    deeper = true;
    if (child.localName === "select") yield child;
    else if (!UNDRAWN.has(child.localName) && !isGone(child)) yield* textMatches(child, pattern);
  }
  const own = () => [...parent.childNodes].some((node) => isText(node) && pattern.test(node.data));
  if (parent !== document && (deeper ? own() : pattern.test(parent.textContent))) yield parent instanceof ShadowRoot ? parent.host : parent;
}

function* matches(scope, pattern) {
  const roots = rootOf(scope) ? chain(allRoots(scope), allRoots(rootOf(scope))) : allRoots(scope);
  for (const root of roots) {
    yield* textMatches(root, pattern);
    for (const element of root.querySelectorAll(`input, textarea, ${WORDY_ATTRIBUTES.map((name) => `[${name}]`)}`)) {
      const texts = WORDY_ATTRIBUTES.map((name) => element.getAttribute(name) ?? "");
      if ([...texts, holdsValue(element) ? shownValue(element) : ""].some((text) => pattern.test(text))) yield element;
    }
  }
}

/** The elements that make a match understandable: its row or block, and what it labels. */
function surroundings(element) {
  const label = closest(element, (each) => each.localName === "label");
  if (label?.control) return [label, label.control];
  const anchor = closest(element, isControl) ?? element;
  const row = roleOf(anchor) === "row" ? anchor : rowOf(anchor);
  if (row && row.textContent.length < TEXT_LINE_LIMIT) return [row];
  if (isControl(anchor)) return [anchor];
  const block = closest(anchor, isBlock) ?? anchor;
  const next = block.nextElementSibling;
  const introducesNext = block.textContent.length < 60 && next?.textContent.length < TEXT_LINE_LIMIT;
  return introducesNext ? [block, next] : [block];
}

function* matchLines(scope, query) {
  const pattern = patternOf(query);
  const shown = new WeakSet();
  for (const element of matches(scope, pattern)) {
    if (!isShown(element)) continue;
    for (const part of surroundings(element)) {
      const isLarge = part.textContent.length > TEXT_LINE_LIMIT;
      for (const line of new Walk({ shown: isLarge ? undefined : shown, whole: part }).lines(part)) {
        if (!isLarge) yield line;
        else if (pattern.test(line.text) || (line.node === part && takesRef(part))) yield { ...line, depth: 0 };
      }
    }
  }
  for (const frame of shownFrames(scope)) {
    if (!shown.has(frame)) yield { depth: 0, text: lineOf(frame), frame: refOf(frame) };
  }
}

function shownFrames(scope) {
  return [...allRoots(scope)].flatMap((root) => [...root.querySelectorAll("iframe, frame, object")]).filter(isFrame).filter(isShown);
}

expose({
  hasText(query) {
    const pattern = patternOf(query);
    const top = document.documentElement;
    const says = (element) => rootOf(element) || holdsValue(element) || pattern.test(`${element.innerText ?? element.textContent} ${nameOf(element)}`);
    for (const element of top ? matches(top, pattern) : []) if (isShown(element) && says(element)) return true;
    return false;
  },
});
