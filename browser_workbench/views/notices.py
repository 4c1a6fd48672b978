"""A notice made fit to leave the program: bounded, with no secret, and as text wherever it is shown."""

import html
import re

from ..protocol.events.session import AGENT_KINDS
from ..protocol.notices import Notice
from ..protocol.sessions import SessionRecord
from ..util.passwords import as_password, likely_passwords, without_guesses, without_logins
from ..util.redaction import MASK, redact, redact_piece
from ..util.text import one_line, printable, shortened

_LONGEST_TITLE = 120
_LONGEST_TEXT = 1500
_MOST_LINES = 25
_EXAMINED = 20_000
_ADDRESS = re.compile(r"(?P<origin>://[^\s/?#]*|(?<=\w)\.[a-z]{2,12}(?::\d+)?(?=/))(?P<rest>[^\s\"'<>]*)")
_PARAMETER = re.compile(r"(?<=[?&#;])([\w.\[\]%-]{1,60}=)[^\s&#\"'<>]+")
_PART = re.compile(r"[^/?#&=]+")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{10}|(?:[a-z]+[A-Z]+){3}|[A-Za-z]{24}")
_BREAK = "\u200b"


def fit_to_send(notice: Notice) -> Notice:
    title, text = without_secrets(notice.title), without_secrets(notice.text)
    lines = [line.rstrip() for line in text.strip().splitlines()]
    lines[_MOST_LINES:] = ["…"] * (len(lines) > _MOST_LINES)
    return notice.model_copy(
        update={
            "title": one_line(title, _LONGEST_TITLE),
            "text": shortened("\n".join(lines), _LONGEST_TEXT),
            "command": one_line(redact(notice.command), 300),
        }
    )


def task_title(record: SessionRecord) -> str:
    """A task that never came to type its password still has it in its words, where it can only be guessed."""
    task = redact_piece(record.task[:_EXAMINED], cut_after=len(record.task) > _EXAMINED)
    return without_guesses(task, likely_passwords(task)) if record.kind in AGENT_KINDS else task


def without_secrets(text: str) -> str:
    """A notice goes further than the log does, so whatever in an address could be a token goes too."""
    # Twice, since a control character may be part of a secret, or may stand inside one to hide it.
    text = redact(printable(redact_piece(text[:_EXAMINED], cut_after=len(text) > _EXAMINED)))
    labelled = {each for each in likely_passwords(text) if not each.isalpha() and as_password(text, each)}
    return without_url_tokens(without_guesses(text, labelled))


def without_url_tokens(text: str) -> str:
    return _PARAMETER.sub(rf"\1{MASK}", _ADDRESS.sub(_without_tokens, without_logins(text)))


def _without_tokens(address: re.Match[str]) -> str:
    return address["origin"] + _PART.sub(
        lambda part: MASK if _RANDOM.search(part[0]) else part[0], address["rest"]
    )


def body_of(notice: Notice) -> str:
    return "\n".join(filter(None, (notice.text, notice.command and f"Run: {notice.command}")))


def as_chat_text(notice: Notice) -> str:
    """Slack reads `<...>` as a mention or a link. Others read `@name`, `[words](address)` and bare addresses."""
    text = html.escape(f"{notice.title}\n{body_of(notice)}".strip(), quote=False)
    return re.sub(r"@|\](?=[(\[:])|:(?=//)|\bwww(?=\.)", rf"\g<0>{_BREAK}", text)
