"""Errors that no caller hears of leave a trace in the state folder."""

import asyncio
import logging
import re
import stat
import subprocess
import sys

from browser_workbench import Browser
from browser_workbench.tools.groups.shell import Shell
from browser_workbench.util import error_log
from browser_workbench.util.background import gather_logged, in_background
from browser_workbench.util.error_log import logging_errors
from browser_workbench.util.redaction import conceal

log = logging.getLogger("browser_workbench.test")


async def fail(words):
    raise RuntimeError(words)


async def test_a_failed_clean_up_is_logged_without_secrets_and_the_hosts_logging_is_left_alone(
    tmp_path, caplog, monkeypatch
):
    root, ours = logging.getLogger(), logging.getLogger("browser_workbench")
    before = (root.level, list(root.handlers), ours.level, list(ours.handlers), ours.propagate)
    path, secret = tmp_path / "state/errors.log", "-".join(["correct", "horse"])
    conceal(secret)
    monkeypatch.setattr(Shell, "close", lambda _: fail(f"cannot close {secret}"))
    async with Browser():
        logging.getLogger("the.host").error("The host's own")
        assert not path.exists() and root.handlers == before[1]
    assert (root.level, root.handlers, ours.level, ours.handlers, ours.propagate) == before
    for text in (path.read_text(), caplog.text):
        assert "Cleaning up after a run failed" in text and "RuntimeError: cannot close ***" in text
        assert secret not in text
    assert "host's own" not in path.read_text() and stat.S_IMODE(path.stat().st_mode) == 0o600


async def test_a_task_that_fails_is_logged_though_it_is_kept_or_cancelled_afterwards(tmp_path):
    with logging_errors(lambda: tmp_path):
        task = in_background("Polling", fail("first"))
        await asyncio.wait([task])
        task.cancel()
        in_background("Sleeping", asyncio.sleep(60)).cancel()
        assert len(await gather_logged("Closing", [fail("second"), asyncio.sleep(0)])) == 1
    entries = re.findall(r"^\S.*: (.*)$", (tmp_path / "errors.log").read_text(), re.MULTILINE)
    assert entries == ["Polling failed", "Closing failed"]


def test_outside_text_cannot_forge_an_entry_or_fill_the_file(tmp_path):
    with logging_errors(lambda: tmp_path):
        log.error("%s", "a\n2030-01-01 ERROR forged\u2028too\x1b[2J\ud800" + "x" * 5_000_000 + " the cause")
    first, *others = (text := (tmp_path / "errors.log").read_text()).splitlines()
    assert first.endswith(": a") and all(line.startswith("    ") for line in others)
    assert len(text) < 20_000 and text.endswith("the cause\n") and "\x1b" not in text


def test_a_folder_that_cannot_be_written_harms_nothing(tmp_path, capsys):
    (blocked := tmp_path / "file").touch()
    with logging_errors(lambda: blocked):
        log.error("Lost")
    assert capsys.readouterr().err == ""


WRITER = """
import logging, sys
from pathlib import Path
from browser_workbench.util.error_log import logging_errors
with logging_errors(lambda: Path(sys.argv[1]), whole_process=True):
    for number in range(int(sys.argv[3])):
        logging.getLogger("asyncio").error("%s-%d %s", sys.argv[2], number, "x" * 4000)
    raise KeyError("the end")
"""


def test_processes_share_the_log_and_it_stays_bounded(tmp_path):
    def written_by(names, count):
        for writer in [
            subprocess.Popen(
                [sys.executable, "-c", WRITER, tmp_path, name, str(count)], stderr=subprocess.DEVNULL
            )
            for name in names
        ]:
            assert writer.wait() == 1
        files = sorted(tmp_path.glob("errors.log*"))
        assert len(files) == 2 and all(file.stat().st_size <= error_log.MAX_BYTES for file in files)
        return "".join(file.read_text() for file in files)

    text = written_by("abc", 130)
    assert len(set(re.findall(r"asyncio: (\w-\d+) x{4000}$", text, re.MULTILINE))) == 390
    assert text.count("KeyError: 'the end'") == 3
    assert "d-599 " in (text := written_by("d", 600)) and "a-0 " not in text


def test_a_command_logs_only_when_something_goes_wrong(cli, tmp_path):
    path = tmp_path / "state/errors.log"
    assert cli("demo").returncode == 0 and not path.exists()
    done = cli("demo", "--chromium", "false")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "Connecting to a browser failed" in path.read_text()
