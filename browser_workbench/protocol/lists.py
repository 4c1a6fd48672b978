"""A list in the words by which a routine finds it again, whatever rows it has by then."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from .base import Record


class SavedList(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    title: str = ""
    """The heading over it. Its numbers may differ."""
    headings: tuple[str, ...] = ()
    """Those of its columns. It must still have them all."""
    within: str = ""
    """A CSS selector for the table, or for what holds the rows."""
    rows: str = ""
    """A row's tag and classes, with `+ N` if N siblings belong to it. `(cells)` or `(columns)` if no element is a row."""
    groups: Literal["", "titles", "lines"] = ""
    """What its `group` column holds: the titles over like lists, or the lines among its rows."""
    columns: tuple[str, ...] = ()
    """The file's columns, in their order."""
    parts: dict[str, str] = Field(default_factory=dict)
    """For each column without a heading, the way to its value in a row, and the kind of value."""

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
