"""A routine's steps in order: conditions, loops, and where it stopped."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from ...protocol.events.routine import RoutineStep, StepStatus
from ...protocol.refusals import Refusal
from ...tools.dispatcher import Dispatcher
from ...util.errors import WorkbenchError
from ..routine import Routine
from ..steps import Locator, Position, Step, number_of
from ..templates import Values, filled
from .conditions import is_there_first
from .executor import Executor
from .expectations import with_page_messages
from .finder import Finder
from .loops import each_row
from .once import Once
from .sign_in_page import SignInPages, naming_sign_in
from .verifier import Verifier

_NEEDS_SETUP = ("approval_required", "unknown_secret", "secret_field", "no_such_file")


class ReplayStopped(WorkbenchError):
    def __init__(
        self,
        routine: Routine,
        position: Position,
        step: str,
        refusal: Refusal,
        *,
        may_have_committed: bool = False,
    ) -> None:
        line = routine.file.line_of(position)
        self.where = f"{routine.name} stopped at step {number_of(position)} (line {line}), {step}"
        super().__init__(f"{self.where}: {refusal.message}")
        self.position, self.refusal = position, refusal
        self.may_have_committed = may_have_committed or refusal.code == "outcome_unknown"
        self.needs_setup = refusal.code in _NEEDS_SETUP


class Replay:
    def __init__(
        self,
        routine: Routine,
        values: Values,
        dispatcher: Dispatcher,
        before_step: Callable[[], Awaitable[object]],
        *,
        as_case: bool = False,
    ) -> None:
        self._as_case = as_case
        self.routine, self.context, self._before_step = routine, dispatcher.context, before_step
        self.finder = Finder(self.context, dict(values))
        verifier = Verifier(self.finder, self._dismiss_overlay, routine.strict)
        self.executor = Executor(dispatcher, self.finder, self._dismiss_overlay, verifier)
        self.done: list[str] = []
        """The steps that have acted."""
        self.at: tuple[Position, str] | None = None
        """The latest step to have begun."""
        self.unverified: list[str] = []
        """The steps that have sent something with no proof, each time that they did."""
        self.already_fetched: list[str] = []
        self._passed_over: dict[Position, tuple[Locator, Step]] = {}
        """Skipped steps that may yet be needed to clear the page, each with what shows that it is."""
        self._once = Once(routine, self.executor)
        self._sign_ins = SignInPages(routine, self.executor, may_ask=not as_case)

    async def run(self) -> str:
        """Returns the result, or raises ReplayStopped."""
        await self._block(self.routine.steps, ("steps",))
        await self.finish()
        if self.routine.result is not None:
            return filled(self.routine.result, self.finder.values)
        readings = self.executor.readings
        is_lone = len(readings) == 1 and readings[0].label == readings[0].name
        lines = [each.value if is_lone else f"{each.label}: {each.value}" for each in readings]
        if files := [f"Saved {path}" for path in self.executor.files] + self.already_fetched:
            lines = lines or files
        return "\n".join(lines) or self.executor.output or f"Ran {self.routine.name}."

    async def finish(self) -> None:
        """Raises ReplayStopped if an error or a dialog that some step brought up is still there."""
        try:
            await self.executor.verifier.stop_at_pending()
        except Refusal as refusal:
            assert self.at
            raise ReplayStopped(self.routine, *self.at, refusal) from None

    async def _block(self, steps: tuple[Step, ...], within: Position) -> None:
        for index, step in enumerate(steps):
            await self.step(step, (*within, index), steps[index + 1 :])

    async def step(self, step: Step, position: Position, following: tuple[Step, ...] = ()) -> None:
        await self._before_step()
        started, seconds = time.monotonic(), step.timeout or self.routine.timeout
        words = filled(str(step), self.finder.values)
        self.at, doubts = (position, words), len(self.unverified)

        async def note(status: StepStatus, message: str = "") -> None:
            took = round((time.monotonic() - started) * 1000)
            await self.context.journal.record(
                RoutineStep(
                    number=number_of(position),
                    step=words,
                    status=status,
                    message=message,
                    duration_ms=took,
                    discarded=self._once.take_discarded(),
                )
            )

        try:
            while (skipped := await self._attempt(step, position, following, words)) is None:
                await self._before_step()
            if step.expect and (step.if_ or step.for_each) and not (step.optional and skipped):
                await self.executor.execute(Step(expect=step.expect), seconds)
        except Refusal as error:
            refusal = self.executor.unless_write_pending(await with_page_messages(self.finder, step, error))
            refusal = await naming_sign_in(self.finder, refusal)
            await note("failed", refusal.message)
            committed = self._sign_ins.may_have_committed or await self.executor.may_have_committed(
                step, error
            )
            raise ReplayStopped(
                self.routine, position, words, refusal, may_have_committed=committed
            ) from None
        await note(
            "skipped" if skipped else "unverified" if len(self.unverified) > doubts else "passed", skipped
        )

    async def _attempt(
        self, step: Step, position: Position, following: tuple[Step, ...], words: str
    ) -> str | None:
        """Returns the reason, if the step was skipped. None if it can be tried again, after a sign-in."""
        seconds, begun = step.timeout or self.routine.timeout, self.at
        self.executor.acted = False
        try:
            await self._sign_ins.before(step, position, following)
            if step.if_:
                return await self._choose(step, position, following, seconds)
            if step.optional and not await self._has_come(step, position, following, seconds):
                await self._sign_ins.check(position, following)
                return "it is not there"
            if step.for_each:
                return await self._repeat(step, position, following, seconds)
            skipped = await self._act(step, seconds)
        except Refusal as refusal:
            is_untouched = self.at is begun  # a loop that has begun on its rows cannot begin again
            refusal = self.executor.unless_write_pending(refusal)
            if is_untouched and await self._sign_ins.get_past(step, position, refusal, words):
                return None
            raise
        if not skipped:
            self.done.append(words)
            if self.executor.is_unverified:
                self._note_unverified(position, step)
            await self._sign_ins.after(step)
        return skipped

    def _note_unverified(self, position: Position, step: Step) -> None:
        self.unverified.append(
            f"step {number_of(position)} (line {self.routine.file.line_of(position)}), {step}"
        )

    async def _act(self, step: Step, seconds: float) -> str:
        """Returns the reason, if the step was not needed."""
        execute = partial(self.executor.execute, step, seconds)
        if not (step.once and step.click) or self._as_case:
            await execute()
        elif earlier := await self._once.fetch(step.click, seconds, execute):
            self.already_fetched.append(f"Already fetched {earlier}")
            return f"already fetched as {earlier}"
        return ""

    async def _choose(
        self, step: Step, position: Position, following: tuple[Step, ...], seconds: float
    ) -> str:
        assert step.if_
        is_there = await is_there_first(self.finder, step, (*(step.else_ or ()), *following), seconds)
        key = "then" if is_there else "else"
        if not is_there:
            await self._sign_ins.check(position, (*(step.else_ or ()), *following))
        is_lone_click = [each.verb for each in step.then or ()] == ["click"] and not step.else_
        if not is_there and is_lone_click and step.then and not step.if_.row:
            self._passed_over[position] = (step.if_, step.then[0])
        await self._block(step.part(key) or (), (*position, key))
        return "" if step.part(key) else "it is not there"

    async def _has_come(
        self, step: Step, position: Position, following: tuple[Step, ...], seconds: float
    ) -> bool:
        assert step.awaited
        if await is_there_first(self.finder, step, following, seconds):
            return True
        if step.awaited.overlay or (step.click and not step.click.row and not step.sends):
            self._passed_over[position] = (step.awaited, step)
        if step.as_:
            self.finder.values[step.as_] = ""
        return False

    async def _repeat(
        self, step: Step, position: Position, following: tuple[Step, ...], seconds: float
    ) -> str:
        outer, skipped = self.finder.row, "nothing matches"
        async for row in each_row(self.executor, step, seconds, next(iter(following), None)):
            self.finder.enter_row(row)
            await self._block(step.do or (), (*position, "do"))
            await self._sign_ins.after_row(position)
            skipped = ""
        self.finder.enter_row(outer)
        if skipped and self._as_case:
            raise Refusal("not_found", "no row matches, so none of its steps was tested.")
        return skipped

    async def _dismiss_overlay(self) -> bool:
        """A banner that a condition looked for may have come too late for it."""
        for position, (sign, step) in self._passed_over.items():
            if (await self.finder.poll(partial(self.finder.search, locator=sign), 0)).count:
                del self._passed_over[position]
                await self.executor.execute(step, step.timeout or self.routine.timeout)
                return True
        return False
