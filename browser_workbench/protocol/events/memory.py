"""What an agent wants remembered."""

from .base import Payload


class MemoryProposed(Payload):
    """It counts for nothing until the user accepts it."""

    type = "memory.proposed"
    proposal_id: str
    text: str
    site: str = ""
    """Empty for a fact about the user."""
    url: str = ""
    """The page that the task was on."""
