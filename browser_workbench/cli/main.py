"""The entry point. It imports next to nothing, so that each command pays only for what it uses."""

import gc
import os
import sys


def main() -> None:
    # Imports make many objects and next to no garbage, so collecting often is wasted time. Any more
    # seldom than this, and a long batch's garbage shows as growth.
    gc.set_threshold(10_000)
    try:
        if (status := _ask_the_service(sys.argv[1:])) is not None:
            sys.stdout.flush()
            sys.exit(status)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    from ..util.collector import paused_collector

    with paused_collector():
        from .app import run_command_line

    run_command_line()


def _ask_the_service(words: list[str]) -> int | None:
    """The exit status of a command whose words the service reads. None if the command has yet to be run."""
    if {"-h", "--help"} & set(words[: words.index("--")] if "--" in words else words):
        return None
    match words:
        case ["do", *steps]:
            from .do import do

            return do(steps)
        case ["action", *action] if action:
            from .action import act

            return act(action)
        case ["session", "create", *flags]:
            from .create import create

            return create(flags)
        case ["run", *rest]:
            from ..service.expected_model import expect_task

            expect_task(rest)
    return None
