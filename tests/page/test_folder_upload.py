import os
from pathlib import Path

import pytest

from browser_workbench.browsers import cdp_browser
from browser_workbench.policy import uploads
from tests.support.rules import context_of

TELL = """Promise.all([...this.files].map(async (f) => `${f.webkitRelativePath}: ${await f.text()}`))
  .then((all) => tell(all.sort()))"""
FIELD = f'<input type=file webkitdirectory aria-label=Folder onchange="{TELL}">'
ZONE = """<script>
const list = async (entry) => entry.isFile
  ? [`${entry.fullPath.slice(1)}: ${await (await new Promise((done) => entry.file(done))).text()}`]
  : (await Promise.all((await new Promise((done) => entry.createReader().readEntries(done))).map(list))).flat();
</script><input type=file hidden><div role=button onclick="$('input').click()" ondragover="event.preventDefault()"
  ondrop="event.preventDefault();
    list(event.dataTransfer.items[0].webkitGetAsEntry()).then((all) => tell(all.sort()))">Folder</div>"""
CONTROLS = {
    "field": FIELD,
    "chooser": f"""<div hidden>{FIELD}</div><button onclick="$('input').click()">Folder</button>""",
    "zone": ZONE,
}
FILES = ["scans/May/two.txt: 2", "scans/one.txt: 1"]


@pytest.fixture
def scans(hands):
    (folder := Path("scans").absolute()).joinpath("May").mkdir(parents=True)
    (folder / "one.txt").write_text("1")
    (folder / "May/two.txt").write_text("2")
    return folder


@pytest.mark.parametrize("control", CONTROLS)
async def test_a_folder_goes_in_with_its_files_paths(hands, site, scans, control):
    await hands.open(CONTROLS[control])
    assert (await hands.on("Folder", "upload", paths=["scans"])).startswith("ok")
    await site.until_told()
    assert site.told == [FILES]


async def test_the_tab_in_front_comes_back_however_long_the_listing_takes(hands, scans, monkeypatch):
    monkeypatch.setattr(cdp_browser, "_FOCUS_FRESH_S", 0)
    await hands.open(FIELD)
    context = context_of(hands).pages.connected.context
    browser = context.browser
    await browser.bring_to_front(users := await browser.create_tab(context.context_id))
    try:
        before = cdp_browser._in_front(await browser._targets("tab"))
        assert (await hands.on("Folder", "upload", paths=["scans"])).startswith("ok")
        assert before and cdp_browser._in_front(await browser._targets("tab")) == before
    finally:
        await browser.close_tab(users)


async def test_a_field_refuses_what_is_not_its_kind(hands, site, scans):
    Path("empty").mkdir()
    await hands.open(FIELD + "<input type=file multiple aria-label=Papers onchange=tell(1)>")
    assert "takes one folder" in await hands.on("Folder", "upload", paths=["scans/one.txt"])
    assert "takes one folder" in await hands.on("Folder", "upload", paths=["scans", "scans/May"])
    assert "has none" in await hands.on("Folder", "upload", paths=["empty"])
    assert "takes files, not a folder" in await hands.on("Papers", "upload", paths=["scans"])
    assert site.told == []


async def test_the_rules_for_files_go_for_all_that_is_inside(hands, site, scans, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (outside / "pay.csv").write_text("9")
    (beside := Path("beside").absolute()).mkdir()
    (beside / ".key").write_text("k")
    database = tmp_path / "state/state.db"
    database.parent.mkdir(exist_ok=True)
    database.touch()
    await hands.open(FIELD)
    for name, make, refusal in [
        (".env", lambda path: path.write_text("k"), "approval_required"),
        ("a.csv", lambda path: path.symlink_to(outside / "pay.csv"), "approval_required"),
        ("out", lambda path: path.symlink_to(outside), "approval_required"),
        ("near", lambda path: path.symlink_to(beside), "approval_required"),
        ("notes.txt", lambda path: path.hardlink_to(database), "protected"),
        ("loop", lambda path: path.symlink_to(scans), "no_such_file"),
        ("broken", lambda path: path.symlink_to("absent"), "no_such_file"),
        ("pipe", os.mkfifo, "no_such_file"),
    ]:
        make(scans / "May" / name)
        assert (await hands.on("Folder", "upload", paths=["scans"])).startswith(f"refused: {refusal}"), name
        (scans / "May" / name).unlink()
    monkeypatch.setattr(uploads, "MOST_ENTRIES", 2)
    assert (await hands.on("Folder", "upload", paths=["scans"])).startswith("refused: too_large")
    assert site.told == []


async def test_with_the_permission_hidden_files_and_links_go_too(open_hands, site, scans, tmp_path):
    (tmp_path / "pay.csv").write_text("9")
    (scans / "a.csv").symlink_to(tmp_path / "pay.csv")
    (scans / ".env").write_text("k")
    hands = await open_hands(allow=["files"])
    await hands.open(FIELD)
    await hands.on("Folder", "upload", paths=["scans"])
    await site.until_told()
    assert site.told == [sorted([*FILES, "scans/.env: k", "scans/a.csv: 9"])]
