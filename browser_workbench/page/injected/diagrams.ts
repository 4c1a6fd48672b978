// Names for the wordless parts of a diagram, from the labelled shapes that they touch.

import { ancestorsOf, boxOf, type DomElement, isGone, measured, styleOf, textsOf } from "./dom.ts";
import { type Point } from "./util.ts";

const LARGEST_PORT = 24;
const MOST_LABELS = 300;
const REACH = 12;

const middleOf = ({ left, top, width, height }: DOMRect): Point => ({ x: left + width / 2, y: top + height / 2 });
const wordsOf = (shape: Element) => textsOf(shape, 4).find((text) => /[\p{L}\d]/u.test(text));

/** The largest box in a shape, which its ports and buttons stick out of. */
function bodyOf(shape: Element) {
  const boxes = shape instanceof SVGGElement ? [...shape.children].map(boxOf) : [boxOf(shape)];
  return boxes.reduce((largest, box) => (box.width * box.height > largest.width * largest.height ? box : largest));
}

/** "alpha, right" for a small thing that sits on the edge of the shape "alpha". */
function portName(element: DomElement) {
  const box = boxOf(element);
  if (box.width > LARGEST_PORT || box.height > LARGEST_PORT) return "";
  if (!(element instanceof SVGElement ? element.ownerSVGElement : styleOf(element).position === "absolute")) return "";
  const shape = ancestorsOf(element, 3).find(wordsOf);
  if (!shape || textsOf(shape, 4).length > 3) return "";
  const [body, { x, y }] = [bodyOf(shape), middleOf(box)];
  const [isLevel, isInLine] = [y > body.top && y < body.bottom, x > body.left && x < body.right];
  const sides = { left: isLevel && box.left < body.left, right: isLevel && box.right > body.right, top: isInLine && box.top < body.top, bottom: isInLine && box.bottom > body.bottom };
  const side = Object.entries(sides).find(([, sticksOut]) => sticksOut)?.[0];
  return side ? `${wordsOf(shape)}, ${side}` : "";
}

const labelledShapes = measured((drawing) => {
  const groups = [...drawing.querySelectorAll("text, foreignObject")].slice(0, MOST_LABELS).filter((each) => !isGone(each) && wordsOf(each));
  const shapes = groups.map((label) => ancestorsOf(label, 2).find((each) => each instanceof SVGGElement && each.querySelector(":scope > :is(rect, circle, ellipse, polygon)")));
  return [...new Set(shapes)].flatMap((shape) => (shape ? { words: wordsOf(shape), box: bodyOf(shape) } : []));
});

/** "alpha → beta" for a line from one shape to another. */
function wireName(element: DomElement) {
  if (!(element instanceof SVGPathElement || element instanceof SVGPolylineElement || element instanceof SVGLineElement)) return "";
  const [drawing, matrix] = [element.ownerSVGElement, element.getScreenCTM()];
  const shapes = drawing && matrix ? labelledShapes(drawing) : [];
  if (shapes.length < 2 || !element.getTotalLength()) return "";
  const [from, to] = [0, element.getTotalLength()].map((length) => {
    const { x, y } = element.getPointAtLength(length).matrixTransform(matrix!);
    return shapes.findLast(({ box }) => x > box.left - REACH && x < box.right + REACH && y > box.top - REACH && y < box.bottom + REACH);
  });
  return from && to && from !== to ? `${from.words} → ${to.words}` : "";
}

export const nameInDiagram = (element: DomElement) => wireName(element) || portName(element);
