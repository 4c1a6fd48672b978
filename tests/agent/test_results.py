"""`done`, and results under a schema."""

import json

import pytest

from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from browser_workbench.tools.results import checked_result, load_schema
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, tool_replies

SCHEMA = {
    "type": "object",
    "properties": {"prix": {"$ref": "#/$defs/price"}},
    "required": ["prix"],
    "$defs": {"price": {"type": "number", "description": "En €"}},
}


async def test_done_needs_a_result_or_a_readable_file(agents, chat, tmp_path):
    (tmp_path / "work/rows.csv").write_text("a,b")
    wrong = [{}, {"result": " "}, {"result_file": "absent.csv"}, {"result_file": "."}, {"success": False}]
    chat.script(*(call("done", **each) for each in wrong), call("done", result_file="rows.csv"))
    assert await agents.finish(allow=["files"]) == SessionDone(result_file=str(tmp_path / "work/rows.csv"))
    assert [reply[:26] for reply in tool_replies(chat.requests[-1])] == ["refused: invalid_arguments"] * len(
        wrong
    )


async def test_a_result_file_is_held_to_the_rules_on_files(agents, chat, tmp_path):
    (tmp_path / "private.txt").write_text("not for the task")
    database = agents.runtime.store.folder / "state.db"
    chat.script(*(call("done", result_file=str(each)) for each in ("../private.txt", database)), "No file.")
    await agents.finish()
    assert [reply.split(": ")[1] for reply in tool_replies(chat.requests[-1])] == [
        "approval_required",
        "protected",
    ]


async def test_giving_up_fails_with_the_explanation_whatever_the_schema(agents, chat):
    chat.script(call("done", result="Sold out", success=False))
    assert await agents.finish(output_schema=SCHEMA) == SessionFailed(error="Sold out", reason="gave_up")


async def test_schema_errors_go_back_for_mending(agents, chat):
    chat.script("It costs four.", call("done", result='{"prix": "4"}'), call("done", result={"prix": 4}))
    assert await agents.finish(output_schema=SCHEMA) == SessionDone(result='{"prix": 4}')
    assert "En €" in str(chat.requests[0]["messages"][1]) and "it is not JSON" in str(chat.requests[1])
    assert "$.prix: '4' is not of type 'number'" in tool_replies(chat.requests[2])[0]
    chat.script("{}", '```json\n{"prix": 5}\n```')
    assert await agents.go_on("And now?") == SessionDone(result='{"prix": 5}')


@pytest.mark.parametrize(("written", "result"), [("plum", '"plum"'), ('"plum"', '"plum"'), ("12", '"12"')])
def test_a_plain_string_needs_no_quotes(written, result):
    assert checked_result(written, {"type": "string"}) == result


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_schema_file_as_editors_save_it(tmp_path, encoding):
    text = json.dumps(SCHEMA, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "schema.json").write_bytes(text.encode(encoding))
    assert load_schema(tmp_path / "schema.json") == SCHEMA


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot be read"),
        (b"", "not JSON"),
        (b'{"type": "object",}', "line 1"),
        (b"[]", "JSON object"),
        (b'{"type": "thing"}', r"wrong at \$.type"),
        (b'{"$ref": "other.json"}', "not fetched"),
        (b'{"name": "Ada", "age": 36}', "an example"),
        pytest.param(b'{"not":' * 5000 + b"{}" + b"}" * 5000, "nested", id="very deep"),
        pytest.param(b'{"const":' + b"[" * 300 + b"]" * 300 + b"}", "nested", id="too deep to store"),
        pytest.param(b" " * 3_000_000, "200,000 bytes", id="huge"),
    ],
)
def test_an_unusable_schema_is_explained(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "schema.json").write_bytes(content)
    with pytest.raises(UsageError, match=complaint):
        load_schema(tmp_path / "schema.json")
