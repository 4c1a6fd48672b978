"""The words of the task that the page showed beside a step, which it must show there again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..templates import Values, filled, names_in, templated
from .calls import Call
from .circumstances import entered_by
from .codegen import Data
from .mentions import Task, as_mentioned
from .row_keys import lasting_key

_CONDITIONS = ("under", "beside")
_VERBS = ("click", "check", "uncheck", "type", "select", "upload", "drag", "read", "focus")
_MOST_WORDS = 3
_LONGEST = 80
_ADVICE = re.compile(r"^\W*(pro )?(tip|hint|did you know)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Shown:
    """A text beside a step."""

    key: str
    text: str


def add_conditions(made: list[tuple[Call, Data]], steps: list[Data], parameters: Values, task: Task) -> None:
    """`steps` are those of `made` that always run. The others sign in, or answer a banner."""
    calls = [call for call, _ in made]
    checked: set[tuple[str, str]] = set()
    for at, (call, step) in enumerate(made):
        verb = next((verb for verb in _VERBS if isinstance(step.get(verb), dict)), None)
        if not verb or not any(each is step for each in steps):
            continue
        said = filled(" ".join(map(str, step[verb].values())), parameters).casefold()
        commits = bool(step.get("sends")) or call.downloads or verb == "read"
        found: dict[str, list[str]] = {}
        for words, shown in [
            each for each in _naming(calls, at, parameters, task) if each[0].casefold() not in said
        ][:_MOST_WORDS]:
            # Once on a page is enough to keep the steps out of another record, until one of them commits.
            if commits or (call.before.url, words) not in checked:
                checked.add((call.before.url, words))
                before, after = as_mentioned(words, shown.text) or ("", "")
                # "Payee: Ann" must not pass for "Last paid: Ann".
                term = re.match(rf"[^\W\d][^\d:$]{{1,24}}: (?={re.escape(words)})", shown.text)
                before = term[0] if term and shown.key == "beside" else before
                found.setdefault(shown.key, []).append(
                    before + templated(words, parameters, any_case=True) + after
                )
        step[verb] = step[verb] | found


def for_any_row(step: Data) -> Data:
    """A step of a loop keeps only the conditions that parameters set. The others are about the recorded row."""

    def general(target: Data) -> Data:
        kept = {key: [*filter(names_in, target.get(key, ()))] for key in _CONDITIONS}
        return {key: each for key, each in (target | kept).items() if each or key not in _CONDITIONS}

    return {
        key: general(each) if key in _VERBS and isinstance(each, dict) else each for key, each in step.items()
    }


def _shown_beside(call: Call) -> list[_Shown]:
    if not (described := call.place.descriptions):
        return []
    # Until the last field has been typed into, what the page filled in may be what the task is to replace.
    lines = [
        *described.beside,
        *(
            described.filled
            if call.name in ("click", "press")
            and not entered_by(call)
            and call.target
            and call.target.role != "textbox"
            else ()
        ),
    ]
    return [
        *(_Shown("under", text) for text in described.under),
        *(_Shown("beside", text) for text in lines if not _ADVICE.search(text)),
    ]


def _naming(calls: list[Call], at: int, parameters: Values, task: Task) -> Iterator[tuple[str, _Shown]]:
    """The words beside a call that say which record it is for, the surest first, each where it is surest."""
    shown = _shown_beside(calls[at])
    mentions = [it for each in shown for it in task.mentions_in(each.text, is_heading=each.key == "under")]
    controls = {
        call.target.name.casefold()
        for call in calls
        if call.target and call.target.role != "link" and not _clicked(call)
    }
    sure = [*parameters.values(), *(it.words for it in mentions if it.is_name)]
    start = max((index for index, call in enumerate(calls[:at]) if call.name == "navigate"), default=0)
    led_here = [words for call in calls[start:at] for words in (*_clicked(call), *_sought(call))]
    given: list[str] = []
    for words in (*sure, *led_here, *(it.words for it in mentions)):
        is_plain = words not in sure
        is_new = not any(
            words.casefold() in each.casefold() or (each.casefold() in words.casefold() and is_plain)
            for each in given
        )
        if (
            not is_new
            or (is_plain and any(each in sure for each in given) and words in led_here)
            or words.casefold() in controls
        ):
            continue
        if (
            len(words) > _LONGEST
            or "\n" in words
            or (not names_in(templated(words, parameters)) and len(words) < 2)
        ):
            continue
        # One common word turns up by chance.
        is_common = is_plain and words.isalpha()
        where = next((each for each in shown if _shows(each.text, words, alone=is_common)), None)
        if where and not (
            _is_incidental(words, where, calls, at) or _is_another_target(words, where, calls, at)
        ):
            given.append(words)
            yield words, where


def _shows(text: str, words: str, *, alone: bool) -> bool:
    is_small_number = bool(re.fullmatch(r"\d\d?", words))
    sides = as_mentioned(words, text)
    return sides is not None and not (alone and any(sides)) and (not is_small_number or f"#{words}" in text)


def _clicked(call: Call) -> list[str]:
    """The name of the record that it opened."""
    described = call.place.descriptions
    if (
        call.name != "click"
        or not call.target
        or not described
        or described.standing not in ("row", "listed")
    ):
        return []
    return [
        described.row[at].text
        for at in lasting_key(described, with_own=True)
        if described.row[at].unique and not entered_by(call)
    ]


def _sought(call: Call) -> list[str]:
    return [text.strip() for text in entered_by(call) if len(text.strip()) > 2]


def _is_another_target(words: str, where: _Shown, calls: list[Call], at: int) -> bool:
    """What a step on the same page acts on merely stands nearby, unless acting on it brought these words."""
    acting = [
        index
        for index, call in enumerate(calls)
        if call.before.url == calls[at].before.url
        and any(as_mentioned(words, each.name) is not None for each in call.answer.targets)
    ]
    if not acting or where.key == "under":
        return False
    return not any(where.text in call.words.split("\0") for call in calls[acting[0] : at])


def _is_incidental(words: str, where: _Shown, calls: list[Call], at: int) -> bool:
    """A value that the session puts in says nothing of the record that it goes into. Nor does the user's own name."""
    entering = [
        index
        for index, call in enumerate(calls)
        if any(as_mentioned(words, text) is not None for text in entered_by(call))
    ]
    if any(call.place.password for index in entering for call in calls[index : index + 3]):
        return True
    if not entering or any(words in _clicked(call) for call in calls[:at]):
        return False
    first = calls[entering[0]]
    if entering[0] >= at:
        # A payment's reference may repeat the name in the heading, and a confirmation asks for it.
        is_part = first.name == "type" and words.casefold() not in [
            text.casefold() for text in entered_by(first)
        ]
        return not (
            is_part
            or (first.name == "type" and where.key == "under" and where.text.casefold() != words.casefold())
        )
    was_there = any(each.text == where.text for each in _shown_beside(first))
    is_echo = first.before.url == calls[at].before.url and not any(
        call.arguments.get("submit") or (call.target and call.target.role == "button")
        for call in calls[entering[0] : at]
    )
    return was_there or is_echo
