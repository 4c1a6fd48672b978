"""The values in a text. One scan serves results and pages, so that neither can match inside another value."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from ...protocol.sources import Match, ValueKind
from ...util.numbers import CURRENCY, numbers_in
from ...util.passwords import PLACEHOLDER
from .dates import DATE, TIME, days_meant, time_meant
from .links import addresses_in, is_email, link_of

Key = tuple[Hashable, ...]

_SAME_LENGTH = str.maketrans(
    "０１２３４５６７８９％．，：＄￥٠١٢٣٤٥٦٧٨٩\u00a0\u202f\u2009\u2011\u2010",
    "0123456789%.,:$¥0123456789   --",
)
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_SCALES = {
    "thousand": 3,
    "k": 3,
    "million": 6,
    "mio": 6,
    "m": 6,
    "billion": 9,
    "bn": 9,
    "b": 9,
    "mrd": 9,
    "trillion": 12,
}
_SCALE = r"(?:[kKMB]|bn|\ (?i:thousand|million|billion|trillion|mio|mrd))\b"
_DIGITS = r"(?>\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)"
_VALUE = re.compile(
    rf"""(?<=\dT)(?P<iso_time>{TIME}(?:[+-]\d\d:\d\d)?)
    | (?<![{_LETTER}\d_])(?:
        (?P<date>{DATE})
      | (?P<time>{TIME})
      | (?P<phone>(?:\+\d{{1,3}}(?:[ .-]?\(?\d{{1,5}}\)?){{1}}(?:[ .-]?\d{{2,8}}){{1,5}}(?<=\d{{2}})
            |\(\d{{2,5}}\)\ ?\d{{3,4}}[ -]?\d{{3,4}}|\d{{3}}\.\d{{3}}\.\d{{4}}|0\d{{1,4}}(?:\ \d{{2,8}}){{2,4}})(?![\d%]|[.,]\d))
      | (?P<number>
            (?P<minus>(?<![.,%)\]])[-−–])?
            (?:(?P<before>{CURRENCY})\ ?(?P<inner_minus>[-−–])?)?
            (?P<digits>{_DIGITS})(?P<exponent>[eE][-+]\d\d?)?
            (?!_|[{_LETTER}]+\d|(?:-\d+){{2}}|-[A-Z]+-?\d)
            (?P<scale>{_SCALE}|(?(before)m\b|(?!)))?
            (?(before)|(?:(?:[.,][-–])?\ ?(?P<after>%|(?i:per\ ?cent)\b|{CURRENCY}(?!\ ?\d)))?))
      | (?P<code>(?=[{_LETTER}\d_-]{{0,60}}?\d)(?:[A-Z]+-)*(?=[{_LETTER}_]*-?\d)(?![{_LETTER}]*[a-z]-\d)
            [{_LETTER}\d_]+(?:-[A-Z]*\d[{_LETTER}\d]*|-[A-Z]+\b|\.\d+)*)
    )""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_LEAD = 16
"""The most characters of a value before its first digit. The scan skips the text between."""
_FAMILIES = {
    "%": r"%|per ?cent",
    "$": r"\$|dollar|USD|CAD|AUD|NZD|SGD|HKD|TWD|MXN|BRL",
    "€": r"€|eur",
    "£": r"£|GBP",
    "¥": r"[¥円元]|JPY|CNY|RMB",
}
_NUMERALS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_NUMERAL = re.compile(
    rf"(?<![\w-])(?a:{'|'.join(_NUMERALS)})(?!\w| (?:hundred|thousand|[mb]illion))", re.IGNORECASE
)
_MONEY = "money"
"""Of any other currency."""
_CURRENCY_CODE = re.compile(r"(?<![A-Z])(?!MIO|MRD|PER)[A-Z]{3}(?![A-Z])")
_LONGEST_NUMBER = 25
_NATIONAL_DIGITS = 9


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """The same object stands for each time that a value is written the same way."""

    kind: ValueKind
    written: str
    keys: tuple[Key, ...]
    """What it vouches for where it is shown. A date vouches for its year too."""
    wants: tuple[tuple[Key, Match], ...]
    """The keys that would vouch for it in a result."""
    amounts: tuple[Decimal, ...] = ()
    unit: str = ""
    is_short: bool = False
    """It is so common that finding it somewhere says nothing."""

    def fits_unit(self, other: "Value") -> bool:
        """A bare number fits any, since a column's heading may hold the unit."""
        if not (self.unit and other.unit):
            return True
        codes = {*_CURRENCY_CODE.findall(f"{self.written} {other.written}".replace("RMB", "CNY"))}
        return self.unit == other.unit and len(codes) < 2


Found = tuple[int, int, Value]


def values_in(text: str, *, needs_addresses: bool = True) -> list[Found]:
    """In order, each with its start and end."""
    found: list[Found] = []
    if not (needs_addresses or _DIGIT.search(text)):
        return found
    text = PLACEHOLDER.sub(lambda name: " " * len(name[0]), text) if "<" in text else text
    for start, end in addresses_in(text, only_with_digits=not needs_addresses):
        if value := address(text[start:end]):
            found.append((start, end, value))
        text = text[:start] + "\0" * (end - start) + text[end:]
    if _DIGIT.search(text):
        found += _scan(text if text.isascii() else text.translate(_SAME_LENGTH))
    return sorted(found, key=lambda each: each[0])


def numerals_in(text: str) -> list[Found]:
    """Small numbers in English words, which a result often gives in digits."""
    words = _NUMERAL.finditer(text)
    return [
        (*each.span(), value)
        for each in words
        if (value := _read("number", str(_NUMERALS.index(each[0].lower()))))
    ]


def _scan(text: str) -> Iterator[Found]:
    end = 0
    while (digit := _DIGIT.search(text, end)) and (
        each := _VALUE.search(text, max(end, digit.start() - _LEAD))
    ):
        start, end = each.span()
        if value := _read(each.lastgroup or "", each[0]):
            yield start, end, value
        else:  # such as `1,2,3` or `3 may`, which holds numbers but is no one value
            for part in re.finditer(r"\d+(?:\.\d+)*", each[0]):
                if value := _read("number", part[0]):
                    yield start + part.start(), start + part.end(), value


@lru_cache(maxsize=2**16)
def _read(group: str, written: str) -> Value | None:
    match group:
        case "date":
            return _date(written)
        case "time" | "iso_time":
            return _time(re.split("[+-]", written)[0])
        case "number":
            return _number(written)
        case "phone" if len(re.sub(r"\D", "", written)) < 8:
            return _number(written[1:]) if written[0] == "+" else None
    return _code(written)


@lru_cache(maxsize=2**14)
def address(written: str) -> Value | None:
    if is_email(written):
        return _plain("email", written, ("email", written.lower().removeprefix("mailto:").partition("?")[0]))
    if not (link := link_of(written)):
        return None
    keys = (link, link._replace(fragment=""), link._replace(path="", query=(), fragment=""))
    return Value("url", written, tuple(dict.fromkeys(keys)), ((link, "whole"),))


def _plain(kind: ValueKind, written: str, key: Key, *others: Key) -> Value:
    return Value(kind, written, (key, *others), tuple((each, "whole") for each in (key, *others)))


def _code(written: str) -> Value:
    bare = re.sub(r"^v(?=\d+\.)|[-() +]", "", written.lower())
    if re.fullmatch(r"\d{3}\.\d{3}\.\d{4}", bare):
        bare = bare.replace(".", "")
    if bare.isdigit() and len(bare) >= _NATIONAL_DIGITS and not written.isdigit() and _is_dialled(written):
        return _plain("code", written, ("code", bare), ("phone", bare[-_NATIONAL_DIGITS:]))
    if re.fullmatch(r"\d+\.\d+", bare):  # `v3.11`
        return _plain("code", written, ("number", Decimal(bare)))
    return _plain("code", written, ("code", bare))


def _is_dialled(written: str) -> bool:
    """A telephone number is the same with its country's code and without."""
    return bool(re.fullmatch(r"[+(0].*|\d{3}[-.]\d{3}[-.]\d{4}", written))


def _date(written: str) -> Value | None:
    keys: list[Key] = []
    wants: list[tuple[Key, Match]] = []
    for year, month, day in days_meant(written):
        keys += [("date", year, month, day), ("date", None, month, day), ("date", year, month, None)]
        keys.append(("year", year) if year else ("yearless", month, day))
        wants += [(("date", year, month, day), "whole"), (("yearless", month, day), "partial")]
    if re.fullmatch(r"\d\d\.\d\d\.\d\d", written):  # as likely a version
        keys, wants = [*keys, ("code", written)], [*wants, (("code", written), "whole")]
    return Value("date", written, tuple(dict.fromkeys(keys)), tuple(wants)) if keys else None


def _time(written: str) -> Value:
    (hour, minute, second), of_24 = time_meant(written)
    hours: list[Key] = [("time", hour)] if of_24 is None else [("time", of_24), ("on the clock", hour)]
    keys = [(*each, minute, seconds) for each in hours for seconds in {second, 0}]
    wanted = [("time", hour), ("on the clock", hour)] if of_24 is None else hours[:1]
    return Value("time", written, tuple(keys), tuple(((*each, minute, second), "whole") for each in wanted))


def _number(written: str) -> Value | None:
    parts = _VALUE.match(written)
    if not parts or not (digits := parts["digits"]):
        return None
    if re.fullmatch(r"0\d{2,}", digits) or len(digits) > _LONGEST_NUMBER:
        return None if "," in digits else _code(digits)
    marked = f"{parts['before'] or ''}{digits}{parts['after'] or ''}"
    if not (read := numbers_in(digits if parts["scale"] else marked) or numbers_in(digits)):
        return None if "," in digits else _code(digits)  # `3.11.2`
    power = int((parts["exponent"] or "e0")[1:]) + _SCALES.get((parts["scale"] or "").strip().lower(), 0)
    sign = -1 if parts["minus"] or parts["inner_minus"] else 1
    amounts = tuple(sign * each.scaleb(power) for each in read[0].values)
    unit = _unit(parts["before"] or parts["after"] or "")
    keys: list[Key] = [("number", each) for each in amounts]
    wanted = keys.copy()
    if digits.isdigit() and written == digits:
        wanted.append(("year", int(digits)))
    if (whole := re.sub("[ '’]", "", digits)).isdigit() and len(whole) >= _NATIONAL_DIGITS and not unit:
        keys += [("code", whole), *[("phone", whole[-_NATIONAL_DIGITS:])] * (len(whole) <= 10)]
        wanted.append(("code", whole))
    is_short = (
        not power
        and abs(amounts[0]) < 100
        and len(str(amounts[0].normalize()).strip("-0.").replace(".", "")) < 3
    )
    return Value(
        "number", written, tuple(keys), tuple((key, "whole") for key in wanted), amounts, unit, is_short
    )


def _unit(sign: str) -> str:
    families = (name for name, signs in _FAMILIES.items() if re.search(signs, sign, re.IGNORECASE))
    return next(families, _MONEY) if sign else ""
