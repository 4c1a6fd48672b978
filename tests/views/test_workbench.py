import pytest

from browser_workbench.protocol.effects import Stopped
from browser_workbench.protocol.events import Event
from browser_workbench.protocol.events.tool import ToolFinished, ToolStarted
from browser_workbench.views.blocks import Note, Prose, Result, Step, Steps, Thought
from browser_workbench.views.wording import why_refused
from browser_workbench.views.workbench import Phase, SessionState
from tests.support.logs import LOGS, payloads


def events(name):
    return [Event("s", seq, seq * 1000, each.type, each) for seq, each in enumerate(payloads(name), 1)]


@pytest.mark.parametrize(
    ("log", "phase", "blocks"),
    [
        ("running", Phase.RUNNING, "Said Steps Plan Prose Steps"),
        ("thinking", Phase.RUNNING, "Said Steps Note Thought"),
        ("waiting", Phase.WAITING, "Said Steps"),
        ("helpers", Phase.RUNNING, "Said Steps Child Child Steps"),
        ("batch", Phase.RUNNING, "Said Progress"),
        ("result", Phase.RESULT, "Said Steps Result"),
        ("failed", Phase.FAILED, "Said Steps Failure"),
        ("limit", Phase.FAILED, "Said Steps Failure"),
        ("cancelled", Phase.CANCELLED, "Said Steps Stopped"),
    ],
)
def test_a_golden_log_folds_to_its_state(log, phase, blocks):
    state = SessionState(events(log))
    assert (state.phase, " ".join(type(block).__name__ for block in state.blocks)) == (phase, blocks)


def test_steps_name_their_elements_and_thinking_goes_when_it_ends():
    assert SessionState(events("running")).blocks[-2:] == [
        Prose("Three lamps match. I will check the next page too."),
        Steps(
            [
                Step(
                    "x",
                    "Could not click Next page",
                    "failed",
                    "A cookie banner lies over it. Close that first.",
                ),
                Step("y", "Clicking Next page"),
            ]
        ),
    ]


def test_helpers_stand_where_they_began_and_follow_their_endings():
    helpers = SessionState(events("helpers")).children.values()
    assert [(each.name, each.status) for each in helpers] == [("heron", "done"), ("comet", "running")]


@pytest.mark.parametrize(
    ("code", "reply", "shown"),
    [
        ("stale_ref", "e9 is not a ref of this page.", "The page had changed since it was read."),
        ("covered", 'the dialog "Cookies" [ref=e4] covers it.', 'The dialog "Cookies" covers it.'),
        ("domain_blocked", "ads.example is blocked.", "ads.example is blocked."),
    ],
)
def test_a_refusal_is_shown_without_refs(code, reply, shown):
    assert why_refused(code, reply) == shown


def test_a_call_that_stopped_partway_is_not_ticked():
    stop = Stopped(done=1, steps=0, step="line 2", code="code_error", reason="KeyError: Total")
    call = {"call_id": "c", "name": "run_code"}
    log = [
        ToolStarted(**call, arguments={}),
        ToolFinished(**call, text="", summary="Ran code", effects=(stop,)),
    ]
    state = SessionState(Event("s", seq, seq, each.type, each) for seq, each in enumerate(log))
    assert state.blocks == [Steps([Step("c", "Ran code", "failed", "KeyError: Total")])]


def test_a_retry_voids_what_was_streamed():
    assert SessionState(events("thinking")).blocks[-2:] == [
        Note("The provider is overloaded. Trying again in 2 s.", warning=True),
        Thought("The Moth is cheapest but sold out, so the Heron comes next."),
    ]


def test_a_result_carries_its_files_and_the_totals_add_up():
    state = SessionState(events("result"))
    assert state.blocks[-1] == Result(state.result, ("/home/ada/Downloads/browser-workbench/lamps.csv",))
    assert (state.usage.cost, state.context_used, state.elapsed_ms(0)) == (0.084, 24_300, 13_000)


@pytest.mark.parametrize("log", [path.stem for path in sorted(LOGS.iterdir())])
def test_a_fold_may_begin_at_any_event(log):
    whole = events(log)
    last = SessionState(whole).ending
    assert all(SessionState(whole[start:]).ending == last for start in range(len(whole)))
