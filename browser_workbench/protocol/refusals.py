"""What a tool says when it will not, or cannot, do exactly what was asked."""

from .errors import WorkbenchError


class Refusal(WorkbenchError):
    """`message` says what happened and what to do next."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"refused: {code}: {message}")
        self.code = code
        self.message = message
