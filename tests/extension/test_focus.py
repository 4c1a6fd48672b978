"""A task beside a user who is typing, on a screen with a window manager."""

import asyncio
import string
from pathlib import Path

import pytest

from tests.support.running import Person, RunningChromium, Wire, install
from tests.support.site import Answer
from tests.support.users_chrome import xdotool
from tests.support.waiting import until

BUSY = """<button onclick="this.textContent = 'Counted'">Count</button>
<a href="/next" target="_blank">Link</a>
<button onclick="setTimeout(() => window.open('{other}/next', '', 'width=300,height=200').focus(), 30)">Window</button>
<form action="/next" method="post" target="_blank"><button>Form</button></form>
<a href="/file">File</a> <a href="/file" target="_blank">File in a tab</a>
<button onclick="confirm('Sure?'); onbeforeunload = (event) => event.preventDefault()">Ask</button>
<input type="file" webkitdirectory aria-label="Folder" onchange="tell(this.files[0].webkitRelativePath)">"""
NOTES = (
    "<textarea style='width:100%;height:100vh'></textarea><script>blurs = 0; onblur = () => blurs++</script>"
)
KEYS = (string.ascii_lowercase * 8)[:200]


@pytest.fixture(autouse=True)
def pages(site):
    site.page("<h1>Next</h1>", "/next")
    site.page(Answer("1,2", headers={"Content-Disposition": "attachment; filename=sums.csv"}), "/file")
    Path("scans").mkdir()
    Path("scans/one.txt").write_text("1")


async def work(task, after_each=None):
    steps = [
        ("navigate", {"url": task.site.page(BUSY)}, "Count"),
        ("click", {"ref": '"Count"'}, "Counted"),
        *(("click", {"ref": f'"{name}"'}, "/next [tab=") for name in ("Link", "Window", "Form")),
        *(("click", {"ref": f'"{name}"'}, "saved as") for name in ("File", "File in a tab")),
        ("click", {"ref": '"Ask"'}, "Sure?"),
        ("dialog", {"accept": True}, "ok"),
        ("upload", {"ref": '"Folder"', "paths": [str(Path("scans").absolute())]}, "ok"),
        ("screenshot", {}, "picture of"),
        ("navigate", {"url": f"{task.site.url}/next"}, "Leave this page?"),
        ("dialog", {"accept": True}, 'heading "Next"'),
        ("tabs", {"action": "new"}, "ok"),
    ]
    for tool, arguments, expected in steps:
        assert expected in await task(tool, **arguments), task.last.text
        if after_each:
            await after_each(f"{tool} {arguments}")
    assert "scans/one.txt" in task.site.told


async def notes_in(person, site, screen):
    """A tab in front, whose text area has the keyboard."""
    notes = await person.open(site.page(NOTES, "/notes"))

    async def has_keyboard():
        await xdotool(screen, "mousemove", 400, 450, "click", 1)
        return await person.run(notes, "document.hasFocus() && document.activeElement == $('textarea')")

    await until(has_keyboard, 60)
    await person.run(notes, "blurs = 0")
    return notes


async def types_undisturbed(person, notes, task, screen):
    typing = asyncio.create_task(xdotool(screen, "type", "--delay", 50, KEYS))
    await work(task)
    while not typing.done():
        await work(task)
    await until(lambda: person.run(notes, "$('textarea').value.length == 200 || blurs > 0"), 30)
    assert await person.run(notes, "[$('textarea').value, blurs, document.visibilityState]") == [
        KEYS,
        0,
        "visible",
    ]


async def test_200_keys_all_arrive_while_a_task_clicks_opens_popups_and_downloads(
    window, start, site, screen
):
    notes = await notes_in(window.person, site, screen)
    await types_undisturbed(window.person, notes, await start("Busy work"), screen)
    assert f"{site.other}/next" in (await window.groups())["Busy work"]
    assert len(await window.in_extension("chrome.windows.getAll()")) == 1
    assert list(window.downloads.iterdir()) == [], "they have moved to the output folder"


async def test_they_arrive_over_the_port_too(chromium, start, site, screen, tmp_path):
    with RunningChromium(chromium, tmp_path / "theirs", screen=screen) as running:
        person = await Person.at(running)
        async with Wire(running.address) as wire:
            install(tmp_path / "home/.config/chromium", wire=wire)
            await types_undisturbed(person, await notes_in(person, site, screen), await start(), screen)
        await person.browser.close()


@pytest.fixture
async def other_program(chromium, screen, tmp_path):
    """Call it to open a window that takes the keyboard, as a terminal would. It gives a check that it still has it."""
    opened = []

    async def open_one():
        earlier = await xdotool(screen, "getactivewindow")
        opened.append(RunningChromium(chromium, tmp_path / "terminal", screen=screen))

        async def new_window():
            return (active := await xdotool(screen, "getactivewindow")) != earlier and active

        own = await until(new_window, 60)

        async def has_keyboard():
            return await xdotool(screen, "getactivewindow") == own

        async def check(step):
            try:
                await until(has_keyboard, 10)
            except TimeoutError:
                pytest.fail(f"{step} took the keyboard")

        return check

    yield open_one
    for each in opened:
        each.stop()


async def state_of_window(window):
    return await window.in_extension("chrome.windows.getAll().then((all) => all.map((each) => each.state))")


@pytest.mark.parametrize("place", ["behind", "watched", "minimised"])
async def test_another_program_keeps_the_keyboard(window, start, other_program, place):
    task = await start()
    await task.open("<h1>First</h1>")
    if place == "watched":
        await task.pages.hand_over()
    check = await other_program()
    if place == "minimised":
        await window.in_extension(
            "chrome.windows.getAll().then(([one]) => chrome.windows.update(one.id, {state: 'minimized'}))"
        )
    selected = "chrome.tabs.query({active: true}).then((tabs) => tabs.map((tab) => tab.id))"
    before = await window.in_extension(selected)
    await work(task, check)
    assert await window.in_extension(selected) == before
    assert await state_of_window(window) == ["minimized" if place == "minimised" else "normal"]
    for name in ("t1", "t3"):  # both have been in a window of their own
        await task("tabs", action="switch", tab=name)
        await task.open("<button onclick='this.textContent = 2'>1</button>")
        assert 'button "2"' in await task("click", ref='"1"')


async def test_a_managed_window_gives_the_keyboard_back_after_a_pause(
    start, screen, other_program, monkeypatch
):
    monkeypatch.setenv("DISPLAY", screen)
    task = await start(browser="headless")
    await task.open("<h1>First</h1>")
    await task.pages.hand_over()
    await until(lambda: xdotool(screen, "getactivewindow"), 60)
    await work(task, await other_program())
    await task.pages.hand_over()

    async def is_shown_again():
        return "Chromium" in await xdotool(screen, "getactivewindow", "getwindowname")

    await until(is_shown_again, 60)


async def test_a_click_straight_after_a_load_is_not_dropped(window, start):
    task = await start()
    for _ in range(15):
        await task.open("<button onclick='this.textContent = 2'>1</button>")
        assert 'button "2"' in await task("click", ref='"1"')


async def test_a_popup_that_gets_past_our_script_is_put_behind_at_once(window, start, site, screen):
    notes = await notes_in(window.person, site, screen)
    task = await start()
    await task.open('<svg><a href="{other}/next" target="_blank"><text y="20">Map</text></a></svg>')
    assert f"popup: {site.other}/next" in await task("click", ref='"Map"')
    await until(lambda: window.person.run(notes, "document.visibilityState == 'visible'"), 30)
    assert len([visit for visit in site.visits if visit.path == "/next"]) == 1
