"""Which recorded calls sent something to the site, as against reading from it or reporting on the visit."""

import re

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
    role, name = (call.target.role, call.target.name) if call.target else ("", "")
    return (
        role == "searchbox"
        or bool(_SEARCHING.match(name))
        or (call.name == "click" and role in _LOOKING_ROLES)
    )


def writes_of(call: Call) -> list[Sent]:
    """What may have changed the site. Typing only sets off an autosave or a lookup, unless it plainly stores."""
    evidence = call.answer.evidence
    if evidence is None or call.name in ("wait", "navigate"):
        return []
    has_succeeded = any(said.kind == "success" for said in evidence.messages)
    # A read has something to show.
    is_silent = submits(call) and not any(True for _ in fx.items_in(call.answer.effects))

    def writes(sent: Sent) -> bool:
        if sent.method == "GET":
            is_confirmed = call.name == "dialog" and bool(call.arguments.get("accept"))
            has_acted = has_succeeded or "row" in evidence.gone
            comes_back = sent.is_redirected or (sent.via == "script" and submits(call))
            return (
                (sent.has_token and (sent.is_redirected or has_succeeded))
                or is_confirmed
                or (comes_back and has_acted)
            )
        if only_looks(call) or only_types(call):
            return is_conclusive(sent) or (only_types(call) and has_succeeded and sent.purpose == "write")
        return sent.purpose == "write" or (sent.purpose == "read" and (sent.is_redirected or is_silent))

    found = [*filter(writes, evidence.sent)]
    return [each for each in found if each.method != "GET"] or found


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
