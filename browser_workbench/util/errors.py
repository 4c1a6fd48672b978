"""Errors meant for the user. The message names the cause and the next step."""


class WorkbenchError(Exception):
    """The work could not be done."""

    exit_status = 1

    def __str__(self) -> str:
        from .redaction import redact  # at the top, it would double the start-up of `browser action`

        return redact(super().__str__())


class UsageError(WorkbenchError):
    """The request was wrong, or something has to be set up first."""

    exit_status = 2


class BrowserBusy(UsageError):
    """An agent is working in the session's tabs."""


class StoreError(WorkbenchError):
    """The log could not be read or written."""
