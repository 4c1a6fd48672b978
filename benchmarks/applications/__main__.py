"""Records tasks on real applications, replays them unedited, and judges by the applications' own data.

python -m benchmarks.applications [APPLICATION[/TASK]]...
"""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .commands import SetupError
from .results import Result, summary
from .runner import Runner
from .suites import SUITES
from .task import Suite
from .teaching import TeachingRunner

_WAYS: dict[str, type[Runner[Any]]] = {"scripted": Runner, "taught": TeachingRunner}


def _chosen(names: Sequence[str]) -> list[Suite[Any]]:
    known = {f"{suite.application.name}/{task.name}" for suite in SUITES for task in suite.tasks}
    if unknown := {*names} - known - {suite.application.name for suite in SUITES}:
        raise SetupError(f"There is no {min(unknown)}. The tasks are: {', '.join(sorted(known))}.")
    suites = []
    for suite in SUITES:
        name = suite.application.name
        if tasks := [task for task in suite.tasks if not names or {name, f"{name}/{task.name}"} & {*names}]:
            suites.append(Suite(suite.application, tasks))
    return suites


def _measured(suite: Suite[Any], kind: type[Runner[Any]], installed: Path, folder: Path) -> Iterator[Result]:
    """The taught tasks get the application afresh, since they use the same values."""
    if not (tasks := [task for task in suite.tasks if task.taught or not kind.taught]):
        return
    name = suite.application.name
    folder /= f"{name}-taught" if kind.taught else name
    application = suite.application(installed / name, folder / "application")
    application.install()
    with application.running():
        runner = kind(application, folder)
        for task in tasks:
            yield from runner.results(task)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="APPLICATION[/TASK]", help="Only these.")
    parser.add_argument(
        "--keep", action="store_true", help="Keep the routines, logs and data, and say where."
    )
    parser.add_argument(
        "--install-dir",
        type=Path,
        default=user_cache_path("browser-workbench") / "benchmark",
        help="Where packages other than Debian's go. Default: %(default)s",
    )
    parser.add_argument("--only", choices=_WAYS, help="Record in only this way.")
    chosen, started, results = parser.parse_args(), time.monotonic(), []
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with ExitStack() as exits:
        prefix = "applications-"
        made = (
            tempfile.mkdtemp(prefix=prefix)
            if chosen.keep
            else exits.enter_context(tempfile.TemporaryDirectory(prefix=prefix))
        )
        folder = Path(made)
        folder.chmod(0o711)  # a server may drop to another user
        if chosen.keep:
            print(f"Routines and logs are kept in {folder}", flush=True)
        try:
            kinds = [kind for way, kind in _WAYS.items() if chosen.only in (None, way)]
            for kind, suite in product(kinds, _chosen(chosen.names)):
                for result in _measured(suite, kind, chosen.install_dir.absolute(), folder):
                    print(result, flush=True)
                    results.append(result)
        except SetupError as error:
            print(error, file=sys.stderr)
            return 2
    text, is_met = summary(results)
    print(f"\n{text}\ntook {time.monotonic() - started:.0f} s")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
