"""The entry point. It imports next to nothing, so that each command pays only for what it uses."""

import gc
import io
import sys


def main() -> None:
    # Imports make many objects and next to no garbage, so collecting among them is wasted time.
    gc.set_threshold(100_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):  # pages hold more than cron's or Windows's encoding can
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    words = sys.argv[1:]
    if words[:1] == ["action"] and words[1:] and not {"-h", "--help"} & set(words[:3]):
        from .action import act

        sys.exit(act(words[1:]))
    from .app import run_command_line

    run_command_line()
