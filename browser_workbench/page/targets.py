"""From a target in words to the ref of the one element that it means, in any frame. Nothing is pressed."""

from contextlib import suppress

from ..cdp import CdpTimeout
from ..protocol.actions import Use
from ..protocol.refusals import Refusal
from ..protocol.target_words import Description, TargetWords, parse_target
from ..util.text import defused, one_line, quoted
from ..views.snapshot import render_line
from .hovering import hovering
from .injected.api import Candidate, TargetMatches
from .locator import frames_within
from .tab import DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World

_MOST_LISTED = 8
_BEHIND = 10
"""What `targets.ts` adds to the rank of a match that a modal covers."""


async def find_target(tab: Tab, written: str, use: Use) -> str:
    """Refuses unless exactly one element matches."""
    target = parse_target(written)
    answers = await _answers(tab, target, use)
    if any(each.rows_to_hover for each in answers):
        answers = await _with_hovering(tab, target, use, answers)
    best = min((each.rank for each in answers if each.count), default=None)
    said = defused(one_line(written))
    if best is None:
        nearest = _listed([each for answer in answers for each in answer.listed])
        advice = (
            f"Texts match whole. Nearest:{nearest}"
            if nearest
            else "`observe` with `query` finds part of a text."
        )
        raise Refusal("not_found", f"nothing visible matches {said}.", advice)
    answers = [each for each in answers if each.count and each.rank == best]
    found, count = [each for answer in answers for each in answer.listed], sum(each.count for each in answers)
    if count > 1:
        more = f"\n(and {count - _MOST_LISTED:,} more)" * (count > _MOST_LISTED)
        advice = (
            f'Use a ref, or add a role, in "words of its row", or #2 for the second:{_listed(found)}{more}'
        )
        raise Refusal("ambiguous", f"{count:,} elements match {said}.", advice)
    return found[0].node.ref


async def _with_hovering(
    tab: Tab, target: TargetWords, use: Use, first: list[TargetMatches]
) -> list[TargetMatches]:
    """Also the matches that show only while the pointer is on their row."""
    answers, latest = list(first), first
    async for _ in hovering(tab, [row for each in first for row in each.rows_to_hover]):
        latest = await _answers(tab, target, use)
        answers += latest
    matched = [each for each in answers if each.count]
    if not matched:
        return latest
    rank = min(each.rank for each in matched)
    found = {one.node.ref: one for each in matched if each.rank == rank for one in each.listed}
    count = len(found) + sum(each.more_rows for each in first)
    return [matched[0].model_copy(update={"rank": rank, "count": count, "listed": list(found.values())})]


async def _answers(tab: Tab, target: TargetWords, use: Use) -> list[TargetMatches]:
    refs = [each["ref"] for each in (target.element, *target.within) if "ref" in each]
    first = await World.holding(tab, refs[0] if refs else "")
    answers = [await first.api.find_target(target.element, target.within, use)]
    if len(tab.frames) == 1:
        return answers
    frames = [each async for each in frames_within(first)]
    names = {world.frame: name for world, name in frames}
    for world, _ in frames:
        owners = [ref for _, ref in world.owners()]
        around = [names.get(each.frame, "") for each in (world, *(outer for outer, _ in world.owners()))]
        places = [each for each in target.within if not _means_frame(each, owners, around)]
        if any("ref" in each for each in (target.element, *places)):
            continue
        with suppress(CdpTimeout, DocumentChanged):
            answer = await world.within(FRAME_DEADLINE_S).find_target(target.element, places, use)
            is_behind = any(ref in answers[0].frames_behind for ref in owners)
            answers.append(answer.model_copy(update={"rank": answer.rank + _BEHIND * is_behind}))
    return answers


def _means_frame(place: Description, refs: list[str], names: list[str]) -> bool:
    if "ref" in place:
        return place["ref"] in refs
    is_named = "name" not in place or place["name"].casefold() in map(str.casefold, names)
    return is_named and place.get("role", "iframe") == "iframe"


def _listed(candidates: list[Candidate]) -> str:
    return "".join(
        f"\n{render_line(each.node)}" + f" in {quoted(each.place)}" * bool(each.place)
        for each in candidates[:_MOST_LISTED]
    )
