// Where things are, for cropping, marking and blanking a screenshot.

function cornersOf(element) {
  const { left, top, right, bottom } = boxOf(element);
  return [{ x: left, y: top }, { x: right, y: bottom }];
}

function view() {
  const fullHeight = Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0);
  return { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, fullHeight };
}

expose({
  view,
  async bringIntoView(x, y) {
    if (x < scrollX || y < scrollY || x >= scrollX + innerWidth || y >= scrollY + innerHeight) {
      scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
      await nextFrame();
      await nextFrame();
    }
    return view();
  },
  reveal(ref) {
    const surface = surfaceOf(resolve(ref));
    if (!isShown(surface)) throw obstacle(surface);
    surface.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  },
  corners: (ref) => cornersOf(surfaceOf(elementOf(ref))),
  marks(wholePage) {
    const lines = take(wholePage ? new Walk().lines(document.documentElement) : inView(), 4 * CHUNK_CHARS).taken;
    const elements = lines.map((line) => line.node).filter((node) => byElement.has(node) && isActionable(node));
    return elements.filter((each) => wholePage || isReachable(each)).map((each) => [refOf(each), cornersOf(surfaceOf(each))]);
  },
  secretBoxes() {
    const fields = [...allRoots()].flatMap((root) => [...root.querySelectorAll("input, textarea, [contenteditable]")]);
    return fields.filter((field) => concealed.has(field) && field.type !== "password" && rawValue(field)).map((field) => ["", cornersOf(field)]);
  },
});
