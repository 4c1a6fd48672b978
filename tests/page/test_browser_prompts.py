"""The browser's own prompts: told, answerable, and never in the way of a click."""

import base64
import re
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.support.site import Answer

ALIVE = "<button onclick='tell(\"alive\")'>Alive</button>"
LOGIN = "Basic " + base64.b64encode(b"ann:plum-4471").decode()


def asking(script):
    """Its button tells what the script gives, or the name of its error."""
    run = f"const ask = async () => {{ {script} }};"
    return f"<script>{run}</script><button onclick='ask().then(tell, e => tell(e.name))'>Ask</button>{ALIVE}"


def guarded(html):
    def route(visit):
        if visit.headers.get("Authorization") == LOGIN:
            return html
        return Answer("<h1>Staff only</h1>", 401, {"WWW-Authenticate": 'Basic realm="Staff"'})

    return route


def saved(reply):
    return Path(re.search(r"saved as (.*) \(\d+ bytes\)", reply)[1])


def printed(reply):
    return " ".join(page.extract_text() for page in PdfReader(saved(reply)).pages)


async def told(site, hands, count):
    """The page hears of an answer a moment after it is given."""
    while len(site.told) < count:
        await hands("wait", seconds=0.02)
    return site.told


LOCATE = """return new Promise((r) => navigator.geolocation.getCurrentPosition(
  (p) => r([p.coords.latitude, p.coords.longitude]), (e) => r(e.code)))"""
PASSKEY = "await navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})"


@pytest.mark.parametrize(
    ("script", "kind", "heard"),
    [
        (LOCATE, "location", 1),
        (PASSKEY, "passkey", "NotAllowedError"),
        ("return Notification.requestPermission()", "notifications", "default"),
        ("return navigator.clipboard.readText()", "clipboard", "NotAllowedError"),
        ("return IdleDetector.requestPermission()", "permission", "denied"),
        ("await navigator.mediaDevices.getDisplayMedia()", "chooser", "NotAllowedError"),
        ("await navigator.usb.requestDevice({filters: []})", "chooser", "NotFoundError"),
        ("await showSaveFilePicker()", "save_picker", "AbortError"),
        ("await showDirectoryPicker()", "folder_picker", "AbortError"),
        ("print(); return 'went on'", "print", "went on"),
    ],
)
async def test_a_prompt_is_told_and_any_other_action_dismisses_it(hands, site, script, kind, heard):
    await hands("navigate", url=site.page(asking(script)).replace(site.url, site.other))
    assert f'dialog: {kind} "{site.other} ' in await hands("click", ref='button "Ask"')
    reply = await hands("click", ref='button "Alive"')
    assert reply.startswith("ok") and "dialog:" not in reply
    assert sorted(await told(site, hands, 2), key=str) == sorted([heard, "alive"], key=str)
    assert (await hands("dialog", accept=True)).startswith("refused: no_dialog")


async def test_a_page_hears_a_no_only_if_it_was_not_left(hands, site):
    await hands.open(asking(LOCATE))
    await hands("click", ref='button "Ask"')
    await hands("navigate", url="reload")
    assert site.told == []
    await hands("click", ref='button "Ask"')
    assert "dialog:" not in await hands("navigate", url=f"{site.url}/#top")
    assert await told(site, hands, 1) == [1]


async def test_prompts_at_load_come_one_by_one_even_from_another_sites_frame(hands, site):
    frame = f"<script>(async () => {{ {LOCATE} }})().then(tell)</script>"
    page = "<script>Notification.requestPermission().then(tell)</script>"
    page += "<iframe allow=geolocation src='{other}/frame'></iframe>"
    assert "dialog: notifications" in await hands.open(page, frame=frame)
    assert f'dialog: location "{site.other} ' in await hands("dialog", accept=True)
    assert (await hands("dialog", accept=True, text="north")).startswith("refused: invalid_arguments")
    await hands("dialog", accept=True, text="48.5° N, 2.25° W")
    assert await told(site, hands, 2) == ["granted", [48.5, -2.25]]
    assert "dialog:" not in await hands("navigate", url="reload")
    assert len(await told(site, hands, 4)) == 4 and site.told.count("granted") == 2


async def test_a_location_is_the_options_or_unknown(open_hands, site):
    placed = await open_hands(location="-33.86, 151.21")
    await placed.open(asking(LOCATE))
    assert "dialog:" not in await placed("click", ref='button "Ask"')
    assert await told(site, placed, 1) == [[-33.86, 151.21]]
    hands = await open_hands()
    await hands.open(asking(LOCATE))
    await hands("click", ref='button "Ask"')
    assert "--location" in await hands("dialog", accept=True)
    assert (await told(site, hands, 2))[1] == 2


async def test_a_device_needs_the_users_word(open_hands, site):
    page = asking("return IdleDetector.requestPermission()")
    for allow, start in ((), "refused: approval_required"), ("device", "ok"):
        hands = await open_hands(allow=allow)
        await hands.open(page)
        await hands("click", ref='button "Ask"')
        assert site.told == []
        assert (await hands("dialog", accept=True)).startswith(start)
    assert await told(site, hands, 1) == ["granted"]


async def test_a_passkey_is_not_faked_and_a_withdrawn_prompt_goes(hands, site):
    script = "window.c = new AbortController();"
    script += (
        "await navigator.credentials.get({signal: c.signal, publicKey: {challenge: new Uint8Array(16)}})"
    )
    gone = "<button onclick='ask().catch(() => {}); c.abort()'>Twice</button>"
    await hands.open(asking(script) + gone)
    assert "dialog:" not in await hands("click", ref='button "Twice"')
    await hands("click", ref='button "Ask"')
    assert "note: only a person" in await hands("dialog", accept=True)
    assert await told(site, hands, 1) == ["NotAllowedError"]


@pytest.mark.parametrize(
    "control",
    [
        "<a href='meet-app://join?id=7'>Join</a>",
        "<a href='meet-app://join?id=7' target=_blank onclick='event.stopPropagation()'>Join</a>",
        "<a href=/redirect>Join</a>",
        "<a href=# onclick='location = \"meet-app://join?id=7\"; return false'>Join</a>",
        "<a href=# onclick='window.open(\"meet-app://join?id=7\"); return false'>Join</a>",
        "<a href=# onclick='this.insertAdjacentHTML(\"afterend\", `<iframe hidden src=meet-app://join?id=7>`)'>Join</a>",
    ],
)
async def test_a_link_to_another_program_takes_no_clicks(hands, site, control):
    await hands.open(control + ALIVE, redirect=Answer("", 302, {"Location": "meet-app://join?id=7"}))
    assert re.search(r"dialog: app_link .*meet-app://join\?id=7", await hands("click", ref='link "Join"'))
    assert "nothing was started" in await hands("dialog", accept=True)
    await hands("click", ref='button "Alive"')
    assert site.told == ["alive"]


async def test_a_frame_in_the_markup_cannot_open_another_program(hands, site):
    page = Answer(
        "<iframe hidden src='meet-app://join'></iframe><button onclick='this.remove()'>Alive</button>"
    )
    assert "dialog: app_link" in await hands.open(page)
    await hands("click", ref='button "Alive"')
    assert "Alive" not in await hands("observe")


async def test_signing_in(hands, site):
    reply = await hands.open(guarded("<a href=/rota>Rota</a>"), rota=guarded("<h1>Night shift</h1>"))
    assert f'dialog: sign_in "{site.url} asks for a name and password for Staff"' in reply
    assert (await hands("dialog", accept=True)).startswith("refused: invalid_arguments")
    assert "turned down the last ones" in await hands("dialog", accept=True, text="ann:wrong-one-1")
    assert sum("Authorization" in visit.headers for visit in site.visits) == 1
    reply = await hands("dialog", accept=True, text="ann:plum-4471")
    assert "dialog:" not in reply and "Night shift" in await hands("click", ref='link "Rota"')


async def test_a_challenge_to_a_pages_own_request_holds_nothing_up(hands, site):
    page = asking("return (await fetch('/data')).status") + "<img src=/picture>"
    assert "dialog: sign_in" in await hands.open(page, data=guarded("42"), picture=guarded(""))
    assert "dialog: sign_in" in await hands("click", ref='button "Ask"')
    assert "repeat the action" in await hands("dialog", accept=True, text="ann:plum-4471")
    await hands("click", ref='button "Ask"')
    assert site.told == [401, 200]


async def test_a_form_or_a_frame_that_was_challenged_is_loaded_again(open_hands, site):
    hands = await open_hands()
    await hands.open(
        "<form method=post action=/order><button name=n value=2>Go</button></form>", order=guarded("Done")
    )
    await hands("click", ref='button "Go"')
    assert "Done" in await hands("dialog", accept=True, text="ann:plum-4471")
    assert next(visit.body for visit in site.visits if visit.headers.get("Authorization")) == b"n=2"
    hands = await open_hands()
    assert "dialog: sign_in" in await hands.open("<iframe src=/order></iframe>")
    assert "Done" in await hands("dialog", accept=True, text="ann:plum-4471")


async def test_a_challenge_in_a_popup(hands, site):
    await hands.open("<a href=/wiki target=_blank>Wiki</a>", wiki=guarded("<h1>Team wiki</h1>"))
    await hands("click", ref='link "Wiki"')
    assert "dialog: sign_in" in await hands("tabs", action="switch", tab="t2")
    assert "Team wiki" in await hands("dialog", accept=True, text="ann:plum-4471")


@pytest.mark.parametrize(
    "script",
    [
        "$('#other').remove(); print()",
        "const all = document.body.innerHTML; document.body.innerHTML = '<p>Receipt 88'; print(); document.body.innerHTML = all",
        "const f = document.body.appendChild(document.createElement('iframe'));"
        "f.contentDocument.write('<p>Receipt 88'); f.contentDocument.close(); f.contentWindow.print(); f.remove()",
        "const w = window.open(); w.document.write('<p>Receipt 88'); w.document.close(); w.print(); w.close()",
        "$('#other').remove(); print(); setTimeout(() => (location = '/echo?text=Next'), 50)",
    ],
)
async def test_accepting_a_print_saves_what_the_page_showed_just_then(hands, script):
    await hands.open(f'<p>Receipt 88<p id=other>Adverts</p><button onclick="{script}">Print</button>')
    assert "dialog: print" in await hands("click", ref='button "Print"')
    text = printed(await hands("dialog", accept=True))
    assert "Receipt 88" in text and "Adverts" not in text
    assert (await hands("tabs", action="list")).count("[tab=") == 1


@pytest.mark.parametrize(
    "link", ["<a href=/slip target=_blank>Slip</a>", "<a href=/slip target=_blank rel=opener>Slip</a>"]
)
async def test_a_popup_that_prints_itself_and_closes(hands, link):
    await hands.open(link, slip="<script>print(); window.close()</script><p>Receipt 88")
    reply = await hands("click", ref='link "Slip"')
    if "opener" not in link:
        reply = await hands("tabs", action="switch", tab="t2")
    while "dialog: print" not in reply:
        reply = await hands("wait", seconds=0.05)
    assert "Receipt 88" in printed(await hands("dialog", accept=True))


async def test_a_popup_that_redirects_to_another_program(hands):
    await hands.open(
        "<a href=/go target=_blank>Join</a>", go=Answer("", 302, {"Location": "meet-app://join"})
    )
    assert "meet-app://join" in await hands("click", ref='link "Join"')


async def test_a_printed_copy_has_the_styles_and_fields_of_its_page(hands, site):
    site.routes["/print.css"] = Answer(
        "@media print { nav { display: none } }", 200, {"Content-Type": "text/css"}
    )
    script = "$('input').value = 'Typed'; $('style').sheet.insertRule('aside { display: none }'); print(); $('p').remove()"
    page = "<link rel=stylesheet href=print.css><style></style><nav>Menu</nav><aside>Side</aside><p>Total</p><input>"
    await hands.open(f'{page}<button onclick="{script}"></button>')
    await hands.on("button")
    assert printed(await hands("dialog", accept=True)).split() == ["Total", "Typed"]
    assert [visit.path for visit in site.visits].count("/") == 1


async def test_the_save_picker_gives_a_download(hands):
    script = """const w = await (await showSaveFilePicker({suggestedName: "plan.txt"})).createWritable();
      await w.write("one two"); await w.write({type: "write", position: 0, data: "ONE"}); await w.truncate(6); await w.close()"""
    await hands.open(asking(script))
    assert "plan.txt" in await hands("click", ref='button "Ask"')
    file = saved(await hands("dialog", accept=True))
    assert (file.name, file.read_text()) == ("plan.txt", "ONE tw")


async def test_an_answer_waits_for_a_file_that_the_page_is_still_writing(hands):
    """The chunks come from a clock that ran before the action, so only the open file shows the work."""
    script = """const file = await (await showSaveFilePicker()).createWritable(), chunks = [..."slowly"];
      const start = (out) => (window.feed = () => (chunks.length ? out.enqueue(chunks.shift()) : ((feed = null), out.close())));
      await new ReadableStream({start}).pipeTo(file)"""
    await hands.open(asking(script) + "<script>setInterval(() => window.feed?.(), 100)</script>")
    await hands("click", ref='button "Ask"')
    assert saved(await hands("dialog", accept=True)).read_text() == "slowly"


async def test_the_folder_picker_reads_an_allowed_folder_and_never_writes_to_it(hands, site, tmp_path):
    folder = Path("photos")
    (folder / "2020").mkdir(parents=True)
    (folder / "2020/a.txt").write_text("first")
    script = """const root = await showDirectoryPicker(), year = await root.getDirectoryHandle("2020");
      const file = await year.getFileHandle("a.txt"), text = await (await file.getFile()).text();
      await new Blob(["second"]).stream().pipeTo(await file.createWritable());
      return [root.name, await Array.fromAsync(root.keys()), text]"""
    await hands.open(asking(script))
    await hands("click", ref='button "Ask"')
    (tmp_path / "private").mkdir()
    assert "approval_required" in await hands("dialog", accept=True, text=str(tmp_path / "private"))
    assert saved(await hands("dialog", accept=True, text="photos")).read_text() == "second"
    assert await told(site, hands, 1) == [["photos", ["2020"], "first"]]
    assert (folder / "2020/a.txt").read_text() == "first"
