"""The code that runs in pages, as `scripts/bundle` builds it from the TypeScript modules here."""

import json
import secrets
from functools import cache
from pathlib import Path

WORLD_NAME = "workbench"
_BUNDLES = Path(__file__).parent / "bundles"
# The two worlds talk through events of this name, which a page cannot guess.
_CHANNEL_NAME = secrets.token_hex(12)
_CHANNEL = f'const CHANNEL = "{_CHANNEL_NAME}";'


@cache
def early_script() -> str:
    return f"(() => {{ {_CHANNEL}\n{_bundle('early')}}})()"


@cache
def world_script() -> str:
    """It only defines a function, so a document that is never read pays next to nothing."""
    body = f'"use strict"; {_CHANNEL}\n{_bundle("world")}return injected;'
    return f"globalThis.loadWorkbench = function () {{ {body} }}; 0"


def command_event(command: object) -> tuple[str, str]:
    """The type and the detail of the event that gives the early script a `Command` of `notices.ts`."""
    return f"{_CHANNEL_NAME}:command", json.dumps(command)


def command_script(command: object) -> str:
    """For our isolated world."""
    kind, detail = map(json.dumps, command_event(command))
    return f"performance.dispatchEvent(new CustomEvent({kind}, {{detail: {detail}}}))"


def files_script() -> str:
    """A function to call on a file input: gives the early script its files, for a folder picker."""
    event = "new FocusEvent(`${CHANNEL}:files`, {relatedTarget: this})"
    return f"function () {{ {_CHANNEL} performance.dispatchEvent({event}); }}"


def selector_engine() -> str:
    """An expression for Playwright's `selectors.register`."""
    about = (
        "// Finds a routine's targets for the Playwright tests beside it. `browser routine export` wrote it."
    )
    return f'{about}\n(() => {{ const CHANNEL = "routine";\n{_bundle("playwright")}return injected; }})()\n'


def _bundle(name: str) -> str:
    return (_BUNDLES / f"{name}.js").read_text(encoding="utf-8")
