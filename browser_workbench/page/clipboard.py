"""Copies of what a password field holds. One that the page or the browser filled in is not known as a secret."""

from contextlib import suppress

from ..cdp import CdpError
from ..protocol.refusals import Refusal
from ..util.passwords import is_plain
from ..util.redaction import redact
from .browser_prompts import TaskAnswers
from .tab import DialogOpened, DocumentChanged, Tab
from .world import World, worlds_read

_SHORTEST_DISTINCT = 6


def use_of(key: str, held: set[str]) -> str | None:
    """Whether a key with these modifiers would `copy` or `paste`."""
    is_command = bool(held & {"Control", "Meta"})
    if (is_command and key.lower() == "v") or (key == "Insert" and "Shift" in held):
        return "paste"
    if (is_command and key.lower() in ("c", "x", "insert")) or (key == "Delete" and "Shift" in held):
        return "copy"
    return None


async def note_passwords(tab: Tab, focused: World | None = None) -> None:
    """Call it before a cut, which empties the field."""
    for world in dict.fromkeys(filter(None, [focused, *worlds_read(tab)])):
        with suppress(Refusal, CdpError, DialogOpened, DocumentChanged):
            tab.prompts.answers.passwords |= {value for _, value in await world.api.filled_passwords()}


async def judge_copy(tab: Tab) -> None:
    """Decides whether a new copy is a password or a part of one, or holds one."""
    answers = tab.prompts.answers
    if not answers.has_untold_copy:
        return
    await note_passwords(tab)
    answers.holds_password = any(
        text in password
        or (password in text and len(password) >= _SHORTEST_DISTINCT and not is_plain(password))
        for text in filter(None, (redact(each).strip() for each in answers.clipboard.values()))
        for password in answers.passwords
    )


def check_holds_no_secret(answers: TaskAnswers) -> None:
    if answers.holds_password or any(redact(text) != text for text in answers.clipboard.values()):
        raise Refusal("secret_domain", "what was copied holds a secret. `type` enters one on its own site.")
