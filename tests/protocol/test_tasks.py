import os
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from browser_workbench.protocol import tasks
from browser_workbench.protocol.tasks import TaskSpec
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.wire import decode, encode

KEY = "sk-0123456789abcdefghij"
FIELDS = {
    tasks.AgentTask: {"text": f"Sign in with {KEY}", "resume": "abc"},
    tasks.RecordTask: {"name": "pay", "url": "https://shop.example"},
    tasks.RoutineTask: {"routine": tasks.RoutineCopy(name="r", text="steps: []"), "values": {"pin": KEY}},
    tasks.CaseTask: {"file": Path("case.yaml"), "artifacts_dir": Path("out")},
    tasks.ResearchTask: {"request": tasks.Research(query="lamps", sites=("a", "b"))},
    tasks.HeldBrowserTask: {"title": "Held", "session_kind": "shell"},
    tasks.DemoTask: {"pace_s": 0.5},
    tasks.BatchTask: {"file": Path("rows.csv"), "template": "Find {name}", "cluster": tasks.Cluster()},
    tasks.BatchResumeTask: {"batch_id": "abc", "settings": tasks.BatchSettings(max_total_cost="default")},
    tasks.EvaluationTask: {"source": "miniwob", "models": ("a:b", "c:d")},
    tasks.WorkerTask: {"cluster": tasks.Cluster(address="localhost:1")},
}


@pytest.fixture
def caller(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("NOT_UTF8", os.fsdecode(b"caf\xe9"))
    return current_caller({"cdp": f"wss://browser.example/?token={KEY}"}, can_ask=True)


@pytest.mark.parametrize("kind", get_args(get_args(TaskSpec)[0]))
def test_a_spec_survives_the_socket_with_its_keys_and_never_shows_them(kind, caller):
    spec = kind(caller=caller, **FIELDS[kind])
    arrived = decode(encode(spec))
    assert arrived == spec
    assert arrived.caller.environment.get("OPENAI_API_KEY") == KEY
    assert KEY not in f"{arrived} {arrived!r}"


def test_the_error_for_a_broken_spec_quotes_no_key(caller):
    sent = tasks.AgentTask(caller=caller).model_dump()
    sent["caller"]["environment"]["variables"] = KEY
    with pytest.raises(ValidationError, match="variables") as raised:
        tasks.AgentTask.model_validate(sent)
    assert KEY not in str(raised.value)


def test_paths_and_programs_are_the_callers_wherever_the_process_is_now(tmp_path, monkeypatch):
    program = tmp_path / "work" / "bin" / "tool"
    program.parent.mkdir()
    program.touch(mode=0o700)
    monkeypatch.setenv("PATH", "bin")
    environment = current_environment()
    monkeypatch.chdir("/")
    monkeypatch.setenv("HOME", "/nowhere")
    monkeypatch.setenv("PATH", "/nowhere")
    assert environment.path("a.csv") == tmp_path / "work" / "a.csv"
    assert environment.path("~/a.csv") == tmp_path / "home" / "a.csv"
    assert environment.path("~$draft.docx") == tmp_path / "work" / "~$draft.docx"
    assert environment.which("tool") == environment.which("./bin/tool") == str(program)
    assert environment.which("sh") is None


@pytest.mark.parametrize(
    ("variables", "url", "proxy"),
    [
        ({}, "https://shop.example/", None),
        ({"HTTPS_PROXY": "http://a:1", "https_proxy": "b:2"}, "https://shop.example/", "http://b:2"),
        ({"HTTPS_PROXY": "http://a:1"}, "http://shop.example/", None),
        ({"ALL_PROXY": "socks5://a:1"}, "http://shop.example/", "socks5://a:1"),
        ({"ALL_PROXY": "http://a:1", "NO_PROXY": "x, .example"}, "http://ada@shop.example:8/", None),
    ],
)
def test_the_proxy_is_the_callers(monkeypatch, variables, url, proxy):
    monkeypatch.setenv("all_proxy", "http://of-this-process:1")
    assert current_environment().model_copy(update={"variables": variables}).proxy_for(url) == proxy
