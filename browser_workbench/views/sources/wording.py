"""Sources in people's words, the same in the workbench, the report and the terminal."""

from collections.abc import Sequence

from ...protocol.sources import Doubt, Origin, Source
from ...util.text import one_line

MARK = "[?]"
"""Follows a value that has no source."""
_ORIGINS: dict[Origin, str] = {
    "page": "Seen on a page",
    "file": "Seen in a file",
    "computation": "Given by a computation",
    "tool": "Given by a tool",
    "user": "From the user's own words",
    "clock": "From the clock",
    "routine": "From the routine's own text",
}
_DOUBTS: dict[Doubt, str] = {
    "not_shown": "No page, file or computation showed it",
    "own_words": "Not seen before the agent itself entered it",
    "unrelated": "Seen only among unrelated words",
    "sign": "Seen only with the opposite sign",
    "picture": "Not found in text, but a picture may have shown it",
}
_NAMED = 5


def verdict(source: Source) -> str:
    if not source.origin:
        return _DOUBTS[source.doubt or "not_shown"]
    partly = ", without its year" if source.kind == "date" else ", with its end cut off"
    return _ORIGINS[source.origin] + {"rounded": ", before rounding", "partial": partly}.get(
        source.match or "", ""
    )


def tally(sources: Sequence[Source]) -> str:
    lacking = sum(not source.origin for source in sources)
    if len(sources) == 1:
        return f"No source for the value marked {MARK}" if lacking else "The value has a source"
    if lacking:
        return f"No source for {lacking:,} of {len(sources):,} values, marked {MARK}"
    return f"All {len(sources):,} values have a source" if len(sources) > 2 else "Both values have a source"


def warning(sources: Sequence[Source]) -> str:
    """One line that names the values with no source. Empty if there are none."""
    lacking = [source for source in sources if not source.origin]
    values = [*dict.fromkeys(one_line(source.value, 60) for source in lacking)]
    named = "; ".join(values[:_NAMED]) + (f"; and {len(values) - _NAMED:,} more" if values[_NAMED:] else "")
    pictured = " The agent saw pictures, which were not searched." * any(
        s.doubt == "picture" for s in lacking
    )
    return f"No source found for: {named}.{pictured}" if lacking else ""
