"""Dead ends and retries: actions that a replay is better off without.

Each rule needs evidence that its actions changed nothing that lasts. When in doubt, they stay.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ...page.purposes import has_token
from ...protocol import effects as fx
from ...protocol.nodes import Node, Remark
from .actions import Action
from .commits import is_conclusive, only_types, submits, was_turned_down
from .parameters import says

_COMMANDS = ("button", "link", "menuitem", "tab")
"""A first click on anything else may have selected it, unseen."""
_POPUPS = ("menu", "dialog", "alertdialog", "listbox", "tooltip")
_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton")
_LASTING_STATES = ("checked", "pressed", "selected", "bold")
_TIME = re.compile(r"\d[\d.,]* ?(ms|s|sec|seconds?)\b|\d+:\d\d(:\d\d)?|\d+ ?\w+ ago|just now")
"""A page that is loaded again differs in these."""
_MOVES = ("back", "forward", "reload")


class DeadEnd(NamedTuple):
    actions: list[Action]
    reason: str
    ends_where_it_began: bool = False
    """Then a wait after it is not about it."""


Rule = Callable[[list[Action], int], DeadEnd | None]
"""Looks for a dead end that begins at this place."""


def dead_ends(actions: list[Action], *, is_meant: Callable[[Action], bool]) -> dict[int, str]:
    """The reason for each call to drop, by its index. A visit to a page is kept if it `is_meant`."""

    def detour(left: list[Action], at: int) -> DeadEnd | None:
        found = _visit_and_return(left, at) or _visit_in_passing(left, at)
        return found if found and not is_meant(found.actions[0]) else None

    rules: tuple[Rule, ...] = (_idle_click, _opened_and_closed, _turned_down, _filled_again, detour)
    left, reasons, count = [*actions], dict[int, str](), 0
    while count != (count := len(left)):
        for rule in rules:
            for at in reversed(range(len(left))):
                if at < len(left) and (found := rule(left, at)):
                    left = [each for each in left if each not in found.actions]
                    reasons |= dict.fromkeys(_calls_of(found), found.reason)
    return reasons


def is_named_by(task: str, action: Action) -> bool:
    """The user asked for it by name, so the visit itself may be the point."""
    url = str(action.call.arguments.get("url", "")).partition("://")[2]
    return any(says(task, text) for text in (action.name, url, *action.record) if text.strip())


def _calls_of(found: DeadEnd) -> Iterator[int]:
    for action in found.actions:
        yield action.index
        if not (found.ends_where_it_began and action is found.actions[-1]):
            yield from action.looks


def _idle_click(actions: list[Action], at: int) -> DeadEnd | None:
    first, again = actions[at], actions[min(at + 1, len(actions) - 1)]
    is_repeated = again is not first and again.call.name == "click" and again.has_same_target(first)
    if first.is_plain_click and first.role in _COMMANDS and is_repeated and _did_nothing(first):
        return None if _did_nothing(again) else DeadEnd([first], "it did nothing, and was clicked again")
    return None


def _did_nothing(action: Action) -> bool:
    evidence = action.call.answer.evidence
    has_asked = not evidence or any(each.purpose != "report" for each in evidence.sent)
    is_still = fx.has(action.call.answer.effects, fx.Unchanged) and not (action.brought or action.gone)
    return is_still and not has_asked and action.leaves_no_trace


def _opened_and_closed(actions: list[Action], at: int) -> DeadEnd | None:
    opener = actions[at]
    if not opener.is_plain_click or opener.call.place.checked is not None:
        return None
    inside = [*takewhile(_only_fiddles, actions[at + 1 :])]
    span = actions[at : at + len(inside) + 2]
    closer = span[-1]
    if len(span) < len(inside) + 2 or any(each.arrives or not each.leaves_no_trace for each in span):
        return None
    if closer.call.name == "dialog":
        answer = fx.find(closer.effects, fx.DialogAnswered)
        is_undone = bool(answer and not answer.accepted) and not any(
            each.brought or each.gone for each in span
        )
        return DeadEnd(span, "its dialog was cancelled", True) if is_undone else None
    is_toggled = closer.is_plain_click and closer.has_same_target(opener)
    is_declined = closer.declines and (closer.is_escape or closer.overlay is not None)
    # A panel may keep what was entered when it is merely closed.
    has_entries = any(map(_edits_a_field, inside))
    if not (is_toggled or is_declined) or (has_entries and not closer.cancels):
        return None
    known = {_look_of(node) for each in actions[:at] for node in each.shown}
    is_as_before = all(opener.is_target(node) or _look_of(node) in known for node in closer.brought)
    has_closed = bool(opener.brought and closer.gone and not opener.gone)
    if has_closed and is_as_before and (is_toggled or _only_opened(opener, closer, known)):
        return None if _is_needed(span, actions) else DeadEnd(span, "it was opened and closed again", True)
    return None


def _only_fiddles(action: Action) -> bool:
    return action.call.name in ("hover", "scroll") or (_edits_a_field(action) and action.overlay is not None)


def _only_opened(opener: Action, closer: Action, known: set[tuple[object, ...]]) -> bool:
    """All that the click brought is what then went, so that it selected or added nothing besides."""
    changes = [each for each in opener.call.answer.effects if isinstance(each, fx.Changed)]
    tops = [item for change in changes for item in change.nodes]
    if any(isinstance(item, Remark) and item.remark == "in_front" for item in tops):
        return True
    went = {(node.role, node.name, node.text) for each in closer.gone for node in each.gone}

    def has_gone(node: Node) -> bool:
        if node.role in _POPUPS or (node.role, node.name, node.text) in went:
            return True
        inner = [each for each in node.children if isinstance(each, Node)]
        is_as_before = (opener.is_target(node) and _look_of(node)[-1] == ()) or _look_of(node) in known
        return (is_as_before or bool(inner and not node.name)) and all(map(has_gone, inner))

    says_so = any(opener.is_target(node) and "expanded" in node.states for node in opener.brought)
    is_shut = any(opener.is_target(node) and "collapsed" in node.states for node in closer.brought)
    return (says_so and is_shut) or all(has_gone(item) for item in tops if isinstance(item, Node))


def _turned_down(actions: list[Action], at: int) -> DeadEnd | None:
    first, later = actions[at], actions[at + 1 :]
    if not (submits(first.call) and later and _was_refused(first)):
        return None
    is_acknowledged = later[0].call.name == "dialog" or (
        later[0].is_plain_click and later[0].overlay is not None and _is_new_to(later[0], [first], actions)
    )
    span = [first, *later[:1]] if is_acknowledged else [first]
    edits = [*takewhile(_prepares, later[len(span) - 1 :])]
    if not (rest := later[len(span) - 1 + len(edits) :]):
        return None
    again = rest[0]
    both_click = first.call.name == again.call.name == "click"
    is_the_same_form = (
        again.has_same_target(first) if both_click else submits(again.call) and not again.declines
    )
    corrections = [each for each in (*edits, again) if _edits_a_field(each) or each.call.name == "type"]
    # Enter in a field also types that field's text, which only a later step can stand in for.
    is_replaced = first.call.name != "type" or any(each.has_same_target(first) for each in corrections)
    is_mended = corrections and is_the_same_form and is_replaced and not _was_refused(again)
    if is_mended and not any(_is_new_to(each, span, actions) for each in (*edits, again)):
        return DeadEnd(span, "the form was turned down, and then corrected")
    return None


def _was_refused(action: Action) -> bool:
    evidence = action.call.answer.evidence
    if not evidence or fx.has(action.effects, fx.Download, fx.AnswerLost):
        return False
    writes = [each for each in evidence.sent if each.purpose == "write"]
    if any(is_conclusive(each) or not 0 < (each.status or 0) < 500 for each in writes):
        return False
    dialog = fx.find(action.effects, fx.DialogShown)
    return was_turned_down(action.call) or bool(dialog and dialog.type == "alert" and action.leaves_no_trace)


def _filled_again(actions: list[Action], at: int) -> DeadEnd | None:
    first = actions[at]
    if not (_edits_a_field(first) and first.call.name != "upload" and first.leaves_no_trace) or first.arrives:
        return None
    between = [
        *takewhile(lambda each: _prepares(each) and not each.has_same_target(first), actions[at + 1 :])
    ]
    again = next((each for each in actions[at + 1 + len(between) :] if not _focuses(each, first)), None)
    if not (again and again.has_same_target(first) and _replaces(again, first)):
        return None
    # A field that makes a tag of its text, or puts up another like itself, is not the same field twice.
    text = first.call.arguments.get("text")
    fields = [node for each in (first, *between) for node in each.brought if node.role in _FIELDS]
    is_emptied = bool(text) and any(first.is_target(node) and not node.value for node in fields)
    has_spawned = any(
        node.role in _FIELDS and not node.value for node in first.brought if not first.is_target(node)
    )
    # Other fields may follow a choice, as a state does its country.
    has_followers = first.call.name != "type" and any(map(_edits_a_field, between))
    if (
        is_emptied
        or has_spawned
        or has_followers
        or any(_is_new_to(each, [first], actions) for each in between)
    ):
        return None
    return DeadEnd([first], "the field was filled in again")


def _replaces(again: Action, first: Action) -> bool:
    given = again.call.arguments
    if any(isinstance(each, fx.Mismatch) and each.problem == "choice_kept" for each in again.effects):
        return False
    if first.call.name == "type":
        is_a_command = str(first.call.arguments["text"]).endswith("\n")
        return again.call.name == "type" and not given.get("append") and not is_a_command
    return _edits_a_field(again) and (again.call.name == "select") == (first.call.name == "select")


def _visit_and_return(actions: list[Action], at: int) -> DeadEnd | None:
    """Only from a page that is as it was loaded, since the way back may have undone what was done there."""
    if not (at and actions[at - 1].arrives and _only_visits(actions[at])):
        return None
    home = actions[at].call.before.url
    trip = [
        *takewhile(lambda each: _only_visits(each) or each.call.name in ("hover", "scroll"), actions[at:])
    ]
    end = next((place for place, each in enumerate(trip) if each.call.after.url == home), 0)
    span, back = trip[: end + 1], trip[end]
    known = {_look_of(node) for each in actions[:at] for node in each.shown}
    if not end or any(_look_of(node) not in known for node in back.brought):
        return None
    is_history_as_before = end == 1 and back.call.arguments.get("url") == "back"
    if not is_history_as_before and _goes_back_past(actions[at + end + 1 :]):
        return None
    return DeadEnd(span, "the page was opened and left again", True)


def _visit_in_passing(actions: list[Action], at: int) -> DeadEnd | None:
    """A missing page, or one of the site's menu, from which the way on was open before as well."""
    visit, onward = actions[at], actions[min(at + 1, len(actions) - 1)]
    if onward is visit or not (_only_visits(visit) and onward.arrives) or _goes_back_past(actions[at + 1 :]):
        return None
    here = visit.call.after.url
    is_missing = any(
        isinstance(each, fx.HttpError) and (each.status, each.url) == (404, here) for each in visit.effects
    )
    is_in_the_menu = not urlsplit(here).query and any(
        node.role == "link" and node.url and urljoin(here, node.url) == here for node in visit.shown
    )
    is_fresh = bool(at) and actions[at - 1].arrives and _site(visit.call.before.url) == _site(here)
    if onward.call.name == "navigate":
        is_open = onward.call.arguments["url"] not in _MOVES
    else:
        links = [
            [node.url for node in each.brought if onward.is_target(node)] for each in (actions[at - 1], visit)
        ]
        is_open = is_fresh and onward.role == "link" and len(links[0]) == 1 and links[0] == links[1] != [""]
    if is_open and (is_missing or (is_fresh and is_in_the_menu)):
        return DeadEnd([visit], "the page was opened and left again")
    return None


def _only_visits(action: Action) -> bool:
    """A link that does something, such as adding to a cart, mostly answers with a redirect or a message."""
    call, evidence = action.call, action.call.answer.evidence
    if not (action.arrives and action.leaves_no_trace) or has_token(call.after.url):
        return False
    if call.name == "navigate":
        url = str(call.arguments["url"])
        return url in ("back", "forward") or call.after.url.rstrip("/").endswith(url.rstrip("/"))
    if not (evidence and action.is_plain_click and action.role == "link"):
        return False
    acts = any(each.is_redirected or each.has_token for each in evidence.sent if each.via == "page")
    return not acts and not any(each.kind == "success" for each in evidence.messages)


def _goes_back_past(later: list[Action]) -> bool:
    """A later Back depends on which pages lie behind it."""
    depth = 0
    for action in later:
        depth += -1 if action.call.arguments.get("url") == "back" else action.arrives
        if action.call.arguments.get("url") == "back" and depth <= 0:
            return True
    return False


def _edits_a_field(action: Action) -> bool:
    call = action.call
    is_a_tick = call.name == "check" or (call.name == "click" and call.place.checked is not None)
    return only_types(call) or is_a_tick or call.name in ("select", "upload")


def _prepares(action: Action) -> bool:
    """It belongs to the filling in of a form."""
    is_a_tab = action.call.name == "press" and action.call.arguments["keys"] in ("Tab", "Shift+Tab")
    is_a_focus = action.is_plain_click and action.role in ("textbox", "searchbox", "spinbutton")
    return not action.arrives and (
        _edits_a_field(action) or is_a_tab or is_a_focus or action.call.name == "scroll"
    )


def _focuses(action: Action, field: Action) -> bool:
    return field.call.name == "type" and action.is_plain_click and action.has_same_target(field)


def _is_new_to(action: Action, span: list[Action], actions: list[Action]) -> bool:
    """Its target first came with one of the `span`."""
    before = actions[: actions.index(span[0])]
    was_there = any(action.has_same_target(each) or any(map(action.is_target, each.shown)) for each in before)
    is_own = any(action.has_same_target(each) for each in span)
    return not (was_there or is_own) and any(action.is_target(node) for each in span for node in each.brought)


def _is_needed(span: list[Action], actions: list[Action]) -> bool:
    """The next action works with something that the span brought and left."""
    following = actions[actions.index(span[-1]) + 1 :][:1]
    return any(each.name and not each.is_escape and _is_new_to(each, span, actions) for each in following)


def _look_of(node: Node) -> tuple[object, ...]:
    return (
        node.role,
        node.name,
        _TIME.sub("", node.text),
        node.value,
        tuple(each for each in _LASTING_STATES if each in node.states),
    )


def _site(url: str) -> str:
    return urlsplit(url).netloc
