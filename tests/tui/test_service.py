"""The workbench on the real service."""

import asyncio

from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.service import lifecycle
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.service import kill_service, service_pid
from tests.support.waiting import until
from tests.support.workbench import workbench


def notices(bench):
    return [f"{each.title} {each.message}" for each in bench.app._notifications]


async def test_two_workbenches_share_a_task_and_one_takes_up_the_pause_that_the_other_left(
    tmp_path, chat, site, store, monkeypatch
):
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", loopback_launcher(tmp_path, "--headless"))
    page = site.page("<input type=password aria-label=Key>")
    async with workbench(tmp_path, uses_service=True) as second:
        async with workbench(tmp_path, uses_service=True) as first:
            await first.enter("Get in with scr33n-pass")
            await second.sees("1 running", "Get in with")
            await second.press("enter")
            await second.sees("Type to steer the agent...")
            task = second.app.session.id
            chat.script(call("navigate", url=page), call("type", ref='textbox "Key"', text="scr33n-pass"))
            await until(lambda: len(chat.requests) == 3)
            typed = (await store.events.read(task, types=(ToolFinished,)))[-1].seq

            async def has_picture():
                return (await store.artifacts.step_picture(task) or (0,))[0] == typed

            await until(has_picture)
            for bench in (first, second):
                await bench.sees("❯ Get in with <secret>password-")
                assert "scr33n" not in bench.text
            await first.until(lambda: "scr33n" not in str(first.app.main.composer.past))

            chat.script(call("ask_user", question="Which account?"))
            await first.sees("Which account?", "Type your answer")
            await second.sees("Type your answer")
            await second.enter("The joint one")
            await first.sees("↳ The joint one", "Type to steer the agent...")

            await first.enter("/pause")
            await first.sees("the browser is yours")
            await first.press("ctrl+q")
            await first.sees("(stays paused)", "❯ Leave it running")
            await first.press("enter")
            await first.until(lambda: first.app._exit)
        assert [each.id for each in first.app.left_running] == [task]
        await second.sees("Paused", "with the same cookies", "❯ Go on")
        await second.enter("Use the savings account")
        await second.sees("Type to steer the agent...")
        await second.press("ctrl+n")
        chat.script(call("observe"), "I am in.")
        await second.told("Done")
        assert "Use the savings account" in str(chat.requests[-1]) and "scr33n" not in str(notices(second))
        await second.sees("1 finished", "I am in.")


async def test_it_outlives_the_service_and_says_so_once(tmp_path, chat, store):
    async with workbench(tmp_path, uses_service=True) as bench:
        for count, task in enumerate(("Count the sheep", "Count the goats"), 1):
            await bench.enter(f"/task {task}")
            await until(lambda count=count: len(chat.requests) == count)
        await bench.sees("❯ Count the goats")
        await asyncio.to_thread(kill_service)
        await bench.told("That interrupted 2 tasks")
        await bench.sees("Interrupted", "Ctrl+R resume")
        assert len(notices(bench)) == 1 and service_pid() is None
        chat.script("For no one.", "For no one.")
        bench.app.clear_notifications()

        await bench.press("ctrl+r")
        await until(lambda: len(chat.requests) == 3 and bench.app.live)
        await lifecycle.stop(tmp_path / "state")
        await bench.told("That interrupted 1 task")
        await bench.sees("The service was stopped")
        assert len(notices(bench)) == 1
        chat.script("For no one.")

        await bench.press("ctrl+n")
        await bench.sees("2 interrupted")
        await bench.enter("Count the hens")
        await bench.sees("Type to steer the agent...")
        await bench.press("ctrl+q")
        await bench.sees("Stop it")
        await bench.press("down", "enter")
        await bench.until(lambda: bench.app._exit)
    assert (await store.sessions.find("last")).status == "cancelled" and not bench.app.left_running


async def test_a_schedule_is_proposed_confirmed_run_answered_and_removed(tmp_path, chat, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    async with workbench(tmp_path, uses_service=True) as bench:
        schedules, composer = bench.app.client.schedules, bench.app.main.composer
        await bench.enter("Every day at 25:00, check the lamp")
        await bench.sees("This cannot be scheduled", "not a time of day")
        await bench.press("escape")
        await bench.until(lambda: composer.text == "Every day at 25:00, check the lamp")
        await bench.press("ctrl+c")

        await bench.enter("Every Monday at 9, check the lamp")
        await bench.sees(
            "Add the schedule check-lamp?", "09:00 on Monday (Europe/Berlin)", "a run and $10.00"
        )
        chat.script("It is $42.")
        await bench.confirm("down", "down")
        await bench.sees("❯ check the lamp", "It is $42[?].")
        assert await schedules.all() == []

        await bench.enter("Do this every Monday at 9")
        await bench.sees("Add the schedule check-lamp?")
        await bench.confirm()
        await bench.told("Scheduled check-lamp")
        (added,) = await schedules.all()
        assert (added.work.task, added.timing.cron) == ("check the lamp", ("0 9 * * MON",))

        await bench.press("ctrl+n")
        chat.script(call("exec_command", cmd="echo one"), call("exec_command", cmd="echo two"), "It is $39.")
        await schedules.run("check-lamp", bench.app.caller())
        await bench.told("Needs you")
        bench.app.clear_notifications()
        await bench.press("f8")
        await bench.sees("Inbox", "echo one")
        await bench.press("ctrl+d")
        await bench.sees("Inbox", "echo two")
        await bench.press("enter")
        await bench.sees("Allow shell?", "echo two")
        await bench.confirm()
        await bench.sees("It is $39[?].")
        refused, allowed = tool_replies(chat.requests[-1])
        assert refused.startswith("refused") and "two" in allowed and allowed.startswith("ok")

        await bench.press("tab")
        await bench.sees("Schedule check-lamp")
        await bench.press("enter")
        await bench.sees("Runs · ", "The schedule itself")
        await bench.press("enter")
        await bench.sees("by hand", "It is $39.", "Next")
        await bench.until(lambda: bench.app.screen.is_armed)
        await bench.press("ctrl+o")
        await bench.sees("until you resume it")
        await bench.press("escape")
        await bench.until(lambda: bench.app.screen is bench.app.main)
        await bench.enter("/schedule resume check-lamp")
        await bench.told("is next due Mon")
        await bench.enter("/schedule remove check-lamp")
        await bench.sees("Remove this schedule?")
        await bench.press("enter")
        await bench.told("Removed check-lamp")
        assert await schedules.all() == []
