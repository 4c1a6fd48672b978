"""The demo: the bundled shop, served on loopback, and the sessions that order from it."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ..protocol.tasks import Caller
from ..routines.record.save import save_routine
from ..session.runners import start_routine
from ..session.runtime import Runtime
from ..session.session import AgentWork, Session, SessionConfig
from .script import TASK, ScriptedModel


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def open_shop() -> Iterator[str]:
    """Gives its address."""
    handler = partial(_Handler, directory=str(Path(__file__).with_name("site")))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


async def start_demo(runtime: Runtime, shop_url: str, caller: Caller, *, pace_s: float = 0) -> Session:
    work = AgentWork(ScriptedModel(shop_url, pace_s))
    return await runtime.start(TASK, _managed(caller), SessionConfig(work), kind="demo")


async def repeat_as_routine(runtime: Runtime, session_id: str, caller: Caller) -> Session:
    """The finished demo, replayed for another customer. The routine is not kept, since the shop will be gone."""
    with tempfile.TemporaryDirectory() as folder:
        used = {"customer": "Ada Lovelace", "quantity": "2"}
        saved = await save_routine(runtime.store, session_id, str(Path(folder) / "order-lamps.yaml"), used)
    return await start_routine(
        runtime,
        saved.routine,
        {"customer": "Grace Hopper", "quantity": "3"},
        _managed(caller),
    )


def _managed(caller: Caller) -> Caller:
    """Whatever browser is set up: a cloud could not reach the shop."""
    browser = "headed" if caller.options.get("browser") == "headed" else "headless"
    return caller.with_options(caller.options | {"browser": browser})
