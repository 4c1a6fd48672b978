"""Why a browser could not be had. Each message ends with the next step."""

from ..protocol.events.browser import Condition
from ..util.errors import UsageError, WorkbenchError


class BrowserError(UsageError):
    def __init__(self, state: Condition, message: str) -> None:
        super().__init__(message)
        self.state: Condition = state


class MissingKey(BrowserError):
    def __init__(self, kind: str, cloud: str, variables: tuple[str, ...]) -> None:
        super().__init__(
            "not_configured",
            f"{cloud} is not set up. Run `browser connect --browser {kind}`, or set {' and '.join(variables)}.",
        )
        self.variables = variables


class ProfileInUse(UsageError):
    """A lasting profile can be open in one browser at a time."""


class CloudError(WorkbenchError):
    def __init__(self, message: str, *, code: str = "cloud_error", status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status

    @property
    def turned_down(self) -> bool:
        """The cloud said no, so it did nothing. After any other failure it may have acted."""
        return self.status is not None and 400 <= self.status < 500


class QuotaReached(CloudError):
    """Too many browsers are running."""


class OutOfCredit(CloudError):
    """The account cannot pay for another browser."""


class ContextLocked(CloudError):
    """Another cloud browser is writing to the profile."""
