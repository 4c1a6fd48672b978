"""Paths as people write them."""

import os
from pathlib import Path


def expanded(written: str | os.PathLike[str]) -> Path:
    """`~$draft.docx` is a file's name, not a user's, and `Path.expanduser` would raise at it."""
    return Path(os.path.expanduser(written))  # noqa: PTH111
