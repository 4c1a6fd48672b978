"""Files that ship inside the wheel, and sit beside the package in a checkout."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(folder: str) -> Path:
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@cache
def prompt(name: str) -> str:
    """The text of `prompts/NAME.md`."""
    return (bundled("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()
