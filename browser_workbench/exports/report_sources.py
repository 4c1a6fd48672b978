"""A result in the report, with each value linked to the step and the picture where it was seen."""

from collections.abc import Sequence
from pathlib import PurePath
from xml.etree.ElementTree import Element, SubElement

from ..protocol.sources import Source
from ..util.text import one_line, printable
from ..views.sources.wording import MARK, tally, verdict

_LISTED_OPEN = 12


def step_anchor(session_id: str, seq: int) -> str:
    return f"step-{session_id}-{seq}"


def picture_anchor(session_id: str, name: str) -> str:
    return f"picture-{session_id}-{PurePath(name).stem}"


def add_result(parent: Element, text: str, sources: Sequence[Source], style: str) -> None:
    paragraph = SubElement(parent, "p", {"class": style})
    starts = [*(source.start for source in sources), len(text)]
    paragraph.text = printable(text[: starts[0]])
    for source, following in zip(sources, starts[1:], strict=True):
        _value(paragraph, source).tail = printable(text[source.end : following])
    if sources:
        box = SubElement(
            parent, "details", {"class": "sources"} | ({} if sources[_LISTED_OPEN:] else {"open": ""})
        )
        SubElement(box, "summary").text = tally(sources)
        table = SubElement(box, "table")
        for source in sources:
            _row(SubElement(table, "tr"), source)


def drop_dead_links(body: Element) -> None:
    """An import may name a picture that it does not hold."""
    anchors = {f"#{each.get('id')}" for each in body.iter() if each.get("id")}
    for link in body.iter("a"):
        if link.get("href") not in anchors:
            link.attrib.pop("href", None)
            link.text = "" if link.get("class") == "picture" else link.text


def _value(parent: Element, source: Source) -> Element:
    value = SubElement(
        parent, "a", {"class": "sourced" if source.origin else "unsourced", "title": verdict(source)}
    )
    value.text = printable(source.value) + ("" if source.origin else MARK)
    if source.session_id and source.seq:
        value.set("href", f"#{step_anchor(source.session_id, source.seq)}")
    return value


def _row(row: Element, source: Source) -> None:
    _value(SubElement(row, "th", scope="row"), source)
    cell = SubElement(row, "td")
    cell.text = verdict(source)
    if source.session_id and source.seq:
        cell.text += " · "
        step = SubElement(cell, "a", href=f"#{step_anchor(source.session_id, source.seq)}")
        step.text, step.tail = one_line(source.step, 80), " "
        if source.picture:
            anchor = picture_anchor(source.session_id, source.picture)
            SubElement(cell, "a", {"class": "picture", "href": f"#{anchor}"}).text = "(picture)"
    if source.excerpt:
        SubElement(cell, "q").text = printable(source.excerpt)
