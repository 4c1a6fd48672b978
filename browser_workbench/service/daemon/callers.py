"""What a caller's own process would have settled for its task: the time zone, the umask and a temporary folder."""

import os
import tempfile
from collections.abc import Iterable
from datetime import UTC, tzinfo
from functools import reduce
from operator import or_
from pathlib import Path

from ...protocol.environment import Environment


def zone_of(environment: Environment) -> tzinfo:
    from dateutil import tz

    return tz.gettz(environment.get("TZ") or "/etc/localtime") or UTC


def use_strictest_umask(environments: Iterable[Environment]) -> None:
    """A process has only one, so no caller's files are more open than it asked for, and some are less."""
    os.umask(reduce(or_, (each.umask for each in environments), 0) & 0o077)


def forget_lost_temp_folder() -> None:
    """The TMPDIR of the command that started the service may have been deleted since."""
    if not Path(tempfile.gettempdir()).is_dir():
        tempfile.tempdir = None
