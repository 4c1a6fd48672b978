"""The JavaScript that runs in pages, assembled from `js/`."""

import secrets
from functools import cache
from pathlib import Path

WORLD = "workbench"
_FOLDER = Path(__file__).parent / "js"
# The two worlds talk through events of this name, which a page cannot guess.
_CHANNEL = f'const CHANNEL = "{secrets.token_hex(12)}";'


@cache
def early_script() -> str:
    return f"(() => {{ {_CHANNEL}\n{(_FOLDER / 'early.js').read_text(encoding='utf-8')} }})()"


@cache
def world_script() -> str:
    """It only defines a function, so a document that is never read pays next to nothing."""
    source = "\n".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("world/*.js")))
    api = "{ call, elementOf, noteRoot, noteListener, takeSuspectedHosts }"
    return (
        f'globalThis.loadWorkbench = function () {{ "use strict"; {_CHANNEL}\n{source}\nreturn {api}; }}; 0'
    )
