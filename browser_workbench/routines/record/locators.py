"""A recorded target, in a routine's words."""

import re

from ...protocol.elements import Place, Target
from ..templates import ANY, Values, names_in, rewritten, templated, without_numbers
from .codegen import Data, path_of


def locator_of(target: Target, values: Values) -> Data:
    place = target.place or Place(row=target.row, section=target.section)

    def worded(text: str) -> str:
        return templated(text, values, any_case=True)

    locator: Data = {"role": target.role} if target.role else {}
    if target.name:
        # The count in `Inbox (3)` is no part of what it is.
        locator["name"] = re.sub(r"(?<=\D \()\d{1,3}(?=\)$)", ANY, _loosened(worded(target.name)))
    elif target.hint and not (
        place.after or (target.role not in ("button", "link", "generic", "img") and place.row)
    ):
        locator["hint"] = target.hint
    elif target.role and not place.text:
        locator["name"] = ""
    chosen = [_loosened(text) for text in map(worded, place.unique) if names_in(text)]
    if not place.row:  # it had no lookalikes, but next time it may, or may stand beside another value
        chosen = [text for text in chosen if text == f"${{{names_in(text)[0]}}}" != locator.get("name")]
    # A parameter says which row is meant, so the recorded row's other words must not.
    if row := chosen or (
        [] if names_in(locator.get("name", "")) and _was_alone(place) else [*map(worded, place.row)]
    ):
        locator["row"] = row
    shared = [text for text in map(worded, target.row) if names_in(text) and text not in row]
    if row and not chosen and shared and not names_in(locator.get("name", "")):
        locator["row"] = [*shared, *row]
    for key in ("column", "section", "heading", "after"):
        if text := getattr(place, key):
            locator[key] = worded(text)
    if target.frames:
        name = target.frames[-1]
        is_lasting = name and not re.search(r"\d{3}", name)
        locator["frame"] = worded(name) if is_lasting else path_of(target.url, values).partition("#")[0]
    return locator | ({"nth": place.nth} if place.nth else {})


def reading_of(target: Target, name: str, value: str, values: Values) -> Data:
    locator = locator_of(target, values)
    said = target.place.text if target.place else ""
    if said and said != value and value in said:
        before, _, after = said.partition(value)
        around = [without_numbers(templated(part, values)) for part in (before, after)]
        locator["text"] = f"${{{name}}}".join(around)
    return locator if locator.keys() & {"role", "text", "after", "column"} else {"text": ANY, **locator}


def _was_alone(place: Place) -> bool:
    return set(place.row) <= set(place.unique)


def _loosened(template: str) -> str:
    """Beside a parameter, words with numbers in them belong to the recorded value and change with it."""

    def loose(text: str) -> str:
        match = re.fullmatch(r"(\W*)(.*\d.*?)(\W*)", text)
        return re.sub(r"(?<=\s)\S+$", "", match[1]) + ANY + match[3] if match else text

    return rewritten(template, loose, lambda match: match[0]) if names_in(template) else template
