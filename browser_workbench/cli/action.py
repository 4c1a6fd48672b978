"""`browser action`. The held session reads the arguments, so that this side imports next to nothing."""

import json
import os

from ..service import sockets
from ..util.errors import UsageError, WorkbenchError


def act(words: list[str]) -> int:
    """Returns the exit status."""
    plain, reference, rest = False, None, []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            rest += [word, *remaining]
        elif word == "--plain":
            plain = True
        elif word.partition("=")[0] == "--session-id":
            reference = word.partition("=")[2] or next(remaining, None)
        else:
            rest.append(word)
    command = f"action.{rest[0]}" if rest else "action"
    try:
        if not reference or not rest:
            raise sockets.HeldError(
                "usage", "Give an action and --session-id ID. `browser session create` makes a session."
            )
        session_id = sockets.find(reference)
        result = sockets.ask(session_id, "browser.command", words=rest, cwd=os.getcwd())  # noqa: PTH109
    except WorkbenchError as error:
        return failed(command, error, plain=plain)
    except OSError as error:
        return failed(
            command,
            sockets.HeldError(
                "usage", f"Cannot use the working folder: {error.strerror}. Change to another."
            ),
            plain=plain,
        )
    except KeyboardInterrupt:
        return 130
    if plain:
        print(result["text"], *(f"file: {path}" for path in result["files"]), sep="\n")
    else:
        succeeded(command, {"session_id": session_id, "result": result})
    return 0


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
