"""Where an element stood, in the words that told it from its lookalikes."""

from .base import Record


class Place(Record):
    """Holds only what was needed to find this element, and no other, when it was acted on."""

    row: tuple[str, ...] = ()
    """The texts that identify its row."""
    section: str = ""
    heading: str = ""
    after: str = ""
    """The text just before it."""
    column: str = ""
    nth: int | None = None
    """Set when only its position among its lookalikes told it from them. Counts from 1."""
    unique: tuple[str, ...] = ()
    """Every text of its row that no lookalike's row had."""
    text: str = ""
    """All that it said, for an element that was read."""
    checked: bool | None = None
    password: bool = False
