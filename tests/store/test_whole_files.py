"""A file in the output folder has its name only once it is whole."""

import asyncio
import errno
import os
import subprocess
import sys

import pytest

from browser_workbench.store.output import OutputFolder, copy_whole, move_whole, write_whole
from tests.support.waiting import eventually, until


@pytest.fixture
def output(tmp_path):
    return OutputFolder(tmp_path / "out")


def listed(output):
    return {path.name: path.read_bytes() for path in output.path.glob("*")}


@pytest.mark.parametrize("links", ["work", "stay in one folder", "are unknown"])
async def test_a_file_is_moved_whole_and_replaces_none(output, tmp_path, monkeypatch, links):
    def link(source, target, real=os.link):
        if links == "are unknown" or (links != "work" and source.parent != target.parent):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        real(source, target)

    monkeypatch.setattr(os, "link", link)
    write_whole(output, "a.csv", b"first")
    (source := tmp_path / "guid").write_bytes(b"second")
    await move_whole(output, "a.csv", source, told_apart_by="May")
    assert listed(output) == {"a.csv": b"first", "a (May).csv": b"second"} and not source.exists()


async def test_a_cancelled_copy_leaves_nothing(output, tmp_path, monkeypatch):
    monkeypatch.setattr("browser_workbench.store.output._CHUNK", 1)
    (source := tmp_path / "guid").write_bytes(bytes(1_000_000))
    copying = asyncio.create_task(copy_whole(output, "a.zip", source))
    await until(lambda: listed(output))
    copying.cancel()
    await asyncio.wait([copying])
    assert listed(output) == {}


COPY = """
import asyncio, resource, sys
from pathlib import Path
from browser_workbench.store import output
output._CHUNK = 1
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
asyncio.run(output.copy_whole(output.OutputFolder(Path(sys.argv[1])), "a.zip", Path(sys.argv[2])))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_neither_a_full_disk_nor_a_kill_leaves_a_part_under_the_name(output, tmp_path):
    (source := tmp_path / "guid").write_bytes(bytes(10_000_000))
    command = [sys.executable, "-B", "-c", COPY, output.path, source]
    assert b"File too large" in subprocess.run([*command, "1000"], capture_output=True).stderr
    assert listed(output) == {}
    with subprocess.Popen([*command, "99000000"]) as copying:
        eventually(lambda: listed(output))
        copying.kill()
    (name,) = listed(output)
    assert name.endswith(".part") and "a.zip" not in name
