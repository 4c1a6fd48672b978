// The control that brings more of a list.

import { ancestorsOf, attributeOf, closest, type DomElement, drawnChildren, isA, isGone, lineage, textsOf } from "./dom.ts";
import { isActionable, isDisabled } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { called, refOf, resolve } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { tidy } from "./util.ts";

const LOAD_MORE = /^((load|show|view|see) (\d+ )?(more|older)( \p{L}+)?( \(.*\))?|more( results| items)?|mehr (laden|anzeigen)|(voir|afficher|charger) plus|(ver|cargar|mostrar) más|加载更多|もっと見る)$/u;
const NEXT_PAGE = /^((go to )?(the )?next (page|results|\d+)|older( posts| entries)?|nächste seite|page suivante|página siguiente|下一页|次のページ)$/;
const NEXT = /^(next|weiter|suivant|siguiente|próxima|successiv[ao]|volgende|далее|次へ|다음)$/;
const PAGER_CONTROLS = "a, button, input[type=button], input[type=submit], [role=button], [role=link], [onclick], [tabindex], li, span, div";
const UNSURE = Infinity;

const captionOf = (element: Element) => (nameOf(element) || textsOf(element, 3).join(" ")).toLowerCase();
const pageNumberOf = (element: Element) => Number(/^(?:(?:go to )?page )?(\d+)$/.exec(captionOf(element))?.[1] ?? NaN);
const pagerAround = (element: Element) => [element, ...ancestorsOf(element, 3)].filter((each) => each.textContent.length < 600);
const controlSignature = (element: Element) => `${roleOf(element)} ${captionOf(element).replace(/[\d,.]+/g, "0") || hintOf(element)}`;

/** Words by which the control that the caller named is found again on each page. */
export const nextControlSignature = (ref: string) => controlSignature(resolve(ref));

/** The surest control in the smallest part of the page that holds both it and the rows. */
export function findNextControl(rows: Element[], signature: string | null) {
  const last = rows.at(-1);
  if (!last) return null;
  const searched = new Set(rows);
  const found: { element: DomElement; rank: number }[] = [];
  const search = (element: DomElement) => {
    if (searched.has(element) || isGone(element) || roleOf(element) === "columnheader") return;
    const isShort = element.childElementCount < 6 && element.textContent.trim().length < 60;
    const rank = isShort && isA(element, PAGER_CONTROLS) && isActionable(element) ? rankOf(element, signature) : null;
    const earlier = found.length;
    for (const child of drawnChildren(element)) search(child);
    if (rank !== null && found.length === earlier) found.push({ element, rank });
  };
  for (const around of [...lineage(last)].slice(1)) {
    search(around);
    searched.add(around);
    if (found.some(({ rank }) => rank !== UNSURE)) break;
  }
  const follows = (element: Element) => last.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING;
  const [best] = found.sort((a, b) => a.rank - b.rank || follows(b.element) - follows(a.element));
  if (!best) return null;
  const { element, rank } = best;
  const isOff = isDisabled(element) || [element, ...ancestorsOf(element, 1)].some((each) => /(^|[\s_-])disabled(\s|$)/.test(attributeOf(each, "class")));
  return { ref: refOf(element), label: called(element), state: isOff ? "disabled" : rank === UNSURE ? "unsure" : "ready" } as const;
}

/** Lower is surer, and null is no such control. */
function rankOf(element: DomElement, signature: string | null) {
  if (signature) return controlSignature(element) === signature && (isNaN(pageNumberOf(element)) || followsCurrentPage(element)) ? 0 : null;
  const caption = captionOf(element);
  const said = caption.replace(/[›»>→⟩❯….]/g, "").trim();
  if (element.relList?.contains("next") || NEXT_PAGE.test(said)) return 0;
  if (LOAD_MORE.test(said)) return 1;
  const pointsOn = NEXT.test(said) || /^[›>→⟩❯]$/.test(caption) || (!said && /next|right/.test(hintOf(element)) && !/last|double/.test(hintOf(element)));
  if (pointsOn && standsInPager(element)) return 2;
  if (followsCurrentPage(element)) return 3;
  if (caption === "»" && standsInPager(element)) return 4;
  return NEXT.test(said) ? UNSURE : null;
}

/** A bare "Next" may as well send a form on to its next step, so it counts only among signs of paging. */
function standsInPager(element: Element) {
  const saysPaging = (each: Element) => /pag(e[rs]|ina|ing)/i.test(`${each.getAttribute("class")} ${each.id} ${each.ariaLabel}`);
  const countsPages = (each: Element) => /\bpage \d|\d ?[-–] ?\d+ of \d|\b1 2\b|\bprev/i.test(textsOf(each, 30).join(" "));
  const countsSteps = (each: Element) => /\bstep \d/i.test(each.textContent);
  const around = pagerAround(element);
  const isPagedLink = /[?&/](page|p|offset|start|after|cursor)[=/-]/i.test(attributeOf(element, "href"));
  return isPagedLink || around.some(saysPaging) || (around.some(countsPages) && !around.some(countsSteps));
}

function followsCurrentPage(element: Element) {
  const number = pageNumberOf(element);
  if (!(number > 1)) return false;
  const isMarked = (each: Element) => (each.ariaCurrent ?? "false") !== "false" || /active|current|selected/.test(attributeOf(each, "class"));
  const isCurrent = (each: Element) =>
    tidy(each.textContent) === String(number - 1) &&
    (isMarked(each) || isDisabled(each) || (!closest(each, isControl) && !isActionable(each) && !each.firstElementChild));
  return pagerAround(element).slice(1, 3).some((around) => [...around.querySelectorAll("*")].some(isCurrent));
}
