"""An update that rewrites the program's files while the service runs on them."""

import pkgutil
import time
from contextlib import suppress
from importlib import import_module

from ...util.bundled import bundled, prompt
from ...util.installation import is_superseded
from .. import address

_LOOK_EVERY_S = 30
_PROGRAM = __name__.partition(".")[0]
_NEVER_RUN_HERE = {"cli", "tui", "sdk", "mcp", "migrations", "__main__"}


class UpdateWatch:
    """For an update that the service was not told of, as by pip or git."""

    def __init__(self) -> None:
        self._looked_at, self._seen = time.monotonic(), address.own_build()
        self._has_found_one = False

    def has_found_one(self) -> bool:
        """Only once the files have stopped changing."""
        if time.monotonic() - self._looked_at >= _LOOK_EVERY_S:
            earlier, self._seen, self._looked_at = self._seen, address.installed_build(), time.monotonic()
            self._has_found_one = is_superseded() or earlier == self._seen != address.own_build()
        return self._has_found_one


def load_everything() -> None:
    """Reads now what it would read late, so that its tasks never run on a mix of two versions."""
    from ...page.injected import early_script, world_script

    _import_all(_PROGRAM)
    early_script()
    world_script()
    for path in bundled("prompts").rglob("*.md"):
        prompt(path.relative_to(bundled("prompts")).with_suffix("").as_posix())


def _import_all(name: str) -> None:
    with suppress(ImportError):  # it needs an extra that is not installed
        for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", ())):
            if module.name not in _NEVER_RUN_HERE:
                _import_all(f"{name}.{module.name}")
