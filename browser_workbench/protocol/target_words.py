"""A target in words, such as `button "Delete" in "Invoice 17"`, which is taken wherever a ref is."""

import re
from dataclasses import dataclass

from typing_extensions import TypedDict

REF = re.compile(r"(?:f\d+)?e[a-j]*\d+")
ROLES = frozenset(
    """alert alertdialog application article audio banner blockquote button canvas caption cell checkbox columnheader
    combobox complementary contentinfo dialog feed form generic grid gridcell group heading iframe img link list
    listbox listitem log main menu menubar menuitem menuitemcheckbox menuitemradio meter navigation option paragraph
    progressbar radio radiogroup region row rowheader search searchbox slider spinbutton status switch tab table
    tablist tabpanel text textbox timer toolbar tooltip tree treegrid treeitem video""".split()  # noqa: SIM905
)
QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_PART = re.compile(
    rf"""\s*(?:(?P<ref>{REF.pattern})\b
    |(?P<role>(?!in\b)[a-z]+\b)?\s*(?P<name>{QUOTED})?(?P<marks>(?:\s*\[[^\]]*\])*))
    \s*(?P<next>in\b|$)""",
    re.VERBOSE | re.DOTALL,
)
_MARKED_REF = re.compile(rf"(?:@|ref=|\[ref=)?({REF.pattern})\]?")
ORDINAL = re.compile(r"#(-?[1-9]\d{0,5}|last)")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "'": "'", "\\": "\\"}


class Description(TypedDict, total=False):
    role: str
    name: str
    ref: str
    nth: int
    """Which of several matches, from 1 or, if negative, from the end."""


@dataclass(frozen=True, slots=True)
class TargetWords:
    element: Description
    within: tuple[Description, ...] = ()


def plain_ref(written: str) -> str | None:
    """Also as a snapshot marks it, or with the `@` of other tools."""
    return found[1] if (found := _MARKED_REF.fullmatch(written.strip())) else None


def unquoted(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text[1:-1])


def written_within(target: str, words: str) -> str:
    """The same target, in the row or section that has these words, whatever characters they hold."""
    written, _, last = target.strip().rpartition(" ")
    parsed = parse_target(target)
    if parsed == TargetWords({"name": target.strip()}):
        return f"{_in_quotes(target.strip())} in {_in_quotes(words)}"
    if "nth" in parsed.element:
        return f"{written} in {_in_quotes(words)} {last}"
    return f"{target} in {_in_quotes(words)}"


def _in_quotes(text: str) -> str:
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def parse_target(written: str) -> TargetWords:
    """Whatever is not in that form is a name as it stands."""
    parts: list[Description] = []
    position, (words, _, last) = 0, written.strip().rpartition(" ")
    ordinal = ORDINAL.fullmatch(last)
    while (found := _PART.match(words if ordinal else written, position)) and (part := _description(found)):
        parts.append(part)
        if not found["next"]:
            if ordinal:
                parts[0]["nth"] = -1 if ordinal[1] == "last" else int(ordinal[1])
            return TargetWords(parts[0], tuple(parts[1:]))
        position = found.end()
    return TargetWords({"name": written.strip()})


def _description(found: re.Match[str]) -> Description:
    if found["ref"]:
        return {"ref": found["ref"]}
    if found["role"] and found["role"] not in ROLES:
        return {}
    marks = dict(re.findall(r"\[(ref|hint)=([^\]]+)\]", found["marks"]))
    name = unquoted(found["name"]) if found["name"] else marks.get("hint")
    described: Description = {"role": found["role"]} if found["role"] else {}
    if name:
        described["name"] = name
    if "ref" in marks:
        described["ref"] = marks["ref"]
    return described
