"""A call's result is stored as effects, which hold no more than its reply does."""

import json
import re
from pathlib import Path

from browser_workbench.protocol import effects as fx
from browser_workbench.protocol.actions import Arguments
from browser_workbench.protocol.base import Record
from browser_workbench.protocol.events import parse_payload
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.protocol.nodes import Node
from browser_workbench.protocol.replies import REPLY_LIMIT, Reply
from browser_workbench.tools.tool import Tool
from browser_workbench.util.redaction import conceal_password, redacted
from browser_workbench.views.replies import for_model, for_people
from tests.support.flows import download
from tests.support.passwords import NAME, holders_of
from tests.support.rules import context_of
from tests.support.site import Answer


async def answers_of(hands):
    return [event.payload for event in await context_of(hands).journal.read(types=(ToolFinished,))]


def as_json(answers):
    return json.dumps([each.model_dump(mode="json")["effects"] for each in answers], ensure_ascii=False)


async def test_each_action_stores_the_effects_that_its_texts_were_rendered_from(hands, site):
    async def effects_of(words, tool="click", **arguments):
        await hands.on(words, tool, **arguments)
        return hands.last.reply.effects[1:]

    await hands.open(
        """<input aria-label=Code maxlength=2><p>Open</p>
        <button onclick="$('p').textContent = 'Shut'">Shut it</button><button>Idle</button>
        <button onclick="fetch('/fault')">Fail</button><button onclick="confirm('Sure?')">Ask</button>
        <a href=/file?n=A>File</a><a href=/next target=_blank>Popup</a><a href=/next>Next</a>""",
        fault=Answer("No", status=500),
        file=download,
        next="There",
    )
    cut, _ = await effects_of('"Code"', "type", text="ABC")
    assert cut == fx.Mismatch(problem="text_cut", found="AB", count=2)
    assert await effects_of("Shut it") == (fx.Changed(nodes=(Node(role="paragraph", text="Shut"),)),)
    assert await effects_of("Idle") == (fx.Unchanged(),)
    assert await effects_of("Fail") == (fx.HttpError(status=500, method="GET", url=f"{site.url}/fault"),)
    assert await effects_of("Ask") == (fx.DialogShown(type="confirm", message="Sure?"),)
    await hands("dialog", accept=False)
    assert hands.last.reply.effects[0] == fx.DialogAnswered(accepted=False, message="Sure?")
    (saved,) = await effects_of('"File"')
    assert saved == fx.Download(state="saved", name="A.txt", path=str(*hands.last.reply.files), size=1)
    assert await effects_of('"Popup"') == (fx.Popup(state="loaded", url=f"{site.url}/next", tab="t2"),)
    assert await effects_of('"Next"') == (
        fx.Navigated(url=f"{site.url}/next", title="Test"),
        fx.Snapshot(nodes=(Node(role="text", text="There"),)),
    )
    for answer in await answers_of(hands):
        assert answer.text == f"ok\n{for_model(answer.effects)}".rstrip()
        assert answer.summary == for_people(answer.effects, answer.targets) != ""


def test_defaults_are_not_stored_and_a_later_versions_effect_is_kept_whole():
    effects = [
        {"kind": "changed", "nodes": [{"role": "button", "name": "Pay"}]},
        {"kind": "mismatch", "problem": "text_differs", "found": ""},
        {"kind": "printed", "pages": 2},
        {"kind": "mismatch", "problem": "a_later_one"},
    ]
    payload = {"call_id": "c", "name": "click", "text": "ok", "effects": effects}
    answer = parse_payload(ToolFinished.type, json.dumps(payload))
    assert [*map(type, answer.effects)] == [fx.Changed, fx.Mismatch, fx.UnknownEffect, fx.UnknownEffect]
    assert answer.model_dump(mode="json")["effects"] == effects


async def test_a_secret_that_the_page_shows_is_in_no_effect(sessions, keep_secret):
    await keep_secret("key", "c0rrect-h0rse")
    hands = await sessions()
    await hands.open(
        """<title>c0rrect-h0rse</title><ul><li><a href=/?key=c0rrect-h0rse>Key c0rrect-h0rse</a></ul>
        <input aria-label=Copy value=c0rrect-h0rse><button onclick="alert(document.title)">Tell</button>"""
    )
    await hands.on("Tell")
    stored = as_json(await answers_of(hands))
    assert "h0rse" not in stored + repr(hands.last) and stored.count("<secret>key</secret>") >= 5


async def test_a_password_is_taken_out_of_the_effects_that_were_stored_before_it_was_typed(
    sessions, shared_runtime
):
    hands, password = await sessions(), "Xk7&effects-9q"
    await hands.open(
        f"<table><tr><td>New key<td><b>{password}</b></table><input type=password aria-label=Key>"
    )
    assert password in as_json(await answers_of(hands))
    await hands.on('"Key"', "type", text=password)
    first, *_ = await answers_of(hands)
    assert [each for each in fx.items_in(first.effects) if re.fullmatch(rf"New key \| {NAME}", each.text)]
    await shared_runtime.store.rewriter.close()
    assert holders_of(password, shared_runtime.store.folder) == []


def test_a_common_password_is_masked_where_only_the_name_beside_it_gives_it_away():
    conceal_password("lamp", "<secret>pin</secret>", is_common=True)
    nodes = (
        Node(role="listitem", name="Password", text="lamp"),
        Node(role="listitem", name="Item", text="lamp"),
    )
    read, shown = redacted((fx.ValueRead(name="password", text="lamp"), fx.Snapshot(nodes=nodes)))
    assert [each.text for each in (read, *shown.nodes)] == ["<secret>pin</secret>"] * 2 + ["lamp"]


async def test_long_output_is_cut_in_the_effects_too_and_never_inside_a_secret(sessions, keep_secret):
    await keep_secret("key", "c0rrect-h0rse")
    hands = await sessions()

    class Say(Arguments):
        tool = "say"

    for before in range(REPLY_LIMIT - 40, REPLY_LIMIT - 20, 3):

        async def say(_context, _arguments, before=before):
            return Reply.plain(" " * before + "c0rrect-h0rse \ud800" + "x" * 1_000_000)

        outcome = await hands.held.session.dispatcher.call("say", {}, Tool(Say, say))
        assert len(outcome.text) == REPLY_LIMIT and outcome.text.endswith("\n(cut at the size limit)")
        (stored,) = (await answers_of(hands))[-1].effects
        assert f"ok\n{stored.text}" == outcome.text and "c0r" not in outcome.text


def test_the_manual_names_every_effect_and_its_fields():
    manual = (Path(__file__).parents[2] / "docs" / "events.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| `(\w+)` \|([^|]*)\|", manual.partition("### Effects")[2].partition("\n## ")[0], re.M
    )
    records = [
        each.model_fields for each in vars(fx).values() if isinstance(each, type) and issubclass(each, Record)
    ]
    assert {kind: set(re.findall(r"`(\w+)`", fields)) for kind, fields in rows} == {
        fields["kind"].default: set(fields) - {"kind"} for fields in records if "kind" in fields
    }
