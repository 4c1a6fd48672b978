"""What the SDK gives back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..protocol.effects import Effects, items_in, printed_in
from ..protocol.events.session import ShownStatus
from ..protocol.messages import Usage
from ..protocol.nodes import Node
from ..protocol.sources import Source
from ..util.errors import WorkbenchError

Output = TypeVar("Output")


@dataclass(frozen=True, slots=True)
class Result(Generic[Output]):
    session_id: str
    status: ShownStatus
    text: str
    output: Output | None
    """An instance of the agent's `output_model`, if it has one and the task is done."""
    files: tuple[Path, ...]
    usage: Usage
    """Of the whole session, follow-ups included."""
    sources: tuple[Source, ...] = field(default=(), repr=False)
    """Where each number, date, name and address in `text` was seen."""


class TaskFailed(WorkbenchError):
    """The agent gave up, met a limit, or lost its model or browser."""

    def __init__(self, message: str, reason: str, result: Result[Any]) -> None:
        super().__init__(message)
        self.reason, self.result = reason, result


class PartlyDone(WorkbenchError):
    """`fill` or `steps` stopped on its way. The first `done` fields or steps took effect, and the others did not."""

    def __init__(self, message: str, done: int, reply: "PageReply") -> None:
        super().__init__(message)
        self.done, self.reply = done, reply


@dataclass(frozen=True, slots=True)
class PageReply:
    text: str
    """A snapshot, or what the action changed, as a model would read it."""
    image: bytes | None = field(default=None, repr=False)
    """A JPEG."""
    files: tuple[Path, ...] = ()
    effects: Effects = field(default=(), repr=False)
    """What `text` says, as data."""

    def __str__(self) -> str:
        return self.text

    @property
    def printed(self) -> str:
        """What `run_code` printed."""
        return printed_in(self.effects)

    def ref(self, name: str, *, role: str | None = None) -> str:
        """The ref of the one element in this reply with that name or, lacking a name, that text."""
        nodes = {
            node.ref: (node.role, node.name or node.value or node.text)
            for node in items_in(self.effects)
            if isinstance(node, Node) and node.ref and role in (None, node.role)
        }
        refs = [ref for ref, (_, its_name) in nodes.items() if its_name == name]
        if len(refs) == 1:
            return refs[0]
        listed = ", ".join(f"{nodes[ref][0]} {nodes[ref][1]!r} ({ref})" for ref in (refs or list(nodes))[:20])
        if refs:
            raise WorkbenchError(f"Several elements are named {name!r}: {listed}. Give a role, or use a ref.")
        raise WorkbenchError(
            f"No {role or 'element'} in this reply is named {name!r}. It has: {listed or 'none'}. "
            "`observe(query=...)` searches the whole page."
        )
