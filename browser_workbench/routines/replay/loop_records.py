"""Which record each row of a loop's list stands for, while the steps change, move and remove rows."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ...protocol.refusals import Refusal
from ...util.text import quoted

_RELATIVE_TIME = re.compile(
    r"\b(ago|today|yesterday)\b|(?i:^(today|yesterday)(\W*$|\W+(at )?\d)|\d ?\w+ ago\b)"
)
"""Times such as "3 hours ago" and "Today, 14:05", but not names such as "USA Today"."""
_NEAR = 2

Texts = list[str]
Wording = tuple[int | str, ...]
"""A row's stable texts, after the number of equal rows that stand above it."""


def stable_texts(texts: Texts) -> Texts:
    return [text for text in texts if not _RELATIVE_TIME.search(text)]


@dataclass(eq=False, slots=True)
class Record:
    texts: Texts = field(default_factory=list)
    own: Texts = field(default_factory=list)
    """The texts that no other row had, less a mere position."""
    near: "set[Record]" = field(default_factory=set)
    matches: bool = False
    is_done: bool = False
    is_passed_over: bool = False
    """It came into the list while the loop ran, as one does that the steps make."""

    @property
    def is_waiting(self) -> bool:
        return self.matches and not self.is_done and not self.is_passed_over

    @property
    def key(self) -> Texts:
        """The words by which the steps find it again."""
        if key := self.own[:1] or self.texts:
            return key
        raise Refusal("ambiguous", "a match stands in no row, so `for_each` cannot tell it from the others.")

    def __str__(self) -> str:
        return quoted(" | ".join(self.texts), 100)

    def resembles(self, texts: Texts) -> bool:
        """Most of its own texts are there, or half of them with a key that is a number."""
        kept = 2 * sum(text in texts for text in self.own)
        is_numbered = bool(self.own) and self.own[0] in texts and any(map(str.isdigit, self.own[0]))
        return kept > len(self.own) or (kept == len(self.own) and is_numbered)


class Records:
    def __init__(self) -> None:
        self.all: list[Record] = []
        self.drawn: list[Record] = []
        """Those of the latest reading, in its order."""
        self.fresh: list[Record] = []
        """Those of them that no earlier reading had."""
        self._by_wording: dict[Wording, Record] = {}
        self._by_text: defaultdict[str, set[Record]] = defaultdict(set)

    def knows_any(self, rows: list[Texts]) -> bool:
        stable = [*map(stable_texts, rows)]
        return any((0, *texts) in self._by_wording or self._lookalike(texts, set()) for texts in stable)

    def read(
        self,
        rows: list[tuple[Texts, bool]],
        elsewhere: list[Texts],
        *,
        acted_on: Record | None = None,
        seen_before: bool = False,
    ) -> None:
        """Takes each row's texts, and whether it matches. `elsewhere` are like rows outside the list.

        `acted_on` is the row whose steps have just run. `seen_before` says that this part of the list is not new.
        """
        texts = [stable_texts(row) for row, _ in rows]
        above: Counter[Wording] = Counter()
        wordings: list[Wording] = []
        for row in map(tuple, texts):
            wordings.append((above[row], *row))
            above[row] += 1
        found = [self._by_wording.get(wording) for wording in wordings]
        self._follow_changes(found, texts, acted_on, seen_before or acted_on is not None)
        if not acted_on:
            _refuse_twins(found)
        known, self.drawn = {*found}, [record or Record() for record in found]
        self.fresh = [record for record in self.drawn if record not in known]
        self.all += self.fresh
        counts = Counter(text for row in (*texts, *elsewhere) for text in dict.fromkeys(row))
        for at, record in enumerate(self.drawn):
            record.texts, record.matches = texts[at], rows[at][1]
            record.own = [text for text in texts[at] if counts[text] == 1 and not _is_position(text)]
            record.near = {*self.drawn[max(0, at - _NEAR) : at + _NEAR + 1]} - {record}
            self._by_wording[wordings[at]] = record
            for text in record.own:
                self._by_text[text].add(record)

    def _follow_changes(
        self, found: list[Record | None], texts: list[Texts], acted_on: Record | None, seen_before: bool
    ) -> None:
        """A row with new words is an old one if it resembles it and stands by the same rows."""
        taken = {*found}
        likely = [record or self._lookalike(row, taken) for record, row in zip(found, texts, strict=True)]
        witnesses = likely if seen_before else [*found]
        for at, record in enumerate(likely):
            if record is None or record in taken:
                continue
            beside = {*witnesses[max(0, at - _NEAR) : at + _NEAR + 1]}
            is_identified = len(record.own) > 1 and record.own[0] in texts[at] and _is_code(record.own[0])
            if (
                record is acted_on
                or beside & record.near
                or (record.is_done and is_identified and seen_before)
            ):
                found[at] = record
                taken.add(record)
        if acted_on and acted_on not in taken and acted_on in self.drawn:
            self._follow_rewording(found, texts, acted_on)

    def _follow_rewording(self, found: list[Record | None], texts: list[Texts], acted_on: Record) -> None:
        """The steps may rename their row. Then an unknown one stands in its very place."""
        at = self.drawn.index(acted_on)
        if at >= len(found) or found[at] or found[:at] != self.drawn[:at]:
            return
        below = self.drawn[at + 1 : at + 2]
        # In the last place, it may as well have moved up from the next page.
        is_kept = any(
            re.search(rf"(?<!\w){re.escape(own)}(?!\w)", text)
            for own in acted_on.own[:1]
            for text in texts[at]
        )
        if found[at + 1 : at + 2] == below and (below or (is_kept and acted_on.own[0] not in texts[at])):
            found[at] = acted_on

    def _lookalike(self, texts: Texts, taken: set[Record | None]) -> Record | None:
        others = {record for text in texts for record in self._by_text.get(text, ())} - taken
        alike = [record for record in others if record and record.resembles(texts)]
        return max(alike, key=lambda record: sum(text in texts for text in record.texts), default=None)


def _is_position(text: str) -> bool:
    return len(text) <= 3 and text.strip("#.").isdigit()


def _is_code(text: str) -> bool:
    return bool(re.search(r"\d{2}", text))


def _refuse_twins(found: list[Record | None]) -> None:
    """Rows that come again at the top of a page have only been pushed on. One among new rows may be another record."""
    for at, record in enumerate(found[1:], 1):
        if record and record.is_done and not any(found[:at]) and not record.near & {*found}:
            raise Refusal(
                "ambiguous",
                f"a row further on says the same as {record}, which is done, so it cannot be told whether it is "
                "another. Show a column that tells them apart.",
            )
