"""The scheduler on a real store, with a clock that jumps and runs that do as they are told."""

import asyncio
from datetime import UTC, datetime

import pytest

from browser_workbench.protocol.events.model import ModelUsage
from browser_workbench.protocol.events.session import SessionDone, SessionFailed, SessionStarted
from browser_workbench.protocol.messages import Usage
from browser_workbench.protocol.schedules import Proposal, Work
from browser_workbench.protocol.timing import cron, every
from browser_workbench.service.caller import current_caller
from browser_workbench.service.local.live import LazyRuntime
from browser_workbench.service.local.schedules import LocalSchedules
from browser_workbench.service.schedules import scheduler
from browser_workbench.service.schedules.progress import Draft
from browser_workbench.service.schedules.scheduler import Scheduler
from browser_workbench.store import schedules as stored_schedules
from browser_workbench.util.errors import UsageError
from tests.support.waiting import until

STARTED = SessionStarted(options={})
HOURLY = cron("0 * * * *", "UTC")


class Rig:
    def __init__(self, store):
        self.store, self.ran, self.pauses = store, [], []
        self.ending, self.usage, self.may_end = SessionDone(result="Fine"), None, asyncio.Event()
        self.is_running = False
        self.may_end.set()
        self.set_clock("2027-01-01 00:30")
        self.schedules = LocalSchedules(LazyRuntime(store, lean=True), lambda: self.now)
        self.scheduler = self.another_service()

    def another_service(self):
        return Scheduler(self.store, self._perform, self._report, lambda: self.now)

    def set_clock(self, written):
        self.now = int(datetime.fromisoformat(written).replace(tzinfo=UTC).timestamp()) * 1000

    async def add(self, timing=HOURLY, **fields):
        proposal = Proposal(name="job", timing=timing, work=Work(task="Look"), **fields)
        return await self.schedules.add(proposal, current_caller())

    async def at(self, *times):
        for written in times:
            self.set_clock(written)
            await self.scheduler.look()
            await (self.scheduler.finish_runs() if self.may_end.is_set() else until(lambda: self.is_running))

    async def account(self):
        """Each entry as its outcome, its first due time and its count."""
        found = await self.schedules.get("job")
        return [(each.outcome, each.due_ms and shown(each.due_ms), each.count) for each in found.due_times]

    async def _perform(self, stored, run, on_begun):
        await self.store.runs.begin_new(
            "Look", STARTED, parent_id=stored.session_id, session_id=run.session_id
        )
        self.ran.append(run.due_ms and shown(run.due_ms))
        await self.store.artifacts.keep(run.session_id, b"picture", ".jpg", "file")
        on_begun()
        self.is_running = True
        await self.may_end.wait()
        self.is_running = False
        if self.usage:
            await self.store.events.append(run.session_id, ModelUsage(usage=self.usage))
        await self.store.runs.end(run.session_id, self.ending)

    async def _report(self, stored, finished, paused):
        self.pauses += [paused.reason] if paused else []


def shown(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).strftime("%Y-%m-%d %H:%M")


@pytest.fixture
async def rig(store, chat):
    made = Rig(store)
    yield made
    made.may_end.set()
    await made.scheduler.close()


async def test_times_missed_in_sleep_are_made_up_once(rig):
    await rig.add()
    await rig.at("2027-01-01 00:59:59", "2027-01-01 01:00", "2027-01-01 01:00", "2027-01-03 09:40")
    await rig.at("2027-01-03 09:41", "2027-01-03 10:00")
    assert await rig.account() == [
        ("done", "2027-01-01 01:00", 1),
        ("missed", "2027-01-01 02:00", 55),
        ("done", "2027-01-03 09:00", 1),
        ("done", "2027-01-03 10:00", 1),
    ]
    found = await rig.schedules.get("job")
    assert [each.is_made_up for each in found.due_times] == [False, False, True, False]
    assert found.totals == {"done": 3, "missed": 55} and len(rig.ran) == 3


async def test_it_never_waits_long_without_reading_the_clock(rig):
    await rig.add()
    assert await rig.scheduler.look() == 15
    rig.set_clock("2027-01-01 00:59:58")
    assert await rig.scheduler.look() == 2


async def test_its_timer_notices_sleep_by_itself(rig, monkeypatch):
    monkeypatch.setattr(scheduler, "LOOK_EVERY_S", 0.01)
    monkeypatch.setattr(scheduler, "_WAKING_S", 0.01)
    await rig.add(cron("0 9 * * MON", "UTC"))
    rig.scheduler.start()
    for count, day in enumerate(("2027-01-19", "2027-02-02"), 1):
        rig.set_clock(f"{day} 07:00")
        await until(lambda count=count: len(rig.ran) == count)
    assert rig.ran == ["2027-01-18 09:00", "2027-02-01 09:00"]


async def test_a_clock_that_goes_back_repeats_no_due_time(rig):
    await rig.add()
    await rig.at("2027-01-01 01:00", "2027-01-01 03:00")
    await rig.at(*(f"2027-01-01 {each}" for each in ("00:40", "01:00", "02:00", "03:00", "03:30", "04:00")))
    assert rig.ran == ["2027-01-01 01:00", "2027-01-01 03:00", "2027-01-01 04:00"]


@pytest.mark.parametrize("timing", [HOURLY, every("1h", "UTC")])
async def test_it_goes_on_at_once_when_a_clock_that_was_a_year_ahead_is_put_right(rig, timing):
    rig.set_clock("2027-01-01 00:00")
    await rig.add(timing)
    await rig.at("2027-01-01 01:00", "2028-01-01 01:10", "2028-01-01 02:00")
    await rig.at("2027-01-01 01:00", "2027-01-01 02:20", "2027-01-01 03:00")
    await rig.at("2028-01-01 00:00", "2028-01-01 01:00", "2028-01-01 02:00", "2028-01-01 03:00")
    assert rig.ran == [
        *("2027-01-01 01:00", "2028-01-01 01:00", "2028-01-01 02:00"),
        *("2027-01-01 02:00", "2027-01-01 03:00", "2028-01-01 00:00", "2028-01-01 03:00"),
    ]


async def test_a_schedule_added_or_resumed_under_a_wrong_clock_is_not_silenced(rig):
    rig.set_clock("2031-01-01 00:00")
    await rig.add(every("1d", "UTC"))
    await rig.at("2027-01-01 12:00", "2027-01-02 00:00")
    await rig.schedules.pause("job")
    rig.set_clock("2029-01-01 12:00")
    await rig.schedules.resume("job", current_caller())
    await rig.at("2027-01-02 12:00", "2027-01-03 00:00")
    assert rig.ran == ["2027-01-02 00:00", "2027-01-03 00:00"]


async def test_a_clock_that_was_reset_and_put_right_does_not_run_today_again(rig):
    await rig.add(cron("0 9 * * *", "UTC"))
    await rig.at("2027-01-01 09:00", "2000-01-01 00:00", "2027-01-01 10:00", "2027-01-02 09:00")
    assert await rig.account() == [("done", "2027-01-01 09:00", 1), ("done", "2027-01-02 09:00", 1)]


async def test_what_it_remembers_of_the_clock_does_not_grow(rig):
    await rig.add()
    await rig.at(*(f"2027-01-{day:02} 12:10" for day in range(1, 26)), "2027-01-01 11:59", "2027-01-01 12:00")
    assert len(rig.ran) == len(set(rig.ran)) == 25
    assert len((await stored_schedules.Schedules(rig.store).find("job")).progress.served) == 20


async def test_runs_never_overlap_in_this_service_or_the_next(rig):
    await rig.add()
    rig.may_end.clear()
    await rig.at("2027-01-01 01:00", "2027-01-01 02:00")
    retired, rig.scheduler = rig.scheduler, rig.another_service()
    retired.stop()
    await rig.at("2027-01-01 03:00")
    with pytest.raises(UsageError, match="never overlap"):
        await rig.scheduler.run_now("job", current_caller())
    assert await rig.account() == [("running", "2027-01-01 01:00", 1), ("overlap", "2027-01-01 02:00", 2)]
    rig.may_end.set()
    await retired.finish_runs()
    rig.set_clock("2027-01-01 04:00")
    await retired.look()
    assert len(rig.ran) == 1
    await rig.at("2027-01-01 04:00")
    assert [each[0] for each in await rig.account()] == ["done", "overlap", "done"]


async def test_a_time_missed_in_sleep_during_a_run_is_made_up_after_it(rig):
    await rig.add()
    rig.may_end.clear()
    await rig.at("2027-01-01 01:00", "2027-01-01 02:30")
    rig.may_end.set()
    await rig.scheduler.finish_runs()
    await rig.at("2027-01-01 02:31")
    assert rig.ran == ["2027-01-01 01:00", "2027-01-01 02:00"]


async def test_two_services_that_look_at_once_run_a_due_time_once(rig):
    await rig.add()
    rig.set_clock("2027-01-01 01:00")
    services = [rig.another_service() for _ in range(4)]
    await asyncio.gather(*(each.look() for each in services))
    await asyncio.gather(*(each.close() for each in services))
    assert await rig.account() == [("done", "2027-01-01 01:00", 1)] and len(rig.ran) == 1


async def test_a_run_that_the_user_resumes_overlaps_no_other(rig):
    await rig.add()
    await rig.at("2027-01-01 01:00")
    first = (await rig.store.sessions.find_run("last")).id
    await rig.store.runs.begin(first, STARTED)
    await rig.at("2027-01-01 02:00")
    await rig.store.runs.end(first, SessionDone())
    rig.may_end.clear()
    await rig.at("2027-01-01 03:00")
    with pytest.raises(UsageError, match="never overlap"):
        await rig.store.runs.begin(first, STARTED)
    assert [each[0] for each in await rig.account()] == ["done", "overlap", "running"]


@pytest.mark.parametrize(("had_ended", "outcome"), [(False, "interrupted"), (True, "done")])
async def test_a_claim_whose_service_died_is_settled_and_not_run(rig, had_ended, outcome):
    entry = (await rig.add(pause_after=1)).session_id
    rig.set_clock("2027-01-01 01:00")
    stored, _ = await stored_schedules.Schedules(rig.store).change(
        entry, lambda stored, _: Draft(stored, rig.now).look(is_busy=False).change()
    )
    if had_ended:
        run_id = stored.progress.running.session_id
        await rig.store.runs.begin_new("Look", STARTED, parent_id=entry, session_id=run_id)
        await rig.store.runs.end(run_id, SessionDone())
    assert await rig.account() == [(outcome, "2027-01-01 01:00", 1)]
    await rig.at("2027-01-01 01:00:05", "2027-01-01 02:00")
    assert await rig.account() == [(outcome, "2027-01-01 01:00", 1), ("done", "2027-01-01 02:00", 1)]
    assert rig.ran == ["2027-01-01 02:00"]


async def test_it_pauses_itself_after_failures_in_a_row_and_makes_nothing_up(rig):
    await rig.add()
    down = SessionFailed(error="The site is down.")
    for hour, rig.ending in enumerate([down, down, SessionDone(result="42"), down, down, down, down], 1):
        await rig.at(f"2027-01-01 0{hour}:00")
    found = await rig.schedules.get("job")
    assert rig.pauses == [found.paused_because] == ["3 runs in a row failed. The last: The site is down."]
    assert (len(rig.ran), found.last_result, rig.scheduler.is_needed) == (6, "42", True)
    rig.scheduler._wake.clear()
    await rig.at("2027-01-01 09:30")
    assert not rig.scheduler.is_needed and (await rig.account())[-1] == ("paused", "2027-01-01 07:00", 3)
    await rig.scheduler.run_now("job", current_caller())
    await rig.scheduler.finish_runs()
    await rig.schedules.resume("job", current_caller())
    await rig.at("2027-01-01 09:31", "2027-01-01 10:00")
    assert rig.ran[6:] == [None, "2027-01-01 10:00"] and len(rig.pauses) == 1


@pytest.mark.parametrize("usage", [Usage(cost=4), Usage(input_tokens=4_000_000)])
async def test_it_pauses_at_its_cost_for_24_hours(rig, usage):
    await rig.add()
    rig.usage = usage
    await rig.at("2027-01-01 01:00", "2027-01-01 02:00", "2027-01-02 02:00", "2027-01-02 03:00")
    assert not rig.pauses
    await rig.at("2027-01-02 04:00", "2027-01-02 05:00")
    assert len(rig.ran) == 5 and "spent $12.00 within 24 hours" in rig.pauses[0]
    with pytest.raises(UsageError, match="cost limit"):
        await rig.scheduler.run_now("job", current_caller())


async def test_old_runs_go_with_their_files_and_the_totals_stay(rig, monkeypatch):
    monkeypatch.setattr(stored_schedules, "KEPT_EVENTS", 6)
    entry = (await rig.add(keep=2)).session_id
    await rig.at(*(f"2027-01-01 0{hour}:00" for hour in range(1, 9)))
    kept = {each.id for each in await rig.store.sessions.newest(parent_id=entry)}
    found = await rig.schedules.get("job")
    assert kept == {each.session_id for each in found.due_times[-2:]} and found.totals == {"done": 8}
    assert {each.name for each in (rig.store.folder / "artifacts").iterdir()} == kept
    assert {each.stem for each in (rig.store.folder / "locks").iterdir() if "-" not in each.stem} <= kept
    assert len(await rig.store.events.read(entry)) <= 8
    assert [(each.id, each.status) for each in await rig.store.sessions.newest()] == [(entry, "done")]


async def test_a_run_outlasts_its_schedule_and_holds_up_a_new_one_of_that_name(rig):
    entry = (await rig.add()).session_id
    with pytest.raises(UsageError, match="browser schedule remove job"):
        await rig.store.delete(entry)
    rig.may_end.clear()
    await rig.at("2027-01-01 01:00")
    assert (await rig.schedules.remove("JOB")).running
    await rig.add()
    await rig.at("2027-01-01 02:00")
    assert await rig.account() == []
    rig.may_end.set()
    await rig.scheduler.finish_runs()
    await rig.at("2027-01-01 02:05")
    assert await rig.account() == [("done", "2027-01-01 02:00", 1)]
    assert [each.type for each in await rig.store.events.read(entry, last=2)] == [
        "schedule.removed",
        "schedule.run_ended",
    ]
    assert len(await rig.store.delete(entry)) == 2
