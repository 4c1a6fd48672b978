"""The client's schedules. `client.py` describes the methods, and only the service runs one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...protocol.events import Payload
from ...protocol.events.schedule import ScheduleAdded
from ...protocol.tasks import Caller
from ...store.database import now_ms
from ...util.errors import UsageError
from .live import LazyRuntime

if TYPE_CHECKING:
    from ...protocol.schedules import Definition, Need, Proposal, Review, Schedule
    from ...store.schedules import Change, Schedules, StoredSchedule
    from ..schedules.outcomes import Finished
    from ..schedules.progress import Draft

_NEXT_SHOWN = 3


class LocalSchedules:
    def __init__(self, runtime: LazyRuntime, clock: Callable[[], int] = now_ms) -> None:
        self._runtime, self._store, self._clock = runtime, runtime.store, clock
        self.on_change: Callable[[], None] = lambda: None
        """Called when a schedule may be due sooner than was known."""

    @property
    def _stored(self) -> "Schedules":
        from ...store.schedules import Schedules

        return Schedules(self._store)

    async def check(self, proposal: "Proposal", caller: Caller, *, replace: bool = False) -> "Review":
        return (await self._reviewed(proposal, caller, may_exist=replace))[0]

    async def add(
        self, proposal: "Proposal", caller: Caller, confirmed: Sequence["Need"] = (), *, replace: bool = False
    ) -> "Schedule":
        from ...protocol.schedules import Progress
        from ...store.schedules import Change

        definition = _confirmed(*await self._reviewed(proposal, caller, may_exist=replace), confirmed)
        timing = proposal.timing.started(self._clock())  # the checks have taken a while
        definition = definition.model_copy(
            update={"proposal": proposal.model_copy(update={"timing": timing})}
        )
        first_due = timing.after(timing.start_ms)

        def redefine(draft: "Draft") -> "Draft":
            draft.resume().catch_up().set(next_due_ms=first_due, failures=0)
            return draft

        if replace and await self._stored.named(proposal.name):
            await self._change(proposal.name, redefine, definition)
        else:
            progress = Progress(next_due_ms=first_due, served=((timing.start_ms, timing.start_ms),))
            await self._stored.add(_defining(Change(progress), definition))
        self.on_change()
        return await self.get(proposal.name)

    async def all(self) -> list["Schedule"]:
        return [self._view((await self._up_to_date(each))[0]) for each in await self._stored.all()]

    async def get(self, name: str) -> "Schedule":
        from ...protocol.events import Event
        from ...views.schedules import due_times

        stored, events = await self._stored.with_log(name)
        stored, unlogged = await self._up_to_date(stored)
        events += [Event(stored.session_id, 0, 0, each.type, each) for each in unlogged]
        return self._view(stored).model_copy(update={"due_times": tuple(due_times(events))})

    async def run(self, name: str, caller: Caller) -> str:
        raise UsageError("Only the service runs a schedule, and this system has none.")

    async def pause(self, name: str) -> "Schedule":
        return await self._change(name, lambda draft: draft.pause())

    async def check_resume(self, name: str, caller: Caller) -> "Review | None":
        review, definition = await self._reviewed_again(name, caller)
        return review if definition else None

    async def resume(self, name: str, caller: Caller, confirmed: Sequence["Need"] = ()) -> "Schedule":
        review, definition = await self._reviewed_again(name, caller)
        definition = definition and _confirmed(review, definition, confirmed)
        resumed = await self._change(name, lambda draft: draft.resume(), definition)
        self.on_change()
        return resumed

    async def remove(self, name: str) -> "Schedule":
        dead = await self._dead_run(await self._stored.find(name))  # no service would settle it afterwards
        return await self._change(
            name, lambda draft: (draft.end(dead.ended, dead.result) if dead else draft).remove()
        )

    async def _dead_run(self, stored: "StoredSchedule") -> "Finished | None":
        """One that reads as under way, although its service has gone."""
        if not stored.progress.running or self._stored.is_locked(stored.name):
            return None
        from ..schedules.outcomes import outcome_of

        await self._store.runs.reap()
        return await outcome_of(self._store, stored.progress.running)

    async def _up_to_date(self, stored: "StoredSchedule") -> tuple["StoredSchedule", list["Payload"]]:
        """With what has happened and is not yet in its log. This changes nothing that is stored."""
        from ..schedules.progress import Draft

        draft = Draft(stored, self._clock())
        if dead := await self._dead_run(stored):
            draft.end(dead.ended, dead.result)
        if draft.progress.paused:
            draft.catch_up()
        return replace(stored, progress=draft.progress), [
            *draft.events,
            *filter(None, [draft.progress.overlap]),
        ]

    async def _reviewed(
        self, proposal: "Proposal", caller: Caller, *, may_exist: bool
    ) -> tuple["Review", "Definition"]:
        from ...store.schedules import name_taken
        from ..schedules.checks import review
        from ..schedules.scheduler import check_outside_tasks

        check_outside_tasks(caller.environment)
        if not may_exist and (taken := await self._stored.named(proposal.name)):
            raise name_taken(taken.name)
        started = proposal.model_copy(update={"timing": proposal.timing.started(self._clock())})
        return await review(self._runtime(), started, caller)

    async def _reviewed_again(self, name: str, caller: Caller) -> tuple["Review", "Definition | None"]:
        """With a new definition, if the grants are to be given afresh: for a changed routine, or by `allow`."""
        from ..schedules.checks import review, routine_of
        from ..schedules.scheduler import check_outside_tasks
        from ..schedules.specs import digest_of

        check_outside_tasks(caller.environment)
        old = (await self._stored.find(name)).definition
        routine = routine_of(old.proposal.work, self._store.folder, old.environment)
        is_afresh = "allow" in caller.options or (routine and digest_of(routine) != old.routine_digest)
        granted = {"allow": caller.options.get("allow"), "dangerously_unrestricted": False}
        options = old.options | granted if is_afresh else old.options
        found, definition = await review(
            self._runtime(), old.proposal, Caller(environment=old.environment, options=options)
        )
        return found, definition if is_afresh else None

    async def _change(
        self, name: str, move: Callable[["Draft"], "Draft"], definition: "Definition | None" = None
    ) -> "Schedule":
        from ...store.schedules import Change
        from ..schedules.progress import Draft

        def decide(stored: "StoredSchedule", _: bool) -> Change | None:
            change = move(Draft(stored, self._clock())).change()
            return _defining(change or Change(stored.progress), definition) if definition else change

        changed = await self._stored.change((await self._stored.find(name)).session_id, decide)
        stored = changed[0] if changed else await self._stored.find(name)
        return self._view((await self._up_to_date(stored))[0])

    def _view(self, stored: "StoredSchedule") -> "Schedule":
        from ...protocol.schedules import Schedule
        from ...protocol.watches import WatchStatus
        from ..schedules.progress import spent_today
        from ..watching.files import WatchFiles

        definition, proposal, progress = stored.definition, stored.definition.proposal, stored.progress
        return Schedule(
            name=stored.name,
            session_id=stored.session_id,
            status="paused" if progress.paused else "active",
            paused_because=progress.paused.reason if progress.paused else "",
            timing=proposal.timing,
            next_due_ms=()
            if progress.paused
            else proposal.timing.upcoming(progress.next_due_ms, _NEXT_SHOWN),
            work=proposal.work,
            watch=proposal.watch,
            watch_status=WatchFiles(self._store, stored).read(WatchStatus),
            folder=definition.environment.folder,
            options=definition.options,
            grants=definition.grants,
            max_daily_cost=definition.max_daily_cost,
            spent_today=spent_today(progress, self._clock()),
            pause_after=proposal.pause_after,
            failures=progress.failures,
            keep=proposal.keep,
            running=progress.running.session_id if progress.running else None,
            last_outcome=progress.last_outcome,
            last_result=progress.last_result,
            totals=progress.totals,
        )


def _confirmed(review: "Review", definition: "Definition", confirmed: Sequence["Need"]) -> "Definition":
    if missing := [need for need in review.needs if need not in confirmed]:
        kinds = ",".join(dict.fromkeys([*definition.options["allow"], *(need.kind for need in missing)]))
        raise UsageError(
            f"The routine {definition.proposal.work.routine} needs {', '.join(need.words for need in missing)}, "
            f"which no one has confirmed. Read it, then pass --allow {kinds}."
        )
    return definition.model_copy(update={"confirmed": review.needs})


def _defining(change: "Change", definition: "Definition") -> "Change":
    from ...views.schedules import entry_title, timing_words

    proposal = definition.proposal
    added = ScheduleAdded(
        name=proposal.name,
        timing=timing_words(proposal.timing),
        grants=tuple(each.words for each in definition.grants),
    )
    title = entry_title(proposal.name, proposal.work)
    return replace(change, events=[*change.events, added], definition=definition, title=title)
