"""What the agent remembers between tasks, as front ends see it."""

from dataclasses import dataclass
from pathlib import Path

LONGEST_INSTRUCTIONS = 2000
LONGEST_ENTRY = 200


@dataclass(frozen=True, slots=True)
class MemoryEntry:
    """A note on a site or, with no site, a fact about the user."""

    id: str
    text: str
    site: str = ""


@dataclass(frozen=True, slots=True)
class ProposedMemory:
    id: str
    text: str
    site: str
    url: str
    """The page that the task was on."""
    session_id: str
    """Of the task, also where one of its helpers or rows made the proposal."""
    task: str
    ts_ms: int


@dataclass(frozen=True, slots=True)
class Contents:
    instructions_file: Path
    folder: Path
    instructions: str
    """As the agent is given them."""
    entries: tuple[MemoryEntry, ...]
    proposals: tuple[ProposedMemory, ...]
    problems: tuple[str, ...]
    """What the files hold that the agent is not given, and why."""
