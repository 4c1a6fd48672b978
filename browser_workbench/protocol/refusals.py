"""What a tool says when it will not, or cannot, do exactly what was asked."""

from .errors import WorkbenchError


class Refusal(WorkbenchError):
    """`message` says what happened and what to do next."""

    def __init__(self, code: str, cause: str, advice: str = "") -> None:
        """`advice` is kept apart where it is right only as long as nothing has been sent."""
        self.code, self.cause = code, cause
        self.message = f"{cause} {advice}" if advice else cause
        super().__init__(f"refused: {code}: {self.message}")
