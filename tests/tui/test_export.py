import zipfile

from browser_workbench.protocol.events.session import SessionDone, SessionStarted
from tests.support.workbench import workbench


async def test_exporting_and_drawing_start_nothing(store, tmp_path, chat):
    launcher = tmp_path / "chromium"
    launcher.write_text(f"#!/bin/sh\ntouch '{tmp_path}/started'\n")
    launcher.chmod(0o755)
    session_id = await store.runs.begin_new("Find lamps", SessionStarted(options={}))
    await store.runs.end(session_id, SessionDone(result="Two lamps"))
    async with workbench(tmp_path, browser="headless", chromium=str(launcher)) as bench:
        await bench.app.open_session(session_id)
        await bench.sees("Two lamps")
        await bench.enter("/export")
        await bench.sees("Report", "Zip", "Folder")
        await bench.press("enter")
        await bench.told("Exported to")
        await bench.enter("/export my lamps.zip")
        await bench.told("my lamps.zip")
    (report,) = (tmp_path / "output").glob("*/*.html")
    assert "Two lamps" in report.read_text()
    assert "events.jsonl" in zipfile.ZipFile("my lamps.zip").namelist()
    assert ((tmp_path / "started").exists(), chat.requests) == (False, [])
    assert [each.id for each in await store.sessions.newest()] == [session_id]
