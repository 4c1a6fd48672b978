"""`/memory`, and the offers that follow a task: to remember something, and to save a routine."""

from browser_workbench.policy.memory.files import MemoryFiles
from browser_workbench.routines.library import Library
from browser_workbench.service.local.routines import LocalRoutines
from tests.support.agents import Agents
from tests.support.chat import call
from tests.support.workbench import workbench

FORM = """<input aria-label=Name><input aria-label=City><button onclick="$('p').append('Ordered')">Order</button>
<button onclick="$('p').append('Gone')">Unsubscribe</button><p></p>"""
OFFER = "Save this task as a routine?"


def ordering(url, name):
    typing = [call("type", ref='textbox "Name"', text=name), call("type", ref='textbox "City"', text="Graz")]
    return call("navigate", url=url), [*typing, call("click", ref='button "Order"')], "Ordered."


async def test_editing_the_instructions_loses_nothing(tmp_path, chat):
    files = MemoryFiles(tmp_path / "state")
    async with workbench(tmp_path) as bench:
        await bench.enter("/memory")
        await bench.sees("none yet")
        await bench.press("enter")
        await bench.sees("0 of 2,000")
        bench.app.focused.insert("Use [b]euros.\nPIN: 4821")
        await bench.press("ctrl+s")
        await bench.sees("Line 2 seems to hold a password")
        await bench.press("ctrl+c")
        await bench.sees("Not saved", "Use [b]euros.")
        files.set_instructions("Written elsewhere.")
        await bench.press("ctrl+u", "ctrl+s")
        await bench.sees("changed elsewhere")
        assert files.instructions().text == "Written elsewhere."
        await bench.press("ctrl+s")
        await bench.sees("Add a fact")
        assert files.instructions_file.read_text() == "Use [b]euros.\n"
        await bench.press("ctrl+d")
        await bench.sees("Delete all your instructions?")
        await bench.press("enter")
        await bench.sees("none yet")
        assert not files.instructions_file.exists()


async def test_a_proposal_is_accepted_only_on_purpose(tmp_path, chat):
    files = MemoryFiles(tmp_path / "state")
    async with workbench(tmp_path) as bench:
        chat.script(
            [call("remember", text="I like [b]tea."), call("remember", text="I live in Graz.")], "Noted."
        )
        await bench.enter("Note my ways")
        await bench.sees("Remember this fact about you?", "I like [b]tea.")
        await bench.confirm()
        await bench.sees("I live in Graz.")
        await bench.confirm("down")
        await bench.told("Remembered")
        assert files.facts().lines == ("I live in Graz.",)
    async with workbench(tmp_path) as bench:
        await bench.told("1 proposal to remember")
        await bench.enter("/memory accept 1a2b3c")  # as in a shell, and no fact
        await bench.sees("proposed")
        await bench.press("down", "enter")
        await bench.sees("Decide later")
        await bench.confirm("down")
        await bench.until(lambda: files.facts().lines == ("I live in Graz.", "I like [b]tea."))


async def test_a_repeated_task_is_offered_as_a_routine(tmp_path, chat, site):
    url = site.page(FORM)
    async with workbench(tmp_path) as bench:
        chat.script(*ordering(url, "Ada"), *ordering(url, "Grace"), "Yes.")
        await bench.enter(f"Order a lamp for Ada in Graz at {url}")
        await bench.sees("Ask a follow-up")
        await bench.enter(f"/task Order a lamp for Grace in Graz at {url}")
        await bench.sees(OFFER, "a lamp for Ada", "parameter: name.")
        await bench.enter("Did it work?")
        await bench.sees("Yes.", OFFER)
        await bench.confirm()
        await bench.sees("Review the routine")
        await bench.press("enter")
        await bench.sees("Save as a routine")
        await bench.enter("order")
        await bench.sees("Saved")
        routine = Library(tmp_path / "state").load("order")
        assert {name: each.example for name, each in routine.parameters.items()} == {"name": "Grace"}
        assert await bench.app.client.routines.suggestion(bench.app.session_id) is None


async def test_what_is_not_offered(runtime, chat, site):
    agents, routines, url = Agents(runtime), LocalRoutines(runtime.store), site.page(FORM)

    async def is_offered(task, *turns):
        chat.script(*turns)
        await agents.finish(f"{task} at {url}")
        return await routines.suggestion(agents.run.session_id) is not None

    looking = (call("navigate", url=url), "Blue.")
    leaving = (looking[0], call("click", ref='button "Unsubscribe"'), "Gone.")
    assert not await is_offered("Read the page", *looking) and not await is_offered("Read the page", *looking)
    assert not await is_offered("Order a lamp for Ada", *ordering(url, "Ada"))
    assert not await is_offered("Stop the newsletter", *leaving)
    assert await is_offered("Please get Bo a lamp", *ordering(url, "Bo"))
    await routines.decline(agents.run.session_id)
    assert not await is_offered("Order a lamp for Cy", *ordering(url, "Cy"))
    await agents.close()
