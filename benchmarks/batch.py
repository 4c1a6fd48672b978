"""A batch must scale in a line, in flat memory, and be far cheaper than a process for each row.

Every figure is of the real `browser` command, replaying a routine that submits a form.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.forms import Forms
from tests.support.site import Site

TIME_BAR = 11
MEMORY_BAR = 1.1
BROWSER_MEMORY_BAR = 1.25
ROW_BAR = 0.2


def measure(*words):
    """Seconds, and the peak megabytes of the command's own process and of its browser's largest one."""
    began, own, browser = time.perf_counter(), 0, 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen([BROWSER, *words], stdout=output, stderr=subprocess.STDOUT)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.25)
                break
            with suppress(psutil.Error):
                own = max(own, process.memory_info().rss)
                browser = max(
                    [browser, *(child.memory_info().rss for child in process.children(recursive=True))]
                )
        if status:
            output.seek(0)
            sys.exit(f"browser {' '.join(words)} failed:\n{output.read()}")
    return time.perf_counter() - began, own / 1e6, browser / 1e6


def run_batch(forms, routine, folder, count):
    names = [f"n{number}" for number in range(count)]
    (file := folder / f"{count}.csv").write_text("\n".join(["name", *names]))
    forms.submitted.clear()
    figures = measure("batch", "run", str(file), "--routine", routine)
    if sorted(forms.submitted) != sorted(names):
        sys.exit(f"The site got {len(forms.submitted)} forms for {count} rows, or not one of each.")
    print(f"{count:,} rows: {figures[0]:.1f} s, {figures[1]:.0f} MB, and {figures[2]:.0f} MB in the browser")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    few = 10 if parser.parse_args().quick else 100
    with tempfile.TemporaryDirectory() as name, Site() as site:
        folder, forms = Path(name), Forms(site)
        for variable in [each for each in os.environ if each.startswith("BROWSER_WORKBENCH_")]:
            del os.environ[variable]
        os.environ["BROWSER_WORKBENCH_STATE_DIR"] = str(folder / "state")
        os.environ["BROWSER_WORKBENCH_OUTPUT_DIR"] = str(folder / "output")
        os.environ["BROWSER_WORKBENCH_CHROMIUM"] = loopback_launcher(folder)
        routine = forms.save_routine(folder)
        # The first run also makes the database, and is left out.
        alone = median([measure("routine", "run", routine, "--set", "name=a")[0] for _ in range(4)][1:])
        print(f"A separate run: {alone:.2f} s")
        small, large = (run_batch(forms, routine, folder, count) for count in (few, few * 10))
    checks = [
        ("Time, ten times the rows", large[0] / small[0], TIME_BAR),
        ("Peak memory, ten times the rows", large[1] / small[1], MEMORY_BAR),
        ("The browser's peak memory, ten times the rows", large[2] / small[2], BROWSER_MEMORY_BAR),
        ("A row, against a separate run", large[0] / (few * 10) / alone, ROW_BAR),
    ]
    for what, ratio, bar in checks:
        print(f"{what}: {ratio:.2f} (bar {bar}) {'ok' if ratio <= bar else 'MISS'}")
    sys.exit(any(ratio > bar for _, ratio, bar in checks))


if __name__ == "__main__":
    main()
