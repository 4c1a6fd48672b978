"""The cost limit for all of a batch's rows together."""

import math


class Budget:
    def __init__(self, limit: float | None, spent: float) -> None:
        self.limit, self._settled = limit, spent
        self._running: dict[int, float] = {}

    @property
    def spent(self) -> float:
        return self._settled + sum(self._running.values())

    @property
    def left(self) -> float:
        return math.inf if self.limit is None else self.limit - self.spent

    def note(self, row: int, cost: float) -> None:
        """What a row that is still running has cost so far."""
        self._running[row] = cost

    def settle(self, row: int, cost: float) -> None:
        self._running.pop(row, None)
        self._settled += cost
