"""The recorded steps that a page does not always ask for."""

import re

from .calls import Call
from .describing import Data
from .templates import secrets_in

_SIGNING_IN = re.compile(
    r"(sign|log) ?[io]n|user ?name|^user$|e-?mail|remember me|^next$|^continue$|^verify$|^submit$", re.I
)
_CONSENT = re.compile(r"cookie|consent|^(accept|reject|allow) all$", re.IGNORECASE)


def with_conditions(made: list[tuple[Call, Data]]) -> list[Data]:
    """Signing in and answering a cookie banner are done only when the page asks."""
    steps: list[Data] = []
    taken = 0
    for index, (call, step) in enumerate(made):
        if index < taken:
            continue
        if span := _sign_in_around(made, index, taken):
            start, taken = span
            del steps[len(steps) - (index - start) :]
            if steps and "url" in steps[-1].get("expect", {}):
                del steps[-1]["expect"]  # it led to the sign-in page only for want of a session
            block = [each for _, each in made[start:taken]]
            steps.append({"if": next(iter(block[0].values())), "then": block})
        elif (
            "click" in step
            and call.target
            and any(map(_CONSENT.search, (call.target.name, call.target.section)))
            and call.target.role == "button"
        ):
            steps.append({"if": step["click"], "then": [step]})
            taken = index + 1
        else:
            steps.append(step)
    return steps


def _sign_in_around(made: list[tuple[Call, Data]], index: int, floor: int) -> tuple[int, int] | None:
    def is_part(call: Call) -> bool:
        is_input = call.name in ("click", "type") and call.target is not None
        is_secret = call.name == "type" and (
            call.place.password or bool(secrets_in(str(call.arguments["text"])))
        )
        return is_secret or (is_input and bool(call.target and _SIGNING_IN.search(call.target.name)))

    def submits(call: Call) -> bool:
        return (
            call.name == "press"
            or bool(call.arguments.get("submit"))
            or (call.name == "click" and call.place.checked is None)
        )

    first = made[index][0]
    if (
        first.name != "type"
        or not first.place.password
        or re.search(r"new|confirm|current", first.target.name if first.target else "", re.I)
    ):
        return None
    start, end = index, index
    while start > floor and (is_part(call := made[start - 1][0]) or (start == index and call.name == "type")):
        start -= 1
    while end < len(made) and not submits(made[end][0]):
        end += 1
    # A one-time code may follow on a page of its own.
    if (
        end + 1 < len(made)
        and made[end + 1][0].name == "type"
        and secrets_in(str(made[end + 1][0].arguments["text"]))
    ):
        end += 1
        while end < len(made) and not submits(made[end][0]):
            end += 1
    is_one_form = sum(call.place.password for call, _ in made[index : end + 1] if call.name == "type") <= 2
    return (start, end + 1) if end < len(made) and end - index <= 5 and is_one_form else None
