import json
import re
from pathlib import Path

import pytest

from browser_workbench.batch.status import batch_status, wilson_interval
from browser_workbench.evals.task_sets import is_right, load_tasks, start_evaluation
from browser_workbench.service.caller import current_caller
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, tool_replies
from tests.support.forms import read_results, task_of


@pytest.mark.parametrize(
    ("answer", "expected", "match", "right"),
    [
        ("It is  PARIS.", "Paris", "contains", True),
        ("It costs $42.", "42", "contains", True),
        *((f"It costs {amount}", "42", "contains", False) for amount in ("142", "42.5", "4.42", "42,000")),
        *((f"The balance is {amount}", "42", "contains", False) for amount in ("-42", "\u221242", "-$42")),
        ("Order A-42, or 40-42", "42", "contains", True),
        ("It is 10-42", "-42", "contains", False),
        ("Python 3.10", "3.1", "contains", False),
        ("Between 10%-20%", "20%", "contains", True),
        ("הוא גר בירושלים", "ירושלים", "contains", True),
        ("It costs 42.00.", "42", "contains", True),
        ("Version 1.10.2", "1.1", "contains", False),
        ("никогда", "да", "contains", False),
        ("Ein Café", "caf", "contains", False),
        ("I do not know", "no", "contains", False),
        ("答えは東京です", "東京", "contains", True),
        ("paris.", "Paris", "exact", True),
        ("Paris or Rome", "Paris", "exact", False),
        ("Order 1234", r"\d{4}$", "regex", True),
    ],
)
def test_answers(answer, expected, match, right):
    assert is_right(answer, expected, match) is right


def test_the_interval_is_wilsons():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [("Ask,,", "needs both"), ("Ask,(,regex", "regular expression"), ("Ask,a,fuzzy", "Use one of")],
)
def test_a_faulty_task_is_refused(line, message):
    Path("tasks.csv").write_text(f"task,expected,match\nFine,yes,\n{line}\n")
    with pytest.raises(UsageError, match=message):
        load_tasks("tasks.csv")


def test_models_are_compared_on_a_task_file(cli, chat):
    Path("tasks.csv").write_text("Task;Expected\nCapital of France?;Paris\nCapital of Peru?;Lima\n")
    chat.next_turn = lambda request: (
        "Lima" if request["model"] == "good" and "Peru" in task_of(request) else "Paris"
    )
    done = cli(
        "eval", "tasks.csv", "--model", "compatible:poor", "--model", "compatible:good", "--output", "o.csv"
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"compatible:good +2/2 100%.*\n *compatible:poor +1/2 50%", done.stdout)
    assert [row["status"] for row in read_results("o.csv")] == ["done", "done", "failed", "done"]
    assert not any("Lima" in json.dumps(request) for request in chat.requests)


async def test_miniwob_is_judged_by_the_page_and_not_by_the_agent(shared_runtime, chat):
    problems = {"solver": [], "bluffer": [], "blunderer": []}

    def model(request):
        replies, name = tool_replies(request), request["model"]
        if not replies:
            return call("navigate", url=re.search(r"http\S+", task_of(request))[0])
        if len(replies) == 1:
            label = re.search(r'Click on the \\?"(.*?)\\?" button', replies[0])[1]
            buttons = re.findall(r'button "(.*?)" \[ref=(\w+)\]', replies[0])
            problems[name].append([text for text, _ in buttons])
            refs = [ref for text, ref in buttons if (text == label) == (name == "solver")]
            if name != "bluffer" and refs:
                return call("click", ref=refs[0])
        return call("done", result="Solved", success=name != "solver")

    chat.next_turn = model
    tasks = load_tasks("miniwob", ["click-button"])
    models = [f"compatible:{name}" for name in problems]
    run = await start_evaluation(
        shared_runtime, "miniwob", tasks, models, 2, current_caller(), output=Path("o.csv")
    )
    await run.wait()

    scores = (await batch_status(shared_runtime.store, run.session_id)).scores
    assert {each.model: (each.passed, each.tasks) for each in scores} == dict(
        zip(models, [(2, 2), (0, 2), (0, 2)], strict=True)
    )
    assert scores[0].steps == 3 and scores[0].tokens > 0 and scores[0].cost is None
    assert sorted(problems["solver"]) == sorted(problems["bluffer"])
    assert problems["solver"][0] != problems["solver"][1]
    assert "reward -1" in [row["result"] for row in read_results("o.csv")]
