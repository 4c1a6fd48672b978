"""Where the workbench and the person take turns: set-up, questions, approvals, and several tasks."""

import asyncio

from browser_workbench.protocol.events.permission import PermissionRequested
from browser_workbench.protocol.sessions import Decision
from browser_workbench.session.session import SessionConfig
from tests.support.chat import call, tool_replies
from tests.support.workbench import workbench


async def test_set_up_keeps_the_task_and_only_a_model_that_answers(tmp_path, ollama):
    async with workbench(tmp_path, browser="headless") as bench:
        await bench.enter("Say hello")
        await bench.sees("Who runs the model?")
        await bench.press("escape")
        await bench.until(lambda: bench.app.main.composer.text == "Say hello")
        await bench.press("enter")
        await bench.sees("running, with 3 models")
        await bench.press("enter")
        await bench.sees("❯ qwen")
        await bench.press("down", "enter")
        await bench.sees("no such model", "❯ broken")
        assert "model" not in await bench.app.client.store.settings.all()
        await bench.press("up", "enter")
        await bench.sees("❯ Say hello", "Hello from qwen")
        assert (await bench.app.client.store.settings.all())["model"] == "ollama:qwen"
    assert [request["model"] for request in ollama.requests] == ["broken", "qwen", "qwen"]


async def test_a_task_in_the_background_calls_for_the_user_and_quitting_asks(tmp_path, chat, store):
    async with workbench(tmp_path) as bench:
        await bench.enter("Buy a lamp")
        await bench.sees("Type to steer")
        await bench.press("ctrl+n")
        await bench.sees("1 running")
        chat.script(call("ask_user", question="Which colour?", choices=["Teal", "Brass"]))
        await bench.told("Needs you")
        await bench.press("tab")
        await bench.sees("needs you")
        await bench.press("enter")
        await bench.sees("Which colour?", "❯ Teal")
        await bench.until(lambda: bench.app.main.card.armed)
        await bench.press("down", "enter")
        await bench.until(lambda: len(chat.requests) == 2)
        assert tool_replies(chat.requests[1]) == ["ok\nThe user answered: Brass"]
        await bench.press("ctrl+q")
        await bench.sees("1 task is live", "❯ Stop it")
        await bench.press("enter")
        await bench.until(lambda: bench.app._exit)
    assert (await store.sessions.find("last")).status == "cancelled"


async def test_approvals_take_a_choice_or_a_reason_but_no_stray_enter(tmp_path, chat):
    async with workbench(tmp_path) as bench:
        await bench.enter("Tidy up")
        await bench.sees("Type to steer")
        await bench.enter("/update")
        await bench.told("live tasks")
        request, card = (
            PermissionRequested(request_id="1", kind="shell", detail="rm old.csv"),
            bench.app.main.card,
        )
        asking = asyncio.create_task(bench.app.asker.permission(bench.app.session.id, request))
        while not card.ask:
            await asyncio.sleep(0)
        card.answer()
        await bench.sees("Allow shell?", "rm old.csv")
        await bench.enter("Keep that file")
        assert await asking == Decision("no", "Keep that file")
        asking = asyncio.create_task(bench.app.asker.permission(bench.app.session.id, request))
        await bench.until(lambda: card.ask and card.armed)
        await bench.press("down", "enter")
        assert await asking == Decision("session")
        for typed, decision in (("Y", Decision("once")), ("no", Decision("no"))):
            asking = asyncio.create_task(bench.app.asker.permission(bench.app.session.id, request))
            await bench.until(lambda: card.ask)
            await bench.enter(typed)
            assert await asking == decision


async def test_ask_user_says_when_no_one_can_be_asked(hands):
    assert (await hands.held.call("ask_user", {"question": "Which?"})).text.startswith(
        "refused: no_one_to_ask"
    )


async def test_a_broken_worker_fails_its_session_and_a_retry_goes_on(tmp_path, chat):
    async def broken(run):
        raise RuntimeError("[boom]")

    async with workbench(tmp_path) as bench:
        run = await bench.app.client.runtime().start("Break", bench.app.caller(), SessionConfig(broken))
        await bench.app.open_session(run.session_id)
        await bench.sees("RuntimeError: [boom]", "Ctrl+R retry")
        chat.script("Mended.")
        await bench.press("ctrl+r")
        await bench.sees("Mended.")
        assert "Ctrl+R" not in bench.text
