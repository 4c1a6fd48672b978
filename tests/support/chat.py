"""A loopback Chat Completions server that plays a script, and rejects what a real one would."""

import itertools
import json
import queue
from urllib.parse import urlsplit

from browser_workbench.util.bundled import prompt

from .site import Answer, QuietHandler, QuietServer
from .wire_rules import chat_rules

_call_ids = itertools.count(1)


def call(tool, /, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


def json_answer(body, status=200, **headers):
    return Answer(json.dumps(body), status, {"Content-Type": "application/json"} | headers)


def error_answer(status, message, **headers):
    return json_answer({"error": {"message": message}}, status, **headers)


class ChatServer(QuietServer):
    """Each request takes the next turn, waiting for one if need be.

    A turn is text, a `call`, a list of calls, an Answer, or a function from the request to any of those.
    A request for a summary takes no turn, and is kept in `summarised`. `routes` holds other paths' JSON.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.summarised = []
        self.rejected = []
        self.arrivals = queue.Queue()
        self.routes = {"/v1/models": {"object": "list", "data": [{"id": "scripted"}]}}
        self.rules = chat_rules
        self._turns = queue.Queue()

    def script(self, *turns):
        for turn in turns:
            self._turns.put(turn)

    def next_request(self, seconds=90):
        return self.arrivals.get(timeout=seconds)

    def next_turn(self, request):
        turn = self._turns.get()
        return turn(request) if callable(turn) else turn

    def turned_away(self, path, headers):
        return None

    def stream(self, turn, request):
        return streamed(turn, request)

    def refusal(self, reason):
        return error_answer(400, reason)

    def reply_to(self, request):
        try:
            self.rules(request)
        except (AssertionError, KeyError, ValueError) as broken:
            self.rejected.append(request)
            return self.refusal(str(broken) if isinstance(broken, AssertionError) else repr(broken))
        if "tools" not in request and json.dumps(prompt("summary")) in json.dumps(request):
            self.summarised.append(request)
            return self.stream(f"Summary number {len(self.summarised)}.", request)
        self.requests.append(request)
        self.arrivals.put(request)
        turn = self.next_turn(request)
        return turn if isinstance(turn, Answer) else self.stream(turn, request)


def tool_replies(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def chunk(delta, finish_reason=None, **rest):
    envelope = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]} | rest


def chat_events(turn, request):
    if isinstance(turn, str):
        deltas, reason = [{"content": line} for line in turn.splitlines(keepends=True)], "stop"
    else:
        calls = enumerate(turn if isinstance(turn, list) else [turn])
        deltas = [
            {
                "tool_calls": [
                    {"index": index, "id": f"call_{next(_call_ids)}", "type": "function", "function": each}
                ]
            }
            for index, each in calls
        ]
        reason = "tool_calls"
    tokens = len(json.dumps(request)) // 4
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    is_asked = request.get("stream_options", {}).get("include_usage")
    is_asked = is_asked or request.get("usage", {}).get("include")  # OpenRouter's way
    return [*map(chunk, deltas), chunk({}, reason, usage=usage if is_asked else None)]


def costing(dollars, turn):
    """A turn whose answer states its cost."""

    def answer(request):
        events = chat_events(turn, request)
        events[-1]["usage"]["cost"] = dollars
        return event_stream(events)

    return answer


def event_stream(events, done=True):
    named = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True)]
    return Answer(
        "".join(lines) + ("data: [DONE]\n\n" if done else ""), headers={"Content-Type": "text/event-stream"}
    )


def streamed(turn, request):
    return event_stream(chat_events(turn, request))


class _Handler(QuietHandler):
    def do_POST(self):
        server, path, body = self.server, urlsplit(self.path).path, self.body()
        if refusal := server.turned_away(path, self.headers):
            self.answer(refusal)
        elif path in server.routes:
            route = server.routes[path]
            route = route(body) if callable(route) else route
            self.answer(route if isinstance(route, Answer) else json_answer(route))
        else:
            self.answer(server.reply_to(json.loads(body)) if body else Answer("no such path", 404))

    do_GET = do_POST
