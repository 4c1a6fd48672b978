"""A result as the things that it lists: values, lines, rows and files."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...util.text import printable

_LABELLED = re.compile(r"(.{1,200}?): (.*)")
_MARKDOWN = re.compile(r"^(?:[-*•]|\d{1,3}[.)]|#+) |\*\*|`|\.$")
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\xad"))


class Item(NamedTuple):
    subject: str
    """A line's label, or the words of the row that a value was read in."""
    cells: dict[str, str]
    """By the names of values or columns. A line has one, with no name."""
    file: str = ""
    """The name of a file that is compared only by its digest. It may differ at each run."""

    def __str__(self) -> str:
        if self.file:
            return self.file
        if len(self.cells) > 1:
            return " | ".join(cell for name, cell in self.cells.items() if cell and not name.endswith("_url"))
        return ": ".join(filter(None, (self.label, *self.cells.values())))

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.subject, *self.cells)))


@dataclass(frozen=True, slots=True)
class Findings:
    """What one run found."""

    items: Sequence[Item]
    is_worded: bool = False
    """A model wrote it, so its case and its way of writing numbers mean nothing."""
    has_table: bool = False
    """Which may rightly have no rows."""
    has_gaps: bool = False
    """A routine skipped a step, so a value may rightly be absent."""
    results: dict[str, str] = field(default_factory=dict)
    """By task, for a model to follow next time."""
    problem: str = ""
    """Why it cannot be judged."""


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", printable(text)).translate(_UNSEEN).split())


def items_in(text: str, names: Iterable[str] = (), *, is_worded: bool = False) -> list[Item]:
    """One for each line. `names` are those of the values that a routine read, with which its labels end."""
    named = "|".join(map(re.escape, names))
    items = []
    for written in map(tidy, text.splitlines()):
        line = _MARKDOWN.sub("", written).strip() if is_worded else written
        if named and (found := re.fullmatch(rf"(?:(.*?) )??({named}):(?: (.*))?", line)):
            items.append(Item(found[1] or "", {found[2]: found[3] or ""}))
        elif found := _LABELLED.fullmatch(line):
            items.append(Item(found[1], {"": found[2]}))
        elif line:
            items.append(Item("", {"": line}))
    return items
