"""`routine check`: how far it goes, what it reports, and that the site hears nothing of it."""

# ruff: noqa: E501

import asyncio
import json
import subprocess

import pytest

from browser_workbench.protocol.events.routine import RoutineChecked
from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from browser_workbench.routines.library import Library
from browser_workbench.routines.record.control_flow import signing_in_steps
from browser_workbench.routines.routine import parse_routine
from browser_workbench.service.caller import current_caller
from browser_workbench.session.runners import start_check
from tests.support.cli import BROWSER
from tests.support.flows import FLOWS, Flow, button, download, serve, table
from tests.support.workbench import workbench

FORM = (
    "<input aria-label=Name oninput='tell(value)'><input aria-label=City>"
    + button("Go", "go")
    + button("Next", "next")
)
STEPS = """
parameters:
  who: {example: Ada}
steps:
  - navigate: {home}/
  - click: link "New"
  - type: textbox "Name"
    text: ${who}
  - type: textbox "City"
    text: Oslo
  - click: button "Go"
    MARK
  - click: button "Next"
"""


async def checked(routines, routine, timeout=20):
    """The ending, and a letter for each step: Found, Missing or not checked."""
    routines.site.told.clear()
    routine = routine.model_copy(update={"timeout": timeout})
    routines.run = await start_check(routines.runtime, routine, {}, current_caller())
    try:
        ending = await asyncio.wait_for(routines.run.wait(), 200)
    finally:
        await routines.runtime.browsers.release(routines.run.session_id)
    (report,) = await routines.logged(RoutineChecked)
    return ending, "".join(
        {"found": "F", "not_found": "M", "not_checked": "."}[s.status] for s in report.steps
    )


@pytest.mark.parametrize("mark", ["sends: true", ""], ids=["marked", "unmarked"])
async def test_it_stops_short_of_the_step_that_sends_and_nothing_is_stored_on_the_way(routines, site, mark):
    serve(site, Flow("<a href=/new>New</a>", [], {"/new": FORM}))
    routine = routines.written(STEPS.replace("MARK", mark))
    ending, statuses = await checked(routines, routine)
    assert (type(ending), statuses, site.told) == (SessionDone, "FFFFF.", [])

    site.page(FORM.replace("=Name", "=Title").replace(">Go<", ">Run<"), "/new")
    ending, statuses = await checked(routines, routine, timeout=0.2)
    assert (type(ending), statuses, site.told) == (SessionFailed, "FFMFM.", [])
    assert 'step 3 (line 7): nothing matches textbox "Name"' in ending.error


async def test_signing_in_does_not_count(routines, site):
    routine = (await routines.record(FLOWS["login"])).routine
    ending, statuses = await checked(routines, routine)
    assert isinstance(ending, SessionDone) and set(statuses) == {"F"}
    assert "renew" not in site.told and site.told


async def test_a_loop_is_tried_on_one_row_and_no_file_is_saved(routines, site):
    rows = [
        [name, f"<a href=/file?n={name}>PDF</a>", f"<a href=/drop?n={name}>Delete</a>"]
        for name in ("A-1", "A-2")
    ]
    serve(site, Flow(table(["Bill", "", ""], rows), [], {"/file": download, "/drop": "Gone"}))
    routine = routines.written("""
strict: true
steps:
  - navigate: {home}/
  - for_each: link "PDF"
    do:
      - click: {role: link, name: PDF, row: '${row}'}
        expect: {download: true}
        once: true
  - click: {role: link, name: Delete, row: A-1}
  - navigate: back
""")
    assert (await checked(routines, routine))[1] == "FFFF."
    assert not {visit.path for visit in site.visits} & {"/file", "/drop"}


@pytest.mark.parametrize(
    ("field", "label", "signs_in"),
    [
        ("Email", "Sign in", True),
        ("User", "Continue", True),
        ("Email", "Save", False),
        ("Amount", "Continue", False),
        ("Email", "Sign in and pay", False),
    ],
)
def test_a_password_alone_does_not_let_a_check_send_a_form(field, label, signs_in):
    steps = f'steps:\n- {{type: \'textbox "{field}"\', text: a}}\n- {{type: \'textbox "PIN"\', text: <secret>pin</secret>}}\n- click: button "{label}"'
    assert len(signing_in_steps(parse_routine(steps, "r").steps)) == 3 * signs_in


async def test_both_front_ends_give_the_report_and_run_no_command(tmp_path, chat):
    text = f"steps:\n  - call: exec_command\n    with: {{cmd: touch {tmp_path}/ran}}\n  - wait: 1\n"
    Library(tmp_path / "state").save("job", text, replace=False)
    command = [BROWSER, "routine", "check", "job", "--json", "--allow", "shell"]
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"], report["stopped_at"]) == (0, "done", "1")
    assert [(step["line"], step["status"]) for step in report["steps"]] == [
        (2, "not_checked"),
        (4, "not_checked"),
    ]
    async with workbench(tmp_path, browser="headless") as bench:
        await bench.enter("/routine check job")
        await bench.sees("Check of job", "Not done, since a check runs no other tool.")
    assert not (tmp_path / "ran").exists()


async def test_an_unmarked_step_that_was_passed_over_is_not_done_to_clear_the_page(routines, site):
    late = "<div id=late hidden style='position: fixed; inset: 0; background: #fff'><button onclick=\"tell('wiped'); late.hidden = true\">Wipe</button></div>"
    site.page(
        f"<button role=tab onclick='late.hidden = false'>One</button><button role=tab>Two</button>{late}"
    )
    routine = routines.written("""
steps:
  - navigate: {home}/
  - if: button "Wipe"
    then: [{click: button "Wipe"}]
    timeout: 0.2
  - click: tab "One"
  - click: tab "Two"
    timeout: 0.2
""")
    _, statuses = await checked(routines, routine)
    assert (statuses[-2:], site.told) == ("FM", [])
