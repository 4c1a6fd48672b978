"""Browser Use Terminal's events in our words, so that they read, and resume, like our own."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..protocol.effects import Output
from ..protocol.events import Payload
from ..protocol.events.browser import BrowserState
from ..protocol.events.model import ModelMessage, ModelUsage
from ..protocol.events.session import (
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionInput,
)
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.messages import Text, ToolCall, Usage
from ..protocol.replies import REPLY_LIMIT
from ..util.text import one_line, shortened
from .reading import Line

_DELTAS = ("model.delta", "model.stream_delta")
_ANSWERS = ("tool.output", "tool.finished", "tool.failed")


def translated(lines: Sequence[Line]) -> Iterator[Line]:
    """An event that means nothing to us passes through."""
    answers = _answers(lines)
    streams: dict[str, list[str]] = defaultdict(list)
    answered = {id(line) for each in answers.values() for line in each}

    def speech() -> str:
        said = max(map("".join, streams.values()), key=len, default="")  # both kinds may carry one reply
        streams.clear()
        return said

    for index, line in enumerate(lines):
        payloads: list[Payload] = []
        if line.type in _DELTAS:
            streams[line.type].append(_words(line.fields.get("text")))
        elif line.type == "tool.started":
            payloads = _step(f"call_imported_{index}", speech(), line.fields, answers[index])
        elif payload := _counterpart(line):
            if line.type.startswith("session."):
                payloads = _message(speech() or (payload.result if isinstance(payload, SessionDone) else ""))
            payloads.append(payload)
        elif id(line) not in answered:
            yield line
        yield from (Line.of(each, line.ts_ms) for each in payloads)
    yield from (Line.of(each, lines[-1].ts_ms) for each in _message(speech()))


def _answers(lines: Sequence[Line]) -> dict[int, list[Line]]:
    """By the place of each call. Calls may overlap, and their ids may come round again."""
    answers: dict[int, list[Line]] = {}
    latest: dict[str, int] = {}
    for index, line in enumerate(lines):
        call = _words(line.fields.get("tool_call_id") or line.fields.get("name"))
        if line.type == "tool.started":
            answers[index], latest[call] = [], index
        elif line.type in _ANSWERS and call in latest:
            answers[latest[call]].append(line)
    return answers


def _step(call_id: str, said: str, fields: dict[str, Any], answers: list[Line]) -> list[Payload]:
    name, given = one_line(_words(fields.get("name")), 64) or "tool", fields.get("arguments") or {}
    arguments = given if isinstance(given, dict) else _words(given)
    texts = (_words(line.fields.get("text") or line.fields.get("error")) for line in answers)
    text = shortened("\n".join(dict.fromkeys(filter(None, texts))), REPLY_LIMIT)
    answer: Payload
    if not answers:
        answer = _failed(call_id, name, "outcome_unknown", "the imported log holds no answer to this call.")
    elif any(line.type == "tool.failed" for line in answers):
        answer = _failed(call_id, name, "tool_error", text)
    else:
        gist = _words(next(iter(arguments.values()), "")) if isinstance(arguments, dict) else arguments
        summary = one_line(f"Ran {name}: {gist}" if gist else f"Ran {name}", 100)
        effects = (Output(text=text, summary=summary),)
        answer = ToolFinished(call_id=call_id, name=name, text=text or "ok", summary=summary, effects=effects)
    call = ToolCall(id=call_id, name=name, arguments=arguments)
    return [
        ModelMessage(parts=(Text(text=said), call) if said.strip() else (call,)),
        ToolStarted(call_id=call_id, name=name, arguments=arguments),
        answer,
    ]


def _failed(call_id: str, name: str, code: str, reason: str) -> ToolFailed:
    return ToolFailed(call_id=call_id, name=name, code=code, text=f"refused: {code}: {reason}", reason=reason)


def _counterpart(line: Line) -> Payload | None:
    def words(name: str) -> str:
        return _words(line.fields.get(name))

    def count(name: str) -> int:
        value = line.fields.get(name)
        return len(value) if isinstance(value, list) else value if isinstance(value, int) else 0

    match line.type:
        case "session.input":
            return SessionInput(text=words("text"))
        case "session.followup":
            return SessionFollowup(text=words("text"))
        case "session.done":
            file = line.fields.get("result_file")
            path = _words(file.get("path") if isinstance(file, dict) else file)
            return SessionDone(result=words("result"), result_file=path or None)
        case "session.failed":
            return SessionFailed(error=words("error") or "The export gives no reason.")
        case "session.cancelled":
            return SessionCancelled()
        case "browser.state":
            return BrowserState(url=words("url"), title=words("title"), tabs=count("tabs") or 1)
        case "model.usage" if "input_tokens" in line.fields:
            return ModelUsage(
                usage=Usage(input_tokens=count("input_tokens"), output_tokens=count("output_tokens"))
            )
    return None


def _message(said: str) -> list[Payload]:
    return [ModelMessage(parts=(Text(text=said),))] if said.strip() else []


def _words(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
