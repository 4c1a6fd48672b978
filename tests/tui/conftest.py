import json
import threading

import pytest

from tests.support.providers import json_lines
from tests.support.site import Answer, QuietHandler, QuietServer


class _Ollama(QuietHandler):
    def do_GET(self):
        self._json({"models": [{"name": name} for name in ("gemma", "qwen", "broken")]})

    def do_POST(self):
        request = json.loads(self.body())
        if self.path != "/api/chat":
            return self._json({"capabilities": [] if request["model"] == "gemma" else ["tools"]})
        self.server.requests.append(request)
        self.server.open.wait(60)
        if request["model"] == "broken":
            return self.answer(Answer('{"error": "no such model"}', status=404))
        return self.answer(json_lines([{"message": {"content": "Hello from qwen"}, "done": True}]))

    def _json(self, value):
        self.answer(Answer(json.dumps(value), headers={"Content-Type": "application/json"}))


@pytest.fixture(autouse=True)
def ollama(monkeypatch, isolated):
    """Set-up looks for an Ollama, and must never find the developer's."""
    with QuietServer(_Ollama) as server:
        server.requests, server.open = [], threading.Event()
        server.open.set()
        monkeypatch.setenv("OLLAMA_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("NO_COLOR", raising=False)
        yield server
