"""MiniWoB++ (Farama Foundation): its own pages, served on loopback and judged by their own reward."""

import asyncio
import json
import secrets
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..batch.jobs import Job, Jobs
from ..batch.plan import Plan
from ..protocol.rows import Row, RowOutcome
from ..util.bundled import prompt
from ..util.errors import UsageError

_EPISODE_SCRIPT = Path(__file__).with_name("episode.js")


def pages_folder() -> Path:
    """The package is found but not imported, so its heavy dependencies need not be there."""
    spec = find_spec("miniwob")
    if spec is None or spec.origin is None:
        raise UsageError(
            "MiniWoB++ is not installed. Run `pip install --no-deps miniwob`, "
            "or add `--target DIR` to that and put DIR on PYTHONPATH."
        )
    return Path(spec.origin).parent / "html"


def miniwob_tasks() -> list[dict[str, str]]:
    return [{"task": name} for name in sorted(page.stem for page in pages_folder().glob("miniwob/*.html"))]


class MiniWobJobs(Jobs):
    """A row's repeat is its seed, so every model meets the same problems."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._episodes: dict[int, str] = {}
        self._rewards: dict[str, float | None] = {}
        handler = partial(_Pages, self._rewards, directory=str(pages_folder()))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def job(self, row: Row) -> Job:
        episode = self._episodes[row.number] = secrets.token_hex(4)
        self._rewards[episode] = None
        page = f"miniwob/{row.cells['task']}.html?seed={row.cells['repeat']}&episode={episode}"
        task = prompt("miniwob").format(url=f"http://127.0.0.1:{self._server.server_port}/{page}")
        return Job(task=task, options={"model": row.cells["model"]})

    def judged(self, row: Row, outcome: RowOutcome) -> RowOutcome:
        """What the agent says of its own work does not count."""
        reward = self._rewards.pop(self._episodes.pop(row.number, ""), None)
        if reward is None and outcome.state == "pending":  # its page ends with this run, so it starts afresh
            return outcome.model_copy(update={"steps": 0})
        if reward is None and outcome.state != "done":
            return outcome
        verdict = {"state": "done", "error": ""}
        if reward is None or reward <= 0:
            verdict = {"state": "failed", "error": "The page gave no reward."}
        return outcome.model_copy(update=verdict | {"result": "" if reward is None else f"reward {reward:g}"})

    async def aclose(self) -> None:
        await asyncio.to_thread(self._server.shutdown)
        self._server.server_close()


class _Pages(SimpleHTTPRequestHandler):
    def __init__(self, rewards: dict[str, float | None], *arguments: Any, **keywords: Any) -> None:
        self._rewards = rewards
        super().__init__(*arguments, **keywords)

    def do_GET(self) -> None:
        page = Path(self.translate_path(self.path))
        if not (urlsplit(self.path).query and page.suffix == ".html" and page.is_file()):
            return super().do_GET()
        return self._answer(page.read_bytes() + b"<script>" + _EPISODE_SCRIPT.read_bytes() + b"</script>")

    def do_POST(self) -> None:
        report = json.loads(self.rfile.read(min(int(self.headers["Content-Length"]), 1000)))
        # Only the first ending counts, so that reloading the page is no second chance.
        if self._rewards.get(report["episode"], 0) is None:
            self._rewards[report["episode"]] = float(report["reward"])
        self._answer(b"")

    def _answer(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
