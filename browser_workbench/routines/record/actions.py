"""A recording as its actions, each with the looks and waits that followed it."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ...policy.control_words import DECLINES, normalised
from ...protocol import effects as fx
from ...protocol.nodes import Gone, Node
from .calls import Call
from .commits import may_have_sent

_PASSIVE = ("observe", "screenshot", "wait", "done", "update_plan", "load_tools")
_CLOSE_MARK = re.compile(r"^[×✕✖⨯x]$|\b(close|dismiss)\b|^got it\b")
_CANCELS = re.compile(r"^(cancel+ar|cancel|abbrechen|annuler|annulla|annuleren|отмена|取消|キャンセル|취소)$")


@dataclass(eq=False)
class Action:
    index: int
    """That of its call among the session's."""
    call: Call
    looks: dict[int, Call] = field(default_factory=dict)

    @cached_property
    def effects(self) -> fx.Effects:
        return tuple(effect for call in (self.call, *self.looks.values()) for effect in call.answer.effects)

    @cached_property
    def shown(self) -> list[Node]:
        """All that was seen of the page from this action until the next."""
        return _nodes_in(self.effects)

    @cached_property
    def brought(self) -> list[Node]:
        """What is new or different. A look at the whole page does not say."""
        waits = (call for call in self.looks.values() if call.name == "wait")
        changes = [each for call in waits for each in call.answer.effects if isinstance(each, fx.Changed)]
        return _nodes_in((*self.call.answer.effects, *changes))

    @cached_property
    def gone(self) -> list[Gone]:
        return [item for item in fx.items_in(self.effects) if isinstance(item, Gone)]

    @property
    def role(self) -> str:
        return self.call.target.role if self.call.target else ""

    @property
    def name(self) -> str:
        return self.call.target.name if self.call.target else ""

    @property
    def overlay(self) -> str | None:
        return self.call.target.overlay if self.call.target else None

    @property
    def record(self) -> tuple[str, ...]:
        """The words that tell its row from the others, if it stands in a list."""
        if not (described := self.call.place.descriptions):
            return self.call.place.row
        is_listed = described.standing in ("row", "listed")
        return tuple(each.text for each in described.row if each.unique and is_listed)

    @property
    def arrives(self) -> bool:
        """It led to another page, or loaded this one anew."""
        return self.call.answer.new_document or self.call.after.url != self.call.before.url

    @property
    def is_measured(self) -> bool:
        return may_have_sent(self.call) is not None

    @property
    def leaves_no_trace(self) -> bool:
        """It is known to have changed nothing outside the page."""
        outside = (fx.Download, fx.Popup, fx.Copied, fx.FileChooser, fx.TabClosed, fx.AnswerLost, fx.Blocked)
        has_sent = any(map(may_have_sent, (self.call, *self.looks.values())))
        is_known = self.is_measured or self.call.name in ("navigate", "hover", "scroll")
        return is_known and not has_sent and not fx.has(self.effects, *outside)

    @property
    def is_plain_click(self) -> bool:
        given = self.call.arguments
        is_special = (
            given.get("button", "left") != "left" or given.get("count", 1) != 1 or given.get("modifiers")
        )
        return self.call.name == "click" and self.call.target is not None and not is_special

    @property
    def is_escape(self) -> bool:
        return self.call.name == "press" and self.call.arguments["keys"] == "Escape"

    @property
    def declines(self) -> bool:
        """Escape, a cross, Cancel or the like."""
        label = normalised(self.name or (self.call.target.hint if self.call.target else ""))
        return self.is_escape or (
            self.is_plain_click and bool(_CLOSE_MARK.search(label) or DECLINES.search(label))
        )

    @property
    def cancels(self) -> bool:
        """It throws away what was entered, where a mere Close may keep it."""
        return self.is_plain_click and bool(_CANCELS.search(normalised(self.name)))

    def is_target(self, node: Node) -> bool:
        return (node.role, node.name or node.text) == (self.role, self.name)

    def has_same_target(self, other: "Action") -> bool:
        ours, theirs = self.call, other.call
        if not (ours.target and theirs.target):
            return False
        # A control's words and classes may change with its state, while its ref or the caller's words find it still.
        is_called_alike = "ref" in ours.arguments and ours.arguments["ref"] == theirs.arguments.get("ref")
        return (is_called_alike and self.role == other.role) or _identity(ours) == _identity(theirs)


def actions_in(calls: list[Call]) -> list[Action]:
    actions: list[Action] = []
    for index, call in enumerate(calls):
        if call.name not in _PASSIVE:
            actions.append(Action(index, call))
        elif actions:
            actions[-1].looks[index] = call
    return actions


def _nodes_in(effects: fx.Effects) -> list[Node]:
    return [item for item in fx.items_in(effects) if isinstance(item, Node) and "hidden" not in item.states]


def _identity(call: Call) -> object:
    assert call.target
    target, place = call.target, call.place
    where: object = (place.row, place.column, place.heading, place.after, place.nth)
    if described := place.descriptions:
        parts = {key: text for key, text in described.parts.items() if key not in ("opened", "focused")}
        twins_before = sum(each.before for each in described.rivals if parts.keys() <= {*each.shares})
        where = (parts, twins_before)
    return (target.role, target.name, target.hint, target.frames, target.section, target.row, where)
