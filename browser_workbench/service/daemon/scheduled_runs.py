"""Doing one run of a schedule, as a client of the service like any other."""

from collections.abc import Callable

from ...protocol.events.schedule import ScheduleRunBegan
from ...protocol.events.session import Ending
from ...protocol.tasks import Caller, ScheduledRun
from ...store.database import now_ms
from ...store.schedules import StoredSchedule
from ...util import scopes
from ..schedules.outcomes import NeedsTheUser
from ..schedules.progress import spent_today
from ..watching.files import LastResults, WatchFiles
from .served import ServedClient


class ScheduledRuns:
    def __init__(self, open_client: Callable[[], ServedClient]) -> None:
        self._open_client = open_client
        self.stop_with: Ending | None = None
        """Once the service is stopping, for a run that was just then beginning."""

    async def perform(
        self, stored: StoredSchedule, run: ScheduleRunBegan, on_begun: Callable[[], None]
    ) -> None:
        from ..schedules.checks import check_places, routine_of
        from ..schedules.specs import digest_of, task_of

        definition, client = stored.definition, self._open_client()
        work, now = definition.proposal.work, definition.proposal.timing.local(now_ms())
        try:
            routine = routine_of(work, client.state_folder, definition.environment)
            if routine and definition.grants and digest_of(routine) != definition.routine_digest:
                raise NeedsTheUser(
                    f"The routine {routine.name} has changed since you granted it "
                    f"{', '.join(each.words for each in definition.grants)}. Read it, and confirm it with "
                    f"`browser schedule resume {stored.name}`."
                )
            whole_kinds = [each.kind for each in definition.confirmed if not each.subject]
            caller = Caller(
                environment=definition.environment,
                options=definition.options | {"allow": [*definition.options["allow"], *whole_kinds]},
                can_ask=True,
                scheduled=ScheduledRun(
                    schedule_id=stored.session_id,
                    session_id=run.session_id,
                    grants=tuple((each.kind, each.subject) for each in definition.confirmed if each.subject),
                    dollars_left=definition.max_daily_cost - spent_today(stored.progress, now_ms()),
                    today=now.date(),
                    watch=definition.proposal.watch,
                    last_results=WatchFiles(client.store, stored).read(LastResults).by_task,
                ),
            )
            with scopes.within(scopes.Scoping(client.tasks.scope, ())):
                check_places(client.runtime(), await client.runtime().options(caller), caller.environment)
            session_id = await client.tasks.submit(task_of(work, routine, caller, now))
            on_begun()
            if not self.stop_with:
                await client.tasks.wait(session_id)
        finally:
            await client.close(self.stop_with)
