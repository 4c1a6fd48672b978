"""A batch on a file system that really fills up."""

import os
import re
import subprocess
from collections import Counter

import pytest

from browser_workbench.batch.tables import read_table
from tests.support.chat import call, tool_replies
from tests.support.forms import task_of

ROWS = [str(number) for number in range(12)]


class Disk:
    def __init__(self, folder):
        self.folder, self._ballast = folder, folder / "ballast"

    def leave(self, free):
        found = os.statvfs(self.folder)
        with self._ballast.open("ab", buffering=0) as file:
            file.write(bytes(found.f_bavail * found.f_frsize - free))

    def clear(self):
        self._ballast.unlink()


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def batch(cli, chat, site, disk):
    """Runs rows that each visit a page, and give a result that does not compress."""
    visits, answers = Counter(), {row: os.urandom(5000).hex() for row in ROWS}
    site.routes["/visit"] = lambda visit: visits.update([visit.body.decode()]) or "ok"
    for row in ROWS:
        site.page(f"<script>fetch('/visit', {{method: 'POST', body: '{row}'}})</script>Hello", f"/{row}")

    def turn(request):
        row = re.search(r"Row (\d+)", task_of(request))[1]
        if tool_replies(request):
            return call("done", result=answers[row])
        return call("navigate", url=f"{site.url}/{row}")

    def run(name):
        (cli.folder / "in.csv").write_text("\n".join(["n", *ROWS]))
        return cli("batch", "run", "in.csv", "--task", "Row {n}", "--output", str(disk.folder / name))

    def results(name):
        assert max(visits.values()) == 1
        return {row.cells["n"]: row.cells for row in read_table(disk.folder / name, ["n", "result"]).rows}

    chat.next_turn, run.results, run.answers = turn, results, answers
    return run


def assert_resumes_whole(cli, batch, name):
    resumed = cli("batch", "resume")
    assert resumed.returncode == 0, resumed.stderr
    assert {row: cells["result"] for row, cells in batch.results(name).items()} == batch.answers


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_batch_goes_on_after_its_results_filled_the_disk(cli, disk, batch, name):
    disk.leave(32_768)
    for stopped in (batch(name), cli("batch", "resume")):
        assert stopped.returncode and "Traceback" not in stopped.stderr
        assert re.search("No space left on device.*Free some space.*batch resume", stopped.stderr)
    disk.clear()
    assert_resumes_whole(cli, batch, name)


def test_no_row_is_cut_off_where_the_state_folder_shares_the_disk(cli, disk, batch, monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(disk.folder / "state"))
    disk.leave(4_500_000)
    assert re.search("nearly full.*batch resume", batch("out.jsonl").stderr)
    assert {cells["status"] for cells in batch.results("out.jsonl").values()} == {"done", "pending"}
    disk.clear()
    assert_resumes_whole(cli, batch, "out.jsonl")


def test_no_row_runs_twice_when_another_program_fills_the_disk(cli, chat, disk, batch, monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(disk.folder / "state"))
    turn = chat.next_turn

    def filling(request):
        if "Row 1\n" in task_of(request) + "\n" and tool_replies(request):
            disk.leave(0)
        return turn(request)

    chat.next_turn = filling
    assert re.search("(disk is full|nearly full|No space).*batch resume", batch("out.csv").stderr)
    chat.next_turn = turn
    disk.clear()
    cli("batch", "resume")
    found = batch.results("out.csv")
    assert found["11"]["status"] == "done"
    assert all(
        cells["status"] == "unknown" or cells["result"] == batch.answers[n] for n, cells in found.items()
    )


def test_a_file_whose_rows_do_not_fit_says_so(cli, chat, disk, monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(disk.folder / "state"))
    (cli.folder / "in.csv").write_text("n\n" + f"{'x' * 50_000}\n" * 100)
    disk.leave(2_000_000)
    assert re.search("disk is full.*No row has run", cli("batch", "run", "in.csv", "--task", "{n}").stderr)
    assert not chat.requests
