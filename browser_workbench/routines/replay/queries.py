"""A routine's target as the page is asked for it, and why the page had none."""

from ...page.injected.api import Clues, Objection, Pattern, Query
from ...util.text import quoted
from .. import steps
from ..steps import Locator
from ..templates import ANY, COUNT, ROW, Values, filled, pattern

_TEXTS = ("name", "hint", "text", "has", "label", "section", "column", "heading", "after")
_ATTRIBUTES = ("test_id", "field", "id", "href")


def query_of(locator: Locator, values: Values, row: list[str], capture: str | None = None) -> Query:
    """`row` is what `${row}` stands for."""

    def matcher(template: str) -> Pattern:
        return Pattern(pattern=pattern(template, values, capture))

    def clues(given: steps.Clues | None) -> Clues | None:
        return given and {key: matcher(template) for key, template in given.as_data().items()}  # type: ignore[return-value]

    texts = {
        key: matcher(text) for key in (*_TEXTS, *_ATTRIBUTES) if (text := getattr(locator, key)) is not None
    }
    is_current = ROW in locator.row
    query: Query = Query(
        **texts,  # type: ignore[typeddict-item]
        css=locator.css and filled(locator.css, values),
        role=locator.role,
        row=[*(matcher(text) for text in locator.row if text != ROW), *(row if is_current else ())],
        rowColumn=matcher(locator.row_column) if locator.row_column and not is_current else None,
        cell=locator.cell,
        nth=locator.nth,
        opened=locator.opened,
        focused=locator.focused,
        overlay=locator.overlay,
        anyOf=clues(locator.any_of),
        also=clues(locator.also),
        under=[*map(matcher, locator.under)],
        beside=[*map(matcher, locator.beside)],
    )
    return query


def unconditional(locator: Locator) -> Locator:
    """What merely objects to an element must stop a step, and not make an `if` or a loop pass it over."""
    return locator.model_copy(update={"also": None, "under": (), "beside": ()})


def with_a_count(locator: Locator) -> Locator | None:
    """ "Inbox" may since have become "Inbox (3)". Its attributes must then say that it is the same control."""
    if not (locator.also and locator.name and locator.role in ("link", "tab", "treeitem")) or locator.any_of:
        return None
    return locator.model_copy(update={"name": locator.name + COUNT, "any_of": locator.also})


def objection_to(locator: Locator, objection: Objection, values: Values) -> str:
    instead = ", ".join(map(quoted, objection.instead))
    if objection.key in ("under", "beside"):
        words = filled(getattr(locator, objection.key)[objection.index], values).replace(ANY, "").strip()
        where = "in a heading over it" if objection.key == "under" else "beside it"
        return f"the page does not say {quoted(words)} {where}{instead and f', but {instead}'}."
    if objection.key == "also":
        return "its descriptions point to different elements."
    return f"its `{objection.key}` now belongs to another element: {', '.join(objection.instead)}."
