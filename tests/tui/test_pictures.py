"""The page pane: when it takes pictures, and how each kind of terminal is sent them."""

import asyncio
import os
import re
from pathlib import Path

import pytest

from browser_workbench.session import screencast
from tests.support.chat import call
from tests.support.cli import BROWSER
from tests.support.logs import stored
from tests.support.pseudo_terminal import pseudo_terminal
from tests.support.workbench import workbench

SHELF = Path(__file__).with_name("shelf.png").read_bytes()


@pytest.mark.parametrize(
    ("answers", "drawn"),
    [
        ({b"\x1b[c": b"\x1b[?62;4c"}, r"\x1bP0;0;0q.*?(#\d+);2;\d+;\d+;\d+\1"),
        ({b"\x1b[>0q": b"\x1bP>|kitty(0.35.2)\x1b\\"}, "\U0010eeee"),
        ({b"\x1b[>0q": b"\x1bP>|kitty(0.26.5)\x1b\\"}, "▀"),
    ],
    ids=["sixel", "kitty", "old kitty"],
)
async def test_a_terminal_gets_the_best_that_it_can_draw(tmp_path, store, answers, drawn):
    await store.artifacts.keep_step_picture(await stored(store, "result"), 7, SHELF)
    async with pseudo_terminal(tmp_path / "state", BROWSER, "--resume", "last", answers=answers) as screen:
        os.write(screen.fd, b"typed early")
        await screen.until(lambda: re.search(drawn, screen.output.decode(errors="replace")))
        assert b"typed early" in screen.output.partition("❯".encode())[2]


async def test_the_pane_lists_tabs_and_takes_no_pictures_while_hidden(tmp_path, chat, site, monkeypatch):
    watchers, real = [], screencast.PageView.picture

    async def counted(view):
        watchers.append(asyncio.current_task())
        return await real(view)

    monkeypatch.setattr(screencast.PageView, "picture", counted)
    first, second = (
        site.page(f"<script>document.title = '{name}'</script>", f"/{len(name)}")
        for name in ("First", "[b]Second")
    )
    chat.script(call("navigate", url=first), call("tabs", action="new", url=second))
    async with workbench(tmp_path, size=(130, 40)) as bench:
        await bench.enter("Look around")
        await bench.sees("  First", "▸ [b]Second", "2 tabs")
        await bench.until(lambda: bench.app.main.pane.data and len(set(watchers)) == 2)
        await bench.pilot.resize_terminal(80, 24)
        await bench.until(
            lambda: sum(not each.done() for each in set(watchers)) == 1
        )  # replay's, once a step
        assert "2 tabs" not in bench.text
