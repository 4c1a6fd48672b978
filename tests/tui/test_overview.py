"""What the workbench shows on opening."""

from browser_workbench.protocol.events.session import SessionDone, SessionFailed, SessionStarted
from browser_workbench.store.runs import INTERRUPTED
from tests.support.logs import stored
from tests.support.workbench import workbench


async def ended(store, task, ending, **more):
    session_id = await store.runs.begin_new(task, SessionStarted(options={}), **more)
    await store.runs.end(session_id, ending)
    return session_id


def listed(bench):
    return [(each.session.task, each.state) for each in bench.app.activity.entries]


async def test_an_ending_is_news_once_and_an_interruption_until_it_is_dismissed(tmp_path, store, chat):
    await ended(store, "Book a table", INTERRUPTED)
    await stored(store, "cancelled", task="Stopped by the user")
    await ended(store, "Driven by a client", SessionDone(), kind="mcp")
    opened = await ended(store, "Find a lamp", SessionDone(result="The Heron"))
    await ended(store, "Pay the bill", SessionFailed(error="No such bill"))
    async with workbench(tmp_path) as bench:
        await bench.sees("1 interrupted · 2 finished")
        await bench.press("down", "down")
        await bench.sees("The Heron")
        await bench.press("enter")
        await bench.sees("❯ Find a lamp", "Ask a follow-up...", "! 1 interrupted  ✓ 1 new")
        assert bench.app.session.id == opened
        await ended(store, "Ended out of sight", SessionDone())
        await bench.sees("✓ 2 new")
    async with workbench(tmp_path) as bench:
        assert listed(bench) == [("Book a table", "interrupted"), ("Ended out of sight", "finished")]
        await bench.press("escape")
        await bench.until(lambda: listed(bench) == [("Book a table", "interrupted")])
        await bench.press("f7")
        await bench.sees("Ctrl+D dismiss")
        await bench.press("ctrl+d")
        await bench.sees("Nothing is running")
        await bench.press("escape")
        await bench.sees("Say what you need done")
    async with workbench(tmp_path) as bench:
        assert not listed(bench) and "Your tasks" not in bench.text


async def test_it_takes_no_key_from_someone_who_types(tmp_path, store, chat):
    await stored(store, "running", task="Elsewhere")
    async with workbench(tmp_path) as bench:
        await bench.sees("1 running", "Tell the browser what to do...")
        await bench.press("up")
        assert bench.app.main.composer.text == "Elsewhere"
        await bench.press("ctrl+c", "tab")
        await bench.sees("Search tasks")
        await bench.press("escape")
        await bench.until(lambda: bench.app.screen is bench.app.main)
        chat.script("Three.")
        await bench.press(*"1+2", "enter")
        await bench.sees("❯ 1+2", "Three.", "● 1 running")
        await bench.press("ctrl+q")  # that task is not this workbench's to ask about
        await bench.until(lambda: bench.app._exit)
