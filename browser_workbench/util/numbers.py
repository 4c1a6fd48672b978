"""Numbers as pages write them: `1.299,00 €`, `$1,299`, `CHF 1'299.-`, `1 299 kr`."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

DecimalMark = Literal[",", "."]

_CODES = (
    "USD EUR GBP CHF JPY CNY RMB CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN TRY INR BRL MXN ZAR KRW RUB UAH "
    r"SGD HKD TWD THB IDR ILS AED SAR [Kk]r\.? zł Kč Ft lei TL Rs\.? Rp Fr\.? руб\.? грн [Ee]uros? [Dd]ollars?"
)
CURRENCY = (
    rf"(?:(?:[A-Z]{{1,2}})?\$|[£¥฿\u20a0-\u20bf円元원]|(?<![^\W\d])(?:{_CODES.replace(' ', '|')})(?![^\W\d]))"
)
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![\w.,%)])[-−])?
    (?:(?P<before>{CURRENCY})\ ?(?P<inner_minus>[-−])?|(?<![A-Za-z\d.,/])(?<!\d:)(?<![A-Za-z]-))
    (?P<digits>(?>\d{{1,3}}(?:[\ '’]\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+))
    (?P<clock>(?::\d\d)+|(?:[-/]\d{{1,4}}){{2}})?
    (?:[.,][-–—]{{1,2}})?
    (?(before)|(?:\ ?(?P<after>{CURRENCY})(?!\d))?)
    (?P<scale>(?:[kKMB]|bn|\ (?:million|billion|Mio|Mrd))\b)?""",
    re.VERBOSE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:_\d{2,3})*_\d{3}")
_SCALES = {"k": 3, "K": 3, "M": 6, "million": 6, "Mio": 6, "B": 9, "bn": 9, "billion": 9, "Mrd": 9}


@dataclass(frozen=True, slots=True)
class Number:
    written: str
    values: tuple[Decimal, ...]
    """Two, the larger first, if its one mark could group thousands as well as begin a fraction."""
    is_money: bool


def numbers_in(text: str, decimal_mark: DecimalMark | None = None) -> list[Number]:
    """Dates, times, versions and codes such as `A-1042` are not numbers."""
    numbers = []
    for found in _NUMBER.finditer(unicodedata.normalize("NFKC", text.replace("²", "").replace("³", ""))):
        if found["clock"]:
            continue
        values = _readings(re.sub("[ '’]", "_", found["digits"]), decimal_mark)
        if len(values) > 1 and _is_grouping(found):
            values = values[:1]
        factor = (-1 if found["minus"] or found["inner_minus"] else 1) * 10 ** _SCALES.get(
            (found["scale"] or "").strip(), 0
        )
        if values:
            is_money = bool(found["before"] or found["after"])
            numbers.append(Number(found[0], tuple(value * factor for value in values), is_money))
    return numbers


def _readings(digits: str, decimal_mark: DecimalMark | None) -> list[Decimal]:
    """The stated mark only settles a doubt: `19.99` is the same on any page."""
    readings = {}
    for mark, grouping in (".,", ",."):
        whole, _, fraction = digits.replace(grouping, "_").partition(mark)
        if (whole.isdigit() or not whole or _GROUPED.fullmatch(whole)) and (fraction or "0").isdigit():
            readings[mark] = Decimal(f"{whole.replace('_', '') or 0}.{fraction}")
    if decimal_mark and decimal_mark in readings:
        return [readings[decimal_mark]]
    return sorted(set(readings.values()), reverse=True)


def _is_grouping(found: re.Match[str]) -> bool:
    """Pages that put the currency first group with commas, and those that put it last with points.

    `$3.499` and `1,799 €` stay in doubt, since fuel is priced so.
    """
    if found["scale"]:
        return False
    is_comma = "," in found["digits"]
    has_no_fractions = (found["before"] or found["after"]) in ("円", "元", "원", "JPY", "KRW", "Rp", "Ft")
    return has_no_fractions or bool(found["before"] if is_comma else found["after"])
