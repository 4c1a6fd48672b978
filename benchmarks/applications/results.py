"""How each replay came out, and whether together they meet the bars."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

RIGHT_BAR = 0.9
_UNVERIFIED_EXIT = 3


class Round(StrEnum):
    RECORDING = "the recording"
    OTHER = "other values"
    CHANGED = "changed data"
    REJECTED = "rejected input"


class Outcome(StrEnum):
    RIGHT = "right"
    UNVERIFIED = "unverified"
    STOPPED = "stopped"
    WRONG = "wrong with exit 0"
    NOT_RECORDED = "not recorded"


def outcome_of(exit_status: int, fault: str | None) -> Outcome:
    if exit_status == 0:
        return Outcome.WRONG if fault else Outcome.RIGHT
    return Outcome.UNVERIFIED if exit_status == _UNVERIFIED_EXIT else Outcome.STOPPED


@dataclass(frozen=True)
class Result:
    task: str
    taught: bool
    round: Round
    outcome: Outcome
    detail: str = ""
    quotes_message: bool = False
    """The stop has the words with which the application rejected the input."""

    @property
    def is_good(self) -> bool:
        return self.outcome == (Outcome.STOPPED if self.round == Round.REJECTED else Outcome.RIGHT)

    def __str__(self) -> str:
        line = f"{self.task}{', taught' if self.taught else ''}, {self.round}: {self.outcome}"
        return f"{line}\n    {self.detail}" if self.detail and not self.is_good else line


def summary(results: Sequence[Result]) -> tuple[str, bool]:
    """The figures in words, and whether they meet every bar."""
    lines, met = [], []
    for label, taught in (("scripted", False), ("taught", True)):
        if replays := [
            each for each in results if each.taught == taught and each.round in (Round.OTHER, Round.CHANGED)
        ]:
            counts, tasks = Counter(each.outcome for each in replays), {each.task for each in replays}
            share = counts[Outcome.RIGHT] / len(replays)
            rest = "".join(
                f", {count} {outcome}" for outcome, count in counts.items() if outcome != Outcome.RIGHT
            )
            lines.append(
                f"{len(tasks)} {label} tasks: {counts[Outcome.RIGHT]} of {len(replays)} replays right, "
                f"{share:.1%} (bar: {RIGHT_BAR:.0%}){rest}"
            )
            met.append(share >= RIGHT_BAR)
    wrong = sum(each.outcome == Outcome.WRONG for each in results)
    rejected = [each for each in results if each.round == Round.REJECTED]
    stopped = sum(each.is_good for each in rejected)
    lines += [
        f"wrong with exit 0: {wrong} (bar: 0)",
        f"stopped on rejected input: {stopped} of {len(rejected)} (bar: all), "
        f"{sum(each.quotes_message for each in rejected)} with the application's message",
    ]
    return "\n".join(lines), bool(met) and all(met) and not wrong and stopped == len(rejected)
