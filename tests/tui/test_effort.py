"""Choosing the reasoning effort."""

import asyncio

from tests.support.chat import call
from tests.support.workbench import workbench


async def test_it_is_chosen_beside_the_model_and_changed_while_a_task_runs(tmp_path, chat, cli):
    async with workbench(tmp_path) as bench:
        await bench.enter("/effort hard")
        await bench.told("'high'")
        await bench.enter("/model")
        await bench.sees("reasoning effort")
        await bench.press("ctrl+r")
        await bench.sees("How hard the model thinks")
        await bench.press("down", "enter")
        await bench.sees("Page content will go to")
        await bench.press("escape")
        await bench.sees("Who runs the model?")
        await bench.press("escape")
        await bench.sees("effort off")
        assert (await bench.app.client.store.settings.all())["reasoning_effort"] == "off"

        await bench.enter("Count the rows")
        await asyncio.to_thread(chat.next_request)
        await bench.enter("/effort High")
        await bench.sees("Reasoning effort: high", "effort high")
        chat.script(call("load_tools", group="workspace"))
        await asyncio.to_thread(chat.next_request)
        await asyncio.to_thread(cli, "followup", "last", "Hurry", "--reasoning-effort", "low")
        chat.script(call("load_tools", group="workspace"), "There are none.")
        await bench.sees("There are none.", "effort low")
    assert [request["reasoning_effort"] for request in chat.requests] == ["none", "high", "low"]
