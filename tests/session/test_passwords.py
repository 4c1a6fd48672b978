"""Typed passwords through the command: tasks, follow-ups, helpers, routines and batches."""

import asyncio
import csv
import json
import re
import threading

import pytest

from browser_workbench.protocol.events.permission import QuestionAnswered
from browser_workbench.protocol.events.session import SessionFollowup, SessionStarted
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.held import HeldSession
from browser_workbench.store import rewriting
from browser_workbench.tools.passwords import note_logins
from tests.support.chat import call, chat_events, chunk, event_stream, tool_replies
from tests.support.passwords import NAME, holders_of
from tests.support.site import Answer
from tests.support.snapshots import ref_in
from tests.support.waiting import until

PASSWORD = "Tr0ub4dor&3x"
FORM = """<input aria-label=User><input type=password aria-label=Password onchange="tell(value)">
    <input type=password aria-label=Repeat onchange="tell(value)">"""
ROUTINE = """parameters: {user: , word: }
steps:
  - navigate: URL
  - {type: textbox "User", text: "${user}"}
  - {type: textbox "Password", text: "${word}", submit: true}
"""


def typing(field, text=None):
    """Without a text, the model types what its history shows."""

    def turn(request):
        page = next(
            reply for reply in reversed(tool_replies(request)) if f'"{field}"' in reply and "page " in reply
        )
        said = text or re.search(NAME, json.dumps(request["messages"]))[0]
        return call("type", ref=ref_in(page, field), text=said, submit=True)

    return turn


@pytest.fixture
def holders(tmp_path):
    return lambda value: holders_of(value, tmp_path / "state", tmp_path / "output")


def test_a_task_goes_on_without_its_password_and_its_routine_asks_for_a_secret(cli, chat, site, holders):
    url = site.page(FORM)
    opening = event_stream(
        [chunk({"content": f"I will use {PASSWORD}."}), *chat_events(call("navigate", url=url), {})]
    )
    writing = call("write_file", path="note.txt", content="x")
    chat.script(opening, writing, typing("Password", PASSWORD), typing("Repeat"), "In.")
    done = cli("run", f"Use {PASSWORD} at {url}")
    assert (done.stdout, site.told) == ("In.\n", [PASSWORD] * 2)
    assert "I will use ***." in done.stderr and "tr0ub" not in done.stderr.lower()
    assert ["Tr0ub" in json.dumps(request) for request in chat.requests] == [True] * 3 + [False] * 2

    saved = cli("routine", "save", "last", "enter")
    assert "`browser secrets set password --domain 127.0.0.1`" in saved.stdout + saved.stderr
    assert holders("Tr0ub") == []

    chat.script(call("navigate", url=url), typing("Password"), lambda request: tool_replies(request)[-1])
    assert re.search(
        "unknown_secret.*The user can sign in, or store it", cli("followup", "last", "Again").stdout
    )
    chat.script(call("navigate", url=url), typing("Password", PASSWORD), "In.")
    assert cli("followup", "last", PASSWORD).returncode == 0
    assert holders("Tr0ub") == []

    assert "needs the secret password" in cli("routine", "run", "enter").stderr
    cli("secrets", "set", "password", "--domain", "127.0.0.1", stdin="another-0ne")
    assert cli("routine", "run", "enter").returncode == 0
    assert site.told[3:] == ["another-0ne"] * 2


async def test_a_routine_replays_an_addresss_login_and_pressed_keys_from_secrets(cli, runtime, site):
    site.routes["/in"] = lambda visit: (
        "<input type=password aria-label=Pin autofocus onchange='tell(value)'>"
        if "Authorization" in visit.headers
        else Answer("", 401, {"WWW-Authenticate": "Basic"})
    )
    session = await HeldSession.start(runtime, "Enter", current_caller(), kind="test")
    await session.call("navigate", {"url": site.url.replace("//", "//ada:f1rst-one@") + "/in"})
    for keys in ("8 6", "4", "2 Enter"):
        await session.call("press", {"keys": keys})
    await session.close()
    cli("routine", "save", "last", "enter.yaml")
    assert not re.search("f1rst|8 6", (cli.folder / "enter.yaml").read_text())
    for name, value in (("password", "a/b@c"), ("password-2", "9753")):
        cli("secrets", "set", name, "--domain", "127.0.0.1", stdin=value)
    assert cli.json("routine", "run", "enter.yaml")["error"] is None
    assert site.told == ["8642", "9753"]
    assert "Basic YWRhOmEvYkBj" in [visit.headers.get("Authorization") for visit in site.visits]


async def test_what_a_helper_types_leaves_its_parent_too(runtime, chat, site, holders):
    url, typed = site.page(FORM), threading.Event()

    def turn(request):
        replies = tool_replies(request)
        if "Delegate" in json.dumps(request["messages"][:2]):
            if replies:
                typed.wait(60)
            steps = [
                call("spawn_agent", name="a", task=f"Enter h3lper-pass at {url}"),
                call("wait_agent"),
                "Done.",
            ]
        else:
            if len(replies) == 2:
                typed.set()
            steps = [call("navigate", url=url), typing("Password", "h3lper-pass"), "In."]
        step = steps[len(replies)]
        return step(request) if callable(step) else step

    chat.next_turn = turn
    assert (
        await (await runtime.start("Delegate, with h3lper-pass", current_caller())).wait()
    ).result == "Done."
    assert site.told == ["h3lper-pass"] and "h3lper" not in json.dumps(chat.requests[-1])
    assert holders("h3lper") == []


async def test_a_common_password_that_was_an_answer(runtime, chat, site):
    chat.script(
        call("navigate", url=site.page(FORM)),
        call("ask_user", question="Code?"),
        typing("Password", "4821"),
        "In.",
    )
    run = await runtime.start("Open order 4821", current_caller(can_ask=True))
    (asked,) = await until(runtime.store.requests.pending)
    response = QuestionAnswered(request_id=asked.payload.request_id, answer="4821")
    assert await runtime.store.requests.answer(run.session_id, response, current_environment())
    await run.wait()
    holding = [
        e.type
        for e in await run.context.journal.read()
        if re.search(r"\b4821\b", e.payload.model_dump_json().replace("-open-order-4821-", ""))
    ]
    assert (site.told, holding) == (["4821"], ["session.input"])


async def test_a_login_in_a_steer_from_another_process(runtime, cli, chat, holders):
    chat.script(call("wait", seconds=300), "Read.")
    run = await runtime.start("Wait", current_caller())
    await asyncio.to_thread(chat.next_request)
    await asyncio.to_thread(cli, "followup", "last", "Use https://ada:st33r-pass@shop.test/")
    await run.wait()
    assert re.search(f"https://ada:{NAME}@shop.test/", json.dumps(chat.requests[-1]))
    assert holders("st33r") == []


def test_a_batch_loses_its_rows_passwords_and_nothing_else(cli, site, holders, tmp_path):
    (cli.folder / "enter.yaml").write_text(ROUTINE.replace("URL", site.page(FORM)))
    rows = [("ada", "sh4red-pass"), ("admin", "admin"), ("cy", "sh4red-pass"), ("di", "0ther-pass")]
    (cli.folder / "rows.csv").write_text("user,word\n" + "".join(f"{user},{word}\n" for user, word in rows))
    done = cli(
        "batch", "run", "rows.csv", "--routine", "enter.yaml", "--output", "out.csv", "--concurrency", "1"
    )
    assert done.returncode == 0, done.stderr
    assert site.told == [word for _, word in rows]
    results = list(csv.DictReader((cli.folder / "out.csv").read_text().splitlines()))
    assert [(row["user"], re.sub(NAME, "#", row["word"])) for row in results] == [
        (user, "#") for user, _ in rows
    ]
    assert holders("sh4red") == holders("0ther") == holders("word=admin") == []


def test_a_batch_whose_task_held_the_password_says_how_to_go_on(cli, chat, site, holders):
    url = site.page(FORM)

    def turn(request):
        said, replies = json.dumps(request["messages"][1]), tool_replies(request)
        text = re.search(f"{NAME}|b4tch-pass", said)[0]
        gives_up = call("done", result="No.", success=False) if len(site.told) == 2 else "In."
        step = [call("navigate", url=url), typing("Password", text), gives_up][len(replies)]
        return step(request) if callable(step) else step

    chat.next_turn = turn
    (cli.folder / "rows.csv").write_text("who\nada\nbo\n")
    cli("batch", "run", "rows.csv", "--task", "b4tch-pass is for {who}", "--concurrency", "1")
    assert site.told == ["b4tch-pass"] * 2 and holders("b4tch") == []
    refused = cli("batch", "resume", "last", "--rerun", "failed")
    name = re.search(r"`browser secrets set (\S+) --domain", refused.stderr)[1]
    cli("secrets", "set", name, "--domain", "127.0.0.1", stdin="b4tch-pass")
    assert cli("batch", "resume", "last").returncode == 0
    assert site.told == ["b4tch-pass"] * 3


@pytest.mark.parametrize("largest_rebuilt", [0, 10**9])
async def test_no_piece_stays_in_the_search_index_or_in_free_pages(
    runtime, holders, monkeypatch, largest_rebuilt
):
    monkeypatch.setattr(rewriting, "_LARGEST_REBUILT", largest_rebuilt)
    store, value = runtime.store, f"~qz~{largest_rebuilt}~vx~"
    session_id = await store.runs.begin_new(f"Use {value}", SessionStarted(options={}))
    await store.events.append(session_id, SessionFollowup(text="padding " * 2000 + value))
    assert holders(value)
    await note_logins(store, session_id, f"https://ada:{value}@shop.test")
    assert holders("qz~") == holders("~vx") == []
    assert [each.id for each in await store.sessions.search("padding")] == [session_id]
