"""Each folder here was written by a release. Its data must open whole, and its names must still be there."""

import json
import re
import shutil
from pathlib import Path

import pytest

from browser_workbench import __version__
from browser_workbench.protocol.events import UnknownPayload
from browser_workbench.protocol.events.base import payload_types
from browser_workbench.store import Store
from tests.promises.shop import open_shop
from tests.promises.surface import broken, documented, surface
from tests.support.chat import tool_replies

HERE = Path(__file__).parent
DOCS = HERE.parent.parent / "docs"


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/surface.txt")))
def release(request):
    return HERE / request.param


@pytest.fixture
def contents(release):
    return json.loads((release / "contents.json").read_text())


def cut_to(now, then):
    """Fields that were added since are no break."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def test_this_version_has_its_samples():
    assert (HERE / __version__ / "surface.txt").exists(), "run python -m tests.promises.record"


def test_every_name_that_its_manual_showed_is_still_there(release):
    assert broken((release / "surface.txt").read_text().splitlines(), surface()) == set()


def test_needing_more_breaks_a_promise_and_needing_less_does_not():
    less, more = ["a: needs 0", "b: needs (x)"], ["a: needs 1", "b: needs (x, y)"]
    assert (broken(more, less), broken(less, more), broken(less, [])) == (set(), set(less), set(less))


def test_only_what_the_manual_shows_is_promised(tmp_path):
    (tmp_path / "page.md").write_text(
        "Run `browser show ID --json`, or `Agent(task)`. Do not cancel a Result."
    )
    shown = ["browser show: needs 1", "browser show: --json", "python Agent.__init__: task at 1"]
    others = ["browser cancel: needs 1", "browser show: --all", "python Result", "python Agent.exit_status"]
    assert documented([*shown, *others], tmp_path) == shown


async def test_the_database_opens_whole(release, contents, tmp_path, cli, chat):
    shutil.copytree(release / "state", tmp_path / "state")
    assert cut_to(cli.json("history"), contents["history"]) == contents["history"]
    store = await Store.open(tmp_path / "state")
    try:
        for session_id, log in contents["logs"].items():
            events = await store.events.read(session_id)
            assert cut_to([event.as_json() for event in events], log) == log
            assert not any(isinstance(event.payload, UnknownPayload) for event in events)
        assert [each.id for each in await store.sessions.search("Zoë")] == [contents["task"]]
        assert (await store.settings.all())["max_turns"] == 77
    finally:
        await store.close()
    assert "1 of 1 rows done" in cli("batch", "status", contents["history"][0]["id"]).stdout

    chat.script("Yes.")
    assert cli("followup", contents["task"], "Is it on its way?", "--cwd", ".").stdout == "Yes.\n"
    assert any("Shipped" in reply for reply in tool_replies(chat.requests[0]))
    assert "data:image/jpeg" in json.dumps(chat.requests[0])


def test_the_export_imports_whole(release, contents, tmp_path, cli):
    session_id = cli("import", str(release / "export.zip")).stdout.strip()
    then = contents["logs"][contents["task"]]
    now = cli.events(session_id)[: len(then)]
    said = [
        [(e["type"], e["payload"].get("text"), e["payload"].get("arguments")) for e in log]
        for log in (now, then)
    ]
    assert said[0] == said[1]
    files = [Path(name) for event in now for name in event["payload"].get("files", ())]
    assert [path.read_text(encoding="utf-8") for path in files] == ["Zoë, 東京"]
    assert list((tmp_path / "state/artifacts" / session_id).glob("*.jpg"))


def test_the_routine_replays(release, site, cli):
    open_shop(site)
    values = [f"--set={each}" for each in ("order=B-2", "note=Heavy", f"site={site.url}")]
    replayed = cli.json("routine", "run", str(release / "routine.yaml"), *values)
    assert (replayed["status"], site.told, len(replayed["files"])) == ("done", [["B-2", "Heavy"]], 1)


def test_the_manual_names_every_event_and_its_fields():
    rows = re.findall(r"^\| `(\w+\.\w+)` \|([^|]*)\|[^|]*\|$", (DOCS / "events.md").read_text(), re.MULTILINE)
    told = {name: re.findall(r"`(\w+)`", fields) for name, fields in rows}
    assert told == {name: list(payload.model_fields) for name, payload in payload_types().items()}
