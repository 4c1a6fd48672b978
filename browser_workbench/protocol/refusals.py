"""What a tool says when it will not, or cannot, do exactly what was asked."""

from typing import TYPE_CHECKING

from ..util.errors import WorkbenchError

if TYPE_CHECKING:
    from .effects import Output


class Refusal(WorkbenchError):
    """`message` says what happened and what to do next."""

    printed: "Output | None" = None
    """By code or a command that then failed. The message quotes it."""

    def __init__(self, code: str, message: str, advice: str = "") -> None:
        """`advice` is kept apart where it is right only as long as nothing has been sent."""
        self.code, self.cause = code, message
        self.message = f"{message} {advice}" if advice else message
        self.reason = self.message
        """For people."""
        super().__init__(f"refused: {code}: {self.message}")


class OutcomeUnknown(Refusal):
    """The only refusal that may follow input that could have changed a site."""

    def __init__(self, cause: str) -> None:
        """`cause` must hold no advice to try again."""
        self._cause = cause
        advice = "Look before repeating it: `observe`, or `navigate` to a page that would show its effect."
        super().__init__("outcome_unknown", self.advising(advice))
        self.reason = self.advising("")

    def advising(self, advice: str) -> str:
        """The message, for a reader whose next step is another than a model's."""
        return " ".join(
            filter(None, ["it was sent, and may have taken effect.", advice, f"Cause: {self._cause}"])
        )


class ChangedMeanwhile(Refusal):
    """The user approved what they were shown, and the page no longer offers just that."""

    def __init__(self) -> None:
        super().__init__(
            "stale_ref",
            "the page changed while this waited for approval, so nothing was done.",
            "Call `observe`, and ask again if it is still right.",
        )
