"""Reviewing a session's steps and parameters before it is saved as a routine."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from ..protocol.events.routine import RoutineMended
from ..protocol.routines import Choices, Draft, ProposedParameter, StepLine
from ..protocol.sessions import SavedRoutine
from ..service.client import Routines
from ..util.errors import UsageError
from ..util.text import one_line
from ..views.routines import remarks_on, routine_text, treatment_of
from .app import Workbench
from .menu import Menu, Row
from .surfaces import Field, Form, Panel, Surface
from .theme import MUTED, literal

_MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10, "home": -10_000, "end": 10_000}
_OTHER_LINES = 11
"""What the screen needs besides the rows."""


async def review_and_save(
    app: Workbench, session_id: str, name: str = "", choices: Choices | None = None
) -> SavedRoutine | None:
    """None if the user cancels, which writes nothing. A healed replay is shown as a change to its routine."""
    routines = app.client.routines
    if events := await app.client.history.read(session_id, types=(RoutineMended,), last=1):
        offer = events[0].payload
        assert isinstance(offer, RoutineMended)
        if not await app.confirm(f"Keep this repair of {offer.name}?", offer.diff, yes="Keep"):
            return None
        saved = await routines.save(session_id, name or offer.name, Choices(), app.caller())
        app.notify(f"Saved {saved.path}")
        return saved

    async def check_name(answers: dict[str, str]) -> None:
        await routines.exists(answers["name"], app.caller())

    draft = await routines.draft(
        session_id, (await routines.draft(session_id, choices or Choices())).recommended
    )
    while chosen := await app.show(Review(routines, session_id, draft)):
        draft = chosen
        form = Form("Save as a routine", [Field("name", "Name", name)], check=check_name)
        if not (answers := await app.show(form)):
            continue
        name = answers["name"]
        exists = await routines.exists(name, app.caller())
        if not exists or await app.confirm("Replace the routine of that name?", name, yes="Replace"):
            saved = await routines.save(session_id, name, draft.choices, app.caller(), replace=exists)
            told = [routine_text(await routines.get(name, app.caller())), *draft.warnings]
            told.append(f"/routine {name} runs it, and /routine check {name} tries it.\n{saved.path}")
            await app.show(Panel("Saved", "\n\n".join(told)))
            return saved
    return None


class Review(Surface[Draft]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"move({by})") for key, by in _MOVES.items()),
        Binding("enter", "accept"),
        Binding("space", "switch"),
        Binding("o", "optional"),
        Binding("r", "rename"),
        Binding("e", "loop"),
    ]

    def __init__(self, routines: Routines, session_id: str, draft: Draft) -> None:
        super().__init__("Review the routine")
        self._routines, self._session_id, self._draft = routines, session_id, draft
        self._menu, self._detail = Menu(margin=1), Static(classes="detail")

    def body(self) -> ComposeResult:
        yield self._menu
        yield self._detail

    def keys(self) -> Iterable[tuple[str, str]]:
        return [
            ("Enter", "save"),
            ("Space", "on/off"),
            ("o", "optional"),
            ("r", "rename"),
            ("e", "loop"),
        ]

    def on_mount(self) -> None:
        self._list()

    def on_resize(self) -> None:
        self._list()

    def on_menu_clicked(self) -> None:
        self._explain()

    def action_move(self, by: int) -> None:
        """To the next row that is more than a heading or a part of the row above it."""
        for step in (by, *[1 if by > 0 else -1] * len(self._menu.rows)):
            self._menu.move(step)
            if self._subject:
                break
            if abs(by) > 1:
                return self.action_move(1 if self._menu.index == 0 else -1)
        return self._explain()

    def action_accept(self) -> None:
        self.answer(self._draft)

    async def action_switch(self) -> None:
        match subject := self._subject:
            case StepLine(id=int(step_id)):
                await self._try(self._switched(step_id, subject))
            case ProposedParameter():
                await self._try(
                    self._draft.choices.with_parameter(
                        subject.value, None if subject.accepted else subject.name
                    )
                )

    async def action_optional(self) -> None:
        if isinstance(step := self._subject, StepLine) and step.id is not None:
            await self._try(
                self._draft.choices.with_step(step.id, "keep" if step.treatment == "optional" else "optional")
            )

    def action_rename(self) -> None:
        if not isinstance(parameter := self._subject, ProposedParameter):
            return self._detail.update(literal("Move to a parameter to rename it.", "$error"))

        async def rename(answers: dict[str, str]) -> None:
            await self._choose(self._draft.choices.with_parameter(parameter.value, answers["name"]))

        field = Field("name", f"The name for “{one_line(parameter.value, 60)}”", parameter.name)
        self.app.push_screen(Form("Rename the parameter", [field], check=rename))
        return None

    def action_loop(self) -> None:
        async def loop(answers: dict[str, str]) -> None:
            await self._choose(self._draft.choices.with_loop(answers["words"]))

        label = "Repeat the steps taken in a row for each row that says (* for all rows)"
        field = Field("words", label, self._draft.choices.for_each or "", "do not repeat", required=False)
        self.app.push_screen(Form("For each row", [field], check=loop))

    @property
    def _subject(self) -> StepLine | ProposedParameter | str | None:
        return self._menu.chosen.value if self._menu.chosen else None

    def _switched(self, step_id: int, step: StepLine) -> Choices:
        """Undoing the user's own drop leaves the step as saving had it, which may be optional."""
        choices = self._draft.choices
        if choices.steps.get(step_id) == "drop" and not step.reason:
            return choices.model_copy(
                update={"steps": {k: v for k, v in choices.steps.items() if k != step_id}}
            )
        return choices.with_step(step_id, "keep" if step.treatment == "drop" else "drop")

    async def _try(self, choices: Choices) -> None:
        try:
            await self._choose(choices)
        except UsageError as error:
            self._detail.update(literal(str(error), "$error"))

    async def _choose(self, choices: Choices) -> None:
        self._draft = await self._routines.draft(self._session_id, choices)
        self._list()

    def _list(self) -> None:
        rows, was = [*_rows(self._draft)], _identity(self._subject)
        first = next(at for at, row in enumerate(rows) if row.value)
        at = next((at for at, row in enumerate(rows) if was and _identity(row.value) == was), first)
        self._menu.tallest = max(3, self.app.size.height - _OTHER_LINES)
        self._menu.replace(rows, at)
        self._explain()

    def _explain(self) -> None:
        """In full, since a row is cut to one line."""
        match subject := self._subject:
            case StepLine():
                lines = [subject.words, treatment_of(subject).capitalize(), *remarks_on(subject)]
            case ProposedParameter():
                use = "It is set at each run." if subject.accepted else "It stays as it was recorded."
                lines = [f"“{one_line(subject.value, 160)}”", use]
            case _:
                lines = [subject or ""]
        self._detail.update(Content("\n").join(literal(line, MUTED) for line in lines if line))


def _identity(subject: object) -> object:
    """What stays the same when the draft is made again."""
    if isinstance(subject, StepLine):
        return ("step", subject.id)
    return subject.value if isinstance(subject, ProposedParameter) else subject


def _rows(draft: Draft) -> Iterable[Row]:
    yield from (Row(warning, warning, mark="!", tone="warning") for warning in draft.warnings)
    if doubted := [step.words for step in draft.steps if step.unverified and step.treatment != "drop"]:
        warning = f"No proof that the site takes: {'; '.join(doubted)}"
        yield Row(
            f"{warning}. Until it has a check, a replay ends as unverified.",
            warning,
            mark="!",
            tone="warning",
        )
    if draft.parameters:
        yield Row(None, "Parameters", quiet=True)
    for each in draft.parameters:
        label, (mark, tone) = f"{each.name} = “{one_line(each.value, 30)}”", _SWITCH[each.accepted]
        yield Row(each, label, each.source, mark=mark, tone=tone, quiet=not each.accepted)
    yield from (
        [Row(None, ""), Row(None, "Steps", quiet=True)]
        if draft.parameters or draft.warnings or doubted
        else []
    )
    for step in draft.steps:
        is_kept, note = step.treatment != "drop", treatment_of(step).partition(":")[0]
        mark, tone = ("", "") if step.id is None else _SWITCH[is_kept]
        subject = None if step.id is None else step
        yield Row(
            subject, step.words, note=note, mark=mark, tone=tone, quiet=not is_kept, indent=2 * step.depth
        )
        for remark in remarks_on(step):
            mark = "!" if step.unverified or remark != step.check else ""
            yield Row(None, remark, mark=mark, tone="warning", quiet=True, indent=2 * step.depth + 2)


_SWITCH = {True: ("✓", "success"), False: ("○", "muted")}
