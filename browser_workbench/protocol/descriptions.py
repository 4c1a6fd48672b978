"""Every way in which an element could be described when it was acted on. Saving a routine chooses among them."""

from typing import Literal

from pydantic import Field

from .base import Record


class Text(Record):
    """A run of text in an element or in its row."""

    text: str
    changes: Literal["seldom", "often", "by_itself"] = "seldom"
    """Amounts, counts, dates and positions change often, and times such as "3m ago" by themselves."""
    column: str = ""
    title: bool = False
    """It is set off as its row's name."""
    link: bool = False
    unique: bool = False
    """No row near it, and no lookalike's row, has it."""
    own: bool = False
    """It stands inside the element itself."""


class Rivals(Record):
    """Other elements of the same role, of which the same descriptions hold."""

    shares: tuple[str, ...]
    """Keys of `Descriptions.parts`, `name`, `stem`, and `row N` or `text N` for the text of that index."""
    before: int = 0
    """How many of them come first on the page."""


class Descriptions(Record):
    shows: Literal["name", "caption", "choice", "setting", "value", "entry", "content"] = "name"
    """What its name is: its own, the words beside a field, what a picker holds, that after a term and a colon,
    what a cell holds, a control's words that differ from row to row, or what an editor holds."""
    stem: str = ""
    """Its name without the count in it, if it has one."""
    texts: tuple[Text, ...] = ()
    """Its own, if it has several."""
    parts: dict[str, str] = Field(default_factory=dict)
    """By the keys of a routine's target, such as `column` and `test_id`."""
    section_lasts: bool = False
    """Its section is not named after the record on show."""
    row: tuple[Text, ...] = ()
    standing: Literal["row", "listed", "repeated", "alone"] = "alone"
    """It is a row; it is in one of a list's records; it is in something that merely repeats; or none of these."""
    needs_cell: bool = False
    """Its row is a line of a CSS grid, which only a target with `column` or `cell` takes for a row."""
    usual: tuple[str, ...] | None = None
    """The words of its name and its row that most other rows have too. None if there are no others."""
    rivals: tuple[Rivals, ...] = ()
    under: tuple[str, ...] = ()
    """The headings over it, nearest first."""
    beside: tuple[str, ...] = ()
    """The lines around it, or the texts of its row."""
    filled: tuple[str, ...] = ()
    """What the page itself had put into the text fields around it."""
