"""Completing `@` to the name of a file."""

import itertools
import os
import re
from contextlib import suppress

from ..util.paths import expanded
from .menu import Row, matching

MENTION = re.compile(r'(?:^|(?<=\s))@(?:"([^"\n]*)|([^\s"]*))$')
_MOST = 2000


def files_for(typed: str) -> list[Row]:
    """The entries of the folder typed so far. Each row's value replaces the mention."""
    folder, slash, start = typed.rpartition("/")
    rows = []
    with (
        suppress(OSError, RuntimeError, ValueError),
        os.scandir(expanded(folder + slash)) as entries,
    ):
        for entry in itertools.islice(entries, _MOST):
            if start.startswith(".") or not entry.name.startswith("."):
                path, is_folder = folder + slash + entry.name, entry.is_dir()
                quote = '"' if " " in path else ""
                value = f"@{quote}{path}/" if is_folder else f"@{quote}{path}{quote} "
                rows.append(Row(value, entry.name + "/" * is_folder))
    return matching(sorted(rows, key=lambda row: row.label.casefold()), start)
