"""The values of a recording that could become parameters, each named after its field."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from ...protocol.routines import ProposedParameter
from ...util.text import one_line
from ..templates import Values, secrets_in, templated
from .calls import Call

_LONGEST_VALUE = 2000
_NAME_WORDS = 3
_HOLDS_DATA = ("option", "row", "cell", "gridcell", "treeitem", "radio", "menuitemradio", "checkbox")
_QUOTED = re.compile(r"""“([^”]+)”|"([^"]+)"|(?<!\w)['‘]([^'’]+)['’](?!\w)|„([^“]+)“|«\s*([^»]+?)\s*»""")
_CODE = re.compile(r"(?<![\w/:.@-])\w[\w.@-]*(?<![.@-])")
_LINKING = re.compile(r"(a|an|the|my|our|of|for|to|in|on|at|from|with|and|as|is|no|called|named|titled)")
_PROMPTING = re.compile(r"^((please|enter|add|type|choose|select|pick|write|leave|your|an?|the) )+")


@dataclass(frozen=True, slots=True)
class _Use:
    value: str
    field: str
    """What the page or the task calls it."""
    source: str


def proposed_parameters(calls: list[Call], task: str, taken: Values) -> list[ProposedParameter]:
    """Those in `taken` keep their names, and stand among the others in the order of use."""
    read = {
        str(call.arguments["name"]): str(call.arguments["text"])
        for call in calls
        if call.name == "read_value"
    }
    given = {value: name for name, value in taken.items()}
    names, proposed = {"row", *read, *taken}, dict[str, ProposedParameter]()
    for use in (use for call in calls for use in _uses_in(call, task)):
        is_usable = use.value.strip() and len(use.value) <= _LONGEST_VALUE and not secrets_in(use.value)
        if is_usable and use.value not in (*proposed, *read.values()):
            names.add(name := given.get(use.value) or _free_name(use.field, names))
            proposed[use.value] = ProposedParameter(
                name=name,
                value=use.value,
                source=use.source,
                accepted=use.value in given,
                recommended=says(task, use.value),
            )
    others = [ProposedParameter(name=name, value=value, accepted=True) for name, value in taken.items()]
    return [*proposed.values(), *(each for each in others if each.value not in proposed)]


def says(text: str, value: str) -> bool:
    """As a whole word, which is where saving would put a parameter in its place."""
    return templated(text, {"value": value}, any_case=True) != templated(text, {})


def _uses_in(call: Call, task: str) -> Iterator[_Use]:
    given, label = call.arguments, _label_of(call)
    where = f"“{one_line(label, 40)}”" if label else "a field"
    if call.name == "type" and not call.place.password:
        yield _Use(str(given["text"]), label or "text", f"typed into {where}")
    elif call.name == "dialog" and "text" in given:
        yield _Use(str(given["text"]), "answer", "typed into a dialog")
    elif call.name == "select":
        yield from (_Use(str(value), label or "choice", f"chosen in {where}") for value in given["values"])
    elif call.name == "upload":
        yield from (_Use(str(path), "file", "uploaded") for path in given["paths"])
    elif call.name in ("navigate", "tabs", "fetch") and "url" in given:
        yield from _in_address(str(given["url"]), task)
    for target in call.answer.targets:
        is_picked = target.role in ("option", "menuitemradio") and call.name == "click"
        if is_picked or (
            call.name in ("click", "check", "drag") and _names_data(target.role, target.name, task)
        ):
            for value in [target.name] if is_picked else _shared(target.name, task):
                field = _word_before(value, task) or target.section or "choice"
                yield _Use(value, field, "chosen from a list" if is_picked else "the name of what is clicked")
        for value in (value for text in target.row if text != target.name for value in _shared(text, task)):
            yield _Use(value, _word_before(value, task) or "item", "says which row")


def _label_of(call: Call) -> str:
    place, target = call.place, call.target
    name = target.name if target else ""
    # A list that a page draws itself is often named by what it holds.
    described = place.descriptions
    is_a_value = name in call.arguments.get("values", ()) or not re.search(r"\b[^\W\d]+\b", name)
    if not described:
        return ("" if is_a_value else name) or place.column or place.after
    if not is_a_value and described.shows in ("name", "caption"):
        return name
    # A form that is laid out as a table names each field at the start of its row.
    parts, is_listed = described.parts, described.standing == "listed" and not name
    leading = next((each.text for each in described.row if is_listed and not re.search(r"\d", each.text)), "")
    return (
        parts.get("label")
        or leading
        or next((parts[key] for key in ("column", "after", "field") if key in parts), "")
    )


def _names_data(role: str, name: str, task: str) -> bool:
    """The task also names commands and pages, such as Save and Invoices, which are the same each time."""
    is_a_title = role != "button" and len(name.split()) > 1 and name in task
    return (
        role in _HOLDS_DATA
        or is_a_title
        or (role != "button" and any(says(name, each) for each in _marked(task)))
    )


def _marked(task: str) -> list[str]:
    """What the task puts in quotes, and its words with a digit or an @ in them."""
    quoted = [match[match.lastindex or 0] for match in _QUOTED.finditer(task)]
    return [*quoted, *(word for word in _CODE.findall(task) if re.search(r"[\d@]", word))]


def _shared(text: str, task: str) -> list[str]:
    """All of the page's text if the task says it, or else its parts that the task marks."""
    if re.search(r"\w", text) and says(task, text):
        return [text]
    return [each for each in _marked(task) if len(each) > 1 and says(text, each)]


def _in_address(url: str, task: str) -> Iterator[_Use]:
    """An address that the task gave whole is where the work is done, and not what it is done to."""
    words = re.sub(r"\S+://\S+|\S+\.\S+/\S*", " ", task)
    parts = urlsplit(url if "://" in url else f"//{url}")
    route, _, own_query = parts.fragment.partition("?")
    segments = [unquote(each) for each in f"{parts.path}/{route}".split("/")]
    for before, segment in zip(["", *segments], segments, strict=False):
        if segment in _marked(words):
            yield _Use(segment, _word_before(segment, words) or before, "in the address")
    for key, value in parse_qsl(f"{parts.query}&{own_query}"):
        if says(words, value):
            field = key if len(key) > 2 else _word_before(value, words) or key
            yield _Use(value, field, "in the address")


def _word_before(value: str, task: str) -> str:
    """`invoice`, for INV-204 in "Download invoice INV-204". A sentence's first word is its verb."""
    before = task[: max(0, task.lower().find(value.lower()))]
    words = re.findall(r"\w+", re.split(r"[.,;!?\n] |\b(?:and|then)\b", before)[-1].lower())[1:]
    return next(
        (word for word in reversed(words[-3:]) if word.isalpha() and not _LINKING.fullmatch(word)), ""
    )


def _free_name(field: str, taken: set[str]) -> str:
    plain = re.sub(r"\(.*?\)", " ", unicodedata.normalize("NFKC", field).lower())
    words = re.findall(
        r"[^\W_]+", re.sub(r"(?<=\w)['’-](?=\w)", lambda mark: "" if mark[0] != "-" else " ", plain)
    )
    words = [*dict.fromkeys(_PROMPTING.sub("", " ".join(words)).split())][:_NAME_WORDS]
    while len(words) > 1 and _LINKING.fullmatch(words[-1]):
        words.pop()
    name = "_".join(words).replace("e_mail", "email")
    name = name if name.isidentifier() else "value"
    return next(each for number in count(1) if (each := name + f"_{number}" * (number > 1)) not in taken)
