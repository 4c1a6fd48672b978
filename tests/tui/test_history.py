from textual.geometry import Offset
from textual.selection import Selection

from browser_workbench.batch.batches import start_batch
from browser_workbench.batch.planning import draft_tasks
from browser_workbench.protocol.events.model import ModelUsage
from browser_workbench.protocol.events.session import SessionFollowup
from browser_workbench.protocol.messages import Usage
from browser_workbench.service.caller import current_caller
from browser_workbench.tui.commands import demo
from tests.support.chat import call
from tests.support.forms import names_file
from tests.support.logs import stored
from tests.support.workbench import workbench


async def test_history_searches_filters_opens_a_batch_and_deletes(tmp_path, store):
    await stored(store, "result", task="Lamps")
    await stored(store, "failed", task="Invoices")
    batch = await stored(store, "cancelled", task="People", kind="batch")
    await stored(store, "result", task="Row for Ada", kind="row", parent_id=batch)
    async with workbench(tmp_path) as bench:

        async def lists(*labels):
            await bench.until(
                lambda: (
                    hasattr(bench.app.screen, "menu")
                    and tuple(row.label for row in bench.app.screen.menu.rows) == labels
                )
            )

        await bench.press("tab")
        await lists("People", "Invoices", "Lamps")
        await bench.press("enter")
        await lists("The batch as a whole", "Row for Ada")
        await bench.press("escape")
        await lists("People", "Invoices", "Lamps")
        await bench.press("ctrl+f", "ctrl+f", "ctrl+f")
        await lists("Invoices")
        await bench.press("ctrl+f", "ctrl+f")
        await bench.type("heron")
        await lists("Lamps")
        await bench.press("ctrl+d")
        await bench.sees("Delete this session?")
        await bench.press("enter")
        await bench.sees("heron", "Nothing matches")
    assert [session.task for session in await store.sessions.newest()] == ["People", "Invoices"]


async def test_a_batch_asks_before_it_runs_failed_rows_again(tmp_path, chat, runtime):
    chat.script(call("done", result="No such person", success=False), "Found Ada")
    batch = await start_batch(runtime, draft_tasks(names_file("Ada"), "Find {name}"), current_caller())
    await batch.wait()
    async with workbench(tmp_path) as bench:
        await bench.app.open_session(batch.session_id)
        await bench.sees("✗ Find Ada", "Tell the browser what to do...")
        await bench.press("ctrl+r")
        await bench.sees("Run 1 failed row again")
        await bench.press("enter")
        await bench.sees("1 of 1 rows done", "Done")
        await bench.press("f5")
        await bench.sees("Rows · ", "done · ")
        await bench.press("enter")
        await bench.sees("❯ Find Ada", "F6 back")
        await bench.press("f6")
        await bench.sees("F5 rows")


async def test_history_resumes_a_task_and_runs_it_again(tmp_path, chat, store):
    first = await stored(store, "failed", task="Invoices")
    async with workbench(tmp_path) as bench:
        for key, answer in (("ctrl+r", "Resumed."), ("ctrl+n", "Once more.")):
            chat.script(answer)
            await bench.press("tab")
            await bench.sees("lantern.example · " + first)
            await bench.press(key)
            await bench.sees(answer, "Ask a follow-up")
    assert [(each.task, each.id == first) for each in await store.sessions.newest()] == [
        ("Invoices", False),
        ("Invoices", True),
    ]


async def test_a_long_session_opens_at_its_end_and_scrolls_to_its_start(tmp_path, store):
    session_id = await stored(store, "running")
    spent = [ModelUsage(usage=Usage(cost=0.01))] * 9
    await store.events.append(
        session_id, *(each for n in range(70) for each in (SessionFollowup(text=f"Note {n}."), *spent))
    )
    async with workbench(tmp_path) as bench:
        await bench.app.open_session(session_id)
        await bench.sees("Note 69.", "$6.34", "scripted")
        assert bench.app.watching.has_earlier
        await bench.press("pageup")
        await store.events.append(session_id, SessionFollowup(text="The newest."))
        await bench.until(lambda: bench.app.state.blocks[-1].text == "The newest.")
        assert "The newest." not in bench.text
        for _ in range(40):
            if "❯ Compare the desk lamps" not in bench.text:
                await bench.press("pageup")
        await bench.sees("❯ Compare the desk lamps", "$6.34")
        await bench.press("escape")
        await bench.sees("The newest.")


async def test_steps_unfold_and_text_can_be_selected(tmp_path, store):
    async with workbench(tmp_path, size=(80, 40)) as bench:
        await bench.app.open_session(await stored(store, "limit"))
        await bench.sees("7 earlier steps", "Ctrl+R continue")
        await bench.pilot.click(bench.app.main.transcript, offset=(8, 3))
        await bench.sees("Opened lantern.example")
        bench.app.screen.selections = {bench.app.main.transcript: Selection(Offset(3, 1), Offset(10, 1))}
        await bench.press("ctrl+c")
        assert bench.app.clipboard == "Compare"


async def test_the_demo_shows_its_page_can_be_replayed_and_offers_set_up(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "PACE_S", 0.05)
    async with workbench(tmp_path, size=(130, 40)) as bench:
        await bench.enter("/demo")
        await bench.sees("no model is involved", "Ada Lovelace: $84", "Set up a model", "─ Order placed", "▀")
        folder = bench.app.client.store.artifacts.folder / bench.app.session.id
        await bench.until(lambda: any(folder.glob("step-*.jpg")))
        await bench.press("f4")
        await bench.sees("1 of 9", 'searchbox "Search the shop"')
        await bench.press("end", "left")
        await bench.sees("8 of 9  Clicked Place order", "Total: $84")
        await bench.press("right")
        await bench.sees("9 of 9", "▀")
        await bench.press("tab")
        await bench.sees("System")
        await bench.press("escape")
        await bench.until(lambda: bench.app.screen is bench.app.main and bench.app.main.card.armed)
        await bench.press("up", "enter")
        await bench.sees("Typed “Grace Hopper” into Name", "$123", "Set up a model")
