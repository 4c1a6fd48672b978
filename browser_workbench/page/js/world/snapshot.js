// The page as a whole: what is in front, what is in view, and then the rest.

const WHOLE_PAGE_CHARS = 10800;
const CHUNK_CHARS = 12000;
const SHALLOW_ELEMENTS = 400;

const remark = (text, extra) => ({ depth: 0, text, ...extra });
const sizeOf = (line) => line.depth * 2 + line.text.length + 1;
const isModal = (element) => element.ariaModal === "true" || isA(element, ":modal");

/** As many lines as fit, and whether they were all. */
function take(lines, budget) {
  const taken = [];
  for (let size = 0; size <= budget; ) {
    const { value, done } = lines.next();
    if (done) return { taken, done };
    taken.push(value);
    size += sizeOf(value);
  }
  return { taken, done: false };
}

function isVeil(element) {
  const [style, box, view] = [styleOf(element), boxOf(element), viewport()];
  if (style.position !== "fixed" || box.width * box.height < 0.9 * view.right * view.bottom) return false;
  return /[,/] 0\.\d+\)$/.test(style.backgroundColor) || style.backdropFilter !== "none" || +style.opacity < 1;
}

/** The modal dialog or the dimming overlay that a person would have to deal with first. */
function frontElement() {
  const { right, bottom } = viewport();
  const middle = elementAt(right / 2, bottom / 2);
  const declared = (middle && closest(middle, isModal)) ?? [...document.querySelectorAll(":modal, [aria-modal=true]")].findLast(isInFront);
  if (declared) return declared;
  const corner = elementAt(2, bottom - 3);
  return corner && closest(corner, isVeil);
}

const isInFront = (element) => isShown(element) && isReachable(element);

function isReachable(node) {
  const element = isElement(node) ? surfaceOf(node) : parentOf(node);
  const box = overlap(boxOf(element), viewport());
  const hit = hasArea(box) && elementAt((box.left + box.right) / 2, (box.top + box.bottom) / 2);
  return !!hit && holds(element, hit);
}

const isFixed = (element) => styleOf(element).position === "fixed";

/** Bars and widgets are nearly always close to the body, at either end of their parent. */
function shallowElements() {
  const queue = document.body ? [document.body] : [];
  for (let i = 0; i < queue.length && queue.length < SHALLOW_ELEMENTS; i++) {
    const ends = new Set();
    let [first, last] = [queue[i].firstElementChild, queue[i].lastElementChild];
    for (let n = 0; first && n < 12; n++, first = first.nextElementSibling, last = last.previousElementSibling) ends.add(last).add(first);
    queue.push(...ends);
  }
  return queue;
}

/** Fixed and floating things can be in view while their ancestors are not. */
function floatingElements() {
  const declared = document.querySelectorAll("dialog[open], [role=dialog], [role=alert], [popover], [style*=fixed]");
  const found = [focusedElement(), ...[...declared].slice(0, 100), ...shallowElements().filter(isFixed)];
  const { right, bottom } = viewport();
  for (const [x, y] of [[0.5, 0.5], [0.5, 0.02], [0.5, 0.96], [0.04, 0.96], [0.96, 0.96], [0.96, 0.04]]) {
    found.push(elementAt(x * right, y * bottom));
  }
  return new Set(found.flatMap((element) => (element ? [...lineage(element)] : [])));
}

function inView(options) {
  const area = { ...viewport(), clipped: true };
  return new Walk({ area, visit: floatingElements(), ...options }).lines(document.documentElement);
}

function* headed(heading, lines) {
  for (const line of lines) {
    if (heading) yield heading;
    heading = null;
    yield line;
  }
}

function* outOfView(shown) {
  const top = document.documentElement;
  const area = { left: -Infinity, right: Infinity, top: 0, bottom: Infinity };
  yield* headed(remark("(below the view)", { pause: true }), new Walk({ area, shown }).lines(top));
  yield* headed(remark("(above the view)", { pause: true }), new Walk({ shown }).lines(top));
}

/** `first` is what matters now, and the base of the next comparison; `rest` is everything else. */
function look() {
  const shown = new WeakSet();
  const front = frontElement();
  let first;
  let rest = outOfView(shown);
  if (front) {
    first = (function* () {
      yield remark("(in front; the page behind cannot be used until this is dealt with)");
      yield* new Walk({ shown }).lines(front);
      yield* inView({ shown, admits: isReachable });
    })();
    rest = [].values();
  } else {
    const whole = take(new Walk().lines(document.documentElement), WHOLE_PAGE_CHARS);
    if (whole.done) return { first: whole.taken, rest: [].values(), whole: true };
    first = inView({ shown });
  }
  const { taken } = take(first, CHUNK_CHARS);
  return { first: taken, rest: chain(first, rest), whole: false, front: !!front };
}

function* chain(...sequences) {
  for (const sequence of sequences) yield* sequence;
}

function position() {
  const scroller = mainScroller("down") ?? mainScroller("up");
  return scroller && !isFrame(scroller) ? positionOf(scroller) : "";
}

function* pageLines() {
  const { first, rest, whole, front } = look();
  setBaseline({ first, whole, front });
  if (!whole && !front) yield remark(`(too large to show whole; in view: ${position() || "the top"})`);
  yield* chain(first, rest);
}

const readings = new Map();
let nextReading = 1;

function more(id) {
  const { taken, done } = take(readings.get(id), CHUNK_CHARS);
  if (done) readings.delete(id);
  return { id, done, lines: taken.map(portable), suspects: suspectedHosts.length, title: document.title, url: location.href };
}

const portable = ({ depth, text, frame, pause }) => ({ depth, text, frame, pause });

function startReading(lines) {
  readings.delete(nextReading - 20);
  readings.set(nextReading, lines);
  return more(nextReading++);
}

expose({
  read({ scope, query, format }) {
    const root = scope ? resolve(scope) : document.documentElement;
    if (query) return startReading(matchLines(root, query));
    if (format === "text") return startReading(articleChunks(root));
    return startReading(scope ? new Walk({ whole: root }).lines(root) : pageLines());
  },
  more(id) {
    if (!readings.has(id)) throw new Refusal("stale_cursor", "that cursor has expired. Call `observe` again.");
    return more(id);
  },
});
