// Carrying a point from a frame's viewport into this document's.

/** The linear part of everything that transforms the element. */
function linearTransform(element) {
  let matrix = new DOMMatrix();
  for (const each of lineage(element)) {
    const { transform, scale, rotate } = styleOf(each);
    const [x, y = x] = scale === "none" ? [1] : scale.split(" ").map(Number);
    const own = new DOMMatrix().rotate(parseFloat(rotate) || 0).scale(x, y).multiply(new DOMMatrix(transform));
    matrix = own.multiply(matrix);
  }
  return new DOMMatrix([matrix.a, matrix.b, matrix.c, matrix.d, 0, 0]).scale(element.currentCSSZoom ?? 1);
}

function outOfFrame(frame, { x, y }) {
  const [matrix, box, style] = [linearTransform(frame), boxOf(frame), styleOf(frame)];
  const [width, height] = [frame.offsetWidth, frame.offsetHeight];
  const corners = [[0, 0], [width, 0], [0, height], [width, height]].map(([x, y]) => matrix.transformPoint({ x, y }));
  const point = matrix.transformPoint({
    x: x + frame.clientLeft + parseFloat(style.paddingLeft),
    y: y + frame.clientTop + parseFloat(style.paddingTop),
  });
  return {
    x: box.left + point.x - Math.min(...corners.map((corner) => corner.x)),
    y: box.top + point.y - Math.min(...corners.map((corner) => corner.y)),
  };
}

expose({
  outOfFrame: (ref, points) => points.map((point) => outOfFrame(elementOf(ref), point)),

  /** The point here, scrolled to where the frame is what a click would meet. */
  async aimThroughFrame(ref, inner) {
    const frame = elementOf(ref);
    await untilStill(frame);
    let cover = null;
    for (const share of [null, "frame", 0.5, 0.9, 0.1]) {
      if (share === "frame") frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      else if (share) {
        const scroller = closest(frame, isScroller) ?? document.scrollingElement;
        scroller.scrollBy({ top: outOfFrame(frame, inner).y - viewport().bottom * share, behavior: "instant" });
      }
      const point = outOfFrame(frame, inner);
      const hit = elementAt(point.x, point.y);
      if (hit === frame) {
        if (share) rebaseIfPartial();
        return { ...point, scrolled: share !== null, name: nameOf(frame) };
      }
      cover = hit ?? cover;
    }
    throw obstacle(frame, "click", cover);
  },

  focusedFrame: () => (focusedElement() && isFrame(focusedElement()) ? refOf(focusedElement()) : null),
});
