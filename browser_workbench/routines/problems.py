"""What in an action's evidence speaks against it. Saving tolerates these, and a replay stops at any other."""

import re

from ..protocol.elements import Target
from ..protocol.evidence import Evidence, Message, Sent

_SUBMITTING_ROLES = ("button", "menuitem")
_IN_PROGRESS = re.compile(r"^.{0,80}(…|\.\.\.)$|^\w+ing$|please wait", re.IGNORECASE)


def is_in_progress(text: str) -> bool:
    """Such a note shows only when the site is slow, and says nothing of the outcome."""
    return bool(_IN_PROGRESS.search(text))


def counts_nothing(message: str) -> bool:
    """As `0 rows deleted` does, in the words of a success."""
    return bool(re.match(r"\D*(?<![\w$€£])0 [^\W\d]", message))


def is_submitting(tool: str, submit: bool, target: Target | None) -> bool:
    """Whether the input is of the kind that hands something in, as against opening or filling in."""
    is_button = tool == "click" and target is not None and target.role in _SUBMITTING_ROLES
    return is_button or submit or tool in ("press", "dialog")


def problems_in(evidence: Evidence, *, sends: bool, submits: bool, has_loaded: bool) -> list[Message]:
    """What a link opens may be about something that went wrong, so there a colour alone is no error."""

    def counts(said: Message) -> bool:
        match said.kind:
            case "alert":
                return sends and not is_in_progress(said.text)
            case "error":
                return sends or submits or said.is_announced or said.is_fresh
            case "invalid" | "dialog":
                return sends or submits or not has_loaded
        return False

    refused = [Message(kind="error", text=answer_of(each)) for each in refused_writes(evidence) if sends]
    return [*filter(counts, evidence.messages), *refused]


def refused_writes(evidence: Evidence) -> list[Sent]:
    """Without one that was then sent again with success, as after a token was renewed."""
    writes = [each for each in evidence.sent if each.purpose == "write" and not each.is_foreign]
    accepted = {each.shape for each in writes if 0 < (each.status or 0) < 400}
    return [each for each in writes if (each.status or 0) >= 400 and each.shape not in accepted]


def answer_of(sent: Sent) -> str:
    """As a routine's file spells it: `POST 302`."""
    return f"{sent.method} {sent.status}"
