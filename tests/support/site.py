"""A loopback web site whose pages report back what happened to them."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.waiting import until

# The request is synchronous, so a value has arrived by the time the action that caused it replies.
HEAD = """<!doctype html><meta charset="utf-8"><title>Test</title><script>
const tell = (value) => { const r = new XMLHttpRequest(); r.open("PUT", "/told", false); r.send(JSON.stringify(value ?? null)); };
const $ = (selector) => document.querySelector(selector);
</script>"""


@dataclass
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Visit:
    method: str
    host: str
    path: str
    query: dict
    headers: dict
    body: bytes


class QuietServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.closing = threading.Event()

    def handle_error(self, request, client_address):
        pass

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def answer(self, answer):
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        usual = {
            "Content-Type": "text/html; charset=utf-8",
            "Cache-Control": "no-store",
            "Content-Length": len(body),
        }
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (usual | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)


class Site(QuietServer):
    """`routes` maps a path to HTML, an Answer, or a function from a Visit to either.

    `?delay=MS` holds back any answer, and `/echo?text=` says its text. In HTML, `{other}` is this
    site under another host name, which the browser treats as another site.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.routes = {
            "/echo": lambda visit: Answer(visit.query.get("text", "")),
            "/favicon.ico": Answer(status=204),
        }
        self.told = []
        self.visits = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.other = f"http://localhost:{self.server_port}"

    def page(self, html, path="/"):
        self.routes[path] = html
        return self.url + path

    async def until_told(self, count=1):
        """A page's requests pass through the event loop, so it must keep running."""
        await until(lambda: len(self.told) >= count, 30)


class _Handler(QuietHandler):
    def do_GET(self):
        site, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        visit = Visit(self.command, self.headers["Host"], url.path, query, dict(self.headers), self.body())
        if url.path == "/told":
            site.told.append(json.loads(visit.body))
            return self.answer(Answer())
        site.visits.append(visit)
        site.closing.wait(int(query.get("delay", 0)) / 1000)
        route = site.routes.get(url.path, Answer("<h1>Not found</h1>", 404))
        route = route(visit) if callable(route) else route
        if isinstance(route, str):
            route = Answer(HEAD + route.replace("{other}", site.other).replace("{home}", site.url))
        return self.answer(route)

    do_POST = do_PUT = do_GET
