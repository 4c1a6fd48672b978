"""The entry point. It imports next to nothing, so that each command pays only for what it uses."""

import gc
import os
import sys


def main() -> None:
    # Imports make many objects and next to no garbage, so collecting often is wasted time. Any more
    # seldom than this, and a long batch's garbage shows as growth.
    gc.set_threshold(10_000)
    words = sys.argv[1:]
    flags = words[: words.index("--")] if "--" in words else words
    if (words[:1] == ["do"] or (words[:1] == ["action"] and words[1:])) and not {"-h", "--help"} & set(flags):
        from .action import act
        from .do import do

        try:
            status = (do if words[0] == "do" else act)(words[1:])
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 0
        sys.exit(status)
    from .app import run_command_line

    run_command_line()
