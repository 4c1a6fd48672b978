import re

import pytest

from tests.support.site import Answer
from tests.support.snapshots import ref_in


def tab_in(reply, words):
    return next(re.search(r"\[tab=(\w+)\]", line)[1] for line in reply.splitlines() if words in line)


async def test_history(hands, site):
    await hands.open("<a href=/two>Next</a>", two="<h1>Two</h1>")
    assert (await hands("navigate", url="back")).startswith("refused: no_history")
    await hands.on("Next")
    assert 'link "Next"' in await hands("navigate", url="back")
    assert 'heading "Two"' in await hands("navigate", url="forward")
    assert 'heading "Two"' in await hands("navigate", url=f"127.0.0.1:{site.server_port}/two#part")


async def test_dialogs_wait_for_an_answer(hands, site):
    await hands.open(
        """<button onclick="tell(prompt('Name?', 'x')); alert('Thanks'); this.after('Over')">Go</button>"""
    )
    assert 'dialog: prompt "Name?"' in await hands.on("Go")
    assert (await hands("observe")).startswith("refused: dialog_open")
    assert 'dialog: alert "Thanks"' in await hands("dialog", accept=True, text="Ada")
    assert "Over" in await hands("dialog", accept=True)
    assert site.told == ["Ada"]
    assert (await hands("dialog", accept=True)).startswith("refused: no_dialog")


async def test_a_dialog_while_loading(hands):
    assert 'dialog: alert "Hello"' in await hands.open("<script>alert('Hello')</script><h1>After</h1>")
    assert 'heading "After"' in await hands("dialog", accept=True)


async def test_leaving_a_page_that_objects(hands, site):
    await hands.open("<button>Edit</button><script>onbeforeunload = () => 1</script>", two="<h1>Two</h1>")
    await hands.on("Edit")
    assert "dialog: beforeunload" in await hands("navigate", url=f"{site.url}/two")
    await hands("dialog", accept=False)
    assert "Edit" in await hands("observe")
    await hands("navigate", url=f"{site.url}/two")
    assert 'heading "Two"' in await hands("dialog", accept=True)


@pytest.mark.parametrize(
    ("opener", "arguments"),
    [
        ('<a href="{other}/login?delay=150" target=_blank>Open</a>', {}),
        ("""<button onclick="setTimeout(() => window.open('/login'), 80)">Open</button>""", {}),
        ("<a href=/login>Open</a>", {"modifiers": ["Control"]}),
    ],
)
async def test_a_popup_is_announced_and_can_be_worked(hands, site, opener, arguments):
    await hands.open(
        opener, login="<p>Allow</p><script>$('p').addEventListener('click', () => tell(1))</script>"
    )
    popup = tab_in(await hands.on("Open", **arguments), "/login")
    await hands("click", ref=ref_in(await hands("tabs", action="switch", tab=popup), "Allow"))
    assert site.told == [1]
    listing = await hands("tabs", action="close", tab=popup)
    assert listing.count("[owner=task]") == 1


async def test_a_popup_that_closes_itself_never_hands_over_to_another_tab(hands):
    await hands.open(
        """<button onclick="window.open('/login')">Open</button>""",
        login="<button onclick=window.close()>Done",
    )
    await hands("tabs", action="switch", tab=tab_in(await hands.on("Open"), "/login"))
    assert f"closed itself; `tabs switch` goes back to {hands.site.url}/ [tab=t1]" in await hands.on("Done")
    assert (await hands("observe")).startswith("refused: tab_closed")
    assert "Open" in await hands("tabs", action="switch", tab="t1")


async def test_a_dialog_in_a_popup_does_not_hang_its_opener(hands, site):
    await hands.open(
        """<button onclick="const w = window.open(); setTimeout(() => tell(w.confirm('Sure?')), 900)">Open"""
    )
    assert 'dialog: confirm "Sure?"' in await hands.on("Open")
    await hands("dialog", accept=True)
    assert site.told == [True]


async def test_listing_a_tab_does_not_make_its_frames_ours(hands, site):
    await hands.open("One")
    await hands("tabs", action="new", url=site.url)
    await hands("tabs", action="release", tab="t1")
    page = hands.held.session.context.pages.connected
    assert [page.owns_frame(page.target_named(name)) for name in ("t1", "t2")] == [False, True]


async def test_a_ref_means_nothing_in_another_tab(hands, site):
    ref = ref_in(await hands.open("<button onclick=tell(1)>Go</button>"), "Go")
    await hands("tabs", action="new", url=site.url)
    assert (await hands("click", ref=ref)).startswith("refused: stale_ref")


def attachment(name):
    return Answer(
        "a,b\n", headers={"Content-Disposition": f'attachment; filename="{name}"', "Content-Type": "text/csv"}
    )


DOWNLOADS = {
    "a link": "<a href=/file>Get</a>",
    "a slow link": "<a href=/file?delay=300>Get</a>",
    "a download attribute": "<a href=/file?delay=300 download>Get</a>",
    "a new tab": '<a href="{other}/file" target=_blank>Get</a>',
    "a posted form": "<form method=post action=/file><button>Get</button></form>",
    "a blob": """<button onclick="const a = document.createElement('a'); a.download = 'report.csv';
        a.href = window.URL.createObjectURL(new Blob(['a,b\\n'])); a.click()">Get</button>""",
    "a data address": '<a download=report.csv href="data:text/csv,a,b%0A">Get</a>',
    "a cross-site frame": '<iframe src="{other}/inner"></iframe>',
}


@pytest.mark.parametrize("kind", DOWNLOADS)
async def test_a_download_is_saved_and_told(hands, tmp_path, kind):
    await hands.open(DOWNLOADS[kind], file=attachment("report.csv"), inner=DOWNLOADS["a link"])
    reply = await hands.on("Get")
    assert "download:" in reply
    (saved,) = hands.last.reply.files
    assert (saved.name, saved.read_text(), saved.parents[1]) == ("report.csv", "a,b\n", tmp_path / "output")
    assert str(saved) in reply


async def test_downloads_never_overwrite_or_escape(hands, site, tmp_path):
    for _ in range(2):
        await hands("navigate", url=site.page(attachment("../../.profile"), "/file"))
    names = [path.name for path in (tmp_path / "output").glob("*/*")]
    assert len(names) == 2
    assert not any(name.startswith(".") for name in names)
