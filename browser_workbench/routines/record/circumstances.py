"""What the rest of a session says about the element that one call acted on."""

from dataclasses import dataclass, field

from ...protocol.effects import items_in
from ...protocol.nodes import Node
from ..templates import Values, names_in, templated
from .calls import Call
from .mentions import Task

_LOOKING = ("observe", "screenshot", "wait", "scroll", "hover")
_CHOICES = ("option", "menuitemradio", "menuitemcheckbox", "radio", "checkbox")
_FIELDS = ("textbox", "searchbox", "spinbutton", "combobox")
_SHORTEST_DERIVED = 3


@dataclass(frozen=True, slots=True)
class Circumstances:
    task: Task = field(default_factory=Task)
    to_be_entered: frozenset[str] = frozenset()
    """The parameters that are first typed or chosen now or later. A row may hold their value by chance."""
    entered_in_rows: frozenset[str] = frozenset()
    """Those that were typed into a row, which they therefore do not name."""
    entered_here: frozenset[str] = frozenset()
    """Those that were typed or chosen on this page, which may since stand anywhere on it."""
    derived: tuple[str, ...] = ()
    """The other texts of rows that parameters chose, which change with the parameters."""
    is_edited: bool = False
    """Acting on it opened an editor for what it shows."""
    takes_choice: bool = False
    """It opened a list, and then read as what was chosen there."""


def entered_by(call: Call) -> list[str]:
    """What the call typed or chose."""
    if call.name in ("type", "select"):
        return [str(each) for each in call.arguments.get("values", [call.arguments.get("text", "")])]
    is_choice = (
        call.target and (call.target.role in _CHOICES or _floats(call)) and call.target.role != "button"
    )
    return [call.target.name] if call.name in ("click", "check") and call.target and is_choice else []


def circumstances_of(call: Call, calls: list[Call], values: Values, task: Task) -> Circumstances:
    at = next((index for index, each in enumerate(calls) if each is call), len(calls))
    earlier, following = calls[:at], [each for each in calls[at + 1 :] if each.name not in _LOOKING]

    def typed_in(some: list[Call]) -> set[str]:
        texts = [text for each in some if each.name in ("type", "select") for text in entered_by(each)]
        return {name for text in texts for name in names_in(templated(text, values))}

    here = [text for each in earlier if each.before.url == call.before.url for text in entered_by(each)]
    in_rows = [each for each in earlier if (place := each.place.descriptions) and place.standing == "listed"]
    return Circumstances(
        task,
        frozenset(typed_in(calls[at:]) - typed_in(earlier)),
        frozenset(typed_in(in_rows)),
        frozenset(name for text in here for name in names_in(templated(text, values))),
        tuple(dict.fromkeys(text for each in calls[: at + 1] for text in _derived_in(each, values))),
        _is_edited(call, following[:1]),
        _takes_choice(call, following[:3]),
    )


def _floats(call: Call) -> bool:
    return bool(call.place.descriptions and call.place.descriptions.parts.get("opened") == "floating")


def _derived_in(call: Call, values: Values) -> list[str]:
    described = call.place.descriptions
    if not described or described.standing not in ("row", "listed"):
        return []
    is_named = [bool(names_in(templated(each.text, values, any_case=True))) for each in described.row]
    if not any(named and each.unique for named, each in zip(is_named, described.row, strict=True)):
        return []
    return [
        each.text
        for named, each in zip(is_named, described.row, strict=True)
        if each.unique and not named and len(each.text) >= _SHORTEST_DERIVED
    ]


def _is_edited(call: Call, following: list[Call]) -> bool:
    own = call.place.descriptions
    if call.name != "click" or not (own and call.target) or call.target.role in (*_CHOICES, *_FIELDS):
        return False
    is_cell = call.target.role.endswith("cell")
    row = {each.text for each in own.row if each.unique and not each.own}

    def is_editor(other: Call) -> bool:
        its = other.place.descriptions
        if not (its and "opened" in its.parts and entered_by(other)):
            return False
        is_in_place = own.parts.get("cell", "") == its.parts.get("cell") and other.name in ("type", "select")
        # What anything but a cell says is more often what it does, as with "Edit" and "Approve".
        return is_cell or (is_in_place and bool(row & {each.text for each in its.row}))

    return (is_cell and str(call.arguments.get("count")) == "2") or any(map(is_editor, following))


def _takes_choice(call: Call, following: list[Call]) -> bool:
    if (
        not (target := call.target)
        or call.name not in ("click", "select")
        or target.role in (*_CHOICES, "link")
    ):
        return False
    chooser = (
        call if call.name == "select" else next((each for each in following if each.name == "click"), None)
    )
    if not chooser or (chooser is not call and not _floats(chooser)):
        return False
    # Among several, it could as well be another control that the choice has brought.
    alike = [
        it
        for it in items_in(chooser.answer.effects)
        if isinstance(it, Node) and it.ref and it.role == target.role
    ]
    said = (alike[0].name or alike[0].text) if len(alike) == 1 else ""
    return any(choice and choice in said and choice not in target.name for choice in entered_by(chooser))
