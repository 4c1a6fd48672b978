"""A result's values in the workbench: marked, and reached by keyboard and by mouse."""

import asyncio

import pytest

from browser_workbench.protocol.events.session import SessionFollowup
from browser_workbench.protocol.sources import Source
from browser_workbench.tui.marks import VALUE
from browser_workbench.tui.renderer import Renderer
from browser_workbench.views.sources.claims import claims_in
from tests.support.logs import stored
from tests.support.workbench import workbench

COLOURS = dict.fromkeys(
    ("foreground", "background", "primary", "secondary", "success", "warning", "error"), "red"
)


@pytest.mark.parametrize(
    "text",
    [
        "# Top 139\n\n1. **$39** and _58_, `77`\n> “A *fine* lamp” at 9 am",
        "[the 139 page](https://a.example/x_(y)?q=1) or https://a.example/z",
        "| A | B |\n|---|---|\n| https://a.example/a/very/long/path/that/must/be/folded | 139 |",
        '```json\n{"a": 139,\n "b": "Heron"}\n```',
    ],
)
def test_marks_change_nothing_but_the_values(text):
    renderer = Renderer(COLOURS, 40, dark=True)
    sources = [
        Source(
            value=text[each.start : each.end], kind="number", start=each.start, end=each.end, origin="page"
        )
        for each in claims_in(text)
    ]
    strips = renderer.markdown(text, values=sources)
    drawn = dict.fromkeys(range(len(sources)), "")
    for segment in (segment for strip in strips for segment in strip):
        if segment.style and VALUE in segment.style.meta:
            drawn[segment.style.meta[VALUE]] += segment.text
    assert [*drawn.values()] == [source.value.replace("*", "") for source in sources]
    assert [strip.text for strip in strips] == [strip.text for strip in renderer.markdown(text)]


def test_a_model_cannot_mark_a_value_itself():
    (strip,) = Renderer(COLOURS, 99, dark=True).markdown(
        "\ufdd00y\ufdd1139\ufdd2 &#xfdd0;0y&#xfdd1;139&#xfdd2; [a](%EF%B7%900y%EF%B7%91b%EF%B7%92)"
    )
    assert not any(segment.style and segment.style.meta for segment in strip)


async def test_a_session_is_followed_while_its_sources_are_looked_up(tmp_path, store, monkeypatch):
    began = asyncio.Event()

    async def without_end(*_):
        began.set()
        await asyncio.Event().wait()

    async with workbench(tmp_path, model="compatible:scripted", base_url="http://model.invalid/v1") as bench:
        monkeypatch.setattr(bench.app.client.history, "sources", without_end)
        await bench.app.open_session(session_id := await stored(store, "sources"))
        await bench.until(began.is_set)
        await store.journal(session_id).record(SessionFollowup(text="And the Moth?"))
        await bench.sees("And the Moth?")


async def test_a_value_opens_its_step(tmp_path, store):
    async with workbench(tmp_path, model="compatible:scripted", base_url="http://model.invalid/v1") as bench:
        await bench.app.open_session(await stored(store, "sources"))
        await bench.sees("Mar 9, 2026[?]", "No source for 1 of 7 values")
        y, line = next((y, line) for y, line in enumerate(bench.text.splitlines()) if "$58" in line)
        await bench.pilot.click(offset=(line.index("$58") + 1, y))
        await bench.sees("Sources", "Comet | $58.00 | [b]sold out[/b]")
        await bench.press("enter")
        await bench.sees("Replay", "What the model saw")
        await bench.press("escape")
        await bench.sees("Excerpt", "Comet | $58.00")
        await bench.press("escape")
        await bench.until(lambda: bench.app.screen is bench.app.main)
        await bench.press("f9")
        await bench.sees("Excerpt")
        await bench.press("tab", "enter")
        await bench.told("No step is behind this value")
        assert "Excerpt" not in bench.text
