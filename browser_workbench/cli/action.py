"""`browser action`. The held session reads the arguments, so that this side imports next to nothing."""

import json
import os
import sys

from ..service import sockets
from ..util.errors import UsageError, WorkbenchError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FLAGS = {"--plain": "--plain", "--quiet": "--quiet", "-q": "--quiet"}


def act(words: list[str]) -> int:
    """Returns the exit status."""
    reference, flags, rest = own_options(words)
    command = f"action.{rest[0]}" if rest else "action"

    def ask() -> int:
        if not reference or not rest:
            raise sockets.HeldError(
                "usage", "Give an action and --session-id ID. `browser session create` makes a session."
            )
        session_id, cwd = sockets.find(reference), os.getcwd()  # noqa: PTH109
        result = sockets.ask(
            session_id, "browser.command", words=with_piped_code(rest), cwd=cwd, quiet="--quiet" in flags
        )
        if "--plain" in flags:
            return printed(result)
        if result.get("partly_done"):
            raise sockets.HeldError("partly_done", result["text"].partition("\n")[2])
        succeeded(command, {"session_id": session_id, "result": result})
        return 0

    return reported(command, ask, plain="--plain" in flags)


def with_piped_code(words: list[str]) -> list[str]:
    """Python has too many quotes for a command line, so `run_code` also takes it from standard input."""
    if words[:1] == ["run_code"] and (words[-1] == "-" or not (words[1:] or sys.stdin.isatty())):
        return [*(words[:-1] or words), "--", sys.stdin.read()]
    return words


def own_options(words: list[str]) -> tuple[str | None, set[str], list[str]]:
    """The session's id, the flags that this side reads, and the other words."""
    reference, flags, rest = None, set(), []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            rest += [word, *remaining]
        elif word in _FLAGS:
            flags.add(_FLAGS[word])
        elif word.partition("=")[0] == "--session-id":
            reference = word.partition("=")[2] or next(remaining, "")
        else:
            rest.append(word)
    return reference, flags, rest


def printed(result: "dict[str, Any]") -> int:
    print(result["text"], *(f"file: {path}" for path in result["files"]), sep="\n")
    return int(result.get("partly_done", False))


def reported(command: str, ask: "Callable[[], int]", *, plain: bool) -> int:
    try:
        return ask()
    except WorkbenchError as error:
        return failed(command, error, plain=plain)
    except BrokenPipeError:
        raise
    except OSError as error:
        unusable = f"Cannot use the working folder: {error.strerror}. Change to another."
        return failed(command, sockets.HeldError("usage", unusable), plain=plain)
    except KeyboardInterrupt:
        return 130


def succeeded(command: str, fields: dict[str, object]) -> None:
    print(json.dumps({"ok": True, "command": command, **fields}))


def failed(command: str, error: WorkbenchError, *, plain: bool = False) -> int:
    code = getattr(error, "code", None)
    if not isinstance(code, str):
        code = "usage" if error.exit_status == UsageError.exit_status else "failed"
    # A held session's words are redacted already, and loading the redactor takes longer than an action.
    message = error.args[0] if isinstance(error, sockets.HeldError) else str(error)
    if plain:
        print(f"refused: {code}: {message}")
    else:
        print(json.dumps({"ok": False, "command": command, "error": code, "message": message}))
    return error.exit_status
