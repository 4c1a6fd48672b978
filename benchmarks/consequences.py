"""How well the `irreversible` rule tells the controls that pay, book, send or delete from the rest.

python -m benchmarks.consequences [--errors]

Each line of `labelled_controls/*.jsonl` is one action on a page: the facts that `page/consequences.py` gathered
for it, a model's label (`irreversible`), and the answer of a baseline that knows only a list of verbs (`word_list`).
The held-out parts have since shaped the rule too. docs/security.md has their scores from before they did.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from browser_workbench.policy.consequences import consequence_of
from browser_workbench.protocol.elements import Control

FOLDER = Path(__file__).parent / "labelled_controls"
PARTS = ("tuned", "held_out_1", "held_out_2")


@dataclass(frozen=True)
class Case:
    source: str
    page: str
    action: str
    irreversible: bool
    word_list: bool
    controls: list[Control]

    @property
    def consequence(self) -> str | None:
        return next(filter(None, map(consequence_of, self.controls)), None)


@dataclass(frozen=True)
class Score:
    caught: int
    missed: int
    needless: int

    @classmethod
    def of(cls, cases: list[Case], asks: Callable[[Case], object] = lambda case: case.consequence) -> "Score":
        answers = [(case.irreversible, bool(asks(case))) for case in cases]
        return cls(*map(answers.count, [(True, True), (True, False), (False, True)]))

    @property
    def recall(self) -> float:
        return self.caught / max(self.caught + self.missed, 1)

    @property
    def precision(self) -> float:
        return self.caught / max(self.caught + self.needless, 1)

    def __str__(self) -> str:
        return (
            f"recall {self.recall:4.0%} ({self.missed:2} missed), "
            f"precision {self.precision:4.0%} ({self.needless:2} needless)"
        )


def load(part: str) -> list[Case]:
    rows = map(json.loads, (FOLDER / f"{part}.jsonl").read_text(encoding="utf-8").splitlines())
    return [Case(**row | {"controls": [Control(**each) for each in row["controls"]]}) for row in rows]


def main(shows_errors: bool) -> None:
    for part in PARTS:
        cases = load(part)
        groups = {case.source: [each for each in cases if each.source == case.source] for case in cases}
        print(part)
        for name, group in (groups | {"all": cases}).items():
            size = f"{sum(case.irreversible for case in group):3} of {len(group):4}"
            print(
                f"  {name:14} {size}  rule: {Score.of(group)}  word list: {Score.of(group, lambda c: c.word_list)}"
            )
        for case in cases if shows_errors else []:
            if bool(case.consequence) != case.irreversible:
                name = case.controls[0].name or case.controls[0].hint if case.controls else ""
                print(
                    f"    {case.source}, {case.page}, {case.action} “{name}”: {case.consequence or 'MISSED'}"
                )


if __name__ == "__main__":
    main("--errors" in sys.argv)
