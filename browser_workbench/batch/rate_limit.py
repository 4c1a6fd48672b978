"""The rate limit for each site."""

_FORGET_ABOVE = 1000


class RateLimiter:
    """Spaces turns evenly, with no burst. The caller brings the clock."""

    def __init__(self, per_minute: float) -> None:
        self._interval = 60 / per_minute
        self.free_at: dict[str, float] = {}

    def take_turn(self, site: str, now: float) -> float:
        """The seconds until it comes."""
        if len(self.free_at) > _FORGET_ABOVE:
            self.free_at = {known: moment for known, moment in self.free_at.items() if moment > now}
        turn = max(now, self.free_at.get(site, now))
        self.free_at[site] = turn + self._interval
        return turn - now
