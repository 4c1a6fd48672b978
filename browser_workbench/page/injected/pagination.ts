// A list's pager, known by where it stands and where it leads.

import { submitsForm } from "./controls.ts";
import { ancestorsOf, attributeOf, closest, type DomElement, hasTag, holds, holdsValue, isA, isShown, lineage, measured, styleOf, textsOf } from "./dom.ts";
import { isDisabled } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { addressOf, isCursor, isSamePath, laterPageInAddress, type Move, moveTo } from "./pageAddresses.ts";
import { ACTS, MORE, NEXT, NOT_ROWS, PAGE, PREVIOUS } from "./pagerWords.ts";
import { called, refOf, resolve } from "./refs.ts";
import { roleOf } from "./roles.ts";
import { type Neighbour, neighboursOf } from "./listNeighbours.ts";
import { declaredTotal, fractionIn, type Line, numberedLines, type Place, rangeIn, statedIn } from "./totals.ts";
import { splitIdentifiers } from "./util.ts";

const ADJACENT = 3;
const NEAR = { before: 16, after: 25 };
const PAGER_MARK = /pag(er|ina|ing|es\b|e[-_ ]?(nav|link|item|num|button|btn|list|control))|(next|prev(ious)?)[-_ ]?page/i;
const OTHER_WIDGET = /carousel|swiper|slider|calendar|datepicker|wizard|stepper|rating|breadcrumb/i;
const OPENS_SOMETHING = "[aria-haspopup]:not([aria-haspopup=false]), [data-toggle], [data-bs-toggle], [popovertarget], [download], [target=_blank], summary";
const CURRENT = /(^|[\s_-])(active|current|selected)(\s|$)|[a-z](Active|Current|Selected)\b/;

/** Surest first. A `jump`, such as "»", may lead to the last page. */
const RANKS = ["named", "number", "next", "likely number", "more", "arrow", "address", "jump"] as const;
type Candidate = { element: DomElement; rank: (typeof RANKS)[number]; isSure: boolean; distance: number };
type Direction = "next" | "arrow" | "jump" | "back" | "first" | "last" | null;

const captionOf = (element: Element) => (nameOf(element) || textsOf(element, 3).join(" ")).toLowerCase();
const wordsOf = (element: Element) => `${captionOf(element)} ${attributeOf(element, "title").toLowerCase()}`.replace(/[^\p{L}\p{M}\d]+/gu, " ").trim();
const signatureOf = (element: Element) => `${roleOf(element)} ${captionOf(element).replace(/[\d,.]+/g, "0") || hintOf(element)}`;
const moveOf = measured((element): Move | null => {
  const address = addressOf(element);
  return address && moveTo(address);
});

/** Words by which the control that the caller named is found again on each page. */
export const nextControlSignature = (ref: string) => signatureOf(resolve(ref));

/** The names that its makers gave it and its icon, which are English in any language's page. */
const marksOf = measured((element) => {
  const wrapper = element.parentElement?.childElementCount === 1 ? [element.parentElement] : [];
  const parts = [element, ...wrapper, ...[...element.querySelectorAll("*")].slice(0, 4)];
  const names = ["class", "id", "rel", "data-icon", "data-testid", "data-page", "icon"];
  const files = parts.map((part) => (part.getAttribute("src") ?? (part.localName === "use" ? part.getAttribute("href") : null))?.split(/[/#]/).pop()?.slice(0, 40));
  const ligature = /^[a-z]+(_[a-z]+)+$/.exec(element.textContent.trim())?.[0];
  // Such classes as "float-right" place a control, and say nothing of it.
  const marks = parts.flatMap((part) => names.map((name) => attributeOf(part, name).replace(/\S*(float|pull|text|align|rounded|border|margin|:)\S*/g, "")));
  return splitIdentifiers([...marks, ...files, ligature]).join(" ");
});

const directionOf = measured((element): Direction => {
  const [words, marks] = [wordsOf(element), marksOf(element)];
  const drawn = (hasTag(element, "input") ? element.value : element.textContent).replace(/\s/g, "");
  const isMirrored = styleOf(element).direction === "rtl";
  const isWordless = !/\p{L}{2}/u.test(drawn) || drawn.includes("_");
  if (/\b(first|firstpage)\b/.test(`${words} ${marks}`) || /^\|[<‹]/.test(drawn)) return "first";
  if (/\b(last|lastpage|end)\b/.test(words) || /[>›]\|$/.test(drawn)) return "last";
  if (NEXT.test(words)) return /\bjump\b/.test(marks) || (/\d/.test(words) && /pages|[页頁]|seiten|páginas/.test(words)) ? "jump" : "next";
  if (PREVIOUS.test(words) || /\bprev(ious)?(page)?\b/.test(marks)) return "back";
  if (/\blast(page)?\b/.test(marks)) return "last";
  if (/\bnext(page)?\b/.test(marks)) return /jump|double/.test(marks) ? "jump" : "next";
  if (/(»|>>|››|⏭)$/.test(drawn)) return "jump";
  if (/^(«|<<|‹‹|⏮)/.test(drawn)) return "first";
  if (/[›>→⟩❯▶▸►]$/.test(drawn)) return "arrow";
  if (/^[‹<←⟨❮◀◂◄]/.test(drawn)) return "back";
  const points = isWordless || /chevron|arrow|angle|caret/.test(marks) ? /\b(right|forward|left|back|before)\b/.exec(marks)?.[1] : null;
  if (!points) return null;
  const isOnward = /right|forward/.test(points) !== isMirrored;
  return /double|angles|chevrons/.test(marks) ? (isOnward ? "jump" : "first") : isOnward ? "arrow" : "back";
});

function isOff(element: DomElement) {
  const saysSo = (each: Element) => /(^|[\s_-])disabled(\s|$)/.test(attributeOf(each, "class")) || each.hasAttribute("disabled");
  return isDisabled(element) || [element, ...ancestorsOf(element, 1)].some(saysSo) || styleOf(element).pointerEvents === "none";
}

/** A page is full at a size that someone would choose. */
export const isPageSize = (count: number) => count >= 10 && (count % 5 === 0 || count % 12 === 0 || count % 16 === 0);

class Pager {
  private readonly shown: number;
  private readonly neighbours: Neighbour[];
  private readonly controls: Neighbour[];
  private readonly aroundRows: Set<Element>;
  readonly lines: Line[];
  readonly numbers: ReturnType<Pager["pageNumbers"]>;

  constructor(rows: Element[], shown: number, page: number) {
    this.shown = shown;
    this.aroundRows = new Set([rows[0], rows.at(-1)].flatMap((row) => (row ? [...lineage(row)] : [])));
    this.neighbours = neighboursOf(rows);
    this.lines = numberedLines(this.neighbours, (each) => this.aroundRows.has(each));
    this.controls = this.neighbours.filter(({ kind, element }) => kind === "control" && this.mayPage(element));
    this.numbers = this.pageNumbers(page);
  }

  /** The element and the small boxes around it, innermost first. */
  private barOf(element: Element) {
    return [element, ...ancestorsOf(element, 5)].filter((each) => !this.aroundRows.has(each) && textsOf(each, 41).length <= 40);
  }

  private isMarked(element: Element, mark: RegExp) {
    return this.barOf(element).some((each) => mark.test(`${attributeOf(each, "class")} ${attributeOf(each, "id")} ${attributeOf(each, "aria-label")}`));
  }

  private sharesBar(element: Element, other: Element) {
    const bar = this.barOf(element).at(-1);
    return !!bar && holds(bar, other);
  }

  /** The two stand side by side, or in one small box. */
  private isWith({ element, side, distance }: Neighbour, other: { element: Element; distance: number }) {
    const isSameSide = this.neighbours.some((each) => each.side === side && holds(other.element, each.element));
    return this.sharesBar(element, other.element) || (isSameSide && Math.abs(distance - other.distance) <= 1);
  }

  private mayPage(element: DomElement) {
    if (!/^(link|button|generic|listitem|menuitem|img|cell)$/.test(roleOf(element)) || isA(element, OPENS_SOMETHING)) return false;
    return !this.isMarked(element, OTHER_WIDGET) && !NOT_ROWS.test(wordsOf(element));
  }

  isInPager({ element }: Line) {
    return this.isMarked(element, PAGER_MARK) || this.controls.some((each) => directionOf(each.element) && this.sharesBar(element, each.element));
  }

  /** A counter, page numbers or its own markup say that what it stands in is a pager. */
  private standsInPager(control: Neighbour) {
    const counts = ({ text }: Line) => rangeIn(text, this.shown, true) || fractionIn(text) || (PAGE.test(text.toLowerCase()) && text.length < 30);
    const numbers = this.numbers?.all ?? [];
    return this.isMarked(control.element, PAGER_MARK) || [...this.lines.filter(counts), ...numbers].some((each) => this.isWith(control, each));
  }

  /** A run of rising numbers, of which one is the page on show. If none is marked, it is taken to be `page`. */
  private pageNumbers(page: number) {
    const runs: (Neighbour & { number: number })[][] = [[]];
    for (const each of this.neighbours) {
      const digits = /^(?:\p{L}+ )?[[(]?(\d{1,6})[\])]?(?: \(?\p{L}+\)?)?$/u.exec(each.text.replace(/^.*: |[|·,]/g, "").trim())?.[1];
      const last = runs.at(-1)!.at(-1);
      const isNumber = digits && (each.kind === "text" ? !/\p{L}/u.test(each.text.replace(/^.*: /, "")) : this.controls.includes(each));
      if (last && (isNumber ? Number(digits) <= last.number || each.side !== last.side : each.distance > last.distance + 2)) runs.push([]);
      if (isNumber) runs.at(-1)!.push({ ...each, number: Number(digits) });
    }
    for (const all of runs.filter((run) => run.length > 1).sort((a, b) => a[0].distance - b[0].distance)) {
      const links = all.filter(({ kind }) => kind === "control");
      if (!links.length || all[0].number > 1900 || !all.some((each, at) => all[at + 1]?.number === each.number + 1)) continue;
      const [{ element, side, distance }] = links;
      const hasArrows = this.controls.some((each) => directionOf(each.element) && this.sharesBar(element, each.element));
      const isNamed = links.some((each) => moveOf(each.element)?.isNamed);
      const isPager = isNamed || (distance <= NEAR[side] && (hasArrows || this.isMarked(element, PAGER_MARK)));
      const marked = markedAmong(all);
      const current = marked ?? oddAmong(all);
      const isPlain = current && side === "after" && distance <= ADJACENT && !links.some((each) => submitsForm(each.element) || each.element.ariaPressed);
      if (isPager || isPlain) return { all, current: current ?? page, isMarked: !!marked };
    }
    return null;
  }

  /** `signature` is that of the control which the caller named or, with `isOnlyHint`, which turned the last page. */
  next(signature: string | null, isOnlyHint: boolean) {
    const numbered = this.numbers?.all.find(({ number, kind }) => kind === "control" && number === this.numbers!.current + 1);
    // A signature keeps no figures, so a page's number has the same one as a version, a year or an amount.
    const isFigure = ({ text }: Neighbour) => /\d/.test(text) && !/\p{L}/u.test(text);
    const isNamed = (each: Neighbour) =>
      each.kind === "control" && signatureOf(each.element) === signature &&
      (isFigure(each) ? each.element === numbered?.element : !isOnlyHint || this.isNear(each));
    const candidates: Candidate[] = this.neighbours.filter(isNamed).map((each) => ({ ...each, rank: "named", isSure: true }));
    if (!signature || isOnlyHint) {
      if (numbered) candidates.push({ ...numbered, rank: this.numbers!.isMarked ? "number" : "likely number", isSure: true });
      candidates.push(...this.controls.flatMap((each) => this.judged(each) ?? []));
    }
    const stride = ({ element }: Candidate) => moveOf(element)?.by ?? 0;
    const order = (a: Candidate, b: Candidate) =>
      +b.isSure - +a.isSure || RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank) || stride(a) - stride(b) || a.distance - b.distance;
    return candidates.sort(order).at(0);
  }

  previous() {
    const isBack = (each: Neighbour) =>
      directionOf(each.element) === "back" && !isOff(each.element) && this.isNear(each) && (this.standsInPager(each) || this.leadsBack(each));
    const numbered = this.numbers?.all.find(({ number, kind }) => kind === "control" && number === this.numbers!.current - 1);
    return (this.controls.find(isBack) ?? numbered)?.element;
  }

  /** Its address is this list's, further back. The first page's often has no number. */
  private leadsBack({ element }: Neighbour) {
    const [address, move] = [addressOf(element), moveOf(element)];
    if (!address || !isSamePath(address)) return !!move?.isNamed && move.by < 0;
    return move ? (move.by < 0 && !/id$/i.test(move.key)) || isCursor(move) : !!location.search && address.search !== location.search;
  }

  private isNear({ side, distance }: Neighbour) {
    return distance <= NEAR[side];
  }

  private judged(control: Neighbour): Candidate | null {
    const { element, distance, text } = control;
    const direction = directionOf(element);
    if (/^\d+$/.test(text) || !(this.isNear(control) || (direction && this.leadsOn(element) && moveOf(element)!.isNamed))) return null;
    const as = (rank: Candidate["rank"], isSure: boolean | null) => (isSure === null ? null : { element, rank, distance, isSure });
    const more = as("more", this.loadsMore(control));
    if (direction === "back" || direction === "first" || direction === "last") return more;
    const onward = direction ? as(direction, this.turnsPage(control)) : more ? null : as("address", this.mayContinue(control));
    return onward?.isSure ? onward : (more ?? onward);
  }

  private leadsOn(element: Element) {
    const move = moveOf(element);
    return !!move && move.by > 0 && (move.isNamed || isCursor(move) || (move.from === null && !/id$/i.test(move.key) && move.by <= Math.max(2, this.shown)));
  }

  // Each of these three is true if it is sure, false if it may be so, and null if it is not.

  /** For a control that points onward. A bare "Next" may as well send a form on to its next step. */
  private turnsPage(control: Neighbour) {
    const { element, side, distance } = control;
    const [words, move, isAdjacent] = [wordsOf(element), moveOf(element), distance <= ADJACENT];
    const saysNext = directionOf(element) === "next";
    const isPlain = new Set(words.split(" ")).size <= 5 && !ACTS.test(words);
    const isPaging = this.standsInPager(control) || (saysNext && (PAGE.test(words) || /^(older|next \d+|next results)/.test(words)));
    if (this.countsSteps(control) || (submitsForm(element) && !isPlain)) return null;
    if (submitsForm(element) && holdsFields(element.form!) && !isPaging) return isAdjacent && saysNext && isPageSize(this.shown) ? false : null;
    // The same address with the next number may be the next record's.
    const isRelated = element.relList?.contains("next") && (move ? move.from === null || /^[^/]$/.test(move.key) : new Set(words.split(" ")).size <= 2 && isAdjacent);
    const startsPair = isAdjacent && !submitsForm(element) && this.controls.some((each) => isWayBack(each.element) && isOff(each.element) && this.isWith(control, each));
    if (this.leadsOn(element) || isRelated || (isPlain && (isPaging || startsPair))) return true;
    // A link with a title of its own, such as "Next: Installing", leads to another document.
    const isTitled = !!addressOf(element) && !move && / /.test(words);
    return isPlain && !isTitled && (saysNext ? side === "after" || isAdjacent : !words && isAdjacent && side === "after") ? false : null;
  }

  private loadsMore(control: Neighbour) {
    const { element, side, distance } = control;
    const [words, address] = [wordsOf(element), addressOf(element)];
    const saysLoad = /\b(load|show) more\b|\bloadmore\b/.test(marksOf(element)) || /^(load|show|view|see) (\d+ )?(more|older|earlier|previous|next)/.test(words);
    if (!(saysLoad || MORE.test(words)) || ACTS.test(words) || closest(element, (each) => /^(toolbar|menubar)$/.test(roleOf(each)))) return null;
    const bar = this.barOf(element).slice(0, 3).at(-1);
    const isAlone = !bar || !this.controls.some((each) => each !== control && holds(bar, each.element) && !directionOf(each.element));
    const isBelow = side === "after" && (saysLoad ? distance <= 2 * ADJACENT : distance <= (/ /.test(words) ? ADJACENT : 1) && isAlone);
    const isAbove = side === "before" && distance <= 1 && isAlone && (/^load |older|earlier|previous|ältere/.test(words) || /load/.test(marksOf(element)));
    if (!isBelow && !isAbove && !(this.leadsOn(element) && moveOf(element)!.isNamed)) return null;
    return this.leadsOn(element) || (submitsForm(element) ? saysLoad || !holdsFields(element.form!) : !address || isSamePath(address));
  }

  /** For a control whose words tell nothing, by its address or its place alone. */
  private mayContinue(control: Neighbour) {
    const { element, side, distance } = control;
    const [words, move] = [wordsOf(element), moveOf(element)];
    if (side !== "after" || ACTS.test(words)) return null;
    const isLone = distance <= 1 && !this.controls.some((each) => each !== control && each.side === side && each.distance <= 2 && !this.leadsBack(each));
    if (move && !/id$/i.test(move.key)) {
      const isOneOn = move.by === 1 || move.by === this.shown || (move.by === 2 && move.from === null && !move.isNamed);
      const isLink = hasTag(element, "a");
      if (isOneOn && (move.isNamed || isCursor(move))) return isLink || isLone || this.standsInPager(control);
      if (isOneOn && isLone && isLink && /^[^/]$/.test(move.key)) return true;
      if (isOneOn && isLone && move.key !== "/" && (move.by > 1 || move.from !== null)) return false;
    }
    // A lone button under a full page, in words that we do not know, may well load more.
    const { lang } = document.documentElement;
    const isForeign = lang ? !/^en\b/i.test(lang) : /[^ -~]/.test(words);
    return isLone && isForeign && !addressOf(element) && !submitsForm(element) && isPageSize(this.shown) ? false : null;
  }

  private countsSteps(control: Neighbour) {
    return this.lines.some((line) => /\b(step|schritt|étape|paso) \d/i.test(line.text) && this.isWith(control, line));
  }

  /** By the page numbers, or by a list of pages to choose from. */
  place(): Place | null {
    const at = (page: number, last: number) => ({ text: `page ${page} of ${last}`, isFirst: page <= 1, isLast: page >= last, page });
    if (this.numbers) return at(this.numbers.current, Math.max(this.numbers.current, this.numbers.all.at(-1)!.number));
    for (const field of this.neighbours) {
      const { element } = field;
      if (!hasTag(element, "select") || !this.isNear(field)) continue;
      const pages = [...element.options].map((option) => Number(/\d+/.exec(option.text)?.[0]));
      const isPages = PAGE.test(`${nameOf(element)} ${element.name} ${element.options[0]?.text}`.toLowerCase()) || this.standsInPager(field);
      if (isPages && pages[0] === 1 && pages[1] === 2) return at(pages[element.selectedIndex], pages.at(-1)!);
    }
    return null;
  }
}

const isWayBack = (element: Element) => directionOf(element) === "back" && !/^back$/.test(wordsOf(element));
const holdsFields = (form: Element) => [...form.querySelectorAll("input, select, textarea")].some((each) => holdsValue(each) && roleOf(each) !== "button" && isShown(each));

function markedAmong(numbers: (Neighbour & { number: number })[]) {
  const partsOf = ({ element }: Neighbour) => [element, ...element.children, ...ancestorsOf(element, 1).filter((each) => each.childElementCount === 1)];
  const tests: ((each: Neighbour) => unknown)[] = [
    (each) => partsOf(each).some((part) => (part.ariaCurrent ?? "false") !== "false"),
    (each) => partsOf(each).some((part) => CURRENT.test(attributeOf(part, "class"))),
    (each) => each.kind === "text" || isOff(each.element),
    (each) => hasTag(each.element, "a") && (moveOf(each.element)?.by === 0 || addressOf(each.element)?.href === location.href),
  ];
  return tests.map((test) => numbers.filter(test)).find((found) => found.length === 1)?.[0].number;
}

/** The one that looks unlike all the others. */
function oddAmong(numbers: (Neighbour & { number: number })[]) {
  const looksOf = ({ element }: Neighbour) => `${styleOf(element).fontWeight} ${attributeOf(element, "class")} ${attributeOf(element, "style")}`;
  const odd = [...Map.groupBy(numbers, looksOf).values()].filter((alike) => alike.length === 1);
  return odd.length === 1 ? odd[0][0].number : undefined;
}

const described = (element: DomElement, isSure = true) =>
  ({ ref: refOf(element), label: called(element), signature: signatureOf(element), state: isOff(element) ? "disabled" : isSure ? "ready" : "unsure" }) as const;

/** All that the page tells of where a list begins and ends. `shown` rows are on this page, which is the `page`th that was read. */
export function surveyOf(rows: Element[], shown: number, page: number, signature: string | null, isOnlyHint: boolean) {
  const pager = new Pager(rows, shown, page);
  const stated = statedIn(pager.lines, shown, (line) => pager.isInPager(line));
  const [next, previous, place] = [pager.next(signature, isOnlyHint), pager.previous(), stated.place ?? pager.place()];
  const inAddress = laterPageInAddress();
  const earlier = place ? !place.isFirst && `it is at ${place.text}` : previous && next?.rank !== "more" ? `${called(previous)} leads back` : inAddress && `its address has ${inAddress}`;
  return {
    next: next ? described(next.element, next.isSure) : null,
    previous: previous ? described(previous) : null,
    place: place && { text: place.text, last: place.isLast, page: place.page ?? null },
    earlier: earlier || "",
    totals: [...stated.totals, ...(rows.length ? declaredTotal(rows.at(-1)!) : [])].map(({ isSure, ...total }) => ({ ...total, sure: isSure })),
    full: isPageSize(shown),
  };
}
