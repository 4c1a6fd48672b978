"""Finding a result's values in other text, in one pass however many they are."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from itertools import accumulate
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ...protocol.sources import Match
from ...util.urls import is_web
from .links import link_of, spelled_out
from .values import Key, Value, address, numerals_in, values_in
from .words import WORD, folded, telling_word, unaccented

Fit = Match | Literal["sign"]
_LEAST_ROUNDED_DIGITS = 3
_FEW = 200
_ROUNDING = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)
_IS_DELIMITED = re.compile(r"[^\d\s],\S|\d,[^\d\s]|\[-?\d+,\d")
_FIELD_COMMA = re.compile(r'("[^"]*")|,')
_BRACKETED = re.compile(r"\(([^()\s]{0,4}\d[\d.,]*)\)")


class Hit(NamedTuple):
    wanted: Value
    fit: Fit
    shown: Value
    line: int
    start: int
    end: int


_InLine = tuple[Value, Fit, Value, int, int]


class Matcher:
    def __init__(self, wanted: Iterable[Value]) -> None:
        self._by_key: dict[Key, list[tuple[Value, Fit]]] = defaultdict(list)
        self._rounded: dict[Decimal, dict[Decimal, list[Value]]] = defaultdict(lambda: defaultdict(list))
        """By the last place that was written, and then by amount."""
        self._phrases: dict[Key, list[Value]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Of the phrases that begin with each word."""
        self._telling: set[str] = set()
        """A word of each phrase, by which most texts can be passed over."""
        self._links: dict[str, list[tuple[str, Value]]] = defaultdict(list)
        self._answers: dict[tuple[Value, bool], list[tuple[Value, Fit]]] = {}
        self._lines: dict[tuple[str, bool, bool], list[_InLine]] = {}
        self._wants_email = self._wants_short = False
        for value in dict.fromkeys(wanted):
            self._add(value)

    @property
    def wants_addresses(self) -> bool:
        return bool(self._links) or self._wants_email

    def hits(self, lines: Sequence[str], *, is_data: bool = False, is_table: bool = False) -> Iterator[Hit]:
        """In data, as opposed to a page, a comma or a space may stand between two numbers as well as within one."""
        for at, line in enumerate(lines):
            if (found := self._lines.get((line, is_data, is_table))) is None:
                found = self._lines[line, is_data, is_table] = [*self._in_line(line, is_data, is_table)]
            for wanted, fit, shown, start, end in found:
                yield Hit(wanted, fit, shown, at, start, end)
        if self._phrases:
            yield from self._phrases_in(lines)

    def hits_in_address(self, url: str, line: int) -> Iterator[Hit]:
        """For what is known to be one address, as a link's is."""
        if not is_web(url):
            yield from (hit._replace(line=line) for hit in self.hits([unquote(url.removeprefix("tel:"))]))
        elif shown := address(url.removesuffix("…")):
            answers = self._begun_by(shown.written) if url.endswith("…") else self._answered_by(shown, False)
            yield from (Hit(wanted, fit, shown, line, 0, len(url)) for wanted, fit in answers)

    def _add(self, value: Value) -> None:
        if value.kind in ("name", "street"):
            words = value.wants[0][0]
            self._phrases[words].append(value)
            self._telling.add(telling_word(map(str, words)))
            self._lengths[str(words[0])].add(len(words))
            return
        self._wants_email |= value.kind == "email"
        self._wants_short |= value.is_short
        for key, match in value.wants:
            self._by_key[key].append((value, match))
        for amount in value.amounts:
            if amount:
                self._by_key["number", -amount].append((value, "sign"))
            if len(
                amount.as_tuple().digits
            ) >= _LEAST_ROUNDED_DIGITS or amount.as_tuple().exponent not in range(-99, 1):
                self._rounded[Decimal(1).scaleb(int(amount.as_tuple().exponent))][amount].append(value)
        if value.kind == "url" and (link := link_of(value.written)):
            self._links[link.site].append((spelled_out(value.written), value))

    def _in_line(self, line: str, is_data: bool, is_table: bool) -> Iterator[_InLine]:
        if is_table or (is_data and _IS_DELIMITED.search(line)):
            line = _FIELD_COMMA.sub(lambda each: each[1] or "|", line)
        found = values_in(line, needs_addresses=self.wants_addresses)
        found += numerals_in(line) if self._wants_short else []
        if is_data and any(value.amounts and " " in value.written for _, _, value in found):
            found = [*dict.fromkeys([*found, *values_in(line.replace(" ", "|"))])]
        for debit in _BRACKETED.finditer(line) if "(" in line else ():  # as accounts write a negative amount
            found += [
                (*debit.span(), v) for _, _, v in values_in(f"-{debit[1]}") if v.unit or "." in v.written
            ]
        for start, end, shown in found:
            if (answers := self._answers.get((shown, is_data))) is None:
                answers = self._answers[shown, is_data] = [*self._answered_by(shown, is_data)]
            if shown.kind == "url" and (cut := re.match(r"[^\s…]*(?=…|\.\.\.)", line[start:])):
                answers = [*self._begun_by(cut[0])]
            for wanted, fit in answers:
                yield wanted, fit, shown, start, end

    def _answered_by(self, shown: Value, is_data: bool) -> Iterator[tuple[Value, Fit]]:
        for key in shown.keys:
            yield from (each for each in self._by_key.get(key, ()) if each[0].fits_unit(shown))
        for amount in shown.amounts:
            yield from (
                (each, "rounded") for each in self._rounding(amount, is_data) if each.fits_unit(shown)
            )
            if is_data and not shown.unit and 0 < abs(amount) < 1:  # a share, told as a percentage
                same = [
                    each for each, fit in self._by_key.get(("number", amount * 100), ()) if fit == "whole"
                ]
                yield from ((each, "whole") for each in same if each.unit == "%")
                yield from (
                    (each, "rounded") for each in self._rounding(amount.scaleb(2), True) if each.unit == "%"
                )

    def _rounding(self, amount: Decimal, is_data: bool) -> Iterator[Value]:
        """A whole number is not taken for a rounded one of a page's: `$130` is seldom meant for `$129.99`."""
        for place, wanted in self._rounded.items():
            if (is_data or place != 1) and (rounded := amount.quantize(place, context=_ROUNDING)) != amount:
                yield from wanted.get(rounded, ())

    def _begun_by(self, cut: str) -> Iterator[tuple[Value, Fit]]:
        link, start = link_of(cut), spelled_out(cut)
        for whole, wanted in self._links.get(link.site, ()) if link else ():
            if whole.startswith(start) and link and (link.path or link.query):
                yield wanted, "partial"
            elif link and whole.rstrip("/") == link.site:
                yield wanted, "whole"

    def _phrases_in(self, lines: Sequence[str]) -> Iterator[Hit]:
        """One may run over several lines, as a sentence with a link in it does."""
        text = "\n".join(lines)
        if len(self._phrases) <= _FEW and not any(map(unaccented(text).__contains__, self._telling)):
            return
        words = [*map(folded, WORD.findall(text))]
        found = [
            (wanted, at, at + length - 1)
            for at, word in enumerate(words)
            if word in self._lengths
            for length in self._lengths[word]
            if at + length <= len(words)
            for wanted in self._phrases.get(tuple(words[at : at + length]), ())
        ]
        spans = [each.span() for each in WORD.finditer(text)] if found else []
        starts = [*accumulate((len(line) + 1 for line in lines), initial=0)]
        for wanted, first, last in found:
            line = bisect_right(starts, spans[first][0]) - 1
            yield Hit(
                wanted, "whole", wanted, line, spans[first][0] - starts[line], spans[last][1] - starts[line]
            )
