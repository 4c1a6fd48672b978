"""As much of a file as fits in one reply, in numbered lines, and how to go on from there."""

from dataclasses import dataclass, field

from ...protocol.effects import whole_lines
from ...protocol.messages import Image
from ...util.redaction import redact
from ...util.text import printable
from ..processes import SHOWN

MOST_PICTURES = 4


@dataclass(frozen=True, slots=True)
class Extent:
    """Where to start, and how much to show at most."""

    offset: int = 1
    column: int = 0
    page: int | None = None
    sheet: str | None = None
    lines: int = 2000
    characters: int = SHOWN
    pictures: int = MOST_PICTURES


@dataclass(frozen=True, slots=True)
class Excerpt:
    text: str
    summary: str
    """What the file is, in people's words."""
    images: tuple[Image, ...] = ()
    is_cut: bool = False
    """The file goes on after it."""
    wording: tuple[str, ...] = ()
    is_table: bool = False
    """These two say of `text` what they say of an `Output`'s."""


def safe_lines(text: str) -> list[str]:
    """Secrets go before anything is cut, so that no cut can fall inside one."""
    text = redact(printable(text.replace("\r\n", "\n").replace("\r", "\n")))
    return text.removesuffix("\n").split("\n") if text else []


@dataclass
class Listing:
    """Fills up line by line. The numbers also keep a file's text from starting a line of the reply."""

    extent: Extent
    way_on: str = ""
    """Once it is full, the arguments that show the rest."""
    _shown: list[str] = field(default_factory=list)
    _wording: list[str] = field(default_factory=list)
    _lines: int = 0
    _used: int = 0

    @property
    def text(self) -> str:
        return "\n".join(self._shown)

    def excerpt(self, summary: str, images: tuple[Image, ...] = (), *, is_table: bool = False) -> Excerpt:
        wording = tuple(dict.fromkeys(self._wording))
        return Excerpt(self.text, summary, images, bool(self.way_on), wording, is_table)

    def remark(self, words: str) -> None:
        self._shown.append(f"({words})")
        self._wording += whole_lines(self._shown[-1])
        self._used += len(words) + 3

    def add(self, number: int, line: str) -> bool:
        """False if not all of it fits."""
        column = self.extent.column if number == self.extent.offset and not self._lines else 0
        line, room = line[column:], max(self.extent.characters - self._used, 0)
        if self._lines >= self.extent.lines or (len(line) >= room and (self._lines or not room)):
            self.way_on = f"offset={number}"
            return False
        self._shown.append(f"{number}\t{line[:room]}")
        self._wording.append(f"\n{number}\t")
        self._lines += 1
        self._used += len(self._shown[-1]) + 1
        if len(line) > room:
            self.way_on = f"offset={number} column={column + room}"
        return not self.way_on
