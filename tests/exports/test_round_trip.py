import base64
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from browser_workbench.exports import export_session, import_session, layout
from browser_workbench.protocol.events.fanout import HelperSpawned
from browser_workbench.protocol.events.session import SessionDone, SessionStarted
from browser_workbench.protocol.events.tool import ToolFinished, ToolStarted
from browser_workbench.store import Store
from browser_workbench.util.errors import UsageError
from tests.support.chat import call
from tests.support.examples import SHOP, examples, run_example
from tests.support.site import Answer

HOSTILE = "</pre></title><script>tell('ran')</script><img src=/stolen> é\u2028"


@pytest.fixture
async def session(store, tmp_path):
    """It has a picture, two files of one name, a helper and a helper's helper."""
    started = SessionStarted(options={})
    main = await store.runs.begin_new(f"Find lamps {HOSTILE}", started)
    helper = await store.runs.begin_new("Help", started, parent_id=main, kind="helper")
    deeper = await store.runs.begin_new("Help more", started, parent_id=helper, kind="helper")
    Image.new("RGB", (64, 48), "teal").save(jpeg := io.BytesIO(), "JPEG")
    picture = await store.artifacts.keep(main, jpeg.getvalue(), ".jpg", "image")
    files = [tmp_path / folder / "lamps.csv" for folder in "ab"]
    for path in files:
        path.parent.mkdir()
        path.write_text(path.parent.name)
    step = {"call_id": "1", "name": "screenshot"}
    await store.events.append(
        main,
        HelperSpawned(helper_id=helper, name="one", task="Help"),
        ToolStarted(**step, arguments={"note": HOSTILE}),
        ToolFinished(
            **step, text=HOSTILE, summary=f"Saw {HOSTILE}", images=(picture,), files=(str(files[0]),)
        ),
    )
    for seq in (2, 3):
        await store.artifacts.keep_step_picture(main, seq, jpeg.getvalue())
    for each in (deeper, helper):
        await store.runs.end(each, SessionDone(result="Helped"))
    await store.runs.end(main, SessionDone(result=HOSTILE, result_file=str(files[1])))
    return await store.sessions.find(main)


@pytest.fixture
async def other(tmp_path):
    opened = await Store.open(tmp_path / "other")
    yield opened
    await opened.close()


@pytest.mark.parametrize("name", ["folder", "lamps.ZIP"])
async def test_everything_comes_back(store, other, session, name):
    imported = await import_session(other, await export_session(store, session.id, Path(name)))
    assert (imported.id, imported.task, imported.status) == (session.id, session.task, "done")
    assert (imported.created_ms, imported.updated_ms) == (session.created_ms, session.updated_ms)
    before, (*after, marker) = await store.events.read(session.id), await other.events.read(session.id)
    assert (after[:-2], marker.payload.source) == (before[:-2], name)
    step, done = after[-2].payload, after[-1].payload
    assert step.model_copy(update={"files": ()}) == before[-2].payload.model_copy(update={"files": ()})
    assert [Path(path).read_text() for path in (*step.files, done.result_file)] == ["a", "b"]
    assert Path(done.result_file).is_relative_to(other.folder)
    assert len({each.artifacts.path(session.id, step.images[0]).read_bytes() for each in (store, other)}) == 1
    assert await other.artifacts.step_picture(session.id) == await store.artifacts.step_picture(session.id)
    (helper,) = await other.sessions.newest(parent_id=session.id)
    assert [each.task for each in await other.sessions.newest(parent_id=helper.id)] == ["Help more"]


async def test_a_second_copy_gets_new_ids_throughout(store, session):
    copy = await import_session(store, await export_session(store, session.id, Path("folder")))
    (helper,) = await store.sessions.newest(parent_id=copy.id)
    (spawned,) = await store.events.read(copy.id, types=(HelperSpawned,))
    assert (copy.id != session.id, spawned.payload.helper_id) == (True, helper.id)
    again = await import_session(store, await export_session(store, copy.id, Path("again.zip")))
    (done,) = await store.events.read(again.id, types=(SessionDone,))
    assert Path(done.payload.result_file).read_text() == "b"


async def test_an_export_as_windows_and_file_managers_leave_it(store, other, session):
    folder = await export_session(store, session.id, Path("outer/lamps"))
    log = folder / "events.jsonl"
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n"))
    for source in (log, Path(shutil.make_archive("zipped", "zip", "outer"))):
        imported = await import_session(other, source)
        assert (imported.task, imported.last_seq) == (session.task, session.last_seq + 1)


async def test_an_export_replaces_nothing(store, session):
    Path("empty").mkdir()
    await export_session(store, session.id, Path("empty"))
    Path("taken.zip").write_text("mine")
    for name in ("empty", "taken.zip"):
        with pytest.raises(UsageError, match="already exists"):
            await export_session(store, session.id, Path(name))
    with pytest.raises(UsageError, match="Cannot write"):
        await export_session(store, session.id, Path("taken.zip/inside"))
    assert sorted(path.name for path in Path().iterdir()) == ["empty", "taken.zip"]
    assert Path("taken.zip").read_text() == "mine"


def appending(line):
    def spoil(folder):
        with next(folder.glob("helpers/*/events.jsonl")).open("ab") as log:
            log.write(line)

    return spoil


def linking(folder):
    (folder / "artifacts/link.jpg").symlink_to(folder.parent)


def escaping(folder):
    with zipfile.ZipFile(shutil.make_archive("bad", "zip", folder), "a") as archive:
        archive.writestr("../outside.txt", "out")
    return Path("bad.zip")


def damaging(folder):
    with zipfile.ZipFile("bad.zip", "w") as archive:
        for path in filter(Path.is_file, folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    Path("bad.zip").write_bytes(Path("bad.zip").read_bytes().replace(b"JFIF", b"XXXX"))
    return Path("bad.zip")


def postdating(folder):
    (folder / "session.json").write_text(json.dumps({"format": layout.FORMAT, "version": layout.VERSION + 1}))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (appending(b'{"type": "cut'), r"line 4 of helpers/\w+/events.jsonl cannot be read: it is not JSON"),
        (appending(b'{"payload": {}}'), "type: Field required"),
        (appending(b'{"type": "a", "ts_ms": 1e30}'), "ts_ms"),
        (appending(b"[" * 100_000), "nested too deeply"),
        (appending(b'{"type": "a", "payload": ' + b"[" * 300 + b"]" * 300 + b"}"), "recursion limit"),
        (appending(b"\xff"), "is not JSON"),
        (appending(bytes(range(1, 8)) * 500), "is not text"),
        (lambda folder: (folder / "events.jsonl").unlink(), "has no events.jsonl"),
        (lambda folder: (folder / "events.jsonl").write_text("\n") and None, "holds no events"),
        (lambda folder: folder / "files/lamps.csv", "neither a folder nor a whole zip"),
        (lambda folder: folder / "nowhere", "no such folder or file"),
        (linking, "is a link"),
        (escaping, "leads out of the zip"),
        (damaging, "the zip is damaged"),
        (postdating, "newer version"),
    ],
)
async def test_a_bad_import_changes_nothing(store, other, session, spoil, complaint):
    folder = await export_session(store, session.id, Path("folder"))
    with pytest.raises(UsageError, match=complaint):
        await import_session(other, spoil(folder) or folder)
    assert (await other.sessions.newest(), list(other.artifacts.folder.iterdir())) == ([], [])


async def test_a_zip_that_unpacks_too_large_is_refused_unread(other):
    with zipfile.ZipFile("large.zip", "w") as archive:
        archive.writestr("events.jsonl", "{}")
        archive.getinfo("events.jsonl").file_size = layout.MAX_LOG_BYTES + 1
    with pytest.raises(UsageError, match="logs are over 256 MiB"):
        await import_session(other, Path("large.zip"))


async def test_in_the_report_page_text_stays_text(store, session, hands, site):
    html = (await export_session(store, session.id, Path("report"), html=True)).read_text()
    assert base64.b64encode(b"\xff\xd8\xff").decode() in html
    await hands("navigate", url=site.page(Answer(html)))
    page = "\n".join(await hands.read_all())
    assert page.count("<script>tell('ran')</script>") >= 4
    assert page.count('img "The page"') == 2
    assert "Help more (done)" in page
    assert page.count("listitem: lamps.csv") == 2
    assert ("<script" in html, "/stolen" in [visit.path for visit in site.visits]) == (False, False)


async def test_an_import_names_what_it_lacks_and_prints_in_any_locale(cli, store, session, monkeypatch):
    folder = await export_session(store, session.id, Path("folder"))
    about = folder / "session.json"
    about.write_text(about.read_text().replace('"lamps.csv"', '"lamp\\u00e9.csv"'))
    (folder / "files/lamps.csv").rename(folder / "files/lampe\u0301.csv")
    (folder / "files/2-lamps.csv").unlink()
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    imported = cli("import", str(folder))
    assert "files that it does not hold: 2-lamps.csv\n" in imported.stderr
    shown = cli("show", imported.stdout.strip()).stdout
    assert ("/lampé.csv\n" in shown, "which lacked 2-lamps.csv" in shown) == (True, True)


def test_the_example(cli, chat, site):
    chat.script(call("navigate", url=site.page(SHOP)), call("done", result="It costs $40"))
    original = cli.json("run", "Price the lamp", "--pictures")["session_id"]
    printed = run_example(examples("docs/export.md", "sh")[0], "sh")
    assert ("Price the lamp" in printed, "It costs $40" in printed, original in printed) == (
        True,
        True,
        False,
    )
    assert "data:image/jpeg" in Path("lamp.html").read_text()
