"""What a check has found."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "note", "problem"]


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    level: Level
    """A `problem` keeps tasks from running, or costs money."""
    text: str
