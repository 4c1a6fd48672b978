"""Why a channel did not take a notice."""

from ...util.errors import WorkbenchError


class NotDelivered(WorkbenchError):
    """The message is shown and stored, so it never holds a webhook's address."""
