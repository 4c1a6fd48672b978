"""Loopback stand-ins for the providers: each speaks one wire format, strictly.

Thoughts, their summaries and usage are sent only to a request that asks as the real provider requires.
"""

import itertools
import json
from dataclasses import dataclass, replace
from functools import partial

from . import wire_rules
from .chat import ChatServer, chat_events, chunk, event_stream, json_answer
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


@dataclass
class Thought:
    """A turn with a thought of its own."""

    text: str
    turn: object


def _thought_of(turn):
    return (turn.text, turn.turn) if isinstance(turn, Thought) else (THOUGHT, turn)


def _calls(turn):
    return [] if isinstance(turn, str) else turn if isinstance(turn, list) else [turn]


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(turn, request, field="reasoning"):
    thought, turn = _thought_of(turn)
    return [chunk({field: thought}), *chat_events(turn, request)]


def _mistral(turn, request):
    thought, turn = _thought_of(turn)
    events = chat_events(turn, request)
    for delta in (event["choices"][0]["delta"] for event in events):
        if "content" in delta:
            delta["content"] = [{"type": "text", "text": delta["content"]}]
        for call in delta.get("tool_calls", ()):
            call["id"] = f"{next(_ids):09}"
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": thought}]}
    return [chunk({"content": [thinking]}), *events]


def _ollama(turn, request):
    said = [{"thinking": THOUGHT}] if request.get("think", True) else []
    said += [{"content": half} for half in _halves(turn)] if isinstance(turn, str) else []
    said += [
        {"tool_calls": [{"function": {"name": call["name"], "arguments": json.loads(call["arguments"])}}]}
        for call in _calls(turn)
    ]
    events = [{"message": {"role": "assistant", "content": ""} | each, "done": False} for each in said]
    read = min(_ollama_tokens(request), _ollama_window(request))
    return [*events, {"done": True, "done_reason": "stop", "prompt_eval_count": read, "eval_count": 10}]


def _ollama_tokens(request):
    return len(json.dumps(request)) // 4


def _ollama_window(request):
    return request.get("options", {}).get("num_ctx", 4096)


def _openrouter(turn, request):
    first, *rest = [event | {"provider": "Anthropic"} for event in chat_events(turn, request)]
    thought = {
        "type": "reasoning.text",
        "text": THOUGHT,
        "signature": SIGNATURE,
        "format": "anthropic-claude-v1",
    }
    if request.get("usage", {}).get("include"):
        rest[-1]["usage"]["cost"] = 0.0123
    if "-4" in request["model"] and "reasoning" not in request:
        return [first, *rest]
    return [first | {"choices": [{"index": 0, "delta": {"reasoning_details": [thought]}}]}, first, *rest]


def _responses(turn, request):
    response = {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "output": [],
    }
    summary = [{"type": "summary_text", "text": THOUGHT}] if "summary" in request.get("reasoning", {}) else []
    thought = {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": summary}
    if "reasoning.encrypted_content" in request.get("include", ()):
        thought["encrypted_content"] = SIGNATURE
    items = [thought] if wire_rules.gpt_reasons(request) else []
    groups = [each["name"] for each in request.get("tools", ()) if each["type"] == "namespace"]
    home = {"namespace": groups[0]} if groups else {}
    for call in _calls(turn):
        items.append(
            {"type": "function_call", "id": f"fc_{next(_ids)}", "call_id": f"call_{next(_ids)}"} | call | home
        )
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "content": content})
    events = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        blank = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(
            item["type"], {"summary": []}
        )
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | blank})
        for part in item.get("summary", ()):
            summarised = place | {"summary_index": 0}
            events.append(
                {"type": "response.reasoning_summary_part.added", "part": part | {"text": ""}} | summarised
            )
            events.append(
                {"type": "response.reasoning_summary_text.delta", "delta": part["text"]} | summarised
            )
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


def _anthropic(turn, request):
    """Claude 4 thinks only when asked to. A later one always does, and tells of it only when asked to."""
    (thought, turn), asked, is_old = _thought_of(turn), request.get("thinking", {}), "-4" in request["model"]
    if asked.get("display", "summarized" if is_old else "omitted") != "summarized":
        thought = ""
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 2000, "output_tokens": 1}
    message = {"id": "msg", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    signing = [
        {"type": "thinking_delta", "thinking": thought},
        {"type": "signature_delta", "signature": wire_rules.claude_signature(request, thought)},
    ]
    blocks = [({"type": "thinking", "thinking": "", "signature": ""}, signing)] if asked or not is_old else []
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
    pieces = [parts, [{"text": ""}]]
    if wire_rules.gemini_thinking(request).get("includethoughts"):
        pieces.insert(0, [{"text": THOUGHT, "thought": True}])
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
    provider: str | None = None
    """For a server that is reached as another provider."""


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
        "claude-sonnet-5-6",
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
        "anthropic/claude-sonnet-5.6",
        "/v1/chat/completions",
        wire_rules.openrouter_rules,
        _openrouter,
        _CHAT_ERROR,
    ),
    "ollama": Wire(
        "qwen3", "/api/chat", wire_rules.ollama_rules, _ollama, {"error": "The runner stopped"}, base=""
    ),
    "compatible": Wire("scripted", "/v1/chat/completions", wire_rules.chat_rules, _chat, _CHAT_ERROR),
}
_compatible = partial(replace, WIRES["compatible"], provider="compatible")
WIRES |= {
    "deepseek": _compatible(
        rules=wire_rules.deepseek_rules, events=partial(_chat, field="reasoning_content")
    ),
    "mistral": _compatible(rules=wire_rules.mistral_rules, events=_mistral),
    "llama.cpp": _compatible(rules=wire_rules.llama_cpp_rules),
    "groq": _compatible(rules=wire_rules.groq_rules),
}


class ProviderServer(ChatServer):
    def __init__(self, provider):
        super().__init__()
        self.wire, self.key = WIRES[provider], KEY
        self.url = f"http://127.0.0.1:{self.server_port}{self.wire.base}"
        self.provider = self.wire.provider or provider
        self.model, self.rules = f"{self.provider}:{self.wire.model}", self.wire.rules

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
            return self.framed(self.wire.events(turn, request), done=self.wire.path.endswith("/completions"))
        events = self.wire.events(turn.turn, request)[: -self.wire.closing_events]
        return self.framed([*events, self.wire.error_event] if turn.error else events, done=False)

    def framed(self, events, done):
        return event_stream(events, done)


class OllamaServer(ProviderServer):
    """At its default settings, with one model. `shown` is what it says of that model."""

    def __init__(self):
        super().__init__("ollama")
        self.default_window, self.loaded_window, self.loads = 4096, None, 0
        self.shown = {
            "capabilities": ["completion", "tools", "thinking", "vision"],
            "model_info": {"general.architecture": "qwen3", "qwen3.context_length": 262_144},
        }
        self.routes = {
            "/api/show": lambda body: self.shown,
            "/api/generate": lambda body: self._load(self.default_window),
            "/api/ps": lambda body: {
                "models": [{"name": "qwen3:latest", "context_length": self.loaded_window}] * (self.loads > 0)
            },
        }

    def _load(self, window):
        self.loads += window != self.loaded_window
        self.loaded_window = window
        return {"done": True}

    def reply_to(self, request):
        self._load(_ollama_window(request))
        if request.get("think") and "thinking" not in self.shown["capabilities"]:
            return self.refusal('"qwen3" does not support thinking')
        if _ollama_tokens(request) > self.loaded_window and request.get("truncate") is False:
            return self.refusal("the input length exceeds the context length")
        return super().reply_to(request)

    def refusal(self, reason):
        return json_answer({"error": reason}, 400)

    def framed(self, events, done):
        return json_lines(events)


def json_lines(events):
    lines = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    return Answer(lines, headers={"Content-Type": "application/x-ndjson"})


def server_of(provider):
    return OllamaServer() if provider == "ollama" else ProviderServer(provider)
