"""A workbook's value as its number format shows it. Dates and times of day are ISO instead."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from openpyxl.utils.datetime import from_excel
from xlfmt import format_value

from .lines import NO_DATE

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|.', re.IGNORECASE | re.DOTALL)
_CURRENCY = re.compile(r"\[\$([^-\]]*)[^\]]*\]")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_SLASH, _GENERAL = "\ue000", "\ue001"
_DAY_S = 86_400
_MOST_DIGITS = 15
_MOST_PLACES = 20


@dataclass(frozen=True, slots=True)
class NumberFormat:
    code: str
    """As `xlfmt` is given it for a number."""
    text_code: str | None
    """None if it leaves text as it is."""
    units: frozenset[str]
    """Of time: `d` for any part of a date, `h`, `m`, `s`, and `elapsed`."""
    has_conditions: bool

    def text(self, value: str) -> str:
        return str(format_value(value, self.text_code)) if self.text_code and value else value

    def number(self, value: float, epoch: datetime) -> str:
        number = Decimal(
            f"{value:.{_MOST_DIGITS}g}"
        )  # a spreadsheet's precision, which hides 0.1 + 0.2's end
        if not number.is_finite():
            return "#NUM!"
        if abs(number) >= 10**_MOST_DIGITS:
            return f"{number:.5E}"  # its last digits are gone, and this spelling is refused
        if self.code == _GENERAL:
            return f"{number:f}"
        return self._time(value, epoch) if self.units else self._amount(number)

    def moment(self, moment: datetime) -> str:
        has_time = "h" in self.units and moment.time() != datetime.min.time()
        return moment.isoformat(" ", "seconds") if has_time else moment.date().isoformat()

    def _amount(self, number: Decimal) -> str:
        # General would cut digits to fit a column.
        places = min(len(f"{number:f}".partition(".")[2]), _MOST_PLACES)
        code = self.code.replace(_GENERAL, f"0.{'0' * places}".rstrip("."))
        shown = _formatted(number, code)
        if number < 0 and re.search("[1-9]", shown):
            is_unsigned = self.has_conditions and not re.match(r"\D*[-(]", shown)
            if is_unsigned or shown == _formatted(-number, code):  # as where only red tells the sign
                return f"-{shown}"
        return shown

    def _time(self, days: float, epoch: datetime) -> str:
        seconds = round(abs(days) * _DAY_S)
        if "d" in self.units:
            return self._date(days, epoch)
        if "h" in self.units and "elapsed" not in self.units and days >= 0:
            clock = (datetime.min + timedelta(seconds=seconds % _DAY_S)).time()
            return clock.isoformat("seconds" if "s" in self.units else "minutes")
        # A sheet rounds only seconds, and cuts larger units short.
        unit = 60 if "m" in self.units else 3600
        whole = abs(days) if "s" in self.units else (seconds - seconds % unit) / _DAY_S
        return "-" * (days < 0) + _formatted(Decimal(whole), self.code)

    def _date(self, days: float, epoch: datetime) -> str:
        if days == 0 and ";" in self.code and not (shown := _formatted(Decimal(0), self.code)):
            return shown  # a format that hides the zero of a lookup that found nothing
        try:
            moment = from_excel(round(days * _DAY_S) / _DAY_S, epoch)
        except OverflowError:
            moment = None
        return self.moment(moment) if isinstance(moment, datetime) else NO_DATE


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat:
    tokens = _TOKEN.findall("General" if code.strip() in ("", "@") else code)
    lowered = [token.lower() for token in tokens]
    elapsed = {found[1][0] for token in lowered if (found := _ELAPSED.fullmatch(token))}
    units = elapsed | {"h", "m", "s"}.intersection(lowered)
    if elapsed:
        units.add("elapsed")
    elif {"y", "d", "e", "g"}.intersection(lowered) or units == {"m"}:
        units.add("d")
    return NumberFormat(
        "".join(map(_spelled_out, tokens)),
        code if code != "@" and ("@" in tokens or tokens.count(";") == 3) else None,
        frozenset(units),
        any(token.startswith(("[<", "[>", "[=")) for token in tokens),
    )


def _spelled_out(token: str) -> str:
    """`xlfmt` takes a bare locale for a dollar sign, and a quoted slash for a fraction."""
    if currency := _CURRENCY.fullmatch(token):
        token = f'"{currency[1]}"'
    if token.lower() == "general":
        return _GENERAL
    return token.replace("/", _SLASH) if token[0] in '"\\' else token


def _formatted(number: Decimal, code: str) -> str:
    try:
        shown = str(format_value(number, code))
    except (ArithmeticError, ValueError):  # more digits than a decimal holds, or a date past all calendars
        return f"{number:f}"
    return re.sub("  +", " ", shown.replace(_SLASH, "/")).strip()  # the spaces only line up a column
