"""What a tool says when it will not, or cannot, do exactly what was asked."""

from ..util.errors import WorkbenchError


class Refusal(WorkbenchError):
    """`message` says what happened and what to do next."""

    def __init__(self, code: str, message: str, advice: str = "") -> None:
        """`advice` is kept apart where it is right only as long as nothing has been sent."""
        self.code, self.cause = code, message
        self.message = f"{message} {advice}" if advice else message
        self.reason = self.message
        """For people."""
        super().__init__(f"refused: {code}: {self.message}")
