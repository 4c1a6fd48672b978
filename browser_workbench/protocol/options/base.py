"""How an option behaves when its session goes on later."""

from enum import Enum, auto

from pydantic import ConfigDict

from ..base import Record


class Kept(Enum):
    """Marks an option that is stored in the session's log. Grants and keys never are."""

    RESTORED = auto()
    """Only a flag overrides it."""
    FALLBACK = auto()
    """The environment overrides it too."""
    BINDING = auto()
    """A restriction: it holds in every later run, beside whatever that run is given."""


class Options(Record):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
