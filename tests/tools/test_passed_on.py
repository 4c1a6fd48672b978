"""Real tools say which of their text they pass on. In each case that is 139, and 217 is their own wording."""

import json
import shutil
from pathlib import Path

import pytest

from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.service.local.stored import LocalHistory
from browser_workbench.store import Store
from browser_workbench.views.sources.lookup import Log, sources_of
from tests.support.site import Answer


@pytest.fixture
async def hands(open_hands):
    return await open_hands(allow=["shell", "script", "files"], allow_domain=["127.0.0.1"])


@pytest.fixture
def sources(hands, shared_runtime):
    async def of(result):
        session_id, store = hands.held.session.session_id, shared_runtime.store
        events = await store.events.read(session_id)
        last = events[-1]
        done = type(last)(session_id, last.seq + 1, last.ts_ms, SessionDone.type, SessionDone(result=result))
        return sources_of(done.seq, [Log(session_id, "agent", [*events, done])])

    return of


async def origins(sources):
    return [each.origin for each in await sources("139 and 217")]


@pytest.mark.parametrize(
    ("tool", "arguments", "origin"),
    [
        ("read_file", {"path": "a.csv"}, "file"),
        ("search_files", {"pattern": "Heron"}, "file"),
        ("exec_command", {"cmd": "tail -n 1 a.csv; exit $((200 + 17))"}, "computation"),
        ("run_code", {"code": "print(130 + 9)\n" + "\n" * 215 + "1 / 0"}, "computation"),
        ("browser_script", {"code": "print(130 + 9)\n" + "\n" * 215 + "1 / 0"}, "computation"),
    ],
)
async def test_files_and_computations(hands, sources, tool, arguments, origin):
    Path("a.csv").write_text("Moth,1\n" * 216 + "Heron,12,139\n")
    reply = await hands(tool, **arguments)
    assert "139" in reply and "217" in reply
    assert await origins(sources) == [origin, None]


async def test_a_fetch_that_was_cut(hands, sources, site):
    body = json.dumps({"total": 139, "items": ["words " * 50] * 237})
    site.routes["/orders"] = Answer(body, 200, {"Content-Type": "application/json"})
    assert "(217 more)" in await hands("fetch", url=f"{site.url}/orders")
    assert await origins(sources) == ["page", None]


async def test_collected_rows_and_the_total_below_them(hands, sources):
    rows = "".join(f"<tr><td>Lamp {chr(97 + n % 26) * (1 + n // 26)}<td>{1000 + n}" for n in range(900))
    await hands.open(f"<table><tr><th>Name<th>Price{rows}<tr><td>Total<td>1304550</table>")
    assert 'left out: "Total 1304550' in await hands("collect")
    last, total = await sources("1899 and 1304550")
    assert (last.origin, total.origin) == ("page", "page") and last.excerpt.endswith("| 1899")
    assert last.step.startswith("Collected")


async def test_research_is_not_put_down_to_the_tabs_page(hands, sources, site):
    await hands.open("<h1>Mine</h1>", found="<main>The Heron costs 139</main>")
    await hands("research", query="lamp", sites=[f"{site.url}/found?q={{query}}"])
    (found,) = await sources("139")
    assert (found.origin, found.url) == ("page", "")


async def test_saying_so_does_not_double_the_event(hands, shared_runtime):
    Path("a.txt").write_text("\n" * 5000)  # it is all line numbers
    await hands("read_file", path="a.txt")
    (event,) = await shared_runtime.store.events.read(hands.held.session.session_id, types=(ToolFinished,))
    without = event.payload.model_dump_json(exclude={"effects": {0: {"wording"}}})
    assert len(without) < len(event.payload.model_dump_json()) < 1.8 * len(without)


async def test_the_first_releases_sessions_get_sources_when_they_are_asked_for(tmp_path):
    release = Path(__file__).parents[1] / "promises" / "0.1.0"
    session_id = json.loads((release / "contents.json").read_text())["task"]
    store = await Store.open(shutil.copytree(release / "state", tmp_path / "old"))
    try:
        await store.journal(session_id).record(SessionDone(result='It says "Shipped", not 4711.'))
        history = LocalHistory(store)
        assert (await history.summary(session_id)).sources == ()
        found = (await history.summary(session_id, with_sources=True)).sources
        assert [bool(each.origin) for each in found] == [True, False]
    finally:
        await store.close()
