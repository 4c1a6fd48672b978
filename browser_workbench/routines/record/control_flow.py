"""Conditions and loops in a recording: `if` for what a page does not always ask, `for_each` for rows."""

import re
from itertools import pairwise

from ...util.errors import UsageError
from ..steps import Position, Step, walk
from ..templates import ANY, ROW, names_in, secrets_in
from .calls import Call
from .codegen import Data
from .conditions import for_any_row

_SIGNING_IN = re.compile(
    r"(sign|log) ?[io]n|user ?name|^user$|e-?mail|remember me|^next$|^continue$|^verify$|^submit$", re.I
)
_SIGNS_IN = re.compile(
    r"(sign|log)(g?a)?[ -]?[io]n\b|unlock|anmelden|einloggen|inloggen|connexion|connecter|iniciar sesi|entrar"
    r"|accedi|войти|ログイン|登录|登入|로그인",
    re.I,
)
_NAMES_A_USER = re.compile(
    r"user|e-?mail|log ?in|phone|mobile|^(account|customer|member|employee) (id|n)|^id$|benutzer|kunde|identifiant"
    r"|utilisateur|usu[aá]rio|utente",
    re.I,
)
_DOES_MORE = re.compile(
    r"\b(pay|buy|order|transfer|send|add|create|register|sign ?up|delete|remove|change|update|confirm)\b",
    re.I,
)
_BANNER = re.compile(r"cookie|consent|^(accept|reject|allow) all$", re.I)
_PAGER = re.compile(r"next( page)?\W*|[›»>→]|(load|show) more", re.IGNORECASE)
_OF_ONE_ROW = ("row", "row_column", "nth", "text", "also", "under", "beside")
_LATER_PAGE = re.compile(r"[?&']paged?(=|': ')([2-9]|\d\d)")
_BY_HAND = "Save it without --for-each, and write the loop in the file."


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
            leading = next((each for each in reversed(steps) if not each.get("optional")), {})
            if "url" in leading.get("expect", {}):
                del leading["expect"]  # it led to the sign-in page only for want of a session
            block = [each for _, each in made[start:taken]]
            steps.append({"if": next(iter(block[0].values())), "then": block})
        elif "click" in step and not step.get("optional") and _answers_a_banner(call):
            steps.append({"if": step["click"], "then": [step]})
            taken = index + 1
        else:
            steps.append(step)
    return steps


def _answers_a_banner(call: Call) -> bool:
    target = call.target
    return bool(
        target
        and target.role == "button"
        and (not _DOES_MORE.search(target.name) or target.name.lower().startswith("confirm"))
        and any(map(_BANNER.search, (target.name, target.section)))
    )


def _only_signs_in(calls: list[Call]) -> bool:
    """A payment may ask for a password too. Under `if`, it would be skipped in silence when its page changes."""
    names = [(call, call.target.name if call.target else "") for call in calls]
    buttons = [
        name for call, name in names if call.name == "click" and call.target and call.target.role == "button"
    ]
    fields = [
        name
        for call, name in names
        if call.name == "type" and not call.place.password and not secrets_in(str(call.arguments["text"]))
    ]
    return any(map(_SIGNS_IN.search, buttons)) or (
        not any(map(_DOES_MORE.search, buttons)) and all(map(_NAMES_A_USER.search, fields))
    )


def signing_in_steps(steps: tuple[Step, ...]) -> set[Position]:
    """Where a routine signs in: under `if`, as saving puts it, or in a run of steps that plainly does."""
    found: set[Position] = set()
    blocks = [
        (("steps",), steps),
        *(((*at, key), block) for at, step in walk(steps) for key, block in step.blocks()),
    ]
    for within, block in blocks:
        for index in (index for index, step in enumerate(block) if _types_a_password(step)):
            start, end = index, index
            while start and index - start < 3 and _may_sign_in(block[start - 1]):
                start -= 1
            for _ in range(2):  # a one-time code may follow on a page of its own
                while (
                    end < len(block)
                    and block[end].verb in ("type", "check", "uncheck")
                    and not block[end].submit
                ):
                    end += 1
                end += end < len(block) and block[end].verb in ("click", "press", "type")
                if not (end < len(block) and _types_a_password(block[end])):
                    break
            if _is_a_sign_in(block[start:end], is_conditional=within[-1] == "then"):
                found |= {(*within, each) for each in range(start, end)}
    return found


def _name_in(step: Step) -> str:
    return (step.locator and (step.locator.name or step.locator.after or step.locator.css)) or ""


def _types_a_password(step: Step) -> bool:
    return bool(step.type and (secrets_in(step.text or "") or re.search("passwor", _name_in(step), re.I)))


def _may_sign_in(step: Step) -> bool:
    return bool(step.type or (step.click and _SIGNING_IN.search(_name_in(step))))


def _is_a_sign_in(steps: tuple[Step, ...], *, is_conditional: bool) -> bool:
    buttons = [_name_in(step) for step in steps if step.click]
    fields = [_name_in(step) for step in steps if step.type and not _types_a_password(step)]
    if any(map(_DOES_MORE.search, buttons)):
        return False
    is_plain = is_conditional or (bool(fields) and all(map(_SIGNING_IN.search, buttons)))
    says_so = bool(steps[-1].click and _SIGNS_IN.search(buttons[-1]))
    return says_so or (is_plain and all(map(_NAMES_A_USER.search, fields)))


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
    is_whole = end < len(made) and end - index <= 5 and is_one_form
    return (
        (start, end + 1) if is_whole and _only_signs_in([call for call, _ in made[start : end + 1]]) else None
    )


def rounds(steps: list[Data], words: str = "") -> list[int]:
    """Where the same step begins on each row. One that comes for several rows is preferred.

    A row that a parameter names is not one of them, unless that is among the loop's own `words`.
    """
    own = {*names_in(words)}
    in_rows = [at for at, step in enumerate(steps) if _row(step) and {*names_in(str(_row(step)))} <= own]
    alike = [[at for at in in_rows if _kind(steps[at]) == _kind(steps[first])] for first in in_rows]
    several = (each for each in alike if len({str(_row(steps[at])) for at in each}) == len(each) > 1)
    return next(several, in_rows[:1])


def folded(steps: list[Data], words: str) -> list[Data]:
    """`words` is a text that the wanted rows have, or `*` for every row."""
    if not (starts := rounds(steps, words)):
        raise UsageError(f"No step of that session acted in a row. {_BY_HAND}")
    steps = [*steps[: starts[0]], *map(for_any_row, steps[starts[0] :])]
    before, row = steps[: starts[0]], {*_row(steps[starts[0]])}
    # A "Next" anywhere but between two rows may belong to a form.
    pagers = _pagers_between(steps, starts)
    # The loop scrolls and turns pages by itself, from the first.
    rest = [step for step in steps[starts[0] :] if step.get("click") not in pagers and "scroll" not in step]
    while before and (
        "scroll" in before[-1] or before[-1].get("click") in pagers or _is_plainly_paging(before[-1])
    ):
        before.pop()
    starts = [at for at, step in enumerate(rest) if any(step is steps[start] for start in starts)]
    if len(starts) > 1:
        body = rest[: starts[1]]
    else:
        end = 1 + max(at for at, step in enumerate(rest) if row & {*_row(step)})
        body = rest[: end + ("dialog" in rest[end] if end < len(rest) else 0)]
    kinds, last = [*map(_kind, body)], rest[starts[-1] :]
    if any([*map(_kind, rest[start:end])] != kinds for start, end in pairwise(starts)):
        raise UsageError(f"The session did not take the same steps in each row. {_BY_HAND}")
    # After its last row, a session has no need to go back to the list.
    same = next(
        (at for at, step in enumerate(last) if at == len(kinds) or _kind(step) != kinds[at]), len(last)
    )
    rows = {key: each for key, each in _subject(body[0]).items() if key not in _OF_ONE_ROW}
    loop: Data = {"for_each": rows | ({} if words == "*" else {"row": [words]})}
    loop |= {"next": pagers[0]} if pagers and _PAGER.fullmatch(pagers[0].get("name", "")) else {}
    loop["do"] = [_in_each_row(step) if row & {*_row(step)} else step for step in body]
    return [*before, loop, *last[same:]]


def _subject(step: Data) -> Data:
    subject = next(iter(step.values()))
    return subject if isinstance(subject, dict) else {}


def _row(step: Data) -> list[str]:
    return [] if "if" in step else [*_subject(step).get("row", ())]


def _kind(step: Data) -> object:
    subject = _subject(step)
    return next(iter(step)), subject.get("role"), subject.get("name"), subject.get("column")


def _pagers_between(steps: list[Data], starts: list[int]) -> list[Data]:
    """The controls that were pressed just before a row, and say that they page or came before only some rows."""
    befores = [steps[start - 1] for start in starts[1:]]
    clicks = [step for step in befores if "click" in step and not _row(step) and not step.get("sends")]
    size = min((end - start for start, end in pairwise(starts)), default=0)
    extras = [steps[end - 1] for start, end in pairwise(starts) if end - start > size]
    usual = [
        _kind(step) for start, end in pairwise(starts) if end - start == size for step in steps[start:end]
    ]
    worded = [step for step in befores if "click" in step and _PAGER.fullmatch(step["click"].get("name", ""))]
    odd = [
        step
        for step in clicks
        if _is_plainly_paging(step) or (step in extras and _kind(step) not in usual and _pages(step))
    ]
    return [step["click"] for step in (*worded, *odd)]


def _pages(step: Data) -> bool:
    """It only led somewhere, so that leaving it out loses no work."""
    return step["click"].get("role") == "link" or not step["click"].get("name")


def _is_plainly_paging(step: Data) -> bool:
    """A page's number, in its name or its address, or words that no form's button has."""
    target = step.get("click", {})
    name, is_link = target.get("name", ""), target.get("role") == "link"
    is_worded = bool(_PAGER.fullmatch(name)) and name.lower().strip(" ›»>→") != "next"
    is_numbered = re.fullmatch(r"(page )?\d{1,3}", name, re.I) or _LATER_PAGE.search(str(step))
    return not _row(step) and (is_worded or (is_link and bool(is_numbered)))


def _in_each_row(step: Data) -> Data:
    step = step | {next(iter(step)): _subject(step) | {"row": [ROW]}}
    # A question may be about that one row in words that it does not show.
    return step | ({"expect": {"dialog": ANY}} if "dialog" in step.get("expect", {}) else {})
