"""A download that the test holds half way."""

import threading

from .site import Answer, QuietHandler, QuietServer

HALF = b"x" * 50_000


class SlowFiles(QuietServer):
    """`/` links to export.zip. Its first half comes once `begin` is set, and the rest once `finish` is."""

    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.link = "<a href=/export.zip>Export</a>"
        self.begin, self.finish = threading.Event(), threading.Event()
        self.begin.set()
        self.cuts_off = False

    def __exit__(self, *_):
        self.begin.set()
        self.finish.set()
        super().__exit__()


class _Handler(QuietHandler):
    def do_GET(self):
        if self.path not in ("/export.zip", "/poll"):
            return self.answer(Answer(self.server.link))
        self.server.begin.wait()
        headers = {"Content-Type": "application/zip", "Content-Length": 2 * len(HALF)}
        self.answer(Answer(HALF, headers=headers | {"Content-Disposition": "attachment"}))
        self.server.finish.wait()
        return None if self.server.cuts_off else self.wfile.write(HALF)
