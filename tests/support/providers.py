"""Loopback stand-ins for the providers: each speaks one wire format, strictly, and thinks before it answers."""

import itertools
import json
from dataclasses import dataclass

from . import wire_rules
from .chat import ChatServer, chat_events, event_stream, json_answer
from .site import Answer
from .wire_rules import SIGNATURE

KEY = "sk-test-4471-canary"
THOUGHT = "Let me see."
_ids = itertools.count(1)


@dataclass
class Unfinished:
    """A turn whose stream stops before its end: in silence, or with the provider's error event."""

    turn: object
    error: bool = False


def _calls(turn):
    return [] if isinstance(turn, str) else turn if isinstance(turn, list) else [turn]


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(turn, request):
    first, *rest = chat_events(turn, request)
    return [first | {"choices": [{"index": 0, "delta": {"reasoning": THOUGHT}}]}, first, *rest]


def _openrouter(turn, request):
    first, *rest = [event | {"provider": "Anthropic"} for event in chat_events(turn, request)]
    thought = {
        "type": "reasoning.text",
        "text": THOUGHT,
        "signature": SIGNATURE,
        "format": "anthropic-claude-v1",
    }
    rest[-1]["usage"]["cost"] = 0.0123
    return [first | {"choices": [{"index": 0, "delta": {"reasoning_details": [thought]}}]}, first, *rest]


def _responses(turn, request):
    response = {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "output": [],
    }
    thought = {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": [], "encrypted_content": SIGNATURE}
    items = [thought]
    for call in _calls(turn):
        items.append(
            {"type": "function_call", "id": f"fc_{next(_ids)}", "call_id": f"call_{next(_ids)}"} | call
        )
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": content})
    events = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        blank = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(item["type"], {})
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | blank})
        for half in _halves(item["arguments"]) if "arguments" in item else ():
            events.append({"type": "response.function_call_arguments.delta", "delta": half} | place)
        for half in _halves(turn) if item["type"] == "message" else ():
            events.append({"type": "response.output_text.delta", "content_index": 0, "delta": half} | place)
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    usage = {"input_tokens": 3000, "output_tokens": 10, "total_tokens": 3010}
    usage |= {
        "input_tokens_details": {"cached_tokens": 2000},
        "output_tokens_details": {"reasoning_tokens": 5},
    }
    whole = response | {"status": "completed", "output": items, "usage": usage}
    return [
        e | {"sequence_number": n}
        for n, e in enumerate([*events, {"type": "response.completed", "response": whole}])
    ]


@dataclass
class Thought:
    """A turn of Claude's with a thought of its own."""

    text: str
    turn: object


def _anthropic(turn, request):
    thought, turn = (turn.text, turn.turn) if isinstance(turn, Thought) else (THOUGHT, turn)
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 2000, "output_tokens": 1}
    message = {"id": "msg", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    signing = [
        {"type": "thinking_delta", "thinking": thought},
        {"type": "signature_delta", "signature": wire_rules.claude_signature(request, thought)},
    ]
    blocks = [({"type": "thinking", "thinking": "", "signature": ""}, signing)]
    for call in _calls(turn):
        start = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": call["name"], "input": {}}
        blocks.append(
            (start, [{"type": "input_json_delta", "partial_json": h} for h in _halves(call["arguments"])])
        )
    if isinstance(turn, str):
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in _halves(turn)])
        )
    events = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, (start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if _calls(turn) else "end_turn"}
    return [
        *events,
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]


def _gemini(turn, request):
    parts = [{"functionCall": {"name": c["name"], "args": json.loads(c["arguments"])}} for c in _calls(turn)]
    parts = parts or [{"text": turn}]
    parts[0]["thoughtSignature"] = SIGNATURE
    pieces = [[{"text": THOUGHT, "thought": True}], parts, [{"text": ""}]]
    events = [{"candidates": [{"content": {"role": "model", "parts": each}}]} for each in pieces]
    events[-1]["candidates"][0]["finishReason"] = "STOP"
    events[-1]["usageMetadata"] = {
        "promptTokenCount": 3000,
        "candidatesTokenCount": 10,
        "cachedContentTokenCount": 2000,
    }
    return events


@dataclass
class Wire:
    model: str
    path: str
    rules: object
    events: object
    error_event: dict
    key_header: str = "Authorization"
    base: str = "/v1"
    closing_events: int = 1


_CHAT_ERROR = {"error": {"message": "Upstream overloaded", "code": 502}}
_RESPONSES_ERROR = {
    "type": "error",
    "code": "server_error",
    "message": "Upstream overloaded",
    "sequence_number": 99,
}
WIRES = {
    "openai": Wire("gpt-6.1-sol", "/v1/responses", wire_rules.responses_rules, _responses, _RESPONSES_ERROR),
    "chatgpt": Wire("gpt-6.1-sol", "/v1/responses", wire_rules.plan_rules, _responses, _RESPONSES_ERROR),
    "anthropic": Wire(
        "claude-sonnet-4-6",
        "/v1/messages",
        wire_rules.anthropic_rules,
        _anthropic,
        {"type": "error", "error": {"type": "overloaded_error", "message": "Upstream overloaded"}},
        base="",
        closing_events=2,
    ),
    "gemini": Wire(
        "gemini-3.1-pro-preview",
        "/v1beta/models/gemini-3.1-pro-preview:streamGenerateContent",
        wire_rules.gemini_rules,
        _gemini,
        {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Upstream overloaded"}},
        key_header="x-goog-api-key",
        base="",
    ),
    "openrouter": Wire(
        "anthropic/claude-sonnet-4.6", "/v1/chat/completions", wire_rules.chat_rules, _openrouter, _CHAT_ERROR
    ),
    "ollama": Wire("qwen3", "/v1/chat/completions", wire_rules.chat_rules, _chat, _CHAT_ERROR, base=""),
    "compatible": Wire("scripted", "/v1/chat/completions", wire_rules.chat_rules, _chat, _CHAT_ERROR),
}


class ProviderServer(ChatServer):
    def __init__(self, provider):
        super().__init__()
        self.wire, self.key = WIRES[provider], KEY
        self.url = f"http://127.0.0.1:{self.server_port}{self.wire.base}"
        self.model, self.rules = f"{provider}:{self.wire.model}", self.wire.rules

    @property
    def given(self):
        return {"model": self.model, "base_url": self.url}

    def turned_away(self, path, headers):
        sent = headers.get(self.wire.key_header, "").removeprefix("Bearer ")
        if sent != self.key:
            return json_answer({"error": {"message": f"Incorrect API key provided: {sent}"}}, 401)
        return None if path in (self.wire.path, *self.routes) else Answer("no such path", 404)

    def stream(self, turn, request):
        if not isinstance(turn, Unfinished):
            return event_stream(self.wire.events(turn, request), done=self.rules is wire_rules.chat_rules)
        events = self.wire.events(turn.turn, request)[: -self.wire.closing_events]
        return event_stream([*events, self.wire.error_event] if turn.error else events, done=False)
