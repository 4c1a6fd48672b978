// @ts-nocheck
// The control that brings more of a list.

import { closest, drawnChildren, isA, isGone, lineage, textsOf } from "./dom.ts";
import { isActionable, isDisabled } from "./interactive.ts";
import { hintOf, nameOf } from "./names.ts";
import { called, refOf } from "./refs.ts";
import { isControl, roleOf } from "./roles.ts";
import { tidy } from "./util.ts";

const PAGER_MORE = /^((load|show|view|see) (\d+ )?(more|older)( \p{L}+)?( \(.*\))?|more( results| items)?|mehr (laden|anzeigen)|(voir|afficher|charger) plus|(ver|cargar|mostrar) más|加载更多|もっと見る)$/u;
const PAGER_NEXT_PAGE = /^((go to )?(the )?next (page|results|\d+)|older( posts| entries)?|nächste seite|page suivante|página siguiente|下一页|次のページ)$/;
const PAGER_NEXT = /^(next|weiter|suivant|siguiente|próxima|successiv[ao]|volgende|далее|次へ|다음)$/;
const PAGER_CONTROLS = "a, button, input[type=button], input[type=submit], [role=button], [role=link], [onclick], [tabindex], li, span, div";

const pagerLabel = (element) => (nameOf(element) || textsOf(element, 3).join(" ")).toLowerCase();
const pagerWords = (element) => pagerLabel(element).replace(/[›»>→⟩❯….]/g, "").trim();
const pageNumberOf = (element) => Number(/^(?:(?:go to )?page )?(\d+)$/.exec(pagerLabel(element))?.[1] ?? NaN);
const pagerSignature = (element) => `${roleOf(element)} ${pagerLabel(element).replace(/[\d,.]+/g, "0") || hintOf(element)}`;
const pagerSurroundings = (element) => [...lineage(element)].slice(0, 4).filter((each) => each.textContent.length < 600);

/** A bare "Next" may as well send a form on to its next step, so it counts only among signs of paging. */
function standsInPager(element) {
  const saysPaging = (each) => /pag(e[rs]|ina|ing)/i.test(`${each.getAttribute("class")} ${each.id} ${each.ariaLabel}`);
  const counts = (each) => /\bpage \d|\d ?[-–] ?\d+ of \d|\b1 2\b|\bprev/i.test(textsOf(each, 30).join(" "));
  const isStep = (each) => /\bstep \d/i.test(each.textContent);
  const around = pagerSurroundings(element);
  const isPagedLink = /[?&/](page|p|offset|start|after|cursor)[=/-]/i.test(element.getAttribute("href") ?? "");
  return isPagedLink || around.some(saysPaging) || (around.some(counts) && !around.some(isStep));
}

function followsCurrentPage(element) {
  const number = pageNumberOf(element);
  if (!(number > 1)) return false;
  const isMarked = (each) => (each.ariaCurrent ?? "false") !== "false" || /active|current|selected/.test(each.getAttribute("class"));
  const isCurrent = (each) =>
    tidy(each.textContent) === String(number - 1) &&
    (isMarked(each) || isDisabled(each) || (!closest(each, isControl) && !isActionable(each) && !each.firstElementChild));
  return pagerSurroundings(element).slice(1, 3).some((around) => [...around.querySelectorAll("*")].some(isCurrent));
}

/** Lower is surer. `wanted` is the signature of a control that the caller named. */
function pagerRank(element, wanted) {
  if (wanted) return pagerSignature(element) === wanted && (isNaN(pageNumberOf(element)) || followsCurrentPage(element)) ? 0 : null;
  const [label, said] = [pagerLabel(element), pagerWords(element)];
  if (element.relList?.contains("next") || PAGER_NEXT_PAGE.test(said)) return 0;
  if (PAGER_MORE.test(said)) return 1;
  const pointsOn = PAGER_NEXT.test(said) || /^[›>→⟩❯]$/.test(label) || (!said && /next|right/.test(hintOf(element)) && !/last|double/.test(hintOf(element)));
  if (pointsOn && standsInPager(element)) return 2;
  if (followsCurrentPage(element)) return 3;
  if (label === "»" && standsInPager(element)) return 4;
  return PAGER_NEXT.test(said) ? Infinity : null;
}

/** The surest control in the smallest part of the page that holds both it and the list. */
export function pagerOf(rows, wanted) {
  const skipped = new Set(rows);
  const found = [];
  const search = (element) => {
    if (skipped.has(element) || isGone(element) || roleOf(element) === "columnheader") return;
    const isShort = element.childElementCount < 6 && element.textContent.trim().length < 60;
    const rank = isShort && isA(element, PAGER_CONTROLS) && isActionable(element) ? pagerRank(element, wanted) : null;
    const earlier = found.length;
    for (const child of drawnChildren(element)) search(child);
    if (rank !== null && found.length === earlier) found.push({ element, rank });
  };
  for (const around of [...lineage(rows.at(-1))].slice(1)) {
    search(around);
    skipped.add(around);
    if (found.some(({ rank }) => rank < Infinity)) break;
  }
  const isAfter = ({ element }) => !!(rows.at(-1).compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING);
  const [best] = found.sort((a, b) => a.rank - b.rank || isAfter(b) - isAfter(a));
  if (!best) return null;
  const isOff = isDisabled(best.element) || [...lineage(best.element)].slice(0, 2).some((each) => /(^|[\s_-])disabled(\s|$)/.test(each.getAttribute("class")));
  return { ref: refOf(best.element), called: called(best.element), state: isOff ? "disabled" : best.rank === Infinity ? "unsure" : "ready" };
}
