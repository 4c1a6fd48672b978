"""The JavaScript that runs in pages, as `scripts/bundle` builds it from `injected/`."""

import secrets
from functools import cache
from pathlib import Path

WORLD = "workbench"
_FOLDER = Path(__file__).parent / "injected/bundles"
# The two worlds talk through events of this name, which a page cannot guess.
_CHANNEL = f'const CHANNEL = "{secrets.token_hex(12)}";'


@cache
def early_script() -> str:
    return f"(() => {{ {_CHANNEL}\n{(_FOLDER / 'early.js').read_text(encoding='utf-8')}}})()"


@cache
def world_script() -> str:
    """It only defines a function, so a document that is never read pays next to nothing."""
    source = (_FOLDER / "world.js").read_text(encoding="utf-8")
    return (
        f'globalThis.loadWorkbench = function () {{ "use strict"; {_CHANNEL}\n{source}return injected; }}; 0'
    )
