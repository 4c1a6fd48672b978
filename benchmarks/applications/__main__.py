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
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .commands import SetupError
from .results import Result, summary
from .runner import Runner
from .suites import SUITES
from .task import Suite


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


def _measured(suite: Suite[Any], installed: Path, folder: Path) -> Iterator[Result]:
    name = suite.application.name
    application = suite.application(installed / name, folder / name / "application")
    application.install()
    with application.running():
        runner = Runner(application, folder / name)
        for task in suite.tasks:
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
            for suite in _chosen(chosen.names):
                for result in _measured(suite, chosen.install_dir.absolute(), folder):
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
