"""A routine's steps in order: conditions, loops, and where it stopped."""

import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import islice
from urllib.parse import urlsplit

from ..page.locate import Found
from ..page.tab import Tab
from ..protocol.errors import WorkbenchError
from ..protocol.events.routine import RoutineStep, StepStatus
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from .acting import Actor
from .finding import Finder, Unmet
from .library import Library
from .routine import Routine
from .steps import Locator, Position, Step, number_of
from .templates import Values, filled

MOST_ROWS = 5000
MOST_PAGES = 1000
_NEEDS_SETUP = ("approval_required", "unknown_secret", "secret_field", "no_such_file")
_PASSING = re.compile(r"\b(ago|today|yesterday)\b", re.IGNORECASE)


class Stopped(WorkbenchError):
    def __init__(self, routine: Routine, position: Position, step: str, refusal: Refusal) -> None:
        line = routine.file.line_of(position)
        super().__init__(
            f"{routine.name} stopped at step {number_of(position)} (line {line}), {step}: {refusal.message}"
        )
        self.position, self.refusal = position, refusal
        self.needs_setup = refusal.code in _NEEDS_SETUP


class Replay:
    def __init__(
        self,
        routine: Routine,
        values: Values,
        dispatcher: Dispatcher,
        before_step: Callable[[], Awaitable[object]],
        *,
        fetches_again: bool = False,
    ) -> None:
        self._fetches_again = fetches_again
        self.routine, self.context, self._before_step = routine, dispatcher.context, before_step
        self.finder = Finder(self.context, dict(values))
        self.actor = Actor(dispatcher, self.finder)
        self.done: list[str] = []
        """The steps that have acted."""
        self.already_fetched: list[str] = []
        self._library = Library(self.context.store.folder)

    async def run(self) -> str:
        """Returns the result, or raises Stopped."""
        await self._block(self.routine.steps, ("steps",))
        if self.routine.result is not None:
            return filled(self.routine.result, self.finder.values)
        readings = self.actor.readings
        lines = [value if len(readings) == 1 else f"{name}: {value}" for name, value in readings]
        if files := [f"Saved {path}" for path in self.actor.files] + self.already_fetched:
            lines = lines or files
        return "\n".join(lines) or f"Ran {self.routine.name}."

    async def _block(self, steps: tuple[Step, ...], within: Position) -> None:
        for index, step in enumerate(steps):
            await self.step(step, (*within, index), steps[index + 1 : index + 2])

    async def step(self, step: Step, position: Position, following: tuple[Step, ...] = ()) -> None:
        await self._before_step()
        started, seconds = time.monotonic(), step.timeout or self.routine.timeout
        words = filled(str(step), self.finder.values)

        async def note(status: StepStatus, message: str = "") -> None:
            took = round((time.monotonic() - started) * 1000)
            await self.context.journal.record(
                RoutineStep(
                    number=number_of(position), step=words, status=status, message=message, duration_ms=took
                )
            )

        try:
            self.actor.acted, skipped = False, ""
            if step.if_:
                key = (
                    "then"
                    if await self._is_there(step.if_, (*(step.else_ or ()), *following), seconds)
                    else "else"
                )
                await self._block(step.part(key) or (), (*position, key))
                skipped = "" if step.part(key) else "it is not there"
            elif step.for_each:
                skipped = (
                    "" if await self._repeat(step, step.for_each, position, seconds) else "nothing matches"
                )
            else:
                skipped = await self._act(step, seconds)
                self.done += [] if skipped else [words]
            if step.expect and (step.if_ or step.for_each):
                await self.actor.perform(Step(expect=step.expect), seconds)
        except Refusal as refusal:
            await note("failed", refusal.message)
            raise Stopped(self.routine, position, words, refusal) from None
        await note("skipped" if skipped else "passed", skipped)

    async def _act(self, step: Step, seconds: float) -> str:
        """Returns the reason, if the step was not needed."""
        is_once = step.once and not self._fetches_again
        identity = await self._identity(step.click, seconds) if is_once and step.click else None
        if identity and (path := self._library.fetched(identity)):
            self.already_fetched.append(f"Already fetched {path}")
            return f"already fetched as {path}"
        had = len(self.actor.files)
        await self.actor.perform(step, seconds)
        if identity and len(self.actor.files) > had:
            self._library.note_fetched(identity, self.actor.files[-1])
        return ""

    async def _identity(self, locator: Locator, seconds: float) -> object:
        """A document is known by the numbers and dates of its row, since a word such as Unpaid may change."""
        found = await self.finder.one(locator, seconds)
        texts = [text for text in (*found.row, found.value) if not _PASSING.search(text)]
        tab = await (await self.context.driver()).tab()
        values = {
            name: self.finder.values[name] for name, each in self.routine.parameters.items() if not each.date
        }
        numbered = [text for text in texts if re.search(r"\d", text)]
        known_by = sorted({*(numbered or texts), *texts[:1], *self.finder.row})
        profile = getattr(self.context.options, "profile", None)
        return [self.routine.name, profile, urlsplit(tab.main.url).netloc, values, locator.name, known_by]

    async def _is_there(self, locator: Locator, otherwise: tuple[Step, ...], seconds: float) -> bool:
        """Waits until the page shows either this or what the other way on needs."""
        ahead = next((step.locator for step in otherwise[:1] if not step.if_), None)

        async def look(tab: Tab) -> bool:
            if (await self.finder.search(tab, locator)).count:
                return True
            if ahead and not (await self.finder.search(tab, ahead, capture=otherwise[0].as_)).count:
                raise Unmet("not_found", "")
            return False

        with suppress(Unmet):
            return await self.finder.until(look, seconds)
        return False

    async def _repeat(self, step: Step, locator: Locator, position: Position, seconds: float) -> int:
        """Each row is found again by its words, so the steps may leave the page or remove the row."""
        outer, seen, count = self.finder.row, set[tuple[str, ...]](), 0
        for _ in range(MOST_PAGES):
            rows, page = await self.finder.until(lambda tab: self._rows(tab, locator), seconds)
            if page and page in seen:
                break
            seen.add(page)
            for row in rows:
                self.finder.row, self.finder.values["row"] = row, " ".join(row)
                await self._block(step.do or (), (*position, "do"))
                count += 1
            self.finder.row, self.finder.values["row"] = outer, " ".join(outer)
            if not (step.next and await self._turn_page(step.next, seconds)):
                break
        return count

    async def _rows(self, tab: Tab, locator: Locator) -> tuple[list[list[str]], tuple[str, ...]]:
        """The words that identify each matching row, and all that the page's rows say."""
        wanted = await self.finder.search(tab, locator, limit=MOST_ROWS)
        every = await self.finder.search(tab, locator.model_copy(update={"row": ()}), limit=MOST_ROWS)
        if every.count > MOST_ROWS:
            raise Refusal("too_many", f"there are over {MOST_ROWS:,} rows on this page. Narrow the target.")
        counts = Counter(text for each in every.found for text in set(each.row))
        return [_key(each, counts) for each in wanted.found], tuple(counts)

    async def _turn_page(self, locator: Locator, seconds: float) -> bool:
        search = await self.finder.until(lambda tab: self.finder.search(tab, locator), seconds)
        if not search.count or search.found[0].disabled:
            return False
        await self.actor.perform(Step(click=locator), seconds)
        return True


def _key(found: Found, counts: Counter[str]) -> list[str]:
    lasting = [text for text in found.row if not _PASSING.search(text)]
    if not lasting:
        raise Refusal("ambiguous", "a match stands in no row, so `for_each` cannot tell it from the others.")
    unique = (
        text for text in lasting if counts[text] == 1 and (len(text) > 3 or not text.strip("#.").isdigit())
    )
    return [*islice(unique, 1)] or lasting
