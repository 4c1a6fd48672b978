"""A few fields, checked before the form closes."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.widgets import Input, Static

from ...util.errors import WorkbenchError
from ..theme import MUTED, literal
from .surface import Surface


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    value: str = ""
    placeholder: str = ""
    masked: bool = False
    required: bool = True


class Form(Surface[dict[str, str]]):
    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        *,
        intro: str = "",
        check: Callable[[dict[str, str]], Awaitable[object]] | None = None,
    ) -> None:
        """A WorkbenchError from `check` is shown in the form, which keeps what was typed."""
        super().__init__(title, intro)
        self._check = check
        self._inputs = {
            field: Input(field.value, field.placeholder, password=field.masked) for field in fields
        }
        self._problem = Static(classes="problem")
        self._problem.display = False

    def body(self) -> ComposeResult:
        for at, (field, entry) in enumerate(self._inputs.items()):
            entry.cursor_blink = False
            yield Static(literal(field.label), classes="label later" if at else "label")
            yield entry
        yield self._problem

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("Enter", "go on"), *([("Tab", "next field")] if len(self._inputs) > 1 else [])]

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is not list(self._inputs.values())[-1]:
            self.focus_next()
        else:
            self.run_worker(self._submit(), exclusive=True)

    async def _submit(self) -> None:
        # A space at the end of a password may be meant.
        values = {
            f.name: entry.value if f.masked else entry.value.strip() for f, entry in self._inputs.items()
        }
        for field, entry in self._inputs.items():
            if field.required and not values[field.name]:
                entry.focus()
                return self._say(f"Fill in “{field.label}”.")
        if self._check:
            self._say("Checking…", MUTED)
            try:
                await self._check(values)
            except WorkbenchError as error:
                return self._say(str(error))
        return self.answer(values)

    def _say(self, text: str, style: str = "") -> None:
        self._problem.update(literal(text, style))
        self._problem.display = True
