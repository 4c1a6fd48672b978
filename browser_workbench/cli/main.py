"""The entry point. It imports next to nothing, so that each command pays only for what it uses."""


def main() -> None:
    from .app import run_command_line

    run_command_line()
