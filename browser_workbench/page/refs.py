"""Ref numbers, which a task never uses twice."""

import itertools
import re
from string import ascii_lowercase

_FRAME_PREFIX = re.compile(r"f\d+e[a-z]*")


class RefSeries:
    """`e7` is in a tab's top document and `f2e7` in a frame. A later connection adds letters: `eb7`."""

    def __init__(self, epoch: int) -> None:
        self.prefix = "e" + "".join(ascii_lowercase[int(digit)] for digit in str(epoch or ""))
        self.next_number = 1
        self._frames = itertools.count(1)

    def new_frame_prefix(self) -> str:
        return f"f{next(self._frames)}{self.prefix}"


def frame_prefix(ref: str) -> str | None:
    match = _FRAME_PREFIX.match(ref)
    return match[0] if match else None
