import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browser_workbench.routines.cases import read_case
from browser_workbench.service.caller import current_caller
from browser_workbench.session.runners import start_case
from browser_workbench.util.errors import UsageError
from tests.support.clouds import Lexmount
from tests.support.waiting import until

SHOP = """<h1>Shop</h1><label>Item <input id=item></label><ul><li>Tea</ul>
<button class=add onclick="$('ul').insertAdjacentHTML('beforeend', `<li>${$('#item').value}`)">Add</button>
<button class=add onclick="tell('second')">Other</button><p id=hidden hidden>Later"""

OURS = """timeout: 0.3
steps:
  - navigate: URL
  - type: textbox "Item"
    text: Jam
  - click: button "Add"
  - expect: {text: Jam, no_text: Later, url: /, title: Test}
  - expect: {target: textbox "Item", value: Jam}
  - expect: {target: listitem, count: 3}
  - expect: {target: listitem, count: 2}
"""


@pytest.fixture
async def run_case(shared_runtime, site):
    async def run(text, given=None, **how):
        Path("case.yaml").write_text(text.replace("URL", site.page(SHOP)))
        running = await start_case(
            shared_runtime, read_case(Path("case.yaml")), {}, current_caller(given), **how
        )
        summary = json.loads(await running.report())
        await shared_runtime.browsers.release(running.session.session_id)
        return summary

    return run


async def test_a_case_goes_on_after_a_failure(run_case):
    summary = await run_case(OURS)
    assert [step["ok"] for step in summary["steps"]] == [True] * 5 + [False, True]
    failed = summary["steps"][5]
    assert (failed["line"], failed["message"]) == (9, "expected 3 of listitem, but there are 2.")
    assert Path(failed["picture"]).read_bytes()[:2] == b"\xff\xd8" and not summary["ok"]


async def test_a_loop_over_no_rows_is_no_pass(run_case):
    summary = await run_case("timeout: 0.1\nsteps: [navigate: URL, {for_each: row, do: [wait: 0]}]")
    assert [step["ok"] for step in summary["steps"]] == [True, False]


def test_the_command_stops_on_error_and_writes_its_reports(cli, site):
    Path("case.yaml").write_text(OURS.replace("URL", site.page(SHOP)))
    done = cli("case", "run", "--file", "case.yaml", "--stop-on-error", "--artifacts-dir", "out")
    summary = json.loads(done.stdout)
    assert done.returncode == 1 and summary == json.loads(Path("out/summary.json").read_text())
    assert [step["status"] for step in summary["steps"]][-3:] == ["passed", "failed", "not_run"]
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["7", "1", "1"]
    assert json.loads(Path("out/events.jsonl").read_text().splitlines()[-1])["type"] == "session.failed"


async def test_a_lexmount_case_runs_unchanged(run_case, site):
    steps = [
        {"action": "open-url", "url": "URL", "wait_until": "load"},
        {"action": "wait-selector", "selector": "text=shop"},
        {"action": "wait-selector", "selector": "#hidden", "state": "attached"},
        {"action": "type", "selector": "#item", "text": "${jam}", "note": "passed over"},
        {"action": "click", "selector": ".add", "wait_after_ms": 5},
        {
            "action": "eval",
            "expression": "() => [...document.querySelectorAll('li')].map((li) => `${li.innerText}`)",
        },
        {"action": "screenshot", "output": "shots/page.png"},
        {"action": "snapshot", "max_chars": 4, "output": "page.json"},
        {"action": "wait-selector", "selector": "//p", "timeout_ms": 100},
        {"action": "click", "selector": "a[", "timeout_ms": 100},
    ]
    text = json.dumps({"run_id": "nightly", "steps": steps})
    with pytest.raises(UsageError, match="--allow script"):
        await run_case(text)
    summary = await run_case(text, {"allow": ["script"]}, folder=Path("out"))
    assert [step.get("error") for step in summary["steps"]] == [None] * 8 + ["timeout", "invalid_arguments"]
    assert (summary["run_id"], summary["steps"][5]["result"]["value"], site.told) == (
        "nightly",
        ["Tea", "${jam}"],
        [],
    )
    assert Path("out/shots/page.png").read_bytes()[1:4] == b"PNG"
    assert json.loads(Path("out/page.json").read_text())["text"] == "Shop"


def test_a_mistake_in_a_lexmount_case_names_its_line():
    Path("case.yaml").write_text("steps:\n  - action: snapshot\n  - action: click\n    selector: #save\n")
    with pytest.raises(
        UsageError, match=r"line 3: `click` needs `selector`. Add it, in quotes if it starts with #"
    ):
        read_case(Path("case.yaml"))


async def test_a_lexmount_case_gets_the_session_that_it_names(runtime, site, chromium, tmp_path, monkeypatch):
    async def passes(**where):
        steps = [
            {"action": "open-url", "url": site.page(SHOP)},
            {"action": "wait-selector", "selector": "h1"},
        ]
        Path("case.json").write_text(json.dumps({**where, "steps": steps}))
        running = await start_case(runtime, read_case(Path("case.json")), {}, current_caller())
        summary = json.loads(await running.report())
        await runtime.browsers.release(running.session.session_id)
        return summary["ok"]

    with Lexmount(chromium, tmp_path / "cloud") as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        assert await passes(session={"create": True, "create_context": True})
        assert (cloud.browsers["b1"].asked["context"]["id"], cloud.running) == ("p1", [])
        theirs = cloud.start({}).id
        assert await passes(target={"session_id": theirs})
        assert (len(cloud.browsers), cloud.running) == (2, [theirs])
        with pytest.raises(UsageError, match="line 1: that session is not running"):
            await passes(target={"session_id": "b1"})


async def test_a_case_that_is_stopped_does_not_look_like_a_pass(shared_runtime, site):
    Path("case.yaml").write_text(f"steps: [navigate: '{site.page('<script>tell(1)</script>')}', wait: 20]")
    running = await start_case(shared_runtime, read_case(Path("case.yaml")), {}, current_caller())
    await until(lambda: site.told)
    running.session.cancel()
    summary = json.loads(await running.report())
    await shared_runtime.browsers.release(running.session.session_id)
    assert (summary["ok"], summary["error"]) == (False, "The run was stopped.")
    assert ElementTree.parse(summary["junit_path"]).find("testsuite").get("errors") == "1"
