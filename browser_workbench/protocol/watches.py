"""A schedule's rule for when to notify, and what it remembers from one run to the next."""

import re
from decimal import Decimal
from typing import Literal

from ..util.errors import UsageError
from ..util.numbers import DecimalMark, numbers_in
from ..util.text import one_line, printable
from .base import Record

WATCH_HELP = (
    "When a run that went well notifies: always, failure (never), change, new (rows or lines), "
    "'below 100', 'above 100', 'contains TEXT' or 'lacks TEXT'. "
    "A value's or a column's name may come first: 'price below 100'."
)
Rule = Literal["always", "failure", "change", "new", "below", "above", "contains", "lacks"]
_LONGEST = 300
_CONDITION = re.compile(
    r"(?:(?P<name>.+?) )??(?:(?P<rule>below|above|contains|lacks)(?: (?P<operand>.+))?|(?P<bare>changes?|new))",
    re.IGNORECASE,
)
_DECIMAL_MARK = re.compile(r",? with (?:a )?decimal (comma|point)$", re.IGNORECASE)


class Watch(Record):
    rule: Rule = "always"
    name: str = ""
    """Of the value or the column to look at. Without one, the whole result."""
    limit: Decimal | None = None
    decimal_mark: DecimalMark | None = None
    """The page's, for numbers such as `1,299` that could be read either way."""
    text: str = ""

    @property
    def compares(self) -> bool:
        """Whether it looks at what the result says."""
        return self.rule not in ("always", "failure")

    def __str__(self) -> str:
        """As `parse_watch` takes it."""
        operand = self.text if self.limit is None else f"{self.limit:f}"
        mark = {",": "with decimal comma", ".": "with decimal point", None: ""}[self.decimal_mark]
        return " ".join(filter(None, (self.name, self.rule, operand, mark)))


class WatchStatus(Record):
    """As of the latest run that had a result."""

    holds: bool = False
    """Its condition."""
    problem: str = ""
    """Why that run could not be judged."""
    difference: str = ""
    """Between the last two results that differed."""
    difference_ms: int | None = None


def parse_watch(written: str) -> Watch:
    words = " ".join(printable(written).split())
    if words.lower() in ("always", "failure"):
        return Watch.model_validate({"rule": words.lower()})
    found = _CONDITION.fullmatch(words) if len(words) <= _LONGEST else None
    if not found:
        raise UsageError(
            f"Cannot tell when to notify from {one_line(written, 60)!r}. Write always, failure, change, new, "
            f"'below 100', 'above 100', 'contains TEXT' or 'lacks TEXT', in up to {_LONGEST} characters."
        )
    name, operand = _unquoted(found["name"] or ""), _unquoted(found["operand"] or "")
    rule = (found["rule"] or found["bare"]).lower().replace("changes", "change")
    if rule in ("below", "above"):
        return Watch.model_validate({"rule": rule, "name": name, **_limit(rule, operand)})
    if found["rule"] and not operand:
        raise UsageError(f"Say which text to look for, as in --notify '{rule} In stock'.")
    return Watch.model_validate({"rule": rule, "name": name, "text": operand})


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if text[:1] in "\"'" and text[:1] == text[-1:] else text


def _limit(rule: str, written: str) -> dict[str, object]:
    mark: DecimalMark | None = None
    if stated := _DECIMAL_MARK.search(written):
        written, mark = written[: stated.start()], "," if stated[1].lower() == "comma" else "."
    numbers = numbers_in(written, mark)
    if len(numbers) != 1 or numbers[0].written != written:
        raise UsageError(f"`{rule}` needs one number and nothing else, as in --notify '{rule} 99.50'.")
    if len(values := numbers[0].values) > 1:
        raise UsageError(
            f"{written} could be {values[0]:f} or {values[1].normalize():f}. Write it as {values[0]:f}, "
            "or add 'with decimal point' or 'with decimal comma'."
        )
    return {"limit": values[0], "decimal_mark": mark}
