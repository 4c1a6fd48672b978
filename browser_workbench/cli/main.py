"""The entry point. It imports next to nothing, so that each command pays only for what it uses."""

import gc
import sys


def main() -> None:
    # Imports make many objects and next to no garbage, so collecting often is wasted time. Any more
    # seldom than this, and a long batch's garbage shows as growth.
    gc.set_threshold(10_000)
    words = sys.argv[1:]
    if words[:1] == ["action"] and words[1:] and not {"-h", "--help"} & set(words[:3]):
        from .action import act

        sys.exit(act(words[1:]))
    from .app import run_command_line

    run_command_line()
