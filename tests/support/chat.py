"""A loopback Chat Completions server that plays a script."""

import itertools
import json
import queue

from .site import Answer, QuietHandler, QuietServer

_call_ids = itertools.count(1)


def call(tool, /, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


class ChatServer(QuietServer):
    """Each request takes the next turn, waiting for one if need be.

    A turn is text, a `call`, a list of calls, an Answer, or a function from the request to any of those.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.arrivals = queue.Queue()
        self._turns = queue.Queue()

    def script(self, *turns):
        for turn in turns:
            self._turns.put(turn)

    def next_request(self, seconds=90):
        return self.arrivals.get(timeout=seconds)

    def next_turn(self, request):
        turn = self._turns.get()
        return turn(request) if callable(turn) else turn


def tool_replies(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def streamed(turn, request):
    if isinstance(turn, str):
        deltas, reason = [{"content": word} for word in turn.splitlines(keepends=True)], "stop"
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
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage})
    envelope = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
    events = [*(json.dumps(envelope | chunk) for chunk in chunks), "[DONE]"]
    return Answer(
        "".join(f"data: {event}\n\n" for event in events), headers={"Content-Type": "text/event-stream"}
    )


class _Handler(QuietHandler):
    def do_GET(self):
        listing = {"object": "list", "data": [{"id": "scripted"}]}
        self.answer(Answer(json.dumps(listing), headers={"Content-Type": "application/json"}))

    def do_POST(self):
        request = json.loads(self.body())
        self.server.requests.append(request)
        self.server.arrivals.put(request)
        turn = self.server.next_turn(request)
        self.answer(turn if isinstance(turn, Answer) else streamed(turn, request))
