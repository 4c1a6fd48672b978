"""Uploads, downloads and PDFs, in an extension that may not read files, as one from the store may not."""

import asyncio
import hashlib
import random
from pathlib import Path

import pytest

from browser_workbench.cdp import CdpError
from tests.support.pdfs import pdf_saying
from tests.support.site import Answer
from tests.support.users_chrome import EXTENSION
from tests.support.waiting import until

FILES = "[...FILES].map((file) => [file.name, file.webkitRelativePath, file.type, file.size])"


@pytest.fixture
async def task(chrome, start):
    page, worker = await chrome.person.open("chrome://extensions"), await chrome.worker()
    change = f"{{extensionId: '{EXTENSION.split('/')[2]}', fileAccess: false}}"
    await chrome.person.run(page, f"chrome.developerPrivate.updateExtensionConfiguration({change})")

    async def has_reloaded():
        return await chrome.worker() != worker and chrome.setup.connected()

    await until(has_reloaded)
    Path("scans/inner").mkdir(parents=True)
    Path("scans/inner/ü.txt").write_text("two")
    Path("scans/one.csv").write_text("1")
    return await start()


async def test_files_reach_a_field_a_chooser_a_zone_and_the_site(task, site):
    Path("large.bin").write_bytes(large := random.Random(1).randbytes(5_000_000))
    site.page("", "/got")
    await task.open(
        f"""<form method="post" action="/got" enctype="multipart/form-data">
        <input type="file" name="f" aria-label="Field" onchange="tell({FILES.replace("FILES", "this.files")})">
        <input type="file" name="d" aria-label="Folder" webkitdirectory onchange="tell({FILES.replace("FILES", "this.files")})">
        <button>Go</button></form>
        <button onclick="Object.assign(document.createElement('input'), {{type: 'file',
          onchange() {{ this.files[0].text().then(tell) }} }}).click()">Choose</button>
        <div role="button" ondragover="event.preventDefault()"
          ondrop="event.preventDefault(); tell({FILES.replace("FILES", "event.dataTransfer.files")})">Zone</div>"""
    )
    session = task.pages.connected.current.session
    field = (await session.send("Runtime.evaluate", {"expression": "$('input')"}))["result"]["objectId"]
    with pytest.raises(CdpError, match="Not allowed"):
        await session.send(
            "DOM.setFileInputFiles", {"objectId": field, "files": [str(Path("large.bin").absolute())]}
        )
    given = {"Field": "large.bin", "Folder": "scans", "Choose": "scans/inner/ü.txt", "Zone": "scans/one.csv"}
    for count, (name, path) in enumerate(given.items(), 1):
        assert (await task("upload", ref=f'"{name}"', paths=[path])).startswith("ok"), task.last.text
        await site.until_told(count)
    assert site.told == [
        [["large.bin", "", "application/octet-stream", 5_000_000]],
        [["ü.txt", "scans/inner/ü.txt", "text/plain", 3], ["one.csv", "scans/one.csv", "text/csv", 1]],
        "two",
        [["one.csv", "", "text/csv", 1]],
    ]
    assert "no extension drop a folder" in await task("upload", ref='"Zone"', paths=["scans"])
    await task("click", ref='"Go"')
    (posted,) = (visit.body for visit in site.visits if visit.path == "/got")
    assert (
        hashlib.sha256(large).digest()
        == hashlib.sha256(posted[posted.index(large[:40]) :][: len(large)]).digest()
    )
    assert b'filename="scans/one.csv"' in posted


async def test_a_tasks_download_moves_to_its_folder_and_the_users_stays(task, chrome, site):
    site.routes["/file"] = lambda visit: Answer(
        visit.query["of"], headers={"Content-Disposition": "attachment; filename=a.txt"}
    )
    theirs = await chrome.person.open(site.page("<h1>Theirs</h1>", "/theirs"))
    await task.open(
        """<a href="/file?of=task&delay=300">File</a>
        <button onclick="Object.assign(document.createElement('a'), {download: 'made.txt',
          href: window.URL.createObjectURL(new Blob(['made']))}).click()">Make</button>"""
    )
    await asyncio.gather(
        task("click", ref='"File"'), chrome.person.run(theirs, "location = '/file?of=user&delay=300'")
    )
    assert [path.read_text() for path in task.last.reply.files] == ["task"]
    await task("click", ref='"Make"')
    assert [(path.name, path.read_text()) for path in task.last.reply.files] == [("made.txt", "made")]
    await until(lambda: [path.read_text() for path in chrome.downloads.glob("*.txt")] == ["user"])


async def test_a_pdf_is_read_without_asking_its_site_twice(task, site):
    site.page(Answer(pdf_saying("Total due 318"), headers={"Content-Type": "application/pdf"}), "/bill")
    await task.open('<form method="post" action="/bill"><button>Go</button></form>')
    assert "Total due 318" in await task("click", ref='"Go"')
    assert [visit.method for visit in site.visits if visit.path == "/bill"] == ["POST"]
    await task.open(
        """<button onclick="fetch('/bill').then((r) => r.blob())
          .then((b) => window.open(window.URL.createObjectURL(b)))">Go</button>"""
    )
    await task("click", ref='"Go"')
    await until(lambda: len(task.pages.connected.tabs) == 2, 30)
    await task("wait", seconds=0)
    assert "Total due 318" in await task("tabs", action="switch", tab="t2")
