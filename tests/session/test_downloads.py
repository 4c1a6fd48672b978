"""A run waits for its downloads, or fails and says which it lost."""

import asyncio
import json
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from browser_workbench import Browser, WorkbenchError
from browser_workbench.page import downloads, effects, settle
from browser_workbench.protocol.events.browser import BrowserDownload
from browser_workbench.routines.record.save import save_routine
from browser_workbench.routines.routine import parse_routine
from browser_workbench.service import sockets
from browser_workbench.service.caller import current_caller
from browser_workbench.session import downloads as run_downloads
from browser_workbench.session.runners import start_routine
from browser_workbench.views.summary import SUMMARISED, summarise
from tests.support.chat import call, tool_replies
from tests.support.processes import RpcProcess
from tests.support.slow_files import HALF, SlowFiles
from tests.support.snapshots import ref_in
from tests.support.waiting import eventually, until


@pytest.fixture
def files(monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_S", 0.1)
    # On a busy machine the browser can take more than a second to announce a download.
    monkeypatch.setattr(effects, "_PROMISE_TIMEOUT_S", 4)
    monkeypatch.setattr(run_downloads, "_ANNOUNCING_S", 4)
    with SlowFiles() as server:
        yield server


@pytest.fixture
async def begin(shared_runtime, files, chat):
    """Starts an agent or a routine that clicks the link and is then through."""
    runs = []

    async def begun(kind="routine", **given):
        if kind == "routine":
            routine = parse_routine(f'steps:\n- navigate: {files.url}\n- click: link "Export"', "export")
            runs.append(await start_routine(shared_runtime, routine, {}, current_caller(given)))
        else:
            chat.script(call("navigate", url=files.url), click_export, "It has begun.")
            runs.append(await shared_runtime.start(f"Export from {files.url}", current_caller(given)))
        return runs[-1]

    yield begun
    for run in runs:
        await shared_runtime.browsers.release(run.session_id)


def click_export(request):
    return call("click", ref=ref_in(tool_replies(request)[0], "Export"))


async def states(run):
    return [event.payload.state for event in await run.context.journal.read(types=(BrowserDownload,))]


async def summary_of(run):
    await run.wait()
    return summarise(run.session_id, await run.context.store.events.read(run.session_id, types=SUMMARISED))


async def until_waiting(run):
    await until(lambda: states(run))
    assert not run.finished.done()


def saved_in(tmp_path):
    return {path.name: path.stat().st_size for path in (tmp_path / "output").glob("*/*")}


WHOLE = {"export.zip": 2 * len(HALF)}


@pytest.mark.parametrize("kind", ["agent", "routine"])
async def test_a_run_waits_for_its_download_and_lists_it(begin, files, tmp_path, kind):
    await until_waiting(run := await begin(kind))
    assert saved_in(tmp_path) == {}
    files.finish.set()
    summary = await summary_of(run)
    assert (summary.status, saved_in(tmp_path)) == ("done", WHOLE)
    assert summary.files == [str(run.context.output.path / "export.zip")]
    if kind == "agent":
        saved = await save_routine(run.context.store, run.session_id, "exporting", {})
        assert "download: true" in saved.path.read_text()


@pytest.mark.parametrize("link", ["download", "target=_blank"])
async def test_a_download_whose_server_has_not_answered_is_waited_for(
    begin, files, tmp_path, monkeypatch, link
):
    monkeypatch.setattr(effects, "_DOWNLOAD_TIMEOUT_S", 0.1)
    waits, wait = [], run_downloads.RunDownloads.wait
    monkeypatch.setattr(run_downloads.RunDownloads, "wait", lambda *given: waits.append(1) or wait(*given))
    files.link = f"<a href=/export.zip {link}>Export</a>"
    files.begin.clear()
    files.finish.set()
    run = await begin()
    await until(lambda: waits)
    files.begin.set()
    assert (len((await summary_of(run)).files), saved_in(tmp_path)) == (1, WHOLE)


AS_BLOB = """<a href=# onclick="fetch('/export.zip').then((answer) => answer.blob()).then((blob) =>
    Object.assign(document.createElement('a'), {href: self.URL.createObjectURL(blob), download: 'export.zip'}).click()
)">Export</a>"""
IN_FRAME = "<iframe name=f hidden></iframe><a href=/export.zip target=f>Export</a>"


@pytest.mark.parametrize(
    ("link", "is_answered"),
    [(AS_BLOB, True), (AS_BLOB, False), (IN_FRAME, False)],
    ids=["blob", "late", "frame"],
)
async def test_a_file_that_the_page_is_still_fetching_is_waited_for(
    begin, files, tmp_path, monkeypatch, link, is_answered
):
    monkeypatch.setattr(settle, "ACTION_CAP_S", 0.3)
    files.link = link
    if not is_answered:
        files.begin.clear()
    await until_waiting(run := await begin())
    files.begin.set()
    files.finish.set()
    assert ((await summary_of(run)).status, saved_in(tmp_path)) == ("done", WHOLE)


@pytest.mark.parametrize(("path", "status"), [("/export.zip", "failed"), ("/poll", "done")])
async def test_a_fetch_that_never_ends_is_a_loss_only_if_it_was_for_a_file(
    begin, files, monkeypatch, path, status
):
    monkeypatch.setattr(settle, "ACTION_CAP_S", 0.3)
    monkeypatch.setattr(run_downloads, "STALL_S", 0.2)
    files.link = AS_BLOB.replace("/export.zip", path)
    files.begin.clear()
    summary = await summary_of(await begin())
    assert (summary.status, path in (summary.error or "")) == (status, status == "failed")


async def cut_off(run, files, monkeypatch):
    files.cuts_off = True
    files.finish.set()


async def stall(run, files, monkeypatch):
    monkeypatch.setattr(run_downloads, "STALL_S", 0.2)


async def disconnect(run, files, monkeypatch):
    await run.context.pages.connected.context.browser.connection.close()


async def block_the_folder(run, files, monkeypatch):
    run.context.output.path.parent.touch()
    files.finish.set()


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (cut_off, "cut off"),
        (stall, "nothing came"),
        (disconnect, "connection"),
        (block_the_folder, "written"),
    ],
)
async def test_a_run_that_loses_a_download_fails_and_names_it(
    begin, files, tmp_path, monkeypatch, mishap, reason
):
    await until_waiting(run := await begin("agent"))
    await mishap(run, files, monkeypatch)
    summary = await summary_of(run)
    assert (summary.status, summary.files, saved_in(tmp_path)) == ("failed", [], {})
    assert all(words in summary.error for words in ('"export.zip"', reason, "It has begun."))


@pytest.mark.parametrize(("kind", "status"), [("agent", "done"), ("routine", "failed")])
async def test_a_loss_that_a_reply_told_fails_the_run_unless_a_model_read_it(
    begin, files, monkeypatch, kind, status
):
    monkeypatch.setattr(downloads, "TIMEOUT_S", 60)
    await cut_off(None, files, None)
    run = await begin(kind)
    assert ((await summary_of(run)).status, await states(run)) == (status, ["lost"])


@pytest.mark.parametrize("kind", ["agent", "routine"])
async def test_the_wait_ends_at_the_time_limit(begin, monkeypatch, kind):
    async def none_left(*_):
        return 0

    set_up = run_downloads.RunDownloads.__init__
    spent = SimpleNamespace(seconds_left=none_left)
    monkeypatch.setattr(
        run_downloads.RunDownloads,
        "__init__",
        lambda self, context, known, _: set_up(self, context, known, spent),
    )
    summary = await summary_of(await begin(kind, max_minutes=60))
    assert '"export.zip" (the run reached its limit' in summary.error


async def test_the_wait_can_be_cancelled(begin, shared_runtime):
    await until_waiting(run := await begin())
    await shared_runtime.cancel(run.session_id)
    assert ((await summary_of(run)).status, await states(run)) == ("cancelled", ["waiting", "lost"])


async def test_a_steer_is_read_during_the_wait(begin, files, chat, shared_runtime, tmp_path):
    await until_waiting(run := await begin("agent"))
    chat.script(lambda _: files.finish.set() or "It is for May.")
    await shared_runtime.followup(run.session_id, "Which month is it for?", current_caller())
    assert ((await summary_of(run)).result, saved_in(tmp_path)) == ("It is for May.", WHOLE)


@pytest.mark.parametrize("outcome", ["saved", "lost", "cancelled"])
async def test_closing_the_sdks_browser_waits(files, tmp_path, outcome):
    browser = Browser()
    await browser.click((await browser.navigate(files.url)).ref("Export"))
    client, session_id = browser._session
    run, closing = client.runtime.live[session_id], asyncio.create_task(browser.close())
    await until_waiting(run)
    files.cuts_off = outcome == "lost"
    closing.cancel() if outcome == "cancelled" else files.finish.set()
    (raised,) = await asyncio.gather(closing, return_exceptions=True)
    if outcome == "saved":
        assert (raised, [path.name for path in browser.files], saved_in(tmp_path)) == (None, [*WHOLE], WHOLE)
    elif outcome == "lost":
        assert isinstance(raised, WorkbenchError) and "export.zip" in str(raised)
    else:
        assert isinstance(raised, asyncio.CancelledError)
    assert browser._host.client is None


def is_waiting(cli):
    return any(event["type"] == "browser.download" for event in cli.events())


def test_closing_a_held_session_waits(files, cli):
    held = ("--session-id", json.loads(cli("session", "create").stdout)["session"]["session_id"])
    try:
        page = json.loads(cli("action", "navigate", *held, "--url", files.url).stdout)["result"]["text"]
        cli("action", "click", *held, "--ref", ref_in(page, "Export"))
        closing = cli.start("session", "close", *held)
        eventually(lambda: is_waiting(cli))
        files.finish.set()
        (path,) = json.loads(closing.stdout.read())["session"]["files"]
        assert Path(path).read_bytes() == 2 * HALF
    finally:
        files.finish.set()
        for session_id in sockets.held():
            sockets.ask(session_id, "browser.close")


def test_an_mcp_server_outlasts_its_client_until_it_is_signalled(files, cli):
    with RpcProcess("mcp") as server:
        page = server("tools/call", name="navigate", arguments={"url": files.url})["content"][0]["text"]
        server("tools/call", name="click", arguments={"ref": ref_in(page, "Export")})
        server.process.stdin.close()
        eventually(lambda: is_waiting(cli))
        server.process.send_signal(signal.SIGTERM)
        server.process.wait(30)
    assert '"export.zip" (the run was stopped)' in cli.events()[-1]["payload"]["error"]
