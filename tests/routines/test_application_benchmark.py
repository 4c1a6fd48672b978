"""The benchmark's own verdicts: it must be able to fail."""

import sys

import pytest

from benchmarks.applications.application import Application, is_listening
from benchmarks.applications.commands import SetupError, run
from benchmarks.applications.exports import wrong_rows
from benchmarks.applications.results import Outcome, Result, Round, outcome_of, summary
from benchmarks.applications.suites import SUITES
from benchmarks.applications.task import LINE_PATTERN, Output, Task, script
from browser_workbench.service.action_words import page_tools
from browser_workbench.service.step_words import split_steps, steps_of

BEFORE = {"a": {"stock": "1", "town": "Faro"}, "b": {"stock": "2", "town": "Linz"}}
RESTOCK = Task(
    name="restock",
    steps="",
    recorded={},
    other={},
    change=print,
    changed={},
    writes=lambda before, values: {"a": before["a"] | values},
)
RIGHT = BEFORE | {"a": {"stock": "9", "town": "Faro"}}


@pytest.mark.parametrize(
    ("after", "fault"),
    [
        (RIGHT, None),
        (BEFORE, "a: stock is '1', not '9'"),
        (RIGHT | {"b": {"stock": "9", "town": "Linz"}}, "b: stock is '9', not '2'"),
        (RIGHT | {"c": "new"}, "c is 'new', not None"),
        ({"a": RIGHT["a"]}, "b is None, not {'stock': '2', 'town': 'Linz'}"),
    ],
)
def test_the_judge_wants_the_change_and_no_other(after, fault):
    assert RESTOCK.judge(BEFORE, after, {"stock": "9"}, Output()) == fault


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("x,Bolt,2\nx,Nut,1\nx,Nut,1", None),
        ("x,Nut,1\nx,Bolt,2", "2 rows, not 3"),
        ("x,Nut,1\nx,Bolt,2\nx,Bolt,2", "no column holds ['Nut']"),
        ("x,Nut Edit,1\nx,Nut,1\nx,Bolt,2", "no column holds ['Nut']"),
        ("x,Nut,2\nx,Nut,1\nx,Bolt,1", "mix the fields"),
    ],
)
def test_an_export_must_hold_each_record_whole(tmp_path, rows, fault):
    (path := tmp_path / "rows.csv").write_text(f"icon,name,stock\n{rows}\n")
    found = wrong_rows(Output([path]), [("Nut", "1"), ("Nut", "1"), ("Bolt", "2")])
    assert fault in found if fault else found is None


@pytest.mark.parametrize(
    ("others", "rejected_exit", "is_met"),
    [
        ([(1, "undone")], 1, True),
        ([(1, "undone"), (3, None)], 1, False),
        ([(0, "undone")], 1, False),
        ([], 0, False),
        ([], 3, False),
    ],
)
def test_each_bar_can_fail_the_run(others, rejected_exit, is_met):
    results = [Result("a", False, Round.OTHER, outcome_of(*each)) for each in [(0, None)] * 9 + others]
    results.append(Result("a", False, Round.REJECTED, outcome_of(rejected_exit, "undone")))
    assert summary(results)[1] == is_met


def test_taught_tasks_meet_the_bar_by_themselves():
    scripted = [Result("a", False, Round.OTHER, Outcome.RIGHT)] * 40
    assert not summary([*scripted, Result("a", True, Round.OTHER, Outcome.NOT_RECORDED)])[1]


def test_every_task_is_written_in_steps_that_exist_and_gives_each_run_all_its_values():
    tools = page_tools()
    for suite in SUITES:
        for task in suite.tasks:
            lines = script(
                f"{suite.application.sign_in}\n{task.steps}", {"url": "http://a.test", **task.recorded}
            )
            for words in split_steps([LINE_PATTERN.sub("e1", line) for line in lines], [*tools]):
                assert words[0] == "collect" or steps_of(words, tools)
            for values in (task.other, task.changed, task.rejected.values if task.rejected else task.other):
                assert values.keys() == task.recorded.keys(), task.name


class Files(Application):
    name = "files"
    arguments = ("-m", "http.server", "--bind", "127.0.0.1")

    def install(self): ...

    def start(self):
        # Through a shell, so that the server is a grandchild.
        self.serve(
            "sh", "-c", '"$@"; exit', "sh", sys.executable, *self.arguments, str(self.port), port=self.port
        )

    def state(self):
        return {}


def test_an_application_ends_with_all_that_it_started(tmp_path):
    with Files(tmp_path, tmp_path / "data").running() as application:
        assert is_listening(application.port)
    assert not is_listening(application.port)


def test_a_failed_start_or_a_missing_program_is_told(tmp_path):
    application = Files(tmp_path, tmp_path / "data")
    application.arguments = ("-c", "exit('no such setting')")
    with pytest.raises(SetupError, match="files did not start:\nno such setting"), application.running():
        pass
    with pytest.raises(SetupError, match="`no-such-installer` is needed"):
        run("no-such-installer")
