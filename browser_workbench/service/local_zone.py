"""The user's time zone, which only a front end can know."""

from ..protocol.timing import zone_named
from ..util.errors import UsageError


def local_zone() -> str:
    """By name, so that a schedule follows its rules for daylight saving."""
    from tzlocal import get_localzone_name, reload_localzone

    try:
        reload_localzone()  # a workbench can stay open through a journey
        return zone_named(get_localzone_name() or "")
    except (LookupError, ValueError, OSError, UsageError):
        raise UsageError(
            "Cannot tell the name of your time zone. Pass --timezone, or set TZ, to one such as Europe/Berlin."
        ) from None
