"""`python -m browser_workbench.service.daemon STATE`: the process, from its start to its exit."""

import argparse
import asyncio
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path

from ...util.collector import paused_collector
from ...util.error_log import logging_errors
from ...util.errors import WorkbenchError
from ...util.text import one_line
from .. import address, autostart
from .listener import Listener


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("state", type=Path)
    parser.add_argument("--stay", action="store_true", help="do not exit when idle")
    parser.add_argument("--background", action="store_true", help="return once the service listens")
    parser.add_argument("--inherit", type=int, nargs=3, help="the lock, the socket and the time of the start")
    flags = parser.parse_args()
    gc.set_threshold(10_000)
    address.own_build()
    state = flags.state.absolute()
    os.chdir("/")  # or it would keep its starter's disk from being ejected
    on_ready = _go_to_background() if flags.background else lambda status: None
    with logging_errors(lambda: state, whole_process=True):
        try:
            listener = Listener.inherited(state, *flags.inherit) if flags.inherit else Listener.claim(state)
            if listener is None:  # another process serves this folder
                on_ready(0)
                return 0
            if flags.background:
                autostart.leave_starters_unit()
            with paused_collector():
                from ..caller import current_environment
                from .server import serve

            is_restarting = asyncio.run(
                serve(listener, current_environment(), stays=flags.stay, on_ready=lambda: on_ready(0))
            )
        except WorkbenchError as error:
            print(one_line(str(error), 2000), file=sys.stderr, flush=True)
            on_ready(error.exit_status)
            return error.exit_status
    if is_restarting:
        command = address.command_line(state, stays=flags.stay)
        os.execv(command[0], [*command, "--inherit", *listener.bequest()])
    return 0


def _go_to_background() -> Callable[[int], None]:
    """Forks, so that the service is no child of its starter. The parent exits with the status that it is given."""
    reading, writing = os.pipe()
    if os.fork():
        os.close(writing)
        os._exit((os.read(reading, 1) or b"\1")[0])
    os.close(reading)
    pipes = [writing]

    def report(status: int) -> None:
        if pipes:
            with open(os.devnull, "w") as nothing:  # noqa: PTH123
                os.dup2(nothing.fileno(), 2)  # the starter reads it to its end
            os.write(writing, bytes([status]))
            os.close(pipes.pop())

    return report


sys.exit(main())
