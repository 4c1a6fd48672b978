"""Which recorded calls sent something to the site, as against reading from it or reporting on the visit."""

import re
from collections import Counter

from ...protocol import effects as fx
from ...protocol.evidence import Sent
from ..problems import is_submitting, refused_writes
from .calls import Call

_LOOKING_ROLES = ("tab", "treeitem", "columnheader", "searchbox", "textbox", "combobox")
"""A click on one of these only shows something."""
_SEARCHING = re.compile(r"^(search|find|filter)\b", re.IGNORECASE)


def submits(call: Call) -> bool:
    return is_submitting(call.name, bool(call.arguments.get("submit")), call.target)


def only_types(call: Call) -> bool:
    return call.name == "type" and not call.arguments.get("submit")


def only_looks(call: Call) -> bool:
    """It searches or opens something. What the site stores of that, such as a tab's place, is no part of the task."""
    role, name = (call.target.role, call.target.name) if call.target else ("", "")
    opens = call.name == "click" and (
        role in _LOOKING_ROLES or str(call.arguments.get("count")) == "2" or _follows_a_link(call)
    )
    return opens or role == "searchbox" or bool(_SEARCHING.match(name))


def _follows_a_link(call: Call) -> bool:
    """The page went where a link leads, and fetched that by script."""
    first = next(iter(call.answer.evidence.sent if call.answer.evidence else ()), None)
    has_moved = call.after.url != call.before.url and not call.answer.new_document
    is_link = call.target is not None and call.target.role == "link"
    return is_link and has_moved and first is not None and first.method == "GET" and not first.is_redirected


def writes_of(call: Call) -> list[Sent]:
    """What may have changed the site. Typing only sets off an autosave or a lookup, unless it plainly stores."""
    evidence = call.answer.evidence
    if evidence is None or call.name in ("wait", "navigate"):
        return []
    has_succeeded = _has_succeeded(call)
    # A read has something to show.
    is_silent = submits(call) and not any(True for _ in fx.items_in(call.answer.effects))

    def writes(sent: Sent) -> bool:
        if only_looks(call):
            return has_succeeded and is_conclusive(sent)
        if sent.method == "GET":
            is_confirmed = call.name == "dialog" and bool(call.arguments.get("accept"))
            has_acted = has_succeeded or "row" in evidence.gone
            comes_back = sent.is_redirected or (sent.via == "script" and submits(call))
            return (
                (sent.has_token and (sent.is_redirected or has_succeeded))
                or is_confirmed
                or (comes_back and has_acted)
            )
        if only_types(call):
            return is_conclusive(sent) or (has_succeeded and sent.purpose == "write")
        return sent.purpose == "write" or (sent.purpose == "read" and (sent.is_redirected or is_silent))

    found = [*filter(writes, evidence.sent)]
    return [each for each in found if each.method != "GET"] or found


class Commits:
    """Tells a step's own writes from those that the site makes all along, by looking at the whole session."""

    def __init__(self, steps: list[Call], calls: list[Call]) -> None:
        sent = [
            (call, {each.shape for each in call.answer.evidence.sent})
            for call in calls
            if call.answer.evidence
        ]
        self._frequency = Counter(shape for _, shapes in sent for shape in shapes)
        self._chatter = {
            shape
            for call, shapes in sent
            if call.name == "wait" or only_looks(call) or only_types(call)
            for shape in shapes
        }
        last = next(
            (at for at in reversed(range(len(steps))) if writes_of(steps[at]) and not only_types(steps[at])),
            0,
        )
        self._final = {id(call) for call in steps[last:]}
        """Those after which nothing else hands the work in."""

    def of(self, call: Call) -> list[Sent]:
        """The most telling first."""
        is_final = id(call) in self._final
        if call.downloads or (only_types(call) and not is_final):
            return []
        writes = sorted(
            writes_of(call), key=lambda each: (each.via not in ("page", "frame"), self._frequency[each.shape])
        )
        own = [
            each
            for each in writes
            if each.via != "script" or not (each.is_foreign or each.shape in self._chatter)
        ]
        # One address may serve for everything, and an application's server may be another site.
        return own or [
            each
            for each in writes
            if is_conclusive(each) or (is_final and submits(call)) or _has_succeeded(call)
        ]


def _has_succeeded(call: Call) -> bool:
    return (
        any(said.kind == "success" for said in call.answer.evidence.messages)
        if call.answer.evidence
        else False
    )


def is_conclusive(sent: Sent) -> bool:
    """A POST that gets 200 may have been turned down. With these, the status itself says that it was done."""
    status = sent.status or 0
    return status == 201 or (sent.method in ("PUT", "PATCH", "DELETE") and status in (200, 204))


def may_have_sent(call: Call) -> bool | None:
    """None for a call whose log does not say."""
    if (evidence := call.answer.evidence) is None:
        return None
    return bool(writes_of(call)) or any(each.purpose == "write" for each in evidence.sent)


def was_turned_down(call: Call) -> bool:
    """The site refused its request, or the page showed an error and no success."""
    if (evidence := call.answer.evidence) is None:
        return False
    kinds = {
        said.kind for said in evidence.messages if said.is_fresh or submits(call) or said.kind == "invalid"
    }
    return bool(refused_writes(evidence)) or (bool(kinds & {"error", "invalid"}) and "success" not in kinds)
