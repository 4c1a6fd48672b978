"""Exported tests, run by pytest and Playwright against the pages that their routines were recorded on."""

import asyncio
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browser_workbench.routines.export.playwright import export_test
from browser_workbench.routines.routine import parse_routine
from browser_workbench.routines.steps import VERBS, Expectation
from browser_workbench.util.errors import UsageError
from tests.support.flows import FLOWS, GONE, serve, table
from tests.support.routines import Routines
from tests.support.site import Site

RECORDED = (
    "select",
    "cards",
    "twin frames of another site",
    "login",
    "upload",
    "download",
    "confirm dialog",
    "popup",
)
CONFTEST = """import os, pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {"executable_path": os.environ["BROWSER_WORKBENCH_CHROMIUM"]}
"""


def exported(routine, given=None):
    return export_test(routine, given or {}, Path.cwd(), replace=False)


async def run_exported():
    """Why each test failed, by its name. None if it passed."""
    Path("conftest.py").write_text(CONFTEST)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "pytest", "-q", "--junitxml=report.xml"),
        env=os.environ
        | {
            "BROWSER_WORKBENCH_SECRET_PORTAL": "hunter-22",
            "PYTEST_ADDOPTS": "-p no:asyncio -p no:textual-snapshot",
        },
    )
    await process.wait()
    cases = ElementTree.parse("report.xml").iter("testcase")
    return {
        case.get("classname").removeprefix("test_"): next((each.get("message") for each in case), None)
        for case in cases
    }


async def test_an_exported_recording_does_what_the_session_did_and_fails_without_its_row(shared_runtime):
    Path("receipt.txt").write_text("Paid")
    heard = {}
    with ExitStack() as exits:
        for name in RECORDED:
            site = exits.enter_context(Site())
            routine = (await Routines(shared_runtime, site).record(FLOWS[name])).routine
            exported(routine.model_copy(update={"timeout": 60}))
            heard[routine.name] = (name, site, [*site.told])
            site.told.clear()
        site = exits.enter_context(Site())
        broken = (await Routines(shared_runtime, site).record(FLOWS["lookalike rows"])).routine
        exported(broken.model_copy(update={"timeout": 2}))
        serve(site, FLOWS["lookalike rows"], GONE["row gone"])
        site.told.clear()

        failures = await run_exported()
    assert "Timeout" in failures.pop(broken.name) and not site.told
    assert {heard[name][0]: why for name, why in failures.items() if why} == {}
    assert {name: site.told for name, site, _ in heard.values()} == {
        name: told for name, _, told in heard.values()
    }


PAY = """<button onclick="const [no, state] = closest('tr').cells;
    tell(no.textContent); state.textContent = 'Paid'">Pay</button>"""
HOSTILE = 'a "b" \\ {c} \'d\' """ \n__import__("os")._exit(3) ${$}{x}'
WRITTEN = """
timeout: 60
description: |
  Ends \"\"\" early \\N
parameters:
  class: {example: A & B}
  page: '2'
steps:
  - navigate: '{home}/?who=${class}&n=${page}'
    expect: {url: /, query: {who: '${class}'}}
  - click: button "Accept cookies"
    optional: true
  - if: button "Sign in"
    then:
      - click: button "Sign in"
    else:
      - read: {text: 'Your code is ${code}.'}
        as: code
  - type: {role: textbox, name: Note, under: '${*} ${page}'}
    text: HOSTILE
  - type: textbox "Note"
    text: ' ${code}'
    append: true
  - press: ctrl+enter
    expect: {message: 'Kept ${*} letters', no_text: Failed}
  - for_each: {role: row, row: Unpaid}
    next: link "Next"
    do:
      - click: {role: button, name: Pay, row: '${row}'}
  - expect: {target: {role: row, row: Paid}, count: 2}
"""


async def test_conditions_loops_values_and_any_text_are_exported(site):
    note = """<textarea aria-label=Note onkeydown="if (event.ctrlKey && event.key == 'Enter')
        tell(value), $('output').textContent = `Kept ${value.length} letters`"></textarea><output></output>"""
    first = table(["No", "State", ""], [["A-1", "Unpaid", PAY], ["A-2", "Paid", PAY], ["A-3", "Unpaid", PAY]])
    site.page(f"<h1>Notes on order 2 (draft)</h1><p>Your code is 7X4.</p>{note}{first}<a href=/more>Next</a>")
    site.page(table(["No", "State", ""], [["A-4", "Unpaid", PAY], ["A-5", "Paid", PAY]]), "/more")
    text = WRITTEN.replace("{home}", site.url).replace("HOSTILE", json.dumps(HOSTILE))
    exported(parse_routine(text, "written"), {"class": "Ann & Bo"})
    site.page("<button>Send</button><p>Not sent</p>", "/form")
    send = '{click: button "Send", expect: {message: Sent}, timeout: 0.5}'
    unmet = f"timeout: 60\nsteps:\n- navigate: {site.url}/form\n- {send}"
    exported(parse_routine(unmet, "unmet"))

    failures = await run_exported()
    assert failures["written"] is None and "does not say" in failures["unmet"]
    assert site.told == [HOSTILE.replace("${$}", "$") + " 7X4", "A-1", "A-3", "A-4"]
    assert {"who": "Ann & Bo", "n": "2"} in [visit.query for visit in site.visits]


def test_every_verb_and_expectation_is_exported_or_refused():
    assert VERBS.keys() == {
        *(
            "navigate",
            "click",
            "check",
            "uncheck",
            "type",
            "select",
            "press",
            "hover",
            "drag",
            "scroll",
            "upload",
        ),
        *("dialog", "tabs", "wait", "read", "if", "for_each", "expect"),
        *("call", "save", "select_text"),
    }
    assert Expectation.model_fields.keys() == {
        *(
            "text",
            "no_text",
            "message",
            "shows",
            "url",
            "query",
            "request",
            "gone",
            "title",
            "dialog",
            "download",
        ),
        *("no_alert", "target", "value", "count", "checked"),
        "changed",  # the manual says that it is not checked
    }
    with pytest.raises(UsageError, match=r"Step 2 \(line 3\).*`call: collect`"):
        exported(parse_routine("steps:\n- navigate: https://shop.test\n- call: collect", "rows"))
    assert not [*Path.cwd().iterdir()]


def test_the_command_writes_a_short_plain_test_and_replaces_nothing_unasked(cli):
    Path("order.yaml").write_text(
        "parameters: {item: }\nsteps:\n- navigate: https://shop.test/${item}\n"
        '- click: button "Order"\n  sends: true\n  unverified: true\n'
    )
    lacking = cli("routine", "export", "order.yaml", "--playwright")
    assert lacking.returncode == 2 and "--set item=" in lacking.stderr

    words = ("routine", "export", "order.yaml", "--playwright", "--set", "item=lamp")
    done = cli(*words)
    assert done.stdout.split() == [str(Path("test_order.py").absolute())] and "step 2" in done.stderr
    source = Path("test_order.py").read_text()
    assert 'page.get_by_role("button", name=whole("Order")).click()' in source
    assert "browser_workbench" not in source and source.count("\n") < 50

    assert "--replace" in cli(*words).stderr and cli(*words, "--replace").returncode == 0
