"""Short notes on tricky interactions, each shown the first time that a reply calls for it."""

import re
from collections.abc import Container, Iterable, Iterator

from ..protocol.effects import DialogShown, Download, Popup, items_in
from ..protocol.events.model import ContextNote
from ..protocol.nodes import Node, Remark
from ..tools.dispatcher import Outcome
from ..util.bundled import prompt

_SKILLS = ("frames", "dialogs", "downloads", "logins", "popups", "overlays")
_BY_REFUSAL = {"dialog_open": "dialogs", "covered": "overlays"}
_BY_EFFECT: dict[type, str] = {DialogShown: "dialogs", Download: "downloads", Popup: "popups"}
_NAMES_A_PASSWORD = re.compile("[Pp]ass(word|code)")


def skills_for(outcomes: Iterable[Outcome], shown: Container[str]) -> list[ContextNote]:
    needed = {name for outcome in outcomes for name in _called_for(outcome)}
    return [
        ContextNote(text=prompt(f"interaction-skills/{name}"), topic=f"skill:{name}")
        for name in _SKILLS
        if name in needed and f"skill:{name}" not in shown
    ]


def _called_for(outcome: Outcome) -> Iterator[str | None]:
    if outcome.refusal:
        yield _BY_REFUSAL.get(outcome.refusal.code)
    yield from (_BY_EFFECT.get(type(effect)) for effect in outcome.reply.effects)
    for item in items_in(outcome.reply.effects):
        match item:
            case Node(role="iframe") | Remark(remark="in_frame"):
                yield "frames"
            case Remark(remark="in_front"):
                yield "overlays"
            case Node(role="textbox") if item.states.get("type") == "password" or _NAMES_A_PASSWORD.search(
                item.name
            ):
                yield "logins"
