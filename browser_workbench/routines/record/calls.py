"""A session's log as the calls that took effect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...protocol import effects as fx
from ...protocol.effects import has, items_in
from ...protocol.elements import Place, Target
from ...protocol.events import Event
from ...protocol.events.browser import BrowserState
from ...protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ...protocol.nodes import Flash, Gone, Node, Passage
from ...protocol.sequences import SEQUENCES, RunCode

_LOOKING = ("observe", "screenshot")


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    answer: ToolFinished
    before: BrowserState
    after: BrowserState
    downloads: bool

    @property
    def target(self) -> Target | None:
        return self.answer.targets[0] if self.answer.targets else None

    @property
    def place(self) -> Place:
        return (self.target and self.target.place) or Place()

    @property
    def words(self) -> str:
        """All that the call showed of a page, a file or a command's output. No match can span two texts."""
        return "".join(f"{text}\0" for text in _words_in(self.answer.effects) if text)


def _words_in(effects: fx.Effects) -> Iterator[str]:
    for effect in effects:
        match effect:
            case fx.Location() | fx.Navigated():
                yield from (effect.title, effect.url)
            case fx.TabsListed():
                yield from (text for tab in effect.tabs for text in (tab.title, tab.url))
            case (
                fx.DialogShown(message=text)
                | fx.Output(text=text)
                | fx.Download(name=text)
                | fx.Popup(url=text)
            ):
                yield text
    for item in items_in(effects):
        match item:
            case Node():
                yield from (item.name, item.url, item.value, item.text)
            case Gone():
                yield from (text for node in item.gone for text in (node.name, node.value, node.text))
            case Passage(passage=text) | Flash(flash=text):
                yield text


def calls_in(events: Iterable[Event]) -> list[Call]:
    """Refused calls are left out, and so are those that a script made: the script makes them again.

    The parts of a sequence count in its place, and so do the calls of `run_code`.
    """
    calls: list[Call] = []
    begun: dict[str, tuple[ToolStarted, BrowserState]] = {}
    state, sequence = BrowserState(), None
    for event in events:
        match event.payload:
            case BrowserState() as state:
                pass
            case ToolStarted(parent_call_id=None) as started if started.name in (*SEQUENCES, RunCode.tool):
                sequence = started.call_id
            case ToolStarted() as started if started.parent_call_id in (None, sequence):
                begun[started.call_id] = (started, state)
            case ToolFailed(call_id=call_id):
                begun.pop(call_id, None)
            case ToolFinished() as answer if answer.call_id in begun:
                started, before = begun.pop(answer.call_id)
                given = started.arguments if isinstance(started.arguments, dict) else {}
                arguments = {key: value for key, value in given.items() if value is not None}
                downloads = has(answer.effects, fx.Download)
                call = Call(answer.name, arguments, answer, before, state, downloads)
                if downloads and call.name in (*_LOOKING, "wait"):
                    cause = next(
                        (each for each in reversed(calls) if each.name not in (*_LOOKING, "wait")), call
                    )
                    call.downloads, cause.downloads = False, True
                calls.append(call)
    return calls
