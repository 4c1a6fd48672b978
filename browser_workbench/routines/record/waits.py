"""A recorded `wait` as a step that passes whenever the page does the same again."""

import re

from ...protocol.effects import Performed, find
from ..templates import ANY, Values, rewritten, templated
from .calls import Call
from .codegen import Data

_USUAL_S = 10
_SERIAL = re.compile(r"(?<![\d.,])\d{3,}(?![\d%]|[.,]\d)")


def wait_of(call: Call, values: Values, own_words: str) -> Data | None:
    """`own_words` are those that the user and the session gave. A number among them is meant."""
    given, performed = call.arguments, find(call.answer.effects, Performed)
    texts: Data = {key: templated(str(given[key]), values) for key in ("text", "gone") if key in given}
    seconds = float(given.get("seconds", 0))
    is_long = seconds > _USUAL_S
    if not texts:
        return {"wait": seconds} if is_long else None
    if performed and performed.loosely:
        return {"wait": seconds if is_long else _USUAL_S, **texts}

    def without_serials(text: str) -> str:
        return _SERIAL.sub(lambda number: number[0] if number[0] in own_words else ANY, text)

    expect = {"no_text": texts["gone"]} if "gone" in texts else {}
    if text := texts.get("text"):
        # The site numbers what it has just made, and the next one has another number.
        is_worded = bool(re.search(r"[^\W\d]{3}", text))
        expect = {
            "text": rewritten(text, without_serials, lambda match: match[0]) if is_worded else text,
            **expect,
        }
    return {"expect": expect} | ({"timeout": seconds} if is_long else {})
