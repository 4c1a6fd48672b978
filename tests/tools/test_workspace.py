"""The file tools, and which files they may touch."""

import asyncio
import io
import os
import re
from pathlib import Path

import pytest
from PIL import Image

from browser_workbench.agent.calls import run_calls
from browser_workbench.protocol.messages import ToolCall
from browser_workbench.tools.workspace import search
from tests.support.hands import hold
from tests.support.rules import code_of, context_of


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def held_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


async def test_a_long_file_is_read_whole_in_parts(sessions, work):
    lines = [f"line {number} " + "x" * 60 for number in range(400)]
    lines[200] = "".join(f"{number}," for number in range(5000))
    make(work, {"long.txt": "\n".join(lines)})
    hands, read, position = await sessions(), {}, {"offset": "1"}
    while position:
        reply = await hands("read_file", path="long.txt", **position)
        for number, text in re.findall(r"^(\d+)\t(.*)", reply, re.M):
            read[number] = read.get(number, "") + text
        position = dict(re.findall(r"(offset|column)=(\d+)", reply))
    assert list(read.values()) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_text_reads_the_same_however_it_was_saved(sessions, work, encoding):
    text = "Name;Straße\r\nMüller;Am Kölner Dom 3, für die größere Lieferung\r\n"
    make(work, {"list.csv": text.encode(encoding)})
    reply = await (await sessions())("read_file", path="list.csv")
    assert reply == "ok\n1\tName;Straße\n2\tMüller;Am Kölner Dom 3, für die größere Lieferung"


async def test_what_cannot_be_read_says_why(sessions, work):
    make(work, {"data.bin": bytes(range(256)) * 4, "torn.pdf": b"%PDF-1.7 torn", "folder/empty.txt": ""})
    os.mkfifo(work / "pipe")
    (work / "loop").symlink_to(work / "loop")
    hands = await sessions()
    for path, code in {
        "data.bin": "not_text",
        "torn.pdf": "unreadable",
        "folder": "no_such_file",
        "pipe": "no_such_file",
        "absent": "no_such_file",
        "a\0b": "invalid_arguments",
        "n" * 5000: "invalid_arguments",
    }.items():
        assert code_of(await hands("read_file", path=path)) == code, path
    assert code_of(await hands("read_file", path="loop")) in ("invalid_arguments", "no_such_file")
    assert await hands("read_file", path="folder/empty.txt") == "ok\n(the file has 0 lines)"
    assert code_of(await hands("view_image", path="data.bin")) == "unreadable"


async def test_a_picture_is_made_fit_for_a_model(sessions, work):
    Image.new("RGBA", (4000, 100)).save(work / "wide.png")
    hands = await sessions()
    assert "4000 by 100" in await hands("view_image", path="wide.png")
    shown = Image.open(io.BytesIO(hands.last.reply.images[0].data))
    assert (shown.size, shown.getpixel((5, 5))) == ((2000, 50), (255, 255, 255))


async def test_listing_and_searching_leave_out_the_ignored_and_the_hidden(sessions, work, tmp_path):
    found = {"a.txt": "one\nNeedle two\n", "src/b c.py": "needle = 1\n", "src/keep.log": "needle\n"}
    left_out = dict.fromkeys(("x.log", "build/out.txt", ".env", ".config/key", "../outside/key"), "needle\n")
    rules = {".gitignore": "*.log\nbuild/\n!.env\n!.config\n", "src/.gitignore": "!keep.log\n"}
    make(work, found | left_out | rules)
    (work / "link").symlink_to(tmp_path / "outside")
    (work / "file-link").symlink_to(tmp_path / "outside/key")
    hands = await sessions()

    async def lines(tool, **arguments):
        return (await hands(tool, **arguments)).splitlines()[2:]

    assert await lines("list_files") == list(found)
    assert await lines("list_files", glob="*.py") == ["src/b c.py"]
    assert await lines("search_files", pattern="needle") == [
        "a.txt:2: Needle two",
        "src/b c.py:1: needle = 1",
        "src/keep.log:1: needle",
    ]
    assert await lines("search_files", pattern=r"Needle\s", path="a.txt") == ["a.txt:2: Needle two"]
    assert await lines("search_files", pattern="--files") == ["(nothing)"]
    assert code_of(await hands("search_files", pattern="(")) == "invalid_arguments"
    assert code_of(await hands("list_files", glob="!")) == "invalid_arguments"
    assert await lines("list_files", path="src") == ["b c.py", "keep.log"]


async def test_a_pattern_that_never_ends_is_stopped_with_what_was_found(sessions, work, monkeypatch):
    monkeypatch.setattr(search, "TIMEOUT_S", 5)
    make(work, {"a.txt": "aa\n", "b.txt": "a" * 80 + "!\n"})
    reply = await (await sessions())("search_files", pattern="^(a+)+$")
    assert reply.splitlines()[2:] == ["a.txt:1: aa", "(stopped after 5 s; narrow it)"]


async def test_a_long_listing_is_kept_whole_as_an_artifact(sessions, work):
    make(work, {"many.txt": "".join(f"row {number}\n" for number in range(3000))})
    hands = await sessions()
    whole = re.search(r"shows all of (\S+)\)", await hands("search_files", pattern="row"))[1]
    assert "many.txt:1500: row 1499" in await hands("read_file", path=whole, offset=1500, limit=1)


async def test_a_result_is_written_freely_and_never_overwritten_by_accident(sessions):
    hands = await sessions()
    assert code_of(await hands("write_file", path="out/list.csv", content="a\n")) == "ok"
    (saved,) = hands.last.reply.files
    assert saved == context_of(hands).output.path / "out/list.csv"
    assert code_of(await hands("write_file", path="out/list.csv", content="lost")) == "exists"
    await hands("write_file", path="out/list.csv", content="b\n", append=True)
    assert await hands("read_file", path="out/list.csv") == "ok\n1\ta\n2\tb"
    await hands("write_file", path="out/list.csv", content="c", overwrite=True)
    assert held_in(saved.parent) == {"list.csv": "c"}


async def test_links_and_dots_get_round_no_rule(sessions, work, tmp_path):
    make(tmp_path, {"outside/diary.txt": "private", "work/.env": "private", "work/.git/config": "private"})
    (work / "diary").symlink_to(tmp_path / "outside/diary.txt")
    (work / "plain").symlink_to(work / ".env")
    hands = await sessions()
    output = context_of(hands).output.path
    output.mkdir(parents=True)
    (output / "away").symlink_to(tmp_path / "outside")
    for path in (
        ".env",
        ".git/config",
        "plain",
        "diary",
        "../outside/diary.txt",
        "away/diary.txt",
        "x/../.env",
    ):
        for tool, more in (("read_file", {}), ("view_image", {}), ("search_files", {"pattern": "."})):
            assert code_of(await hands(tool, path=path, **more)) == "approval_required", (tool, path)
    for path in ("./new.txt", "away/new.txt", "a/../../new.txt", str(output / "../new.txt")):
        assert code_of(await hands("write_file", path=path, content="x")) == "approval_required", path
        assert (
            code_of(await hands("apply_patch", patch=patch(f"*** Add File: {path}", "+x")))
            == "approval_required"
        )
    assert not list(tmp_path.rglob("new.txt"))


async def test_a_file_that_the_user_named_may_be_read_but_not_its_neighbours(sessions, tmp_path):
    make(
        tmp_path,
        dict.fromkeys(("papers/my cv.txt", "papers/my cv.txt.old", "box/in/a.txt", "box/.key"), "words"),
    )
    hands = await sessions(f"Send {tmp_path}/papers/my\\ cv.txt, and what is in '{tmp_path}/box'.")
    for path in ("papers/my cv.txt", "box/in/a.txt"):
        assert code_of(await hands("read_file", path=str(tmp_path / path))) == "ok"
        assert (
            code_of(await hands("write_file", path=str(tmp_path / path), content="", overwrite=True))
            == "approval_required"
        )
    for path in ("papers/my cv.txt.old", "box/.key"):
        assert code_of(await hands("read_file", path=str(tmp_path / path))) == "approval_required"


async def test_the_home_folder_is_no_working_folder(sessions, work, monkeypatch):
    make(work, {"taxes.txt": "private"})
    monkeypatch.setenv("HOME", str(work))
    hands = await sessions(f"Look around {work} and ~")
    assert code_of(await hands("read_file", path="taxes.txt")) == "approval_required"
    assert code_of(await hands("list_files")) == "approval_required"


async def test_no_permission_opens_the_state_folder(sessions, shared_runtime, keep_secret, work):
    await keep_secret("bank", "correct horse")
    state = shared_runtime.store.folder
    (work / "soft").symlink_to(state / "state.db")
    (work / "hard").hardlink_to(state / "credentials.json")
    hands = await sessions(dangerously_unrestricted=True)
    for path in (
        str(state / "state.db"),
        str(state / "credentials.json"),
        str(state / "mcp.json"),
        "soft",
        "hard",
    ):
        assert code_of(await hands("read_file", path=path)) == "protected", path
        assert code_of(await hands("write_file", path=path, content="x", append=True)) == "protected", path
    assert (await hands("search_files", pattern="bank")).endswith("(nothing)")


async def test_a_patch_adds_changes_moves_and_deletes_in_one_folder(sessions, work):
    make(work, {"src/a.py": "one\ntwo\n", "run.sh": "echo\n", "old.txt": "old\n"})
    (work / "run.sh").chmod(0o755)
    change = patch(
        *("*** Update File: src/a.py", " one", "-two", "+2"),
        *("*** Add File: src/new.py", "+new"),
        *("*** Update File: run.sh", "*** Move to: bin/run"),
        "*** Delete File: old.txt",
    )
    assert code_of(await (await sessions(allow=["files"]))("apply_patch", patch=change)) == "ok"
    assert held_in(work) == {"src/a.py": "one\n2\n", "src/new.py": "new\n", "bin/run": "echo\n"}
    assert os.access(work / "bin/run", os.X_OK)


async def test_a_patch_that_fails_anywhere_changes_nothing(sessions, work, monkeypatch):
    make(work, {"a.txt": "one\n", "b.txt": "same\nsame\n", "c.txt": "three\n"})
    (work / "link").symlink_to(work / "c.txt")
    before, hands = held_in(work), await sessions(allow=["files"])
    good = ("*** Update File: a.txt", "-one", "+1", "*** Add File: new/d.txt", "+d")
    for bad in (
        ("*** Update File: c.txt", "-four", "+4"),
        ("*** Update File: b.txt", "-same", "+which?"),
        ("*** Add File: c.txt", "+again"),
        ("*** Add File: c.txt/inside", "+x"),
        ("*** Add File: a\0b", "+x"),
        ("*** Delete File: ~$absent.docx",),
        ("*** Delete File: absent.txt",),
        ("*** Delete File: link",),
        ("*** Update File: c.txt", "*** Move to: b.txt"),
    ):
        reply = await hands("apply_patch", patch=patch(*good, *bad))
        assert reply.endswith("No file was changed."), reply
        assert held_in(work) == before and not (work / "new").exists()

    def replace(path, target, real=Path.replace):
        if path.name == "c.txt":
            raise PermissionError("locked by another program")
        return real(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    assert "locked" in await hands("apply_patch", patch=patch(*good, "*** Delete File: c.txt"))
    assert held_in(work) == before and not (work / "new").exists()


async def test_adjacent_reads_run_together_and_a_write_between_them_keeps_its_place(runtime, work):
    make(work, {"a.txt": "a"})
    together = asyncio.Barrier(2)

    async def meet(_, call):
        if call.name != "write_file":
            await asyncio.wait_for(together.wait(), 30)

    dispatcher = (await hold(runtime, "A test", {}, gate=meet)).session.dispatcher
    wanted = [
        ("read_file", {"path": "a.txt"}),
        ("list_files", {}),
        ("write_file", {"path": "b.txt", "content": "b"}),
        ("read_file", {"path": "b.txt"}),
        ("search_files", {"pattern": "b", "path": "b.txt"}),
    ]
    calls = [ToolCall(id=f"c{n}", name=name, arguments=given) for n, (name, given) in enumerate(wanted)]
    outcomes = [outcome.text for _, outcome in await run_calls(dispatcher, calls, lambda: None)]
    assert [code_of(text) for text in outcomes] == ["ok"] * 5
    assert outcomes[3] == "ok\n1\tb" and outcomes[4].endswith("b.txt:1: b")
