"""Actions that only clear away a first-run dialog, a tour or a banner, which will not be there every time.

Skipping an answer to a dialog that the work itself raised, such as "Delete it?", would leave that work undone in
silence. So what is cleared must have come unasked, or the action must plainly decline.
"""

from collections.abc import Callable
from itertools import takewhile

from ...policy.consequences import consequence_of
from ...protocol import effects as fx
from ...protocol.elements import Control
from .actions import Action
from .commits import writes_of

_CONTROLS = ("button", "link", "generic", "img")
_RESULTS = ("read_value", "collect", "save", "fetch")


def dismissals(actions: list[Action], *, is_variable: Callable[[Action], bool]) -> set[int]:
    """The indexes of their calls. An action whose target `is_variable`, by a parameter, is part of the work."""
    found: list[Action] = []
    for at, action in enumerate(actions):
        if action in found or not action.is_measured:
            continue
        earlier = [each for each in actions[:at] if each not in found]
        run = _way_out(actions[at:], actions[:at])
        later = actions[at + len(run) :]
        is_work = any(is_variable(each) or _does_work(each, later) for each in run)
        is_work |= bool(earlier) and _fills_in_overlay(earlier[-1]) and not action.declines
        if run and later and not is_work and (_came_unasked(action, earlier) or _is_waved_away(run, earlier)):
            found += run
    return {each.index for each in found}


def _way_out(actions: list[Action], earlier: list[Action]) -> list[Action]:
    """The clicks by which an overlay went: one, or those through a tour or a choice of cookies."""
    first = actions[0]
    if first.overlay is None:
        # A notice in the page itself is known by its cross, and by nothing else changing.
        is_a_notice = first.is_plain_click and first.declines and not first.call.place.checked
        return [first] if is_a_notice and first.gone and not first.brought and not first.arrives else []
    run = [*takewhile(_stays_in_overlay, actions)]
    for end, action in enumerate(run, 1):
        has_closed = _has_closed(action) or _came_and_went(action, [*earlier, *run[: end - 1]])
        following = actions[end] if end < len(actions) else None
        goes_on = (
            following and following.overlay is not None and any(map(following.is_target, action.brought))
        )
        is_same = following and following.overlay is not None and following.has_same_target(action)
        if has_closed and not ((goes_on or is_same) and following in run and not action.declines):
            return run[:end]
    return []


def _stays_in_overlay(action: Action) -> bool:
    call = action.call
    is_a_tick = call.name in ("click", "check") and call.place.checked is not None
    is_a_press = action.is_escape or is_a_tick or (action.is_plain_click and action.role in _CONTROLS)
    has_result = fx.has(action.effects, fx.Download, fx.Popup, fx.Copied, fx.DialogShown)
    return is_a_press and action.overlay is not None and call.after.url == call.before.url and not has_result


def _fills_in_overlay(action: Action) -> bool:
    """Then the button that follows sends a form."""
    return action.overlay is not None and action.call.name in ("type", "select", "upload")


def _has_closed(action: Action) -> bool:
    """Something of the overlay went, and not just something that a button in a fixed bar removes."""
    went = [node for each in action.gone for node in each.gone]
    words = f"{action.overlay} {action.name}"
    return action.call.answer.new_document or any(
        node.role.endswith("dialog")
        or action.is_target(node)
        or (node.name or node.text or "\0")[:20] in words
        for node in went
    )


def _came_and_went(action: Action, earlier: list[Action]) -> bool:
    """What came after the last look at the page is not missed when it goes. It is only not among what is new."""
    since = [*takewhile(lambda each: not each.arrives, reversed(earlier))]
    on_this_page = [*earlier[-len(since) - 1 :], action]
    was_seen = any(action.is_target(node) for each in on_this_page for node in each.shown)
    return not was_seen and (action.declines or bool(action.name and action.brought))


def _does_work(action: Action, later: list[Action]) -> bool:
    if action.declines and not writes_of(action.call):
        return False
    if action.is_plain_click and consequence_of(Control(role="button", name=action.name)):
        return True
    if not writes_of(action.call):
        return False
    # A site stores that its notice was seen, but it does not announce that, and the session then goes on to its work.
    evidence = action.call.answer.evidence
    is_announced = evidence is not None and any(each.kind == "success" for each in evidence.messages)
    has_result = any(
        writes_of(each.call) or each.call.downloads or each.call.name in _RESULTS for each in later
    )
    is_about_a_row = action.overlay is None and bool(action.record)
    return is_announced or is_about_a_row or not (has_result or action.declines)


def _came_unasked(action: Action, earlier: list[Action]) -> bool:
    """It was there when the page had loaded, or at least before anything was done on it."""
    since = [*takewhile(lambda each: not each.arrives, reversed(earlier))]
    if not (arrivals := earlier[: len(earlier) - len(since)]):
        return False
    if all(each.call.name in ("scroll", "read_value") for each in since):
        return action.overlay is not None or any(map(action.is_target, arrivals[-1].shown))
    was_there = any(map(action.is_target, arrivals[-1].shown))
    return was_there and not any(action.is_target(node) for each in since for node in each.brought)


def _is_waved_away(run: list[Action], earlier: list[Action]) -> bool:
    """A dialog that comes by the clock looks like the last action's doing. Declining it is safe to skip all the same."""
    last, before = run[-1], earlier[-1] if earlier else None
    was_used = bool(before and before.overlay is not None and not _has_closed(before))
    return (
        last.overlay is not None
        and last.declines
        and not last.is_escape
        and not was_used
        and (
            len(run) == 1
            or not any(each.call.place.checked is not None or writes_of(each.call) for each in run[:-1])
        )
    )
